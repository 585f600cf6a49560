#include "query/syntax/parse.h"

#include "base/text.h"
#include "query/syntax/parse_bevy.h"
#include "query/syntax/parse_operand.h"
#include "query/syntax/print.h"

static const char *const a_component = "a component's name";

// `word(`, where the bracket counts towards the depth no more than a name does.
static bool accept_call(qn_scanner *s, const char *word) {
    const char *start = s->at;
    bool found = qn_scan_keyword(s, word) && qn_scan_accept(s, "(");
    s->at = found ? s->at : start;
    return found;
}

static bool scan_component(qn_scanner *s, qn_word *name) {
    static const char *const of_fetches[] = {"Entity", "mut", "res", "has", "any", "except"};
    *name = (qn_word){0};
    qn_scan_peek(s);
    const char *start = s->at;
    for (size_t i = 0; i < QN_COUNT_OF(of_fetches); i++) {
        if (qn_scan_keyword(s, of_fetches[i])) {
            s->at = start;
            return qn_scan_fail(s, QN_ERROR_INVALID,
                                "'%s' cannot stand here; a query is its fetches, a comma, and then "
                                "its filter",
                                of_fetches[i]);
        }
    }
    return qn_scan_name(s, a_component, name);
}

static bool parse_fetches(qn_parser *p, uint32_t any);

static bool parse_all(qn_parser *p, qn_fetch fetch, qn_fetch_note note) {
    qn_scanner *s = p->s;
    if (fetch.optional || fetch.resource || note.any != 0) {
        return qn_scan_fail(s, QN_ERROR_INVALID, "'*' cannot go with '?', 'res' or 'any'");
    }
    s->at++;
    fetch.kind = QN_FETCH_ALL;
    if (accept_call(s, "except")) {
        qn_clause **last = &note.excepted;
        do {
            qn_word name;
            if (!scan_component(s, &name) ||
                (*last = qn_clause_make(p->tree, QN_TERM_WITH, name)) == NULL) {
                return false;
            }
            last = &(*last)->next;
            qn_scan_accept(s, ",");
        } while (!qn_scan_accept(s, ")"));
    }
    return qn_parser_add_fetch(p, fetch, note);
}

static bool parse_variable_fetch(qn_parser *p, qn_fetch fetch, qn_fetch_note note) {
    qn_scanner *s = p->s;
    qn_word variable;
    if (!qn_parse_variable(p, &variable)) {
        return false;
    }
    fetch.variable = variable.text;
    note.relation_at = variable.at;
    if (*s->at != ':') {
        if (fetch.mut || fetch.resource) {
            return qn_scan_expected(s, "':' and a component right after the variable");
        }
        fetch.kind = QN_FETCH_ENTITY;
        return qn_parser_add_fetch(p, fetch, note);
    }
    s->at++;
    qn_word name;
    if (!scan_component(s, &name)) {
        return false;
    }
    fetch.name = name.text;
    note.at = name.at;
    return qn_parser_add_fetch(p, fetch, note);
}

static bool parse_value_fetch(qn_parser *p, qn_fetch_note note) {
    qn_scanner *s = p->s;
    qn_fetch fetch = {.optional = qn_scan_accept(s, "?")};
    fetch.mut = qn_scan_keyword(s, "mut");
    fetch.resource = qn_scan_keyword(s, "res");
    if (qn_scan_peek(s) == '*') {
        return parse_all(p, fetch, note);
    }
    if (*s->at == '@') {
        return parse_variable_fetch(p, fetch, note);
    }
    qn_word name;
    if (!scan_component(s, &name)) {
        return false;
    }
    fetch.inherited = s->at[0] == '*' && s->at[1] == ':';
    fetch.ancestor = fetch.inherited || (s->at[0] == '+' && s->at[1] == ':');
    if (fetch.ancestor || s->at[0] == ':') {
        if (fetch.mut || fetch.resource) {
            return qn_scan_fail(s, QN_ERROR_INVALID,
                                "what is fetched from a link's target cannot be 'mut' or 'res'");
        }
        s->at += 1 + fetch.ancestor;
        fetch.relation_name = name.text;
        note.relation_at = name.at;
        if (!scan_component(s, &name)) {
            return false;
        }
    }
    fetch.name = name.text;
    note.at = name.at;
    return qn_parser_add_fetch(p, fetch, note);
}

