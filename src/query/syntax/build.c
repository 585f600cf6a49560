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

// Leaves `*kept` null if there is no variable.
static bool keep_variable(query_builder *b, const char *name, const char **kept) {
    if (name == NULL) {
        return true;
    }
    if (strlen(name) > QN_MAX_NAME || !qn_text_is_identifier(name, strlen(name))) {
        return refuse(b, "a variable's name is not an identifier");
    }
    *kept = keep_text(b, "", name);
    return *kept != NULL && qn_assemble_variable(b->tree, *kept);
}

static bool is_from_target(const qn_fetch *fetch) {
    return fetch->relation_name != NULL || fetch->relation.id != 0;
}

static bool build_value_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    qn_fetch fetch = {.mut = given->mut, .optional = given->optional, .resource = given->resource};
    fetch.name = keep_name(b, given->component, given->name);
    if (fetch.name == NULL || !keep_variable(b, given->variable, &fetch.variable)) {
        return false;
    }
    if (is_from_target(given)) {
        if (fetch.mut || fetch.resource) {
            return refuse(b, "what is fetched from a link's target cannot be 'mut' or 'res'");
        }
        fetch.ancestor = given->ancestor || given->inherited;
        fetch.inherited = given->inherited;
        fetch.relation_name = keep_name(b, given->relation, given->relation_name);
        if (fetch.relation_name == NULL) {
            return false;
        }
    }
    return qn_assemble_fetch(b->tree, fetch, (qn_fetch_note){.any = any});
}

static bool build_entity_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    qn_fetch fetch = {.kind = QN_FETCH_ENTITY};
    if (given->variable == NULL && !add_length(b, strlen("Entity"))) {
        return false;
    }
    return keep_variable(b, given->variable, &fetch.variable) &&
           qn_assemble_fetch(b->tree, fetch, (qn_fetch_note){.any = any});
}

static bool build_has_fetch(query_builder *b, const qn_fetch *given, uint32_t any) {
    qn_fetch fetch = {.kind = QN_FETCH_HAS, .name = keep_name(b, given->component, given->name)};
    return fetch.name != NULL && qn_assemble_fetch(b->tree, fetch, (qn_fetch_note){.any = any});
}

