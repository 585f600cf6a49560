// A world's observers, and the chains of reactions that they set off; see world/observer.
#ifndef QUOIN_WORLD_CORE_OBSERVER_STATE_H
#define QUOIN_WORLD_CORE_OBSERVER_STATE_H

#include "base/heap.h"

typedef struct qn_observers {
    bool emitting;  // a program's own event is being delivered; those never nest
    bool stopped;   // and an observer has stopped it
    uint64_t added; // ever
    struct qn_observer *newest;
    QN_VECTOR(struct qn_observer *) aimed;   // by slot: the first of those of that one entity
    QN_VECTOR(struct qn_observer *) by_name; // a hash table of chains; its `count` is its size

    // These come last, for qn_root_.
    struct qn_observer *changed; // those whose place in the lists is out of date
    uint32_t count;
    uint32_t deliveries; // events that are being delivered, one within another
} qn_observers;

typedef struct qn_reactions {
    uint32_t limit;      // the world's `max_reactions`
    uint64_t deep_count; // queued far down the chain that is being applied; see observer.c
    bool runaway;        // a chain of reactions is being cut off
    bool ran_away;       // one has been since the outermost queue began to be applied
} qn_reactions;

#endif
