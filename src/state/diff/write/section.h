// What the sections of all kinds have in common.
#ifndef QUOIN_STATE_DIFF_WRITE_SECTION_H
#define QUOIN_STATE_DIFF_WRITE_SECTION_H

#include "state/diff/write/sent.h"

// Begins the item's section, unless that is the open one.
void qn_diff_enter_section(qn_diff_writer *writer, size_t item);

// Writes an entity's slot as its distance from the last.
void qn_diff_put_slot(qn_diff_writer *writer, qn_entity entity);

// Leaves the value's image in `image`.
bool qn_diff_capture(qn_diff_writer *writer, size_t item, const void *value);

#endif
