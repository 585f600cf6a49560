#include "scanner.h"
#include "lenience.h"
#include "syntax.h"

#include <assert.h>
#include <errno.h>

// How much libfyaml may read again: so many bytes, and the whole text so many times.
enum {
    RESCAN_BYTES = 32 << 20,
    RESCAN_TIMES = 8,
};

// libfyaml takes a zero or malformed byte for the end of the text, and would drop the rest unsaid.
static bool check_characters(qn_load *load, const qn_source *source) {
    for (size_t at = 0; at < source->length; at++) {
        uint32_t code = (unsigned char)source->text[at];
        if (code >= ' ' && code < 0x80) {
            continue;
        }
        size_t length = qn_text_decode(source->text + at, source->length - at, &code);
        if (length == 0 || (code < ' ' && code != '\n' && code != '\r' && code != '\t')) {
            return qn_load_fail(load, qn_source_place(source, at), QN_ERROR_INVALID,
                                "unexpected byte 0x%02X; a scene is text in UTF-8 or UTF-16",
                                (unsigned char)source->text[at]);
        }
        at += length - 1;
    }
    return true;
}

// Passes over the blanks, line breaks and comments that stand between two tokens.
static size_t skip_gap(const qn_source *source, size_t offset) {
    bool in_comment = false;
    for (; offset < source->length; offset++) {
        char byte = source->text[offset];
        if (byte == '#') {
            in_comment = true;
        } else if (qn_is_line_break(byte)) {
            in_comment = false;
        } else if (!in_comment && !qn_is_blank(byte)) {
            break;
        }
    }
    return offset;
}

static bool make_input(qn_scanner *scanner) {
    // A bracket at the start of a line may begin a key, and libfyaml holds back every token until
    // it knows. For JSON on one line that takes 100 times the file's size. No key follows `---`.
    static const char marker[] = "--- ";
    const qn_source *source = scanner->source;
    size_t first = skip_gap(source, 0);
    if (first < source->length && (source->text[first] == '{' || source->text[first] == '[')) {
        scanner->prefix = strlen(marker);
        scanner->skipped = first;
    }
    // libfyaml looks past a backslash or a carriage return, so the text ends in a line of our own.
    static const char ending[] = "\n";
    size_t length = source->length - scanner->skipped;
    scanner->input_length = scanner->prefix + length + strlen(ending);
    scanner->input = qn_load_resize(scanner->load, NULL, scanner->input_length + 1);
    if (scanner->input == NULL) {
        return false;
    }
    char *text = scanner->input + scanner->prefix;
    memcpy(scanner->input, marker, scanner->prefix);
    memcpy(text, source->text + scanner->skipped, length);
    memcpy(text + length, ending, sizeof ending);
    qn_lenience_prepare(text);
    return true;
}

static size_t offset_in_source(const qn_scanner *scanner, const struct fy_mark *mark) {
    if (mark->input_pos < scanner->prefix) {
        return scanner->skipped;
    }
    size_t offset = mark->input_pos - scanner->prefix + scanner->skipped;
    return offset < scanner->source->length ? offset : scanner->source->length;
}

static void stop_libfyaml(qn_scanner *scanner) {
    fy_parser_destroy(scanner->parser);
    fy_diag_destroy(scanner->errors);
    scanner->parser = NULL;
    scanner->errors = NULL;
}

static bool start_libfyaml(qn_scanner *scanner) {
    // With no stream to write to, libfyaml prints nothing.
    scanner->errors = fy_diag_create(&(struct fy_diag_cfg){.level = FYET_ERROR});
    if (scanner->errors == NULL) {
        return qn_load_fail_memory(scanner->load);
    }
    fy_diag_set_collect_errors(scanner->errors, true);
    // Its mode for JSON would refuse the comments and last commas that a .json scene may have.
    struct fy_parse_cfg config = {.flags = FYPCF_QUIET | FYPCF_DEFAULT_VERSION_1_2 |
                                           FYPCF_JSON_NONE | FYPCF_SLOPPY_FLOW_INDENTATION,
                                  .diag = scanner->errors};
    scanner->parser = fy_parser_create(&config);
    if (scanner->parser == NULL ||
        fy_parser_set_string(scanner->parser, scanner->input, scanner->input_length) != 0) {
        return qn_load_fail_memory(scanner->load);
    }
    // Only errno tells a failed allocation from the errors that libfyaml does not describe.
    errno = 0;
    return true;
}

// Changing the input means reading it again up to there, so only so much may be changed.
static bool may_rescan(qn_scanner *scanner, size_t offset) {
    scanner->rescanned += offset;
    return scanner->rescanned <= RESCAN_BYTES + (uint64_t)RESCAN_TIMES * scanner->input_length;
}

// For an input that has changed, but still begins with as many tokens as were taken.
static bool restart_libfyaml(qn_scanner *scanner) {
    stop_libfyaml(scanner);
    scanner->to_pass = scanner->token_count;
    return start_libfyaml(scanner);
}

static const struct fy_diag_error *first_error(const qn_scanner *scanner) {
    void *position = NULL;
    const struct fy_diag_error *error = fy_diag_errors_iterate(scanner->errors, &position);
    while (error != NULL && error->type != FYET_ERROR) {
        error = fy_diag_errors_iterate(scanner->errors, &position);
    }
    return error;
}

