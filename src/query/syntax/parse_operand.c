#include "query/syntax/parse_operand.h"

#include "base/text.h"
#include "query/syntax/print.h"
#include "type/scalar.h"

#include <assert.h>

bool qn_parse_variable(qn_parser *p, qn_word *variable) {
    qn_scanner *s = p->s;
    assert(*s->at == '@');
    if (!qn_is_name_start(s->at[1])) {
        return qn_scan_fail(s, QN_ERROR_INVALID, "'@' must touch a variable's name, as in @friend");
    }
    s->at++;
    if (!qn_scan_name(s, "a variable's name", variable)) {
        return false;
    }
    variable->at--;
    return qn_assemble_variable(p->tree, variable->text) || qn_scan_point(s, variable->at);
}

bool qn_parse_parameter(qn_parser *p, qn_literal *literal, uint32_t *number) {
    qn_word name;
    if (!qn_scan_name(p->s, "a parameter's name", &name)) {
        return false;
    }
    literal->at = name.at - 1;
    return qn_assemble_number_parameter(p->tree, name.text, number);
}

bool qn_parse_accept_inherited(qn_scanner *s) {
    bool found = s->at[0] == '*' && s->at[1] == ':';
    s->at += found ? 2 : 0;
    return found;
}

// A name alone is an enumerator or the like, and one with a path after it is a field.
static bool is_at_field(qn_scanner *s) {
    if (!qn_is_name_start(qn_scan_peek(s))) {
        return false;
    }
    const char *end = s->at;
    while (qn_is_name_start(*end) || qn_is_digit(*end)) {
        end++;
    }
    return *end == '.' || *end == '[' || (end[0] == '*' && end[1] == ':');
}

static bool parse_field(qn_scanner *s, qn_clause_operand *operand) {
    if (!qn_scan_name(s, "a component's name", &operand->name)) {
        return false;
    }
    if (operand->variable.text == NULL && qn_parse_accept_inherited(s)) {
        operand->relation = operand->name;
        if (!qn_scan_name(s, "a component's name", &operand->name)) {
            return false;
        }
    }
    if (!qn_scan_path(s, &operand->path)) {
        return false;
    }
    return operand->path.text[0] != '\0' || qn_scan_expected(s, "a field, as in Health.hp");
}

static bool parse_operand(qn_parser *p, qn_clause *clause) {
    qn_scanner *s = p->s;
    clause->other = qn_assemble_allocate(p->tree, 1, sizeof *clause->other);
    if (clause->other == NULL) {
        return false;
    }
    if (*s->at != '@') {
        return parse_field(s, clause->other);
    }
    if (!qn_parse_variable(p, &clause->other->variable)) {
        return false;
    }
    if (*s->at != ':' || clause->kind == QN_TERM_IDENTITY) {
        return true;
    }
    s->at++;
    return parse_field(s, clause->other);
}

static bool parse_right_side(qn_parser *p, qn_clause *clause) {
    qn_scanner *s = p->s;
    if (qn_scan_accept(s, "$")) {
        return qn_parse_parameter(p, &clause->literal, &clause->parameter);
    }
    if (*s->at == '@') {
        return parse_operand(p, clause);
    }
    if (clause->kind == QN_TERM_IDENTITY) {
        return qn_scan_expected(s, "a @variable or a $parameter");
    }
    return is_at_field(s) ? parse_operand(p, clause) : qn_scan_literal(s, &clause->literal);
}

bool qn_parse_comparison(qn_parser *p, qn_clause *clause) {
    static const qn_compare longest_first[] = {QN_COMPARE_EQUAL,      QN_COMPARE_NOT_EQUAL,
                                               QN_COMPARE_LESS_EQUAL, QN_COMPARE_GREATER_EQUAL,
                                               QN_COMPARE_LESS,       QN_COMPARE_GREATER};
    for (size_t i = 0; i < QN_COUNT_OF(longest_first); i++) {
        if (qn_scan_accept(p->s, qn_compare_symbols[longest_first[i]])) {
            clause->compare = longest_first[i];
            return parse_right_side(p, clause);
        }
    }
    if (clause->kind == QN_TERM_IDENTITY) {
        return qn_scan_expected(p->s, "'{' or ':' right after the variable, or a comparison");
    }
    return qn_scan_expected(p->s, "one of == != < <= > >=");
}

static bool parse_argument(qn_parser *p, qn_clause *clause) {
    qn_scanner *s = p->s;
    if (clause->argument_count == QN_MAX_ARGUMENTS) {
        return qn_scan_fail(s, QN_ERROR_INVALID, "this is one number too many");
    }
    qn_clause_argument *argument = &clause->arguments[clause->argument_count++];
    argument->parameter = QN_NO_INDEX;
    if (qn_scan_accept(s, "$")) {
        return qn_parse_parameter(p, &argument->literal, &argument->parameter);
    }
    if (!qn_scan_literal(s, &argument->literal)) {
        return false;
    }
    return qn_scalar_is_number(argument->literal.value) ||
           qn_scan_fail_at(s, argument->literal.at, QN_ERROR_INVALID,
                           "expected a number, a $parameter or a @variable");
}

bool qn_parse_arguments(qn_parser *p, qn_clause *clause) {
    qn_scanner *s = p->s;
    clause->arguments = qn_assemble_allocate(p->tree, QN_MAX_ARGUMENTS, sizeof *clause->arguments);
    if (clause->arguments == NULL) {
        return false;
    }
    // A variable comes last.
    while (clause->variable.text == NULL && qn_scan_accept(s, ",")) {
        bool parsed = qn_scan_peek(s) == '@' ? qn_parse_variable(p, &clause->variable)
                                             : parse_argument(p, clause);
        if (!parsed) {
            return false;
        }
    }
    if (!qn_scan_expect(s, ")")) {
        return false;
    }
    return qn_assemble_check_arguments(p->tree, clause) ||
           qn_scan_point(s, (size_t)(s->at - 1 - s->text));
}
