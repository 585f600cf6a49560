// The slots of the entities to which something happened lately, for whoever keeps facts about them.
//
// Unlike the journal, a trail promises nothing: it never allocates as it is written, and a reader
// that has fallen behind finds out so and works its facts out anew. It stops being written once
// nobody has renewed it for a whole round of its ring.
#ifndef QUOIN_STORAGE_LAYOUT_TRAIL_H
#define QUOIN_STORAGE_LAYOUT_TRAIL_H

#include "base/compiler.h"

typedef struct qn_trail {
    uint32_t room;     // how many more slots it takes; zero while it is broken
    uint32_t capacity; // a power of two, or zero
    uint32_t *slots;   // a ring
    uint64_t end;      // the position of the next slot; it never falls
    uint64_t start;    // the position from which nothing has been left out
} qn_trail;

#endif
