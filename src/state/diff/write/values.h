// The section of a component or a resource.
#ifndef QUOIN_STATE_DIFF_WRITE_VALUES_H
#define QUOIN_STATE_DIFF_WRITE_VALUES_H

#include "state/diff/write/sent.h"

// What a qn_sent_item has as its `words`.
size_t qn_diff_count_words(const qn_wire *wire);

// One of the selection's visitors.
bool qn_diff_write_values(size_t item, const qn_entity *entities, const void *values, size_t count,
                          void *context);

#endif
