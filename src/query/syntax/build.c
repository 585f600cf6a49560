#include "query/syntax/build.h"

#include "base/text.h"

#include <math.h>

// Groups may nest deeper than brackets, since many of them need none.
enum {
    MOST_LEVELS = 4 * QN_MAX_QUERY_DEPTH
};

typedef struct query_builder {
    qn_assembler *tree;
    const qn_store *store;
    size_t length; // no more than the text of what has been built would have
    int levels;    // lists that are being walked
    int brackets;  // that would be open in the text
} query_builder;

static bool refuse(const query_builder *b, const char *message) {
    qn_error_set(b->tree->error, QN_ERROR_INVALID, "%s", message);
    return false;
}

// The structs may hold a cycle, or share a subtree any number of times. So the limits are checked
// on the way, and not once the tree is whole.
static bool check_limits(const query_builder *b) {
    if (b->levels > MOST_LEVELS || b->brackets > QN_MAX_QUERY_DEPTH ||
        b->length > QN_MAX_QUERY_TEXT) {
        qn_error_set(b->tree->error, QN_ERROR_LIMIT,
                     "a query may nest at most %d deep, and print as at most %d bytes",
                     QN_MAX_QUERY_DEPTH, QN_MAX_QUERY_TEXT);
        return false;
    }
    return true;
}

static bool add_length(query_builder *b, size_t length) {
    b->length += length;
    return check_limits(b);
}

static bool enter_list(query_builder *b, const void *items, size_t count, bool bracketed) {
    if (items == NULL && count > 0) {
        return refuse(b, "a list has a count but no items");
    }
    b->levels++;
    b->brackets += bracketed;
    return add_length(b, bracketed ? strlen("()") : 0);
}

static void leave_list(query_builder *b, bool bracketed) {
    b->levels--;
    b->brackets -= bracketed;
}

// The caller's strings need last only for the call, so the tree has copies. Null on failure.
static const char *keep_text(query_builder *b, const char *prefix, const char *text) {
    size_t length = strlen(prefix) + strlen(text);
    if (!add_length(b, length)) {
        return NULL;
    }
    char *copy = qn_assemble_allocate(b->tree, length + 1, 1);
    if (copy != NULL) {
        qn_writer writer = qn_writer_make(copy, length + 1);
        qn_write_text(&writer, prefix);
        qn_write_text(&writer, text);
    }
    return copy;
}

static const char *keep_name(query_builder *b, qn_component component, const char *name) {
    if (name == NULL) {
        const qn_info *info = qn_store_info(b->store, component);
        name = info != NULL ? info->name : component.name;
    }
    if (name == NULL) {
        qn_error_set(b->tree->error, QN_ERROR_NOT_FOUND,
                     "a component has no name, and its id is not registered");
        return NULL;
    }
    size_t length = strlen(name);
    if (!qn_text_is_identifier(name, length) || qn_is_reserved_word(name)) {
        qn_error_set(b->tree->error, QN_ERROR_INVALID, "'%.*s' is not a valid name",
                     qn_quoted_length(name, length), name);
        return NULL;
    }
    return keep_text(b, "", name);
}

// An unfinished clause about one component.
static qn_clause *build_named(query_builder *b, qn_term_kind kind, qn_component component,
                              const char *name) {
    name = keep_name(b, component, name);
    if (name == NULL) {
        return NULL;
    }
    return qn_clause_make(b->tree, kind, (qn_word){.text = name});
}

static bool is_from_target(const qn_fetch *fetch) {
    return fetch->relation_name != NULL || fetch->relation.id != 0;
}

static bool build_value_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    qn_fetch fetch = {.mut = given->mut, .optional = given->optional, .resource = given->resource};
    fetch.name = keep_name(b, given->component, given->name);
    if (fetch.name == NULL) {
        return false;
    }
    if (is_from_target(given)) {
        if (fetch.mut || fetch.resource) {
            return refuse(b, "what is fetched from a link's target cannot be 'mut' or 'res'");
        }
        fetch.ancestor = given->ancestor;
        fetch.relation_name = keep_name(b, given->relation, given->relation_name);
        if (fetch.relation_name == NULL) {
            return false;
        }
    }
    return qn_assemble_fetch(b->tree, fetch, (qn_fetch_note){.any = any});
}

