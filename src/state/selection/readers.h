// The inside of a selection.
#ifndef QUOIN_STATE_SELECTION_READERS_H
#define QUOIN_STATE_SELECTION_READERS_H

#include "state/wire/buffer.h"

#include <quoin/selection.h>

// The readers of one part's changes.
typedef struct qn_part_readers {
    qn_query *changes;
    qn_log *log;
} qn_part_readers;

struct qn_selection {
    qn_world *world;
    qn_monitor *monitor;
    const qn_schema *schema;
    qn_buffer names;   // each ends in a zero byte
    qn_buffer readers; // qn_part_readers, by part
    size_t hiding;     // how many tags hid entities when the queries were made
    qn_referrers *referrers;
    bool afresh;

    // During a poll.
    const qn_selection_visitor *visitor;
    qn_turnover turnover;
    qn_buffer revisits; // qn_referrer: values whose targets have entered or left
};

QN_INLINE const qn_part_readers *qn_readers_of(const qn_selection *selection, size_t part) {
    return &QN_ITEMS_OF(&selection->readers, qn_part_readers)[part];
}

#endif
