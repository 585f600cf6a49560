// A scene's bytes: making them UTF-8, and finding the line and column of each.
#ifndef QUOIN_SCENE_FILE_SOURCE_H
#define QUOIN_SCENE_FILE_SOURCE_H

#include "scene/common/load.h"

typedef struct qn_source {
    const char *text;
    size_t length;
    uint64_t unread; // how many bytes of a GLB file follow its JSON
    char *owned;     // the block that `text` lies in, unless the text is borrowed
} qn_source;

void qn_source_free(const qn_world *world, qn_source *source);

// Makes the text UTF-8 without a byte order mark. A scene may be in UTF-16, which neither libfyaml
// nor Jansson reads.
bool qn_source_decode(qn_load *load, qn_source *source);

// For a source in UTF-16 that is yet to be decoded.
bool qn_source_is_big_endian(const qn_source *source);

static inline bool qn_is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static inline bool qn_is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

// The length of a U+0085, U+2028 or U+2029 that breaks a line in single quotes or in a block of
// text, or zero. In YAML 1.1, which PyYAML writes, each is a line break, and in 1.2 none is. So one
// counts unless a word follows that could not begin a scene's line.
size_t qn_unicode_break_length(const char *at, const char *end);

// The offset of the first byte from `offset` on that is a control character or not ASCII, or else
// the source's length.
size_t qn_source_skip_ascii(const qn_source *source, size_t offset);

// Passes over the blanks, line breaks and comments that stand between two tokens.
size_t qn_source_skip_gap(const qn_source *source, size_t offset);

// The offset of the next line break, or else the source's length.
size_t qn_source_line_end(const qn_source *source, size_t offset);

// A position in a source. It only moves forwards, so any number of moves costs one pass.
typedef struct qn_source_cursor {
    size_t offset;
    qn_place place;
    size_t ascii_end; // from `offset` up to here, each byte is one column
} qn_source_cursor;

#define QN_SOURCE_START ((qn_source_cursor){0, {1, 1}, 0})

// Moves the cursor on until its `ascii_end` reaches the offset.
void qn_source_approach(const qn_source *source, qn_source_cursor *cursor, size_t offset);

// Returns the place of the offset, or that of the cursor if it has passed the offset.
static inline qn_place qn_source_seek(const qn_source *source, qn_source_cursor *cursor,
                                      size_t offset) {
    if (offset > cursor->ascii_end) {
        qn_source_approach(source, cursor, offset);
    }
    if (offset > cursor->offset) {
        cursor->place.column += (uint32_t)(offset - cursor->offset);
        cursor->offset = offset;
    }
    return cursor->place;
}

qn_place qn_source_place(const qn_source *source, size_t offset);

#endif
