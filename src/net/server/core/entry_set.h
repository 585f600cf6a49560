// A set of a peer's entries, as a bit for each number.
#ifndef QUOIN_NET_SERVER_CORE_ENTRY_SET_H
#define QUOIN_NET_SERVER_CORE_ENTRY_SET_H

#include "net/codec/vectors.h"

#define NET_NO_ENTRY UINT32_MAX

// Words are reserved as entries are made, so adding a member cannot fail.
typedef struct net_entry_set {
    net_cells words; // to their capacity
    uint32_t count;
} net_entry_set;

QN_INLINE bool net_set_has(const net_entry_set *set, uint32_t number) {
    assert(number / 64 < set->words.capacity);
    return qn_has_bit(set->words.items[number / 64], number % 64);
}

QN_INLINE void net_set_add(net_entry_set *set, uint32_t number) {
    set->count += !net_set_has(set, number);
    set->words.items[number / 64] |= UINT64_C(1) << number % 64;
}

QN_INLINE void net_set_remove(net_entry_set *set, uint32_t number) {
    set->count -= net_set_has(set, number);
    set->words.items[number / 64] &= ~(UINT64_C(1) << number % 64);
}

// The first member from a number on, or NET_NO_ENTRY.
QN_INLINE uint32_t net_set_next(const net_entry_set *set, uint32_t number) {
    if (set->count == 0) {
        return NET_NO_ENTRY;
    }
    uint64_t wanted = UINT64_MAX << number % 64;
    for (uint32_t i = number / 64; i < set->words.capacity; i++) {
        uint64_t word = set->words.items[i] & wanted;
        if (word != 0) {
            return i * 64 + qn_lowest_bit(word);
        }
        wanted = UINT64_MAX;
    }
    return NET_NO_ENTRY;
}

#endif