// A block's header that stands right under its key is moved up behind the key's colon.
static bool excuse_header(qn_scanner *scanner, const struct fy_mark *mark, const char *message) {
    size_t header = offset_in_source(scanner, mark);
    if (strstr(message, "wrongly indented block scalar") == NULL ||
        skip_gap(scanner->source, scanner->previous_end) != header) {
        return false;
    }
    size_t length = header - scanner->previous_end;
    char *gap = scanner->input + mark->input_pos - length;
    // With nothing to change, libfyaml would only stop at the same place again.
    bool changes = strspn(gap, " ") < length;
    memset(gap, ' ', length);
    return changes;
}

// Records why libfyaml has stopped, unless the error is one to excuse. Then it can go on.
static bool recover(qn_scanner *scanner) {
    qn_load *load = scanner->load;
    const qn_source *source = scanner->source;
    const struct fy_diag_error *error = first_error(scanner);
    if (error == NULL && errno == ENOMEM) {
        return qn_load_fail_memory(load);
    }
    if (error == NULL) {
        return qn_syntax_fail(load, source, skip_gap(source, scanner->previous_end),
                              "this is not valid YAML");
    }
    const struct fy_mark *mark = fy_token_start_mark(error->fyt);
    if (may_rescan(scanner, mark->input_pos) && mark->input_pos < scanner->input_length &&
        (qn_lenience_excuse(scanner->input + mark->input_pos, error->msg) ||
         excuse_header(scanner, mark, error->msg))) {
        return restart_libfyaml(scanner);
    }
    // A line that is indented too far continues the text above it. The mistake is at its colon.
    if (strstr(error->msg, "multiline plain key") != NULL) {
        return qn_syntax_fail(load, source,
                              offset_in_source(scanner, fy_token_end_mark(error->fyt)),
                              QN_SYNTAX_STRAY_COLON);
    }
    return qn_syntax_fail(load, source, offset_in_source(scanner, mark), error->msg);
}

// libfyaml's marks enclose only a scalar's content.
static void widen_scalar(qn_scanner *scanner) {
    qn_token *token = &scanner->token;
    if (token->style == FYSS_SINGLE_QUOTED || token->style == FYSS_DOUBLE_QUOTED) {
        token->start--;
        token->end++;
    } else if (qn_token_is_block(token)) {
        token->start = skip_gap(scanner->source, scanner->previous_end);
    } else if (token->start < token->end && scanner->source->text[token->start] == '*') {
        token->type = FYTT_ALIAS; // that is a key; see lenience.h
    }
    assert(token->start <= token->end && token->end <= scanner->source->length);
}

static bool copy_tag(qn_scanner *scanner, struct fy_token *given) {
    size_t length = 0;
    const char *tag = fy_token_get_text(given, &length);
    // A tag has at least its `!`, but libfyaml gives an empty text when it is out of memory.
    if (tag == NULL || length == 0) {
        return qn_load_fail_memory(scanner->load);
    }
    scanner->token.tag = qn_region_text(scanner->load, &scanner->load->scratch, tag, length);
    return scanner->token.tag != NULL;
}

static bool take_token(qn_scanner *scanner, struct fy_token *given) {
    qn_token *token = &scanner->token;
    token->type = fy_token_get_type(given);
    token->start = offset_in_source(scanner, fy_token_start_mark(given));
    token->end = offset_in_source(scanner, fy_token_end_mark(given));
    if (token->type == FYTT_SCALAR) {
        token->style = fy_token_scalar_style(given);
        widen_scalar(scanner);
    } else if (token->type == FYTT_ANCHOR || token->type == FYTT_ALIAS) {
        token->start--;
    }
    return token->type != FYTT_TAG || copy_tag(scanner, given);
}

bool qn_scanner_advance(qn_scanner *scanner) {
    assert(scanner->token.type != FYTT_STREAM_END);
    if (scanner->token.end > scanner->token.start) {
        scanner->previous_end = scanner->token.end;
    }
    struct fy_token *given = fy_scan(scanner->parser);
    while (given == NULL || scanner->to_pass > 0) {
        if (given != NULL) {
            fy_scan_token_free(scanner->parser, given);
            scanner->to_pass--;
        } else if (!recover(scanner)) {
            return false;
        }
        given = fy_scan(scanner->parser);
    }
    scanner->token_count++;
    bool taken = take_token(scanner, given);
    fy_scan_token_free(scanner->parser, given);
    return taken;
}

bool qn_scanner_check_block(qn_scanner *scanner, size_t outer_indent) {
    qn_token *token = &scanner->token;
    const char *text = scanner->source->text;
    size_t at = token->start;
    while (at < token->end && !qn_is_line_break(text[at])) {
        at++;
    }
    size_t line = at;
    for (; at < token->end && (qn_is_line_break(text[at]) || qn_is_blank(text[at])); at++) {
        if (qn_is_line_break(text[at])) {
            line = at + 1;
        }
    }
    if (at == token->end || at - line > outer_indent) {
        return true;
    }
    if (!may_rescan(scanner, token->start)) {
        return qn_syntax_fail(scanner->load, scanner->source, token->start,
                              "too many blocks of text are empty; write \"\" instead");
    }
    // As a word, the header ends where the block should have.
    scanner->input[token->start - scanner->skipped + scanner->prefix] = 'x';
    token->end = line;
    return restart_libfyaml(scanner);
}

bool qn_scanner_open(qn_scanner *scanner, qn_load *load, const qn_source *source) {
    *scanner = (qn_scanner){.load = load, .source = source};
    return check_characters(load, source) && make_input(scanner) && start_libfyaml(scanner) &&
           qn_scanner_advance(scanner);
}

void qn_scanner_close(qn_scanner *scanner) {
    stop_libfyaml(scanner);
    qn_load_free(scanner->load->world, scanner->input);
}