static bool build_has_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    qn_fetch fetch = {.kind = QN_FETCH_HAS, .name = keep_name(b, given->component, given->name)};
    return fetch.name != NULL && qn_assemble_fetch(b->tree, fetch, (qn_fetch_note){.any = any});
}

static qn_clause *build_excepted(query_builder *b, const qn_fetch *item) {
    if (item->kind != QN_FETCH_VALUE || item->optional || item->mut || item->resource ||
        is_from_target(item)) {
        refuse(b, "what '*' excepts must be a component and nothing more");
        return NULL;
    }
    return build_named(b, QN_TERM_WITH, item->component, item->name);
}

static bool build_all_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    if (given->optional || given->resource || is_from_target(given) || any != 0) {
        return refuse(b, "'*' cannot go with '?', 'res', 'any' or a relation");
    }
    if (!enter_list(b, given->items, given->count, false)) {
        return false;
    }
    qn_fetch_note note = {0};
    qn_clause **last = &note.excepted;
    for (size_t i = 0; i < given->count; i++) {
        *last = build_excepted(b, &given->items[i]);
        if (*last == NULL) {
            return false;
        }
        last = &(*last)->next;
    }
    leave_list(b, false);
    return qn_assemble_fetch(b->tree, (qn_fetch){.kind = QN_FETCH_ALL, .mut = given->mut}, note);
}

static bool build_fetches(query_builder *b, const qn_fetch *fetches, size_t count, uint32_t any);

static bool build_any_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    if (given->count == 0) {
        return refuse(b, "any(...) needs at least one fetch");
    }
    // One any(...) within another adds to the outer one.
    if (any == 0) {
        any = ++b->tree->syntax->any_count;
    }
    return build_fetches(b, given->items, given->count, any);
}

static bool build_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    switch (given->kind) {
    case QN_FETCH_VALUE:
        return build_value_fetch(b, given, any);
    case QN_FETCH_ENTITY:
        return add_length(b, strlen("Entity")) &&
               qn_assemble_fetch(b->tree, (qn_fetch){.kind = QN_FETCH_ENTITY},
                                 (qn_fetch_note){.any = any});
    case QN_FETCH_HAS:
        return build_has_fetch(b, given, any);
    case QN_FETCH_ANY:
        return build_any_fetch(b, given, any);
    case QN_FETCH_ALL:
        return build_all_fetch(b, given, any);
    }
    return refuse(b, "a fetch's kind is no qn_fetch_kind");
}

static bool build_fetches(query_builder *b, const qn_fetch *fetches, size_t count, uint32_t any) {
    if (!enter_list(b, fetches, count, any != 0)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!build_fetch(b, &fetches[i], any)) {
            return false;
        }
    }
    leave_list(b, any != 0);
    return true;
}

// Text has one spelling for a whole number, whatever its type, and names for nan and inf.
static qn_literal real_literal(double real) {
    if (isnan(real) || real == HUGE_VAL) {
        return (qn_literal){.value = qn_scalar_string(isnan(real) ? "nan" : "inf"), .bare = true};
    }
    if (real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real) {
        return (qn_literal){.value = qn_scalar_int((int64_t)real)};
    }
    if (real >= 0x1p63 && real < 0x1p64) {
        return (qn_literal){.value = qn_scalar_uint((uint64_t)real)};
    }
    return (qn_literal){.value = qn_scalar_real(real)};
}

static bool build_string(query_builder *b, qn_literal *literal, const char *text) {
    literal->value = qn_scalar_string(keep_text(b, "", text != NULL ? text : ""));
    return literal->value.as.string != NULL;
}