static qn_clause *build_excepted(query_builder *b, const qn_fetch *item) {
    if (item->kind != QN_FETCH_VALUE || item->optional || item->mut || item->resource ||
        is_from_target(item) || item->variable != NULL) {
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
    if (given->variable != NULL && given->kind != QN_FETCH_VALUE &&
        given->kind != QN_FETCH_ENTITY) {
        return refuse(b, "only an entity or a value can be fetched through a variable");
    }
    switch (given->kind) {
    case QN_FETCH_VALUE:
        return build_value_fetch(b, given, any);
    case QN_FETCH_ENTITY:
        return build_entity_fetch(b, given, any);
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

static bool build_parameter(query_builder *b, const char *name, uint32_t *number) {
    if (!qn_text_is_identifier(name, strlen(name))) {
        return refuse(b, "a parameter's name is not an identifier");
    }
    name = keep_text(b, "", name);
    return name != NULL && qn_assemble_number_parameter(b->tree, name, number);
}

static bool refuse_comparison(const query_builder *b) {
    return refuse(b, "a comparison needs a path such as \"points[2].x\", and a qn_compare");
}

static bool build_path(query_builder *b, const char *path, qn_word *kept) {
    path = path != NULL ? path : "";
    kept->text = keep_text(b, path[0] == '.' || path[0] == '[' ? "" : ".", path);
    return kept->text != NULL && (qn_is_field_path(kept->text) || refuse_comparison(b));
}

// Leaves `kept` without text if no relation is given.
static bool build_relation(query_builder *b, qn_component relation, const char *name,
                           const qn_word *variable, qn_word *kept) {
    if (name == NULL && relation.id == 0) {
        return true;
    }
    if (variable->text != NULL) {
        return refuse(b, "a field cannot be read through both a variable and a relation");
    }
    kept->text = keep_name(b, relation, name);
    return kept->text != NULL;
}

static bool build_operand(query_builder *b, qn_clause *clause, const qn_operand *given) {
    qn_clause_operand *other = qn_assemble_allocate(b->tree, 1, sizeof *other);
    clause->other = other;
    if (other == NULL || !keep_variable(b, given->variable, &other->variable.text) ||
        !build_relation(b, given->relation, given->relation_name, &other->variable,
                        &other->relation)) {
        return false;
    }
    if (given->name == NULL && given->component.id == 0 && given->path == NULL) {
        return given->variable != NULL || refuse(b, "an operand needs a field or a variable");
    }
    if (clause->kind == QN_TERM_IDENTITY) {
        return refuse(b, "a variable is compared with a variable or a parameter");
    }
    other->name.text = keep_name(b, given->component, given->name);
    return other->name.text != NULL && build_path(b, given->path, &other->path);
}

static bool build_right_side(query_builder *b, qn_clause *clause, const qn_term *term) {
    if ((unsigned)term->compare > QN_COMPARE_GREATER_EQUAL) {
        return refuse_comparison(b);
    }
    clause->compare = term->compare;
    if (term->other != NULL) {
        return build_operand(b, clause, term->other);
    }
    if (term->parameter != NULL) {
        return build_parameter(b, term->parameter, &clause->parameter);
    }
    if (clause->kind == QN_TERM_IDENTITY) {
        return refuse(b, "a variable is compared with a variable or a parameter");
    }
    return build_literal(b, &clause->literal, term->value);
}

static bool build_arguments(query_builder *b, qn_clause *clause, const qn_term *term) {
    if (term->arguments == NULL && term->argument_count > 0) {
        return refuse(b, "a list has a count but no items");
    }
    clause->argument_count = (uint32_t)QN_MIN(term->argument_count, QN_MAX_ARGUMENTS + 1);
    if (!qn_assemble_check_arguments(b->tree, clause)) {
        return false;
    }
    clause->arguments =
        qn_assemble_allocate(b->tree, clause->argument_count, sizeof *clause->arguments);
    if (clause->arguments == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < clause->argument_count; i++) {
        const qn_argument *given = &term->arguments[i];
        qn_clause_argument *argument = &clause->arguments[i];
        argument->parameter = QN_NO_INDEX;
        if (given->parameter != NULL) {
            if (!build_parameter(b, given->parameter, &argument->parameter)) {
                return false;
            }
        } else if (isfinite(given->value)) {
            argument->literal = real_literal(given->value);
        } else {
            return refuse(b, "give a number that is not finite through a parameter");
        }
    }
    return true;
}

static bool build_link_target(query_builder *b, qn_clause *clause, const qn_term *term) {
    if (term->variable != NULL) {
        return true;
    }
    if (term->parameter != NULL) {
        return build_parameter(b, term->parameter, &clause->parameter);
    }
    if (term->value.kind == QN_SCALAR_STRING) {
        return build_string(b, &clause->literal, term->value.as.string);
    }
    // A handle's label is a path that leads to it.
    if (term->value.kind == QN_SCALAR_ENTITY && term->value.as.entity != 0) {
        return build_string(b, &clause->literal, qn_entity_label(term->value.as.entity).text);
    }
    return refuse(b, "a link's target must be a parameter, an entity or a path, or a variable");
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

static bool build_braces(query_builder *b, qn_clause *clause, const qn_term *term) {
    // The braces serve as the brackets of a lone term.
    clause->first = build_list(b, term, term->count == 1 ? QN_TERM_ANY : QN_TERM_ALL, true);
    return clause->first != NULL;
}

static qn_clause *build_variable_term(query_builder *b, const qn_term *term) {
    if (term->variable == NULL) {
        refuse(b, "a term about a variable needs its name");
        return NULL;
    }
    qn_clause *clause = qn_clause_make(b->tree, term->kind, (qn_word){0});
    if (clause == NULL || !keep_variable(b, term->variable, &clause->variable.text)) {
        return NULL;
    }
    bool built = term->kind == QN_TERM_VARIABLE ? build_braces(b, clause, term)
                                                : build_right_side(b, clause, term);
    return built ? qn_clause_finish(clause) : NULL;
}

// What a term has before its component's name, or a variable that it has elsewhere.
static bool build_holder(query_builder *b, qn_clause *clause, const qn_term *term) {
    bool takes_variable = term->kind >= QN_TERM_COMPARE && term->kind != QN_TERM_LINKS_IF;
    if (term->variable != NULL && !takes_variable) {
        return refuse(b, "this kind of term takes no variable; put it within QN_TERM_VARIABLE");
    }
    if (!keep_variable(b, term->variable, &clause->variable.text) ||
        !build_relation(b, term->relation, term->relation_name, &clause->variable,
                        &clause->relation)) {
        return false;
    }
    bool takes_relation = term->kind == QN_TERM_COMPARE || term->kind == QN_TERM_CHANGED;
    return clause->relation.text == NULL || takes_relation ||
           refuse(b, "only a comparison or QN_TERM_CHANGED takes a `relation`");
}

static qn_clause *build_leaf(query_builder *b, const qn_term *term) {
    qn_clause *clause = build_named(b, term->kind, term->component, term->name);
    if (clause == NULL || !build_holder(b, clause, term)) {
        return NULL;
    }
    bool built = true;
    if (term->kind == QN_TERM_COMPARE) {
        built = build_path(b, term->path, &clause->path) && build_right_side(b, clause, term);
    } else if (term->kind == QN_TERM_LINKS_TO || term->kind == QN_TERM_LINKS_IF) {
        clause->transitive = term->transitive || term->inherited;
        clause->inherited = term->inherited;
        built = term->kind == QN_TERM_LINKS_TO ? build_link_target(b, clause, term)
                                               : build_braces(b, clause, term);
    } else if (qn_clause_is_spatial(clause)) {
        built = build_arguments(b, clause, term);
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
    case QN_TERM_WITHIN:
    case QN_TERM_NEAREST:
    case QN_TERM_INSIDE:
        return build_leaf(b, term);
    case QN_TERM_VARIABLE:
    case QN_TERM_IDENTITY:
        return build_variable_term(b, term);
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
