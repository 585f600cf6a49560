// A built query is spelt out and then parsed, so it cannot mean anything that text does not.
// Names and paths are checked first, so they cannot smuggle in other terms.
#include "base/text.h"
#include "query/syntax/syntax.h"
#include "storage/store.h"
#include "type/scalar.h"

typedef struct speller {
    qn_writer *writer;
    const qn_store *store;
    qn_error *error;
} speller;

static bool refuse(const speller *s, const char *message) {
    qn_error_set(s->error, QN_ERROR_INVALID, "in a built query: %s", message);
    return false;
}

static bool check_name(const speller *s, const char *name) {
    size_t length = strlen(name);
    if (!qn_text_is_identifier(name, length) || qn_is_reserved_word(name)) {
        qn_error_set(s->error, QN_ERROR_INVALID, "in a built query: '%.*s' is not a valid name",
                     qn_quoted_length(name, length), name);
        return false;
    }
    return true;
}

// Null on failure.
static const char *name_of(const speller *s, qn_component component, const char *name) {
    if (name == NULL) {
        const qn_info *info = qn_store_info(s->store, component);
        name = info != NULL ? info->name : component.name;
    }
    if (name == NULL) {
        qn_error_set(s->error, QN_ERROR_NOT_FOUND,
                     "in a built query: a component has no name, and its id is not registered");
    }
    return name != NULL && check_name(s, name) ? name : NULL;
}

// Refuses a tree that is too deep or too large before all of it has been walked.
static bool check_size(const speller *s, int depth, const void *items, size_t count) {
    if (depth > 4 * QN_MAX_QUERY_DEPTH || s->writer->length > QN_MAX_QUERY_TEXT) {
        qn_error_set(s->error, QN_ERROR_LIMIT,
                     "a query may nest at most %d deep, and print as at most %d bytes",
                     QN_MAX_QUERY_DEPTH, QN_MAX_QUERY_TEXT);
        return false;
    }
    return items != NULL || count == 0 || refuse(s, "a list has a count but no items");
}

static bool spell_fetches(const speller *s, const qn_fetch *fetches, size_t count, int depth);

static bool spell_fetch(const speller *s, qn_fetch fetch, int depth) {
    if ((unsigned)fetch.kind > QN_FETCH_ALL) {
        return refuse(s, "a fetch's kind is no qn_fetch_kind");
    }
    if (fetch.kind == QN_FETCH_VALUE || fetch.kind == QN_FETCH_HAS) {
        fetch.name = name_of(s, fetch.component, fetch.name);
        if (fetch.name == NULL) {
            return false;
        }
        fetch.count = 0;
    }
    if (fetch.relation_name != NULL || fetch.relation.id != 0) {
        fetch.relation_name = name_of(s, fetch.relation, fetch.relation_name);
        if (fetch.relation_name == NULL) {
            return false;
        }
    }
    if (fetch.kind != QN_FETCH_ANY) {
        qn_print_fetch(s->writer, &fetch);
        if (fetch.kind != QN_FETCH_ALL || fetch.count == 0) {
            return true;
        }
    }
    qn_write_text(s->writer, fetch.kind == QN_FETCH_ANY ? "any(" : " except(");
    bool spelt = spell_fetches(s, fetch.items, fetch.count, depth + 1);
    qn_write_text(s->writer, ")");
    return spelt;
}

static bool spell_fetches(const speller *s, const qn_fetch *fetches, size_t count, int depth) {
    for (size_t i = 0; i < count; i++) {
        qn_write_text(s->writer, i > 0 ? " " : "");
        if (!check_size(s, depth, fetches, count) || !spell_fetch(s, fetches[i], depth)) {
            return false;
        }
    }
    return true;
}

static bool spell_value(const speller *s, const qn_term *term) {
    if (term->parameter != NULL) {
        qn_write_format(s->writer, "$%s", term->parameter);
        return qn_text_is_identifier(term->parameter, strlen(term->parameter)) ||
               refuse(s, "a parameter's name is not an identifier");
    }
    if (term->value.kind == QN_SCALAR_ENTITY && term->value.as.entity != 0) {
        if (term->kind != QN_TERM_LINKS_TO) {
            return refuse(s, "compare with an entity through a parameter");
        }
        qn_write_quoted(s->writer, qn_entity_label(term->value.as.entity).text);
    } else {
        qn_write_scalar(s->writer, term->value);
    }
    return true;
}

