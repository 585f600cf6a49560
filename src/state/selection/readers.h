// The inside of a selection.
#ifndef QUOIN_STATE_SELECTION_READERS_H
#define QUOIN_STATE_SELECTION_READERS_H

#include "state/replica/waiting.h"

#include <quoin/selection.h>

// The readers of one item's changes.
typedef struct qn_item_readers {
    qn_query *changes;
    qn_log *log;
} qn_item_readers;

struct qn_selection {
    qn_world *world;
    qn_monitor *monitor;
    const qn_schema *schema;
    QN_VECTOR(const char *) names; // that the schema is made from
    qn_arena name_texts;
    QN_VECTOR(qn_item_readers) readers; // by item
    size_t hiding;                      // how many tags hid entities when the queries were made
    qn_waiting waiting; // a poll wakes the values whose targets have entered or left
    bool afresh;

    // During a poll.
    const qn_selection_visitor *visitor;
    qn_turnover turnover;
};

QN_INLINE const qn_item_readers *qn_readers_of(const qn_selection *selection, size_t item) {
    return &selection->readers.items[item];
}

#endif
