// Short strings that share an allocation. Allocating each of a snapshot's names by itself would
// take as long as all the rest of loading it.
//
// A pack counts the strings in it, and is freed with the last. It is small, so a string that
// outlives the others holds on to little. A packed string starts at an odd address, which no
// allocation does, and the byte before it leads back to its pack.
#ifndef QUOIN_TYPE_PACKED_H
#define QUOIN_TYPE_PACKED_H

#include "base/heap.h"

enum {
    QN_PACK_SIZE = 512, // the byte before a string counts pairs of bytes
    QN_MOST_PACKED_LENGTH = 62,
};

typedef struct qn_pack {
    uint32_t holders; // its strings, and the packer while it fills the pack
} qn_pack;

// Zeroed, it is ready. It is for one thread, and so are its strings until it is closed.
typedef struct qn_packer {
    qn_pack *pack;
    size_t used; // an even number of bytes
} qn_packer;

// Closes the packer's pack and begins another.
bool qn_packer_renew(const qn_heap *heap, qn_packer *packer);
void qn_packer_close(const qn_heap *heap, qn_packer *packer);

// Room for a string of that length and its zero byte, or null.
QN_INLINE char *qn_packer_take(const qn_heap *heap, qn_packer *packer, size_t length) {
    assert(length > 0 && length <= QN_MOST_PACKED_LENGTH);
    size_t size = qn_round_up(1 + length + 1, 2);
    if (QN_UNLIKELY(packer->pack == NULL || packer->used + size > QN_PACK_SIZE) &&
        !qn_packer_renew(heap, packer)) {
        return NULL;
    }
    uint8_t *start = (uint8_t *)packer->pack + packer->used;
    uint8_t pairs = (uint8_t)(packer->used / 2);
    packer->pack->holders++;
    packer->used += size;
    *start = pairs;
    return (char *)start + 1;
}

// Of a string that a value owns, and that is not empty.
QN_INLINE bool qn_is_packed(const char *string) {
    return ((uintptr_t)string & 1) != 0;
}

void qn_packed_free(const qn_heap *heap, const char *string);

#endif