static bool spell_comparison(const speller *s, const qn_term *term) {
    const char *path = term->path == NULL ? "" : term->path;
    bool valid = path[0] != '\0' && (unsigned)term->compare <= QN_COMPARE_GREATER_EQUAL;
    for (const char *c = path; *c != '\0'; c++) {
        valid &= qn_is_name_start(*c) || qn_is_digit(*c) || strchr(".[]", *c) != NULL;
        valid &= *c != ']' || strchr(".[", c[1]) != NULL;
    }
    if (!valid) {
        return refuse(s, "a comparison needs a path such as \"points[2].x\", and a qn_compare");
    }
    qn_write_format(s->writer, "%s%s %s ", path[0] == '.' || path[0] == '[' ? "" : ".", path,
                    qn_compare_symbols[term->compare]);
    return spell_value(s, term);
}

static bool spell_term(const speller *s, const qn_term *term, qn_term_kind parent, int depth);

static bool spell_list(const speller *s, const qn_term *term, qn_term_kind as, int depth) {
    if (term->count == 0) {
        qn_write_text(s->writer, as == QN_TERM_ALL ? "()" : "!()");
    }
    for (size_t i = 0; i < term->count; i++) {
        qn_write_text(s->writer, i == 0 ? "" : as == QN_TERM_ALL ? " " : " | ");
        if (!check_size(s, depth, term->terms, term->count) ||
            !spell_term(s, &term->terms[i], as, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool spell_group(const speller *s, const qn_term *term, qn_term_kind parent, int depth) {
    bool none = term->kind == QN_TERM_NONE;
    bool one_leaf = term->count == 1 && term->terms != NULL && term->terms->kind < QN_TERM_ALL;
    bool brackets = !one_leaf && (none || (term->kind == QN_TERM_ANY && parent == QN_TERM_ALL));
    qn_write_format(s->writer, "%s%s", none ? "!" : "", brackets ? "(" : "");
    bool spelt = spell_list(s, term, none ? QN_TERM_ANY : term->kind, depth);
    qn_write_text(s->writer, brackets ? ")" : "");
    return spelt;
}

static bool spell_term(const speller *s, const qn_term *term, qn_term_kind parent, int depth) {
    if ((unsigned)term->kind > QN_TERM_NONE) {
        return refuse(s, "a term's kind is no qn_term_kind");
    }
    if (term->kind >= QN_TERM_ALL) {
        return spell_group(s, term, parent, depth);
    }
    const char *name = name_of(s, term->component, term->name);
    if (name == NULL) {
        return false;
    }
    if (term->kind < QN_TERM_COMPARE || term->kind == QN_TERM_ALLOW) {
        qn_print_clause(s->writer, NULL, &(qn_clause){.kind = term->kind, .name.text = name});
        return true;
    }
    qn_write_text(s->writer, name);
    if (term->kind == QN_TERM_COMPARE) {
        return spell_comparison(s, term);
    }
    bool to_one = term->kind == QN_TERM_LINKS_TO;
    qn_write_format(s->writer, "%s%c", term->transitive ? "+" : "", to_one ? '[' : '{');
    qn_term_kind joined = term->count == 1 ? QN_TERM_ANY : QN_TERM_ALL; // one needs no brackets
    bool spelt = to_one ? spell_value(s, term) : spell_list(s, term, joined, depth);
    qn_write_text(s->writer, to_one ? "]" : "}");
    return spelt;
}

bool qn_print_built(qn_writer *writer, const qn_store *store, const qn_query_desc *desc,
                    qn_error *error) {
    speller s = {writer, store, error};
    qn_write_text(writer, desc->fetch_count == 0 ? "Entity" : "");
    if (!spell_fetches(&s, desc->fetches, desc->fetch_count, 0)) {
        return false;
    }
    qn_write_text(writer, desc->filter != NULL ? ", " : "");
    return desc->filter == NULL || spell_term(&s, desc->filter, QN_TERM_ANY, 0);
}