static bool parse_fetch(qn_parser *p, uint32_t any) {
    qn_scanner *s = p->s;
    qn_scan_peek(s);
    qn_fetch_note note = {.at = (uint32_t)(s->at - s->text), .any = any};
    if (qn_scan_keyword(s, "Entity")) {
        return qn_parser_add_fetch(p, (qn_fetch){.kind = QN_FETCH_ENTITY}, note);
    }
    if (accept_call(s, "has")) {
        qn_word name;
        if (!scan_component(s, &name) || !qn_scan_expect(s, ")")) {
            return false;
        }
        note.at = name.at;
        return qn_parser_add_fetch(p, (qn_fetch){.kind = QN_FETCH_HAS, .name = name.text}, note);
    }
    if (accept_call(s, "any")) {
        // One any(...) within another adds to the outer one.
        if (any == 0) {
            any = ++p->tree->syntax->any_count;
        }
        return qn_parser_enter(p) && parse_fetches(p, any) && qn_parser_leave(p, ")");
    }
    return parse_value_fetch(p, note);
}

static bool parse_fetches(qn_parser *p, uint32_t any) {
    do {
        if (!parse_fetch(p, any)) {
            return false;
        }
    } while (qn_is_name_start(qn_scan_peek(p->s)) || *p->s->at == '?' || *p->s->at == '*' ||
             *p->s->at == '@');
    return true;
}

static qn_clause *parse_filter(qn_parser *p);

static bool parse_braces(qn_parser *p, qn_clause *clause) {
    return qn_parser_enter(p) && (clause->first = parse_filter(p)) != NULL &&
           qn_parser_leave(p, "}");
}

static bool parse_link_term(qn_parser *p, qn_clause *clause) {
    qn_scanner *s = p->s;
    clause->inherited = *s->at == '*';
    clause->transitive = clause->inherited || *s->at == '+';
    s->at += clause->transitive;
    if (*s->at++ == '{') {
        clause->kind = QN_TERM_LINKS_IF;
        return parse_braces(p, clause);
    }
    clause->kind = QN_TERM_LINKS_TO;
    if (qn_scan_accept(s, "$")) {
        return qn_parse_parameter(p, &clause->literal, &clause->parameter) &&
               qn_scan_expect(s, "]");
    }
    if (*s->at == '@') {
        return qn_parse_variable(p, &clause->variable) && qn_scan_expect(s, "]");
    }
    if (*s->at != '"' && *s->at != '\'') {
        return qn_scan_expected(s, "a $parameter, a @variable, or an entity's path in quotes");
    }
    return qn_scan_literal(s, &clause->literal) && qn_scan_expect(s, "]");
}

// After `@variable:` or `Relation*:`.
static bool parse_prefixed_comparison(qn_parser *p, qn_clause *clause) {
    qn_scanner *s = p->s;
    clause->kind = QN_TERM_COMPARE;
    if (!scan_component(s, &clause->name) || !qn_scan_path(s, &clause->path)) {
        return false;
    }
    if (clause->path.text[0] != '\0') {
        return qn_parse_comparison(p, clause);
    }
    if (clause->variable.text != NULL) {
        return qn_scan_fail(
            s, QN_ERROR_INVALID,
            "@variable:Name is a fetch; in a filter write @%s{%s}, or compare a field",
            clause->variable.text, clause->name.text);
    }
    return qn_scan_fail(s, QN_ERROR_INVALID,
                        "Relation*:Name is a fetch; in a filter write %s*{%s}, or compare a field",
                        clause->relation.text, clause->name.text);
}

