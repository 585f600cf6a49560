// The life of a value: making, moving and ending it, with its strings, lists and hooks.
//
// An empty string is never allocated, and an empty list need not be. A string may be packed with
// others (packed.h), so only this file frees one.
//
// A foreign value is made, moved and ended whole, by its own functions, which count as its hooks.
#ifndef QUOIN_TYPE_LIFE_H
#define QUOIN_TYPE_LIFE_H

#include "base/heap.h"

#include <quoin/type.h>

// How a value came to be, which decides the hooks that run when it is made and if it is unmade.
typedef enum qn_birth {
    QN_BIRTH_INIT, // from the defaults
    QN_BIRTH_COPY, // from a caller's value, who keeps what has no `copy` hook if it is unmade
    QN_BIRTH_KEEP, // as a copy, but of a value that stays where it is, so `move` never runs
    QN_BIRTH_LEND, // as a copy, but `move` waits for qn_life_take_over
    QN_BIRTH_RAW,  // no hook runs
} qn_birth;

// Copies into uninitialised memory. Fails with QN_ERROR_MEMORY, a failed `copy` hook included.
qn_status qn_life_copy(const qn_heap *heap, const qn_type *type, void *to, const void *from,
                       qn_birth birth);

// The same from a caller's value, or from the defaults if that is null.
QN_INLINE qn_status qn_life_make(const qn_heap *heap, const qn_type *type, void *to,
                                 const void *from) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        qn_copy_bytes(to, from != NULL ? from : type->defaults, type->size);
        return QN_OK;
    }
    return from != NULL ? qn_life_copy(heap, type, to, from, QN_BIRTH_COPY)
                        : qn_life_copy(heap, type, to, type->defaults, QN_BIRTH_INIT);
}

// Runs the `move` hooks that QN_BIRTH_LEND has put off. Until then `from` is still the caller's.
void qn_life_take_over(const qn_type *type, void *to, void *from);

// Takes back a qn_life_copy, as if it had never been.
void qn_life_unmake(const qn_heap *heap, const qn_type *type, void *value, qn_birth birth);

QN_INLINE void qn_life_end(const qn_heap *heap, const qn_type *type, void *value) {
    if ((type->traits & QN_TRAIT_OWNS) != 0) {
        qn_life_unmake(heap, type, value, QN_BIRTH_INIT);
    }
}

void qn_life_tell_moved(const qn_type *type, void *to, void *from);

// Leaves `from` uninitialised.
QN_INLINE void qn_life_move(const qn_type *type, void *to, void *from) {
    qn_copy_bytes(to, from, type->size);
    if (QN_UNLIKELY((type->traits & QN_TRAIT_MOVES) != 0)) {
        qn_life_tell_moved(type, to, from);
    }
}

// Leaves the value uninitialised.
void qn_life_free_string(const qn_heap *heap, const void *value);

// Both leave the value as it was when they fail. New items are made by INIT or RAW.
bool qn_life_set_string(const qn_heap *heap, void *value, const char *text, size_t length);
bool qn_life_resize_list(const qn_heap *heap, const qn_type *type, void *value, size_t count,
                         qn_birth birth);

// As qn_life_set_string, for a string that may be foreign.
QN_INLINE bool qn_life_write_string(const qn_heap *heap, const qn_type *type, void *value,
                                    const char *text, size_t length) {
    if (type->foreign != NULL) {
        return type->foreign->assign(value, text, length);
    }
    return qn_life_set_string(heap, value, text, length);
}

#endif