// The literal is null until it is set.
static bool build_literal(query_builder *b, qn_literal *literal, qn_scalar value) {
    switch (value.kind) {
    case QN_SCALAR_STRING:
        return build_string(b, literal, value.as.string);
    case QN_SCALAR_ENTITY:
        return value.as.entity == 0 || refuse(b, "compare with an entity through a parameter");
    case QN_SCALAR_REAL:
        *literal = real_literal(value.as.real);
        return true;
    case QN_SCALAR_UINT:
        literal->value = value.as.natural <= INT64_MAX ? qn_scalar_int(value.as.integer) : value;
        return true;
    case QN_SCALAR_INT:
    case QN_SCALAR_BOOL:
        literal->value = value;
        return true;
    default:
        return true;
    }
}

static bool build_parameter(query_builder *b, qn_clause *clause, const char *name) {
    if (!qn_text_is_identifier(name, strlen(name))) {
        return refuse(b, "a parameter's name is not an identifier");
    }
    name = keep_text(b, "", name);
    return name != NULL && qn_assemble_parameter(b->tree, clause, name);
}

static bool build_comparison(query_builder *b, qn_clause *clause, const qn_term *term) {
    const char *path = term->path != NULL ? term->path : "";
    clause->path.text = keep_text(b, path[0] == '.' || path[0] == '[' ? "" : ".", path);
    if (clause->path.text == NULL) {
        return false;
    }
    if (!qn_is_field_path(clause->path.text) ||
        (unsigned)term->compare > QN_COMPARE_GREATER_EQUAL) {
        return refuse(b, "a comparison needs a path such as \"points[2].x\", and a qn_compare");
    }
    clause->compare = term->compare;
    if (term->parameter != NULL) {
        return build_parameter(b, clause, term->parameter);
    }
    return build_literal(b, &clause->literal, term->value);
}

static bool build_link_target(query_builder *b, qn_clause *clause, const qn_term *term) {
    if (term->parameter != NULL) {
        return build_parameter(b, clause, term->parameter);
    }
    if (term->value.kind == QN_SCALAR_STRING) {
        return build_string(b, &clause->literal, term->value.as.string);
    }
    // A handle's label is a path that leads to it.
    if (term->value.kind == QN_SCALAR_ENTITY && term->value.as.entity != 0) {
        return build_string(b, &clause->literal, qn_entity_label(term->value.as.entity).text);
    }
    return refuse(b, "a link's target must be a parameter, an entity or a path");
}

static qn_clause *build_term(query_builder *b, const qn_term *term, qn_term_kind parent);

// For a term that has been built, and so is known to be finite.
static bool is_only_allow(const qn_term *term) {
    if (term->kind != QN_TERM_ALL && term->kind != QN_TERM_ANY) {
        return term->kind == QN_TERM_ALLOW;
    }
    for (size_t i = 0; i < term->count; i++) {
        if (!is_only_allow(&term->terms[i])) {
            return false;
        }
    }
    return term->count > 0;
}

// Joins the terms within a term by `kind`, which is QN_TERM_ALL or QN_TERM_ANY.
static qn_clause *build_joined(query_builder *b, const qn_term *term, qn_term_kind kind) {
    if (term->count == 0) {
        if (!enter_list(b, NULL, 0, true)) {
            return NULL;
        }
        leave_list(b, true);
        qn_clause *always = qn_clause_always(b->tree);
        return kind == QN_TERM_ALL ? always : qn_clause_negate(b->tree, always);
    }
    if (term->count == 1) {
        return build_term(b, term->terms, kind);
    }
    qn_clause *group = qn_clause_make(b->tree, kind, (qn_word){0});
    if (group == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < term->count; i++) {
        if (!qn_clause_append(group, build_term(b, &term->terms[i], kind))) {
            return NULL;
        }
        if (kind == QN_TERM_ANY && b->brackets == 0 && is_only_allow(&term->terms[i])) {
            refuse(b, "allow(...) tests nothing, so it cannot be an alternative of its own");
            return NULL;
        }
    }
    return qn_clause_finish(group);
}

