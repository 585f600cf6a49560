// What stands between the nodes of a layout: line breaks, comments and commas, and whose they are.
#ifndef QUOIN_SCENE_TEXT_SPACING_H
#define QUOIN_SCENE_TEXT_SPACING_H

#include "scene/parse/layout.h"

// The text of one pair or item. Each offset is where the part before it ends.
typedef struct qn_entry_span {
    size_t gap;   // blank lines, and comments that are parted from it by one
    size_t lead;  // the comments right above it and its indentation, from a line break on
    size_t start; // its key or its dash, and its value
    size_t end;   // its comma, and the comment on its last line
    size_t after;
    size_t comma; // zero if it has none
} qn_entry_span;

// Between brackets, an entry has no `gap`.
qn_entry_span qn_span_of_entry(const qn_source *source, const qn_layout_node *collection,
                               size_t position);

// Where the text of a collection's first entry begins. What comes before is its heading: a bracket
// or a colon, with the comment on that line.
size_t qn_span_heading_end(const qn_source *source, const qn_layout_node *collection);

// Whether an indented collection begins on the line of the dash before it, or is the document.
bool qn_span_begins_inline(const qn_source *source, const qn_layout_node *collection);

// Whether it is between brackets of its own, unlike the map in [a: 1].
bool qn_span_has_brackets(const qn_source *source, const qn_layout_node *collection);

bool qn_span_has_break(const qn_source *source, size_t from, size_t to);

// For text between tokens.
bool qn_span_has_comment(const qn_source *source, size_t from, size_t to);

// The bytes between an offset and the start of its line. It costs as many.
size_t qn_span_column(const qn_source *source, size_t offset);

#endif