static qn_clause *parse_variable_term(qn_parser *p) {
    qn_scanner *s = p->s;
    qn_clause *clause = qn_clause_make(p->tree, QN_TERM_IDENTITY, (qn_word){0});
    if (clause == NULL || !qn_parse_variable(p, &clause->variable)) {
        return NULL;
    }
    bool parsed;
    if (*s->at == '{') {
        s->at++;
        clause->kind = QN_TERM_VARIABLE;
        parsed = parse_braces(p, clause);
    } else if (*s->at == ':') {
        s->at++;
        parsed = parse_prefixed_comparison(p, clause);
    } else {
        parsed = qn_parse_comparison(p, clause);
    }
    return parsed ? qn_clause_finish(clause) : NULL;
}

// The bracket must touch the word, which is free to be a component's name too. QN_TERM_WITH if no
// such term begins here.
static qn_term_kind accept_spatial_call(qn_scanner *s) {
    for (qn_term_kind kind = QN_TERM_WITHIN; kind <= QN_TERM_INSIDE; kind++) {
        if (qn_scan_accept(s, qn_spatial_call(kind))) {
            return kind;
        }
    }
    return QN_TERM_WITH;
}

static qn_clause *parse_spatial_term(qn_parser *p, qn_term_kind kind) {
    qn_clause *clause = qn_clause_make(p->tree, kind, (qn_word){0});
    if (clause == NULL || !scan_component(p->s, &clause->name) || !qn_parse_arguments(p, clause)) {
        return NULL;
    }
    return qn_clause_finish(clause);
}

// A comparison sign after a name that has no field.
static bool check_not_compared(qn_scanner *s, const char *name) {
    bool touches = *s->at == '>' || *s->at == '+';
    char next = qn_scan_peek(s);
    bool compares = next == '<' || next == '=' || (next == '!' && s->at[1] == '=') ||
                    (next == '>' && !qn_is_name_start(s->at[1]));
    if (!touches && !compares) {
        return true;
    }
    return qn_scan_fail(s, QN_ERROR_INVALID,
                        "a comparison needs a field, as in %s.field > 1; '>Name' (changed) and "
                        "'+Name' (added) touch only the name after them",
                        name);
}

static qn_clause *parse_named_term(qn_parser *p) {
    qn_scanner *s = p->s;
    qn_term_kind spatial = accept_spatial_call(s);
    if (spatial != QN_TERM_WITH) {
        return parse_spatial_term(p, spatial);
    }
    qn_word name;
    qn_clause *clause =
        scan_component(s, &name) ? qn_clause_make(p->tree, QN_TERM_WITH, name) : NULL;
    if (clause == NULL || !qn_scan_path(s, &clause->path)) {
        return NULL;
    }
    char after = s->at[*s->at == '+' || *s->at == '*'];
    bool parsed;
    if (clause->path.text[0] != '\0') {
        clause->kind = QN_TERM_COMPARE;
        parsed = qn_parse_comparison(p, clause);
    } else if (qn_parse_accept_inherited(s)) {
        clause->relation = name;
        parsed = parse_prefixed_comparison(p, clause);
    } else if (after == '[' || after == '{') {
        parsed = parse_link_term(p, clause);
    } else if (after == ':') {
        parsed = qn_scan_fail(s, QN_ERROR_INVALID,
                              "Relation:Name is a fetch; in a filter write %s{Name}", name.text);
    } else {
        parsed = check_not_compared(s, name.text);
    }
    return parsed ? qn_clause_finish(clause) : NULL;
}

