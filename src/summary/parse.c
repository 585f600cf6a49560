#include "summary/parse.h"

typedef bool term_parser(qn_scanner *s, qn_summary_term *term);

static const char *const measure_names[] = {[QN_MEASURE_COUNT] = "count",
                                            [QN_MEASURE_SUM] = "sum",
                                            [QN_MEASURE_MEAN] = "mean",
                                            [QN_MEASURE_MIN] = "min",
                                            [QN_MEASURE_MAX] = "max"};

static uint32_t position(qn_scanner *s) {
    qn_scan_peek(s);
    return (uint32_t)(s->at - s->text);
}

// A field, a relation, or has(Name).
static bool parse_operand(qn_scanner *s, qn_summary_term *term) {
    term->at = position(s);
    if (!qn_scan_keyword(s, "has")) {
        return qn_reference_parse(s, &term->reference);
    }
    term->tests_presence = true;
    term->reference.path.text = "";
    return qn_scan_expect(s, "(") && qn_scan_name(s, "a component's name", &term->reference.name) &&
           qn_scan_expect(s, ")");
}

static bool find_measure(qn_scanner *s, qn_word name, qn_measure *measure) {
    for (qn_measure next = QN_MEASURE_COUNT; next <= QN_MEASURE_MAX; next++) {
        if (strcmp(name.text, measure_names[next]) == 0) {
            *measure = next;
            return true;
        }
    }
    return qn_scan_fail_at(s, name.at, QN_ERROR_NOT_FOUND,
                           "unknown measure '%.*s'; there are count, sum, mean, min and max",
                           qn_quoted_length(name.text, strlen(name.text)), name.text);
}

static bool parse_measure(qn_scanner *s, qn_summary_term *term) {
    qn_word name;
    if (!qn_scan_name(s, "a measure, such as count or mean(Health.hp)", &name) ||
        !find_measure(s, name, &term->measure)) {
        return false;
    }
    if (term->measure == QN_MEASURE_COUNT && qn_scan_peek(s) != '(') {
        term->measure = QN_MEASURE_ROWS;
        return true;
    }
    return qn_scan_expect(s, "(") && parse_operand(s, term) && qn_scan_expect(s, ")");
}

static bool is_in_word(char c) {
    return qn_is_name_start(c) || qn_is_digit(c);
}

// The text up to the scanner's position, with only those spaces that keep two words apart.
static const char *make_label(qn_scanner *s, const char *start) {
    char *label = qn_scan_allocate(s, (size_t)(s->at - start) + 1, 1);
    if (label == NULL) {
        return NULL;
    }
    size_t length = 0;
    for (const char *at = start; at < s->at; at++) {
        if (!qn_is_space(*at)) {
            label[length++] = *at;
        } else if (length > 0 && is_in_word(label[length - 1]) && at + 1 < s->at &&
                   is_in_word(at[1])) {
            label[length++] = ' ';
        }
    }
    return label;
}

static uint32_t find_column(const qn_summary *summary, const char *label) {
    for (uint32_t i = 0; i < summary->columns.count; i++) {
        if (strcmp(summary->columns.items[i].label, label) == 0) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

static bool add_column(qn_summary *summary, qn_scanner *s, term_parser *parse_term) {
    uint32_t at = position(s);
    if (summary->columns.count == QN_MAX_SUMMARY_COLUMNS) {
        return qn_scan_fail(s, QN_ERROR_LIMIT, "a summary may have at most %d columns",
                            QN_MAX_SUMMARY_COLUMNS);
    }
    qn_summary_term term = {.text = s->text};
    if (!parse_term(s, &term)) {
        return false;
    }
    qn_summary_column column = {.label = make_label(s, s->text + at),
                                .is_key = term.measure == QN_MEASURE_NONE};
    if (column.label == NULL) {
        return false;
    }
    // Scripts and JSON find a cell by its label.
    if (find_column(summary, column.label) != QN_NO_INDEX) {
        return qn_scan_fail_at(s, at, QN_ERROR_INVALID, "the summary has this column already");
    }
    if (!qn_push(s->heap, &summary->terms, term) || !qn_push(s->heap, &summary->columns, column)) {
        return !qn_error_memory(s->error);
    }
    return true;
}

static bool begin_text(qn_scanner *s, const char *text) {
    if (!qn_scan_keep(s, "a summary", &text)) {
        return false;
    }
    s->text = s->at = text;
    return true;
}

static bool parse_list(qn_summary *summary, qn_scanner *s, const char *text,
                       term_parser *parse_term) {
    if (!begin_text(s, text)) {
        return false;
    }
    do {
        if (!add_column(summary, s, parse_term)) {
            return false;
        }
    } while (qn_scan_accept(s, ",") && qn_scan_peek(s) != '\0');
    return qn_scan_peek(s) == '\0' || qn_scan_expected(s, "',' and another column");
}

static bool parse_order(qn_summary *summary, qn_scanner *s, const char *text) {
    if (!begin_text(s, text)) {
        return false;
    }
    uint32_t at = position(s);
    s->at += strlen(s->at);
    const char *label = make_label(s, s->text + at);
    if (label == NULL) {
        return false;
    }
    summary->sort_column = find_column(summary, label);
    if (summary->sort_column != QN_NO_INDEX) {
        return true;
    }
    qn_suggestion suggestion = {.wanted = label, .length = strlen(label)};
    for (uint32_t i = 0; i < summary->columns.count; i++) {
        qn_suggestion_offer(&suggestion, summary->columns.items[i].label);
    }
    qn_error_unknown(s->error, "column of the summary", &suggestion);
    return qn_scan_point(s, at);
}

static uint32_t choose_counter(const qn_summary *summary) {
    for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
        if (summary->terms.items[i].measure != QN_MEASURE_ROWS) {
            return i;
        }
    }
    return summary->key_count;
}

bool qn_summary_parse(qn_summary *summary, const qn_summary_desc *desc, qn_error *error) {
    qn_scanner s = {.heap = qn_summary_heap(summary), .arena = &summary->arena, .error = error};
    if (desc->by != NULL && !parse_list(summary, &s, desc->by, parse_operand)) {
        return false;
    }
    summary->key_count = summary->terms.count;
    if (!parse_list(summary, &s, desc->text == NULL ? "" : desc->text, parse_measure)) {
        return false;
    }
    summary->counter = choose_counter(summary);
    summary->descending = desc->descending;
    summary->sort_column = QN_NO_INDEX;
    return desc->sort_by == NULL || parse_order(summary, &s, desc->sort_by);
}
