#include "update/compile/parse.h"

#include "base/text.h"
#include "type/scalar.h"

#include <assert.h>
#include <math.h>

typedef struct update_parser {
    qn_scanner *s;
    qn_update *update;
    uint32_t brackets; // that are open
    uint32_t stacked;  // values, after the steps so far
} update_parser;

typedef struct operator_symbol {
    const char *text;
    qn_operation operation;
} operator_symbol;

static bool parse_expression(update_parser *p);

static uint32_t position(update_parser *p) {
    qn_scan_peek(p->s);
    return (uint32_t)(p->s->at - p->s->text);
}

static qn_update_step make_step(qn_operation operation, uint32_t at) {
    return (qn_update_step){.operation = operation, .at = at, .parameter = QN_NO_INDEX};
}

static bool emit(update_parser *p, qn_update_step step) {
    assert(p->stacked >= qn_operation_arity(step.operation));
    p->stacked = p->stacked - qn_operation_arity(step.operation) + 1;
    // The limit on brackets keeps it so, and later passes size their stacks by it.
    assert(p->stacked <= QN_MAX_UPDATE_STACK);
    p->update->depth = QN_MAX(p->update->depth, p->stacked);
    return qn_push(p->s->heap, &p->update->steps, step) || !qn_error_memory(p->s->error);
}

static const operator_symbol *accept_one_of(update_parser *p, const operator_symbol *choices,
                                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (qn_scan_accept(p->s, choices[i].text)) {
            return &choices[i];
        }
    }
    return NULL;
}

static bool emit_parameter(update_parser *p, uint32_t at, const char *name, bool bare) {
    qn_update *update = p->update;
    qn_update_step step = make_step(QN_OPERATION_VALUE, at);
    step.literal = (qn_literal){qn_scalar_string(name), bare, at};
    for (step.parameter = 0; step.parameter < update->names.count; step.parameter++) {
        if (strcmp(update->names.items[step.parameter].name, name) == 0) {
            return emit(p, step);
        }
    }
    if (update->names.count == QN_MAX_UPDATE_PARAMETERS) {
        return qn_scan_fail_at(p->s, at, QN_ERROR_LIMIT, "an update may have at most %d parameters",
                               QN_MAX_UPDATE_PARAMETERS);
    }
    if (!qn_push(p->s->heap, &update->names, (qn_update_name){.name = name})) {
        return !qn_error_memory(p->s->error);
    }
    return emit(p, step);
}

static bool open_bracket(update_parser *p) {
    if (++p->brackets > QN_MAX_QUERY_DEPTH) {
        return qn_scan_fail(p->s, QN_ERROR_LIMIT, "brackets may nest at most %d deep",
                            QN_MAX_QUERY_DEPTH);
    }
    return qn_scan_expect(p->s, "(");
}

static bool close_bracket(update_parser *p) {
    p->brackets--;
    return qn_scan_expect(p->s, ")");
}

// An argument after the first. `what` is for the message if there is none.
static bool parse_argument(update_parser *p, const char *what) {
    return qn_scan_accept(p->s, ",") ? parse_expression(p) : qn_scan_expected(p->s, what);
}

// Each of these reads what follows a call's first argument, and emits the call's steps.
static bool finish_unary(update_parser *p, qn_update_step step) {
    return emit(p, step);
}

static bool finish_extreme(update_parser *p, qn_update_step step) {
    do {
        if (!parse_argument(p, "',' and a second argument") || !emit(p, step)) {
            return false;
        }
    } while (qn_scan_peek(p->s) == ',');
    return true;
}

// `clamp(a, low, high)` is `min(max(a, low), high)`.
static bool finish_clamp(update_parser *p, qn_update_step step) {
    return parse_argument(p, "',' and a lower limit") &&
           emit(p, make_step(QN_OPERATION_MAXIMUM, step.at)) &&
           parse_argument(p, "',' and an upper limit") && emit(p, step);
}

static bool finish_if(update_parser *p, qn_update_step step) {
    return parse_argument(p, "',' and the value if the condition holds") &&
           parse_argument(p, "',' and the value if the condition does not hold") && emit(p, step);
}

static bool emit_draw(update_parser *p, uint32_t at, bool normal) {
    qn_update_step step = make_step(QN_OPERATION_DRAW, at);
    step.draws_normal = normal;
    p->update->draws = true;
    return emit(p, step);
}

// `chance(p)` is `p > random()`.
static bool finish_chance(update_parser *p, qn_update_step step) {
    return emit_draw(p, step.at, false) && emit(p, step);
}

