#include "query/syntax/parse_bevy.h"

// `word<`.
static bool accept_generic(qn_scanner *s, const char *word) {
    const char *start = s->at;
    bool found = qn_scan_keyword(s, word) && qn_scan_accept(s, "<");
    s->at = found ? s->at : start;
    return found;
}

static bool close_generic(qn_scanner *s) {
    qn_scan_accept(s, ",");
    return qn_scan_expect(s, ">");
}

static bool scan_argument(qn_scanner *s, qn_word *name) {
    return qn_scan_name(s, "a component's name", name) && close_generic(s);
}

// After an item of a tuple: whether another follows.
static bool tuple_goes_on(qn_scanner *s) {
    return qn_scan_accept(s, ",") && qn_scan_peek(s) != ')';
}

static bool parse_data(qn_parser *p, bool optional, uint32_t any);

static bool parse_data_tuple(qn_parser *p, bool optional, uint32_t any) {
    if (!qn_parser_enter(p)) {
        return false;
    }
    for (bool more = qn_scan_peek(p->s) != ')'; more; more = tuple_goes_on(p->s)) {
        if (!parse_data(p, optional, any)) {
            return false;
        }
    }
    return qn_parser_leave(p, ")");
}

static bool parse_named_data(qn_parser *p, qn_fetch fetch, uint32_t any) {
    static const struct {
        const char *word;
        qn_fetch_kind kind;
        bool mut;
        bool resource;
    } generics[] = {{"Has", QN_FETCH_HAS, false, false},
                    {"Ref", QN_FETCH_VALUE, false, false},
                    {"Mut", QN_FETCH_VALUE, true, false},
                    {"Res", QN_FETCH_VALUE, false, true},
                    {"ResMut", QN_FETCH_VALUE, true, true}};
    qn_scanner *s = p->s;
    qn_word name = {0};
    if (qn_scan_accept(s, "&")) {
        fetch.mut = qn_scan_keyword(s, "mut");
        if (!qn_scan_name(s, "a component's name", &name)) {
            return false;
        }
    }
    for (size_t i = 0; name.text == NULL && i < QN_COUNT_OF(generics); i++) {
        if (accept_generic(s, generics[i].word)) {
            fetch.kind = generics[i].kind;
            fetch.mut = generics[i].mut;
            fetch.resource = generics[i].resource;
            fetch.optional &= fetch.kind == QN_FETCH_VALUE;
            if (!scan_argument(s, &name)) {
                return false;
            }
        }
    }
    if (name.text == NULL) {
        return qn_scan_expected(s,
                                "&T, &mut T, Entity, Option, Has, AnyOf, Res, ResMut or a tuple");
    }
    fetch.name = name.text;
    return qn_parser_add_fetch(p, fetch, (qn_fetch_note){.at = name.at, .any = any});
}

static bool parse_data(qn_parser *p, bool optional, uint32_t any) {
    qn_scanner *s = p->s;
    // In Bevy such a tuple is present only as a whole, which no list of fetches can say.
    if ((optional || any != 0) && qn_scan_peek(s) == '(') {
        return qn_scan_fail(
            s, QN_ERROR_INVALID,
            "a tuple cannot be optional as a whole; make each of its items optional");
    }
    if (qn_scan_accept(s, "(")) {
        return parse_data_tuple(p, false, 0);
    }
    if (qn_scan_keyword(s, "Entity")) {
        return qn_parser_add_fetch(p, (qn_fetch){.kind = QN_FETCH_ENTITY},
                                   (qn_fetch_note){.any = any});
    }
    if (accept_generic(s, "Option")) {
        bool parsed = qn_parser_enter(p) && parse_data(p, true, any) && close_generic(s);
        p->depth--;
        return parsed;
    }
    if (accept_generic(s, "AnyOf")) {
        // Within an Option nothing need be present, so the items are merely optional.
        if (any == 0 && !optional) {
            any = ++p->tree->syntax->any_count;
        }
        return qn_scan_expect(s, "(") && parse_data_tuple(p, optional, any) && close_generic(s);
    }
    return parse_named_data(p, (qn_fetch){.optional = optional}, any);
}

static qn_clause *parse_filter(qn_parser *p, bool under_or);

static qn_clause *parse_filter_tuple(qn_parser *p, qn_term_kind kind, bool under_or) {
    if (!qn_parser_enter(p)) {
        return NULL;
    }
    qn_clause *group = qn_clause_make(p->tree, kind, (qn_word){0});
    if (group == NULL) {
        return NULL;
    }
    for (bool more = qn_scan_peek(p->s) != ')'; more; more = tuple_goes_on(p->s)) {
        if (!qn_clause_append(group, parse_filter(p, under_or))) {
            return NULL;
        }
    }
    if (!qn_parser_leave(p, ")")) {
        return NULL;
    }
    if (group->first == NULL && kind == QN_TERM_ANY) {
        group->kind = QN_TERM_ALL;
        return qn_clause_negate(p->tree, qn_clause_finish(group));
    }
    return qn_clause_finish(group);
}

static qn_clause *parse_filter(qn_parser *p, bool under_or) {
    static const struct {
        const char *word;
        qn_term_kind kind;
    } generics[] = {{"With", QN_TERM_WITH},
                    {"Without", QN_TERM_NONE},
                    {"Added", QN_TERM_ADDED},
                    {"Changed", QN_TERM_CHANGED}};
    qn_scanner *s = p->s;
    qn_word name;
    if (qn_scan_accept(s, "(")) {
        return parse_filter_tuple(p, QN_TERM_ALL, under_or);
    }
    if (accept_generic(s, "Or")) {
        qn_clause *any = qn_scan_expect(s, "(") ? parse_filter_tuple(p, QN_TERM_ANY, true) : NULL;
        return any != NULL && close_generic(s) ? any : NULL;
    }
    if (!under_or && accept_generic(s, "Allow")) {
        bool parsed = scan_argument(s, &name) && qn_assemble_allow(p->tree, name);
        return parsed ? qn_clause_always(p->tree) : NULL;
    }
    for (size_t i = 0; i < QN_COUNT_OF(generics); i++) {
        if (accept_generic(s, generics[i].word)) {
            bool without = generics[i].kind == QN_TERM_NONE;
            qn_term_kind kind = without ? QN_TERM_WITH : generics[i].kind;
            qn_clause *clause = scan_argument(s, &name)
                                    ? qn_clause_finish(qn_clause_make(p->tree, kind, name))
                                    : NULL;
            return without ? qn_clause_negate(p->tree, clause) : clause;
        }
    }
    qn_scan_expected(s, "With, Without, Added, Changed, Or or a tuple");
    return NULL;
}

bool qn_parse_bevy(qn_parser *p) {
    qn_scanner *s = p->s;
    if (!parse_data(p, false, 0)) {
        return false;
    }
    if (qn_scan_accept(s, ",") && qn_scan_peek(s) != '>') {
        p->tree->syntax->filter = parse_filter(p, false);
        if (p->tree->syntax->filter == NULL) {
            return false;
        }
    }
    return close_generic(s) &&
           (qn_scan_peek(s) == '\0' || qn_scan_expected(s, "the end of the query"));
}
