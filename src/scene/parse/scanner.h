// The tokens of a text in YAML 1.2, which includes JSON, from libfyaml's scanner.
//
// Only the kind and the position of each token are taken from libfyaml, because of faults in
// 0.7.12, the version of Debian 12:
//
//     its events give an empty value no position, and refuse an empty last item under dashes that
//     are not indented, so yaml.c puts the tokens together
//     it gives some scalars the wrong text, so token_text.c reads them
#ifndef QUOIN_SCENE_PARSE_SCANNER_H
#define QUOIN_SCENE_PARSE_SCANNER_H

#include "scene/parse/preprocess.h"

typedef struct qn_yaml_token {
    enum fy_token_type type;
    enum fy_scalar_style style; // of a scalar
    // Offsets in the source, with the quotes, the header of a block of text, or the & or *. A token
    // that the layout implies, such as the end of an indented map, is empty.
    size_t start;
    size_t end;
    size_t indent; // its column from zero, where it begins an entry of an indented map or sequence
    const char *tag; // of a tag, with its handle written out; it lasts as the load does
} qn_yaml_token;

static inline bool qn_yaml_token_is_block(const qn_yaml_token *token) {
    return token->style == FYSS_LITERAL || token->style == FYSS_FOLDED;
}

typedef struct qn_yaml_scanner {
    qn_load *load;
    const qn_source *source;
    qn_yaml_token token; // the one to be read next
    size_t previous_end; // of the last token before it that was not empty

    qn_fyaml library;
    qn_preprocessed input;
    uint32_t next_use; // among the input's uses of patterns

    // While the tokens come from a pattern: its use, and those that are left.
    const qn_pattern_use *use;
    const qn_pattern_token *known;
    size_t known_count;
} qn_yaml_scanner;

// Takes a decoded source, and moves to its first token. Close the scanner even if that fails.
bool qn_yaml_scanner_open(qn_yaml_scanner *scanner, qn_load *load, const qn_source *source);
void qn_yaml_scanner_close(qn_yaml_scanner *scanner);

// Moves to the next token. FYTT_STREAM_END is the last.
bool qn_yaml_scanner_advance(qn_yaml_scanner *scanner);

#endif