static qn_clause *parse_change_term(qn_parser *p) {
    qn_scanner *s = p->s;
    qn_term_kind kind = *s->at == '+' ? QN_TERM_ADDED : QN_TERM_CHANGED;
    if (!qn_is_name_start(s->at[1])) {
        qn_scan_fail(s, QN_ERROR_INVALID,
                     "'%c' must touch the name that it belongs to, as in %cName", *s->at, *s->at);
        return NULL;
    }
    s->at++;
    bool of_sources = kind == QN_TERM_CHANGED && accept_call(s, "sources");
    qn_word name;
    if (!scan_component(s, &name) || (of_sources && !qn_scan_expect(s, ")"))) {
        return NULL;
    }
    qn_clause *clause = qn_clause_make(p->tree, of_sources ? QN_TERM_SOURCES : kind, name);
    if (clause != NULL && clause->kind == QN_TERM_CHANGED && qn_parse_accept_inherited(s)) {
        clause->relation = name;
        if (!scan_component(s, &clause->name)) {
            return NULL;
        }
    }
    return qn_clause_finish(clause);
}

static qn_clause *parse_allow(qn_parser *p, bool negated) {
    qn_word name;
    if (p->depth > 0 || negated) {
        qn_scan_fail(p->s, QN_ERROR_INVALID, "allow(...) can stand only at the top level");
        return NULL;
    }
    bool parsed = scan_component(p->s, &name) && qn_scan_expect(p->s, ")") &&
                  qn_assemble_allow(p->tree, name);
    return parsed ? qn_clause_always(p->tree) : NULL;
}

// After the opening bracket.
static qn_clause *parse_bracketed(qn_parser *p) {
    if (!qn_parser_enter(p)) {
        return NULL;
    }
    qn_clause *clause = qn_scan_peek(p->s) == ')' ? qn_clause_always(p->tree) : parse_filter(p);
    if (clause == NULL || !qn_parser_leave(p, ")")) {
        return NULL;
    }
    return clause;
}

static qn_clause *parse_term(qn_parser *p) {
    qn_scanner *s = p->s;
    size_t negations = 0;
    while (qn_scan_accept(s, "!")) {
        negations++;
    }
    qn_clause *clause = NULL;
    if (qn_scan_accept(s, "(")) {
        clause = parse_bracketed(p);
    } else if (*s->at == '+' || *s->at == '>') {
        clause = parse_change_term(p);
    } else if (*s->at == '@') {
        clause = parse_variable_term(p);
    } else if (accept_call(s, "allow")) {
        clause = parse_allow(p, negations > 0);
    } else {
        clause = parse_named_term(p);
    }
    return negations % 2 == 1 ? qn_clause_negate(p->tree, clause) : clause;
}

// `*idle` is set to where it begins if it has nothing but allow(...).
static qn_clause *parse_branch(qn_parser *p, const char **idle) {
    qn_clause *all = qn_clause_make(p->tree, QN_TERM_ALL, (qn_word){0});
    qn_scan_peek(p->s);
    const char *start = p->s->at;
    char next;
    do {
        qn_scanner ahead = *p->s;
        start = accept_call(&ahead, "allow") ? start : NULL;
        if (all == NULL || !qn_clause_append(all, parse_term(p))) {
            return NULL;
        }
        next = qn_scan_peek(p->s);
    } while (qn_is_name_start(next) || (next != '\0' && strchr("!(+>@", next) != NULL));
    *idle = start != NULL ? start : *idle;
    return qn_clause_finish(all);
}

static qn_clause *parse_filter(qn_parser *p) {
    qn_clause *any = qn_clause_make(p->tree, QN_TERM_ANY, (qn_word){0});
    const char *idle = NULL;
    size_t branches = 0;
    do {
        if (any == NULL || !qn_clause_append(any, parse_branch(p, &idle))) {
            return NULL;
        }
        branches++;
    } while (qn_scan_accept(p->s, "|"));
    if (idle != NULL && branches > 1) {
        qn_scan_fail_at(p->s, (size_t)(idle - p->s->text), QN_ERROR_INVALID,
                        "allow(...) tests nothing, so it cannot be an alternative of its own");
        return NULL;
    }
    return qn_clause_finish(any);
}

