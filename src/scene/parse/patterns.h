// Sparing libfyaml the brackets whose tokens it has given before.
//
// Most of a scene's tokens are in short brackets that differ only in their words and numbers. With
// each of those cut to one letter, `{x: 1.5, y: -20}` and `{hp: 3, max: 10}` are both the pattern
// `{w: w, w: w}`. libfyaml scans a pattern once, by itself. Where the pattern comes again, libfyaml
// sees only blanks between the brackets, and the scanner hands out the pattern's tokens, each at
// its own offset in the source.
//
// Nothing here decides what a text means. What libfyaml refuses as a pattern, or does not find to
// be one whole map or sequence, stays in the text.
#ifndef QUOIN_SCENE_PARSE_PATTERNS_H
#define QUOIN_SCENE_PARSE_PATTERNS_H

#include "scene/common/dictionary.h"
#include "scene/file/source.h"
#include "scene/parse/fyaml.h"

// A pattern's tokens are used from this repeat on.
#define QN_REPEATS_BEFORE_REUSE 4

typedef struct qn_pattern_token {
    enum fy_token_type type;
    enum fy_scalar_style style; // of a scalar
    uint8_t start;              // offsets in the pattern, with a scalar's quotes
    uint8_t end;
} qn_pattern_token;

typedef struct qn_pattern {
    uint32_t repeats;
    uint32_t token_count;           // zero unless it is of use
    const qn_pattern_token *tokens; // those between the outer brackets
} qn_pattern;

typedef struct qn_pattern_use {
    const qn_pattern *pattern;
    const uint8_t *offsets; // by offset in the pattern: that in the source, counted from `start`
    size_t start;           // of the opening bracket in the source
} qn_pattern_use;

// Zero is empty.
typedef struct qn_patterns {
    qn_dictionary by_text;
    QN_VECTOR(qn_pattern_use) uses; // in the order of the source
    qn_arena memory;
    uint8_t classes[UINT8_MAX + 1]; // by byte; filled when first needed
} qn_patterns;

// For an opening bracket in the source. If the tokens up to the closing one are known, it notes a
// use and returns how many bytes lie between the two. Otherwise it returns zero, as on failure.
size_t qn_patterns_match(qn_load *load, qn_patterns *patterns, const qn_source *source,
                         size_t start);

void qn_patterns_free(const qn_heap *heap, qn_patterns *patterns);

#endif
