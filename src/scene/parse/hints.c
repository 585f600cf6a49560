#include "scene/parse/hints.h"

#include <string.h>

// The byte at an offset, or zero past the end.
static char byte_at(const qn_source *source, size_t offset) {
    if (offset >= source->length) {
        return '\0';
    }
    return source->text[offset];
}

static size_t skip(const qn_source *source, size_t offset, const char *set) {
    while (byte_at(source, offset) != '\0' && strchr(set, source->text[offset]) != NULL) {
        offset++;
    }
    return offset;
}

// The offset after a colour, or zero if none starts here.
static size_t skip_colour(const qn_source *source, size_t offset) {
    if (byte_at(source, offset) != '#') {
        return 0;
    }
    size_t end = skip(source, offset + 1, "0123456789abcdefABCDEF");
    size_t digits = end - offset - 1;
    end = skip(source, end, " \t");
    bool ends = strchr("\r\n#,]}", byte_at(source, end)) != NULL;
    return ends && (digits == 3 || digits == 4 || digits == 6 || digits == 8) ? end : 0;
}

bool qn_syntax_colour_follows(const qn_source *source, size_t offset) {
    return skip_colour(source, skip(source, offset, " \t")) != 0;
}

// Whether a colour stands between brackets, so that its comment swallowed the closing one.
static bool colour_swallows_bracket(const qn_source *source, size_t before) {
    for (size_t at = 0; at < before; at++) {
        size_t end = skip_colour(source, at);
        if (end != 0 && skip(source, end, ",]}") > end) {
            return true;
        }
    }
    return false;
}

// Text from a web page, or from an editor that allows more than JSON does, goes wrong on the line
// of the problem or on one of the two before.
static const char *hint_for_foreign_text(const qn_source *source, size_t problem) {
    size_t start = problem;
    for (int breaks = 0; start > 0 && breaks < 3; start--) {
        breaks += source->text[start - 1] == '\n';
    }
    size_t end = problem;
    while (end < source->length && source->text[end] != '\n') {
        end++;
    }
    for (size_t at = start; at + 1 < end; at++) {
        const char *here = source->text + at;
        bool starts_word = at == start || (unsigned char)here[-1] <= ' ';
        if (memcmp(here, "\xC2\xA0", 2) == 0) {
            return "; there is a no-break space nearby, which YAML does not count as a space";
        }
        if (starts_word && (memcmp(here, "//", 2) == 0 || memcmp(here, "/*", 2) == 0)) {
            return "; a comment starts with #";
        }
        if (starts_word && memcmp(here, "``", 2) == 0) {
            return "; remove the Markdown fence";
        }
    }
    return NULL;
}

static const char *hint_for(const qn_source *source, size_t offset, const char *problem) {
    char found = byte_at(source, offset);
    if (strstr(problem, "tab ") != NULL) {
        return "; YAML indents with spaces, not tabs";
    }
    if (found == '@') {
        return "; put a binding in quotes, as in \"@player\"";
    }
    const char *foreign = hint_for_foreign_text(source, offset);
    if (foreign != NULL) {
        return foreign;
    }
    if (strcmp(problem, QN_SYNTAX_STRAY_COLON) == 0) {
        return "; check the indentation, and put quotes around text that holds ': '";
    }
    if (strstr(problem, "escape") != NULL) {
        return "; a backslash is plain text only in 'single quotes' or without quotes";
    }
    if (colour_swallows_bracket(source, offset)) {
        return "; # starts a comment, so put a colour in quotes, as in \"#ff0000\"";
    }
    return "";
}

bool qn_syntax_fail(qn_load *load, const qn_source *source, size_t offset, const char *problem) {
    return qn_load_fail(load, qn_source_place(source, offset), QN_ERROR_INVALID, "%.200s%s",
                        problem, hint_for(source, offset, problem));
}