static qn_clause *build_list(query_builder *b, const qn_term *term, qn_term_kind kind,
                             bool bracketed) {
    if (!enter_list(b, term->terms, term->count, bracketed)) {
        return NULL;
    }
    qn_clause *clause = build_joined(b, term, kind);
    leave_list(b, bracketed);
    return clause;
}

static qn_clause *build_allow(query_builder *b, const qn_term *term, bool negated) {
    if (b->brackets > 0 || negated) {
        refuse(b, "allow(...) can stand only at the top level");
        return NULL;
    }
    const char *name = keep_name(b, term->component, term->name);
    if (name == NULL || !qn_assemble_allow(b->tree, (qn_word){.text = name})) {
        return NULL;
    }
    return qn_clause_always(b->tree);
}

static qn_clause *build_leaf(query_builder *b, const qn_term *term) {
    qn_clause *clause = build_named(b, term->kind, term->component, term->name);
    if (clause == NULL) {
        return NULL;
    }
    bool built = true;
    if (term->kind == QN_TERM_COMPARE) {
        built = build_comparison(b, clause, term);
    } else if (term->kind == QN_TERM_LINKS_TO) {
        clause->transitive = term->transitive;
        built = build_link_target(b, clause, term);
    } else if (term->kind == QN_TERM_LINKS_IF) {
        clause->transitive = term->transitive;
        // The braces serve as the brackets of a lone term.
        clause->first = build_list(b, term, term->count == 1 ? QN_TERM_ANY : QN_TERM_ALL, true);
        built = clause->first != NULL;
    }
    return built ? qn_clause_finish(clause) : NULL;
}

static bool holds_one_leaf(const qn_term *group) {
    return group->count == 1 && group->terms != NULL && group->terms->kind < QN_TERM_ALL;
}

static qn_clause *build_none(query_builder *b, const qn_term *term) {
    if (holds_one_leaf(term) && term->terms->kind == QN_TERM_ALLOW) {
        return build_allow(b, term->terms, true);
    }
    return qn_clause_negate(b->tree, build_list(b, term, QN_TERM_ANY, !holds_one_leaf(term)));
}

// `parent` is what joins the term to its siblings, which decides whether text would bracket it.
static qn_clause *build_term(query_builder *b, const qn_term *term, qn_term_kind parent) {
    switch (term->kind) {
    case QN_TERM_WITH:
    case QN_TERM_ADDED:
    case QN_TERM_CHANGED:
    case QN_TERM_SOURCES:
    case QN_TERM_COMPARE:
    case QN_TERM_LINKS_TO:
    case QN_TERM_LINKS_IF:
        return build_leaf(b, term);
    case QN_TERM_ALLOW:
        return build_allow(b, term, false);
    case QN_TERM_ALL:
        return build_list(b, term, QN_TERM_ALL, false);
    case QN_TERM_ANY:
        return build_list(b, term, QN_TERM_ANY, parent == QN_TERM_ALL && !holds_one_leaf(term));
    case QN_TERM_NONE:
        return build_none(b, term);
    }
    refuse(b, "a term's kind is no qn_term_kind");
    return NULL;
}

static bool build(query_builder *b, const qn_query_desc *desc) {
    if (!build_fetches(b, desc->fetches, desc->fetch_count, 0)) {
        return false;
    }
    if (desc->filter == NULL) {
        return true;
    }
    b->tree->syntax->filter = build_term(b, desc->filter, QN_TERM_ANY);
    return b->tree->syntax->filter != NULL;
}

bool qn_build_query(qn_assembler *tree, const qn_store *store, const qn_query_desc *desc) {
    if (build(&(query_builder){.tree = tree, .store = store}, desc)) {
        return true;
    }
    qn_error *error = tree->error;
    if (error->status != QN_ERROR_MEMORY) {
        qn_error_set(error, error->status, "in a built query: %s", error->message);
    }
    return false;
}