static bool parse_call(update_parser *p, qn_word name) {
    static const struct {
        const char *name;
        qn_operation operation;
        bool (*finish)(update_parser *p, qn_update_step step);
    } functions[] = {
        {"min", QN_OPERATION_MINIMUM, finish_extreme},
        {"max", QN_OPERATION_MAXIMUM, finish_extreme},
        {"abs", QN_OPERATION_ABSOLUTE, finish_unary},
        {"sqrt", QN_OPERATION_ROOT, finish_unary},
        {"floor", QN_OPERATION_FLOOR, finish_unary},
        {"clamp", QN_OPERATION_MINIMUM, finish_clamp},
        {"if", QN_OPERATION_CHOOSE, finish_if},
        {"chance", QN_OPERATION_GREATER, finish_chance},
    };
    bool normal = strcmp(name.text, "normal") == 0;
    if (normal || strcmp(name.text, "random") == 0) {
        return open_bracket(p) && emit_draw(p, name.at, normal) && close_bracket(p);
    }
    qn_suggestion suggestion = {.wanted = name.text, .length = strlen(name.text)};
    for (size_t i = 0; i < QN_COUNT_OF(functions); i++) {
        if (strcmp(name.text, functions[i].name) == 0) {
            return open_bracket(p) && parse_expression(p) &&
                   functions[i].finish(p, make_step(functions[i].operation, name.at)) &&
                   close_bracket(p);
        }
        qn_suggestion_offer(&suggestion, functions[i].name);
    }
    qn_suggestion_offer(&suggestion, "normal");
    qn_suggestion_offer(&suggestion, "random");
    qn_error_unknown(p->s->error, "function", &suggestion);
    return qn_error_point(p->s->error, p->s->text, name.at);
}

// A reference, or `Relation[@variable]` and a path.
static bool parse_field(qn_scanner *s, qn_update_step *step) {
    if (!qn_reference_parse(s, &step->reference)) {
        return false;
    }
    if (step->reference.name.text == NULL || step->reference.path.text[0] != '\0' ||
        strncmp(s->at, "[@", 2) != 0) {
        return true;
    }
    s->at++;
    return qn_reference_parse_variable(s, &step->link_variable) && qn_scan_expect(s, "]") &&
           qn_scan_path(s, &step->reference.path);
}

static bool is_lone_name(const qn_update_step *step) {
    const qn_reference *reference = &step->reference;
    return reference->name.text != NULL && reference->path.text[0] == '\0' &&
           !reference->resource && reference->relation == NULL && step->link_variable == NULL &&
           strcmp(reference->name.text, "Entity") != 0;
}

static bool parse_named(update_parser *p) {
    qn_update_step step = make_step(QN_OPERATION_FIELD, position(p));
    const qn_reference *reference = &step.reference;
    bool through_variable = *p->s->at == '@';
    if (!parse_field(p->s, &step)) {
        return false;
    }
    if (through_variable || !is_lone_name(&step)) {
        return emit(p, step);
    }
    return qn_scan_peek(p->s) == '(' ? parse_call(p, reference->name)
                                     : emit_parameter(p, step.at, reference->name.text, true);
}

static bool take_as_number(const qn_scanner *s, qn_literal *name) {
    bool infinite = strcmp(name->value.as.string, "inf") == 0;
    if ((!infinite && strcmp(name->value.as.string, "nan") != 0) || qn_begins_path(s->at)) {
        return false;
    }
    *name = (qn_literal){qn_scalar_real(infinite ? HUGE_VAL : (double)NAN), false, name->at};
    return true;
}

static bool parse_operand(update_parser *p) {
    qn_scanner *s = p->s;
    qn_update_step step = make_step(QN_OPERATION_VALUE, position(p));
    const char *start = s->at;
    if (*start == '(') {
        return open_bracket(p) && parse_expression(p) && close_bracket(p);
    }
    if (*start == '@' || qn_begins_path(start)) {
        return parse_named(p);
    }
    if (qn_scan_accept(s, "$")) {
        qn_word name;
        return qn_scan_name(s, "a parameter's name", &name) &&
               emit_parameter(p, step.at, name.text, false);
    }
    if (!qn_scan_literal(s, &step.literal)) {
        return false;
    }
    if (step.literal.bare && !take_as_number(s, &step.literal)) {
        s->at = start;
        return parse_named(p);
    }
    // The scanner reads 2.0 as an integer, but here it must make a division exact.
    qn_scalar *value = &step.literal.value;
    if (qn_scalar_is_number(*value) && memchr(start, '.', (size_t)(s->at - start)) != NULL) {
        *value = qn_scalar_real(qn_scalar_as_real(*value));
    }
    return emit(p, step);
}

static bool parse_factor(update_parser *p) {
    uint32_t at = position(p);
    bool negated = false;
    while (qn_scan_peek(p->s) == '-' || *p->s->at == '+') {
        negated ^= *p->s->at++ == '-';
    }
    return parse_operand(p) && (!negated || emit(p, make_step(QN_OPERATION_NEGATE, at)));
}

static bool parse_negation(update_parser *p) {
    uint32_t at = position(p);
    uint32_t count = 0;
    while (qn_scan_accept(p->s, "!")) {
        count++;
    }
    if (!parse_factor(p)) {
        return false;
    }
    // Two cancel out, but they still call for a condition.
    qn_update_step step = make_step(QN_OPERATION_NOT, at);
    return count == 0 || (emit(p, step) && (count % 2 == 1 || emit(p, step)));
}