static qn_clause *parse_filter_to_end(qn_parser *p) {
    qn_clause *filter = parse_filter(p);
    if (filter == NULL || qn_scan_peek(p->s) == '\0') {
        return filter;
    }
    if (*p->s->at == ',') {
        qn_scan_fail(p->s, QN_ERROR_INVALID,
                     "a query has one comma, between its fetches and its filter; spaces "
                     "join the terms of each");
    } else {
        qn_scan_expected(p->s, "a term, '|' or the end of the query");
    }
    return NULL;
}

// Text without a comma is fetches if it can be, and otherwise a filter.
static bool parse_own_spelling(qn_parser *p) {
    qn_scanner *s = p->s;
    qn_syntax *syntax = p->tree->syntax;
    if (parse_fetches(p, 0)) {
        if (qn_scan_accept(s, ",")) {
            syntax->filter = parse_filter_to_end(p);
            return syntax->filter != NULL;
        }
        if (*s->at == '\0') {
            return true;
        }
        qn_scan_expected(s, "a fetch, or a comma before the filter");
    }
    // A filter may begin with more names than there may be fetches.
    bool too_many = s->error->status == QN_ERROR_LIMIT && strpbrk(s->text, "|!(+>.[{") != NULL;
    if (s->error->status != QN_ERROR_INVALID && !too_many) {
        return false;
    }
    qn_error as_fetches = *s->error;
    const char *fetches_fault = s->fault;
    *syntax = (qn_syntax){0};
    p->depth = 0;
    s->at = s->text;
    syntax->filter = parse_filter_to_end(p);
    if (syntax->filter != NULL) {
        return true;
    }
    // The reading that got further is the likelier one, so its message is the one to give.
    if (s->error->status == QN_ERROR_INVALID && (too_many || s->fault < fetches_fault)) {
        *s->error = as_fetches;
    }
    return false;
}

bool qn_parse_query(qn_assembler *tree, qn_scanner *s) {
    qn_parser p = {.s = s, .tree = tree};
    if (qn_scan_keyword(s, "Query") && qn_scan_accept(s, "<")) {
        return qn_parse_bevy(&p);
    }
    s->at = s->text;
    return parse_own_spelling(&p);
}

// `*length` adds up the texts, which together may be as long as one query.
static bool begin_text(qn_scanner *s, const char *text, size_t *length) {
    *length += strlen(text);
    if (*length > QN_MAX_QUERY_TEXT) {
        qn_error_set(s->error, QN_ERROR_LIMIT, "a query may have at most %d bytes of text",
                     QN_MAX_QUERY_TEXT);
        return false;
    }
    s->text = text;
    s->at = text;
    return true;
}

static bool parse_fetches_to_end(qn_parser *p) {
    if (qn_scan_peek(p->s) != '\0' && !parse_fetches(p, 0)) {
        return false;
    }
    return qn_scan_peek(p->s) == '\0' || qn_scan_expected(p->s, "a fetch");
}

bool qn_parse_lists(qn_assembler *tree, const qn_query_lists *lists) {
    qn_scanner s = {.heap = tree->heap, .arena = tree->arena, .error = tree->error};
    qn_parser p = {.s = &s, .tree = tree};
    size_t length = 0;
    for (size_t i = 0; i < lists->fetch_count; i++) {
        if (!begin_text(&s, lists->fetches[i], &length) || !parse_fetches_to_end(&p)) {
            return false;
        }
    }
    qn_clause *all = qn_clause_make(tree, QN_TERM_ALL, (qn_word){0});
    if (all == NULL) {
        return false;
    }
    for (size_t i = 0; i < lists->filter_count; i++) {
        if (!begin_text(&s, lists->filters[i], &length) ||
            !qn_clause_append(all, parse_filter_to_end(&p))) {
            return false;
        }
    }
    tree->syntax->filter = qn_clause_finish(all);
    return true;
}
