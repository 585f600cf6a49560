#include "scene/parse/scanner.h"
#include "scene/parse/hints.h"
#include "sdk/text.h"

#include <assert.h>
#include <errno.h>

// libfyaml takes a zero or malformed byte for the end of the text, and would drop the rest unsaid.
static bool check_characters(qn_load *load, const qn_source *source) {
    for (size_t at = qn_source_skip_ascii(source, 0); at < source->length;) {
        uint32_t code = 0;
        size_t length = qn_text_decode(source->text + at, source->length - at, &code);
        if (length == 0 || (code < ' ' && code != '\n' && code != '\r' && code != '\t')) {
            return qn_load_fail(load, qn_source_place(source, at), QN_ERROR_INVALID,
                                "unexpected byte 0x%02X; a scene is text in UTF-8 or UTF-16",
                                (unsigned char)source->text[at]);
        }
        at = qn_source_skip_ascii(source, at + length);
    }
    return true;
}

static size_t offset_in_source(qn_yaml_scanner *scanner, const struct fy_mark *mark) {
    size_t offset = mark->input_pos;
    if (scanner->input.insertions.count > 0) {
        offset = qn_preprocessed_origin(&scanner->input, offset);
    }
    return offset < scanner->source->length ? offset : scanner->source->length;
}

static const struct fy_diag_error *first_error(const qn_yaml_scanner *scanner) {
    void *position = NULL;
    const struct fy_diag_error *error = fy_diag_errors_iterate(scanner->library.errors, &position);
    while (error != NULL && error->type != FYET_ERROR) {
        error = fy_diag_errors_iterate(scanner->library.errors, &position);
    }
    return error;
}

// Records why libfyaml has stopped, and returns false.
static bool fail_scan(qn_yaml_scanner *scanner) {
    qn_load *load = scanner->load;
    const qn_source *source = scanner->source;
    const struct fy_diag_error *error = first_error(scanner);
    if (error == NULL && errno == ENOMEM) {
        return qn_load_fail_memory(load);
    }
    if (error == NULL) {
        return qn_syntax_fail(load, source, qn_source_skip_gap(source, scanner->previous_end),
                              "this is not valid YAML");
    }
    // A line that is indented too far continues the text above it. The mistake is at its colon.
    if (strstr(error->msg, "multiline plain key") != NULL) {
        return qn_syntax_fail(load, source,
                              offset_in_source(scanner, fy_token_end_mark(error->fyt)),
                              QN_SYNTAX_STRAY_COLON);
    }
    size_t offset = offset_in_source(scanner, fy_token_start_mark(error->fyt));
    return qn_syntax_fail(load, source, offset, error->msg);
}

// libfyaml's marks enclose only a scalar's content.
static void widen_scalar(qn_yaml_scanner *scanner) {
    qn_yaml_token *token = &scanner->token;
    if (token->style == FYSS_SINGLE_QUOTED || token->style == FYSS_DOUBLE_QUOTED) {
        token->start--;
        token->indent--;
        token->end++;
    } else if (qn_yaml_token_is_block(token)) {
        token->start = qn_source_skip_gap(scanner->source, scanner->previous_end);
    }
    assert(token->start <= token->end && token->end <= scanner->source->length);
}

static bool copy_tag(qn_yaml_scanner *scanner, struct fy_token *given) {
    size_t length = 0;
    const char *tag = fy_token_get_text(given, &length);
    // A tag has at least its `!`, but libfyaml gives an empty text when it is out of memory.
    if (tag == NULL || length == 0) {
        return qn_load_fail_memory(scanner->load);
    }
    scanner->token.tag = qn_load_copy_text(scanner->load, &scanner->load->scratch, tag, length);
    return scanner->token.tag != NULL;
}

// After an opening bracket, libfyaml may have only blanks in place of a pattern's tokens.
static void look_for_pattern(qn_yaml_scanner *scanner) {
    const qn_patterns *patterns = &scanner->input.patterns;
    for (; scanner->next_use < patterns->uses.count; scanner->next_use++) {
        const qn_pattern_use *use = &patterns->uses.items[scanner->next_use];
        if (use->start > scanner->token.start) {
            return;
        }
        if (use->start == scanner->token.start) {
            scanner->use = use;
            scanner->known = use->pattern->tokens;
            scanner->known_count = use->pattern->token_count;
        }
    }
}

static void take_known_token(qn_yaml_scanner *scanner) {
    const qn_pattern_use *use = scanner->use;
    const qn_pattern_token *known = scanner->known++;
    scanner->known_count--;
    scanner->token.type = known->type;
    scanner->token.style = known->style;
    scanner->token.start = use->start + use->offsets[known->start];
    scanner->token.end = use->start + use->offsets[known->end];
}

static bool take_token(qn_yaml_scanner *scanner, struct fy_token *given) {
    qn_yaml_token *token = &scanner->token;
    token->type = fy_token_get_type(given);
    const struct fy_mark *start = fy_token_start_mark(given);
    token->indent = (size_t)start->column;
    token->start = offset_in_source(scanner, start);
    token->end = offset_in_source(scanner, fy_token_end_mark(given));
    if (token->type == FYTT_SCALAR) {
        token->style = fy_token_scalar_style(given);
        widen_scalar(scanner);
    } else if (token->type == FYTT_ANCHOR || token->type == FYTT_ALIAS) {
        token->start--;
    } else if (token->type == FYTT_FLOW_MAPPING_START || token->type == FYTT_FLOW_SEQUENCE_START) {
        look_for_pattern(scanner);
    }
    return token->type != FYTT_TAG || copy_tag(scanner, given);
}

QN_NOINLINE static bool scan_token(qn_yaml_scanner *scanner) {
    struct fy_token *given = fy_scan(scanner->library.parser);
    if (given == NULL) {
        return fail_scan(scanner);
    }
    bool taken = take_token(scanner, given);
    fy_scan_token_free(scanner->library.parser, given);
    return taken;
}

bool qn_yaml_scanner_advance(qn_yaml_scanner *scanner) {
    assert(scanner->token.type != FYTT_STREAM_END);
    if (scanner->token.end > scanner->token.start) {
        scanner->previous_end = scanner->token.end;
    }
    if (scanner->known_count == 0) {
        return scan_token(scanner);
    }
    take_known_token(scanner);
    return true;
}

bool qn_yaml_scanner_open(qn_yaml_scanner *scanner, qn_load *load, const qn_source *source) {
    *scanner = (qn_yaml_scanner){.load = load, .source = source};
    return check_characters(load, source) && qn_preprocess(load, source, &scanner->input) &&
           qn_fyaml_open(load, scanner->input.text, scanner->input.length, &scanner->library) &&
           qn_yaml_scanner_advance(scanner);
}

void qn_yaml_scanner_close(qn_yaml_scanner *scanner) {
    qn_fyaml_close(&scanner->library);
    qn_preprocessed_free(scanner->load->world, &scanner->input);
}