// Operands joined, from the left, by any of some operators.
static bool parse_chain(update_parser *p, const operator_symbol *operators, size_t count,
                        bool (*parse_item)(update_parser *p)) {
    if (!parse_item(p)) {
        return false;
    }
    for (;;) {
        uint32_t at = position(p);
        const operator_symbol *found = accept_one_of(p, operators, count);
        if (found == NULL) {
            return true;
        }
        if (!parse_item(p) || !emit(p, make_step(found->operation, at))) {
            return false;
        }
    }
}

static bool parse_product(update_parser *p) {
    static const operator_symbol operators[] = {
        {"*", QN_OPERATION_MULTIPLY}, {"/", QN_OPERATION_DIVIDE}, {"%", QN_OPERATION_REMAINDER}};
    return parse_chain(p, operators, QN_COUNT_OF(operators), parse_negation);
}

static bool parse_sum(update_parser *p) {
    static const operator_symbol operators[] = {{"+", QN_OPERATION_ADD},
                                                {"-", QN_OPERATION_SUBTRACT}};
    return parse_chain(p, operators, QN_COUNT_OF(operators), parse_product);
}

static bool parse_comparison(update_parser *p) {
    static const operator_symbol longest_first[] = {
        {"==", QN_OPERATION_EQUAL},      {"!=", QN_OPERATION_NOT_EQUAL},
        {"<=", QN_OPERATION_LESS_EQUAL}, {">=", QN_OPERATION_GREATER_EQUAL},
        {"<", QN_OPERATION_LESS},        {">", QN_OPERATION_GREATER}};
    if (!parse_sum(p)) {
        return false;
    }
    uint32_t at = position(p);
    const operator_symbol *found = accept_one_of(p, longest_first, QN_COUNT_OF(longest_first));
    if (found == NULL) {
        return true;
    }
    if (!parse_sum(p) || !emit(p, make_step(found->operation, at))) {
        return false;
    }
    at = position(p);
    return accept_one_of(p, longest_first, QN_COUNT_OF(longest_first)) == NULL ||
           qn_scan_fail_at(p->s, at, QN_ERROR_INVALID,
                           "comparisons cannot be chained; join them with &&");
}

static bool parse_conjunction(update_parser *p) {
    return parse_chain(p, &(operator_symbol){"&&", QN_OPERATION_AND}, 1, parse_comparison);
}

static bool parse_expression(update_parser *p) {
    if (!parse_chain(p, &(operator_symbol){"||", QN_OPERATION_OR}, 1, parse_conjunction)) {
        return false;
    }
    return qn_scan_peek(p->s) != '?' ||
           qn_scan_fail(p->s, QN_ERROR_INVALID, "a conditional is written if(condition, a, b)");
}

static bool parse_assignment(update_parser *p) {
    static const operator_symbol compounds[] = {{"+=", QN_OPERATION_ADD},
                                                {"-=", QN_OPERATION_SUBTRACT},
                                                {"*=", QN_OPERATION_MULTIPLY},
                                                {"/=", QN_OPERATION_DIVIDE},
                                                {"%=", QN_OPERATION_REMAINDER}};
    qn_assignment assignment = {.target = p->update->steps.count};
    qn_update_step target = make_step(QN_OPERATION_FIELD, position(p));
    if (!parse_field(p->s, &target) || !emit(p, target)) {
        return false;
    }
    // The target is written and not read, so it takes no register.
    p->stacked = 0;
    uint32_t at = position(p);
    const operator_symbol *compound = accept_one_of(p, compounds, QN_COUNT_OF(compounds));
    if (compound == NULL && (strncmp(p->s->at, "==", 2) == 0 || !qn_scan_accept(p->s, "="))) {
        return qn_scan_expected(p->s, "=, +=, -=, *=, /= or %=");
    }
    // `a += b` is read as `a = a + b`.
    if (compound != NULL && !emit(p, target)) {
        return false;
    }
    if (!parse_expression(p)) {
        return false;
    }
    if (compound != NULL && !emit(p, make_step(compound->operation, at))) {
        return false;
    }
    assert(p->stacked == 1);
    assignment.end = p->update->steps.count;
    assignment.text_end = position(p);
    p->stacked = 0;
    return qn_push(p->s->heap, &p->update->assignments, assignment) ||
           !qn_error_memory(p->s->error);
}

bool qn_update_parse(qn_update *update, qn_scanner *s) {
    update_parser p = {.s = s, .update = update};
    do {
        if (!parse_assignment(&p)) {
            return false;
        }
    } while (qn_scan_accept(s, ",") && qn_scan_peek(s) != '\0');
    return qn_scan_peek(s) == '\0' || qn_scan_expected(s, "an operator, or ',' and another update");
}
