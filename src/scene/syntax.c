#include "syntax.h"

#include <stdio.h>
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

static size_t offset_of(const qn_source *source, yaml_mark_t mark) {
    qn_source_cursor cursor = QN_SOURCE_START;
    qn_source_seek(source, &cursor, qn_syntax_place(mark));
    return cursor.offset;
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
static const char *hint_for_foreign_text(const qn_source *source, yaml_mark_t problem) {
    size_t start =
        offset_of(source, (yaml_mark_t){.line = problem.line > 2 ? problem.line - 2 : 0});
    size_t end = offset_of(source, (yaml_mark_t){.line = problem.line + 1});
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

static const char *hint_for(const qn_source *source, const yaml_parser_t *parser) {
    size_t at = offset_of(source, parser->problem_mark);
    char found = byte_at(source, at);
    if (found == '\t' || strstr(parser->problem, "tab character") != NULL) {
        return "; YAML indents with spaces, not tabs";
    }
    if (found == '@') {
        return "; put a binding in quotes, as in \"@player\"";
    }
    if (found == ':' && skip(source, at + 1, ",]}") > at + 1) {
        return "; between brackets, write a key without a value as {Player} or {Player: {}}";
    }
    const char *foreign = hint_for_foreign_text(source, parser->problem_mark);
    if (foreign != NULL) {
        return foreign;
    }
    if (strstr(parser->problem, "mapping values are not allowed") != NULL) {
        return "; check the indentation, and put quotes around text that holds ': '";
    }
    if (strstr(parser->problem, "escape") != NULL) {
        return "; a backslash is plain text only in 'single quotes' or without quotes";
    }
    if (parser->context != NULL && strstr(parser->context, "flow") != NULL &&
        colour_swallows_bracket(source, at)) {
        return "; # starts a comment, so put a colour in quotes, as in \"#ff0000\"";
    }
    return "";
}

bool qn_syntax_fail(qn_load *load, const qn_source *source, const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR || parser->problem == NULL) {
        return qn_load_fail_memory(load);
    }
    if (parser->error == YAML_READER_ERROR) {
        return qn_load_fail(load, qn_source_place(source, parser->problem_offset), QN_ERROR_INVALID,
                            "%s; a scene is text in UTF-8 or UTF-16", parser->problem);
    }
    char context[128] = "";
    if (parser->context != NULL && parser->context_mark.line != parser->problem_mark.line) {
        (void)snprintf(context, sizeof context, " %s from line %u", parser->context,
                       (unsigned)qn_syntax_place(parser->context_mark).line);
    }
    return qn_load_fail(load, qn_syntax_place(parser->problem_mark), QN_ERROR_INVALID, "%s%s%s",
                        parser->problem, context, hint_for(source, parser));
}
