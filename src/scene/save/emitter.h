// Spelling maps, sequences and scalars as YAML or as JSON, line for line alike.
//
// libfyaml's emitter cannot take its memory from the world. A failure stops the
// load, after which these calls write nothing.
#ifndef QUOIN_SCENE_SAVE_EMITTER_H
#define QUOIN_SCENE_SAVE_EMITTER_H

#include "scene/common/load.h"

typedef enum qn_spread {
    QN_ONE_LINE, // as is everything inside it, and each item of a sequence
    QN_LINE_EACH,
} qn_spread;

typedef struct qn_emitter {
    qn_load *load;
    bool json;
    qn_char_list out;
    size_t depth;
    struct {
        bool is_map;
        bool one_line;
        bool empty;
    } open[QN_MAX_SCENE_DEPTH];
} qn_emitter;

void qn_emit_map(qn_emitter *emitter, qn_spread spread);
void qn_emit_sequence(qn_emitter *emitter, qn_spread spread);
void qn_emit_end(qn_emitter *emitter);

void qn_emit_key(qn_emitter *emitter, const char *key);

// Writes a key of the map `section`, which it begins at the first, so that an empty one is left
// out. `count` starts at zero.
void qn_emit_entry(qn_emitter *emitter, const char *section, size_t *count, const char *key);
void qn_emit_end_entries(qn_emitter *emitter, size_t count);

// Any bytes, so that every reader takes them for a string. JSON takes only UTF-8.
void qn_emit_text(qn_emitter *emitter, const char *text);

// A number, true, false or null, as it is.
void qn_emit_word(qn_emitter *emitter, const char *word);

// Text that is spelt already, with no space before it.
void qn_emit_bytes(qn_emitter *emitter, const char *bytes, size_t length);

bool qn_emit_is_utf8(const char *text);

// Whether qn_emit_key can write this: UTF-8, and short enough for YAML however it is escaped.
bool qn_emit_suits_key(const char *text);

#endif
