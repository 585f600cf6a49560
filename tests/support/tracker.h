// Hooks that count the lives of values, and notice one that was moved or freed behind their back.
#ifndef QUOIN_TESTS_TRACKER_H
#define QUOIN_TESTS_TRACKER_H

#include <quoin/declare.h>

typedef struct Tracked {
    int32_t number;
    const void *home; // its own address, while the world owns it
} Tracked;
QN_REFLECT(Tracked, (int32_t, number));

typedef struct tracker {
    int living;
    int moves;
    int faults; // moves and frees of a value that was not alive at that address
    bool refuse_copies;
} tracker;

// For any type that is laid out as Tracked.
qn_hooks tracker_hooks(tracker *counts);

#endif
