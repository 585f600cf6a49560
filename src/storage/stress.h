// The stress build moves storage whenever the pointer rules allow, so that a pointer that is kept
// too long fails at once, and not only when an array happens to grow. Elsewhere this is nothing.
#ifndef QUOIN_STORAGE_STRESS_H
#define QUOIN_STORAGE_STRESS_H

#include "storage/layout/store.h"

// Resizes each array that a call hands out pointers into to the size that it has, which moves it
// under the tests' allocator and under AddressSanitizer's.
void qn_stress_move(qn_store *store);

// Due at the end of each call that changes the world.
QN_INLINE void qn_stress(qn_store *store) {
    if (QN_STRESS) {
        qn_stress_move(store);
    }
}

#endif
