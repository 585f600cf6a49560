#include "cli/shell/request.h"

#include <string.h>

// Those with values come first.
typedef enum line_option {
    LINE_SUMMARY,
    LINE_BY,
    LINE_SORT,
    LINE_LIMIT,
    LINE_DESCENDING,
    LINE_JSON,
    LINE_CSV,
    LINE_OPTIONS
} line_option;

static const char *const option_names[LINE_OPTIONS] = {
    "--summary", "--by", "--sort", "--limit", "--descending", "--json", "--csv"};

const char *request_option_name(size_t index) {
    return index < LINE_OPTIONS ? option_names[index] : NULL;
}

// LINE_OPTIONS if the word is none. Any other dashes are left to the query or the updates.
static line_option option_at(const char *word) {
    const size_t length = strcspn(word, TEXT_SPACES "=");
    line_option option = 0;
    while (option < LINE_OPTIONS && !qn_text_is(word, length, option_names[option])) {
        option++;
    }
    return option;
}

static bool is_semicolon(const char *at) {
    return *at == ';';
}

static bool is_space_before_option(const char *at) {
    return qn_is_space(*at) && option_at(at + 1) != LINE_OPTIONS;
}

// Ends the text at the first such character outside quotes, and returns what follows that, or null.
static char *cut_at(char *at, bool (*is_cut)(const char *at)) {
    for (char quote = 0; *at != '\0'; at++) {
        if (quote != 0) {
            if (*at == quote) {
                quote = 0;
            } else if (at[0] == '\\' && at[1] != '\0') {
                at++;
            }
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else if (is_cut(at)) {
            *at = '\0';
            return at + 1;
        }
    }
    return NULL;
}

// A value needs no quotes here, but may keep those that it had after `quoin query`.
static char *value_in(char *words) {
    char *value = text_trim(words + (*words == '='));
    const size_t length = strlen(value);
    if (length >= 2 && (value[0] == '"' || value[0] == '\'') && value[length - 1] == value[0]) {
        value[length - 1] = '\0';
        return value + 1;
    }
    return value;
}

// Gives each option that is there its value, which is empty for a flag.
static bool cut_options(const qn_world *world, char *words, const char *values[LINE_OPTIONS]) {
    char *next = cut_at(words, is_space_before_option);
    while (next != NULL) {
        const line_option option = option_at(next);
        char *rest = next + strlen(option_names[option]);
        next = cut_at(rest, is_space_before_option);
        const char *value = value_in(rest);
        const char *complaint = NULL;
        if (option > LINE_LIMIT && *value != '\0') {
            complaint = "no value goes with";
        } else if (option <= LINE_LIMIT && *value == '\0') {
            complaint = "a value must follow";
        } else if (option <= LINE_LIMIT && values[option] != NULL) {
            complaint = "only one value goes with";
        }
        if (complaint != NULL) {
            qn_fail(world, QN_ERROR_INVALID, "%s '%s'", complaint, option_names[option]);
            return false;
        }
        values[option] = value;
    }
    return true;
}

static bool read_limit(const qn_world *world, const char *value, sheet_options *rows) {
    qn_scalar number;
    if (qn_read_integer(value, strlen(value), &number) != QN_READING_OK ||
        number.as.natural > UINT32_MAX) {
        qn_fail(world, QN_ERROR_INVALID, "--limit takes a number of rows, not '%.60s'", value);
        return false;
    }
    rows->limited = true;
    rows->limit = (size_t)number.as.natural;
    return true;
}

static bool choose_format(const qn_world *world, answer_request *request, sheet_format format) {
    if (request->form != ANSWER_ROWS ||
        (request->rows.format != SHEET_TABLE && request->rows.format != format)) {
        qn_fail(world, QN_ERROR_INVALID, "choose one of json, csv, count and explain");
        return false;
    }
    request->rows.format = format;
    return true;
}

bool request_read(const qn_world *world, char *words, answer_request *request) {
    const char *values[LINE_OPTIONS] = {0};
    if (!cut_options(world, words, values)) {
        return false;
    }
    char *updates = cut_at(words, is_semicolon);
    if (updates != NULL) {
        updates = text_trim(updates);
        request->updates = *updates != '\0' ? updates : NULL;
    }
    request->summary = values[LINE_SUMMARY];
    request->by = values[LINE_BY];
    request->rows.sort = values[LINE_SORT];
    request->rows.descending = values[LINE_DESCENDING] != NULL;
    if ((values[LINE_LIMIT] != NULL && !read_limit(world, values[LINE_LIMIT], &request->rows)) ||
        (values[LINE_JSON] != NULL && !choose_format(world, request, SHEET_JSON)) ||
        (values[LINE_CSV] != NULL && !choose_format(world, request, SHEET_CSV))) {
        return false;
    }
    const char *objection = answer_objection(request);
    if (objection != NULL) {
        qn_fail(world, QN_ERROR_INVALID, "%s", objection);
    }
    return objection == NULL;
}
