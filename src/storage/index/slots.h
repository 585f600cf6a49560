// The entity index: handing out slots, and finding a handle's record.
#ifndef QUOIN_STORAGE_INDEX_SLOTS_H
#define QUOIN_STORAGE_INDEX_SLOTS_H

#include "storage/layout/store.h"

#include <assert.h>

QN_INLINE qn_entity qn_entity_make(uint32_t slot, uint32_t generation) {
    return qn_pair(generation, slot);
}

// Null unless the entity is alive.
QN_INLINE qn_record_ *qn_store_record(const qn_store *store, qn_entity entity) {
    if (QN_UNLIKELY(qn_entity_slot(entity) >= store->index.record_count)) {
        return NULL;
    }
    qn_record_ *record = &store->index.records[qn_entity_slot(entity)];
    return record->generation == qn_entity_generation(entity) && record->table != 0 ? record : NULL;
}

// The record of an entity that is known to have one.
QN_INLINE qn_record_ *qn_record_of(const qn_store *store, qn_entity entity) {
    assert(qn_entity_slot(entity) < store->index.record_count);
    return &store->index.records[qn_entity_slot(entity)];
}

QN_INLINE uint32_t qn_store_members(const qn_store *store, uint32_t slot) {
    return slot < store->slots.members.capacity ? store->slots.members.items[slot] : 0;
}

// Whether one member bit may stand for several sparse sets and relations.
QN_INLINE bool qn_store_shares_member_bits(const qn_store *store) {
    return store->infos.outsiders.count > QN_MEMBER_BITS;
}

// The handle of the next entity, or null once there are no slots left. It is not alive until it is
// put into a table. This writes no record, so other threads may be reading them.
QN_INLINE qn_entity qn_slots_take(qn_store *store) {
    uint32_t slot = store->slots.first_free;
    if (slot == QN_NO_INDEX) {
        if (store->slots.next == QN_NO_INDEX) {
            return 0;
        }
        return qn_entity_make(store->slots.next++, 1);
    }
    store->slots.first_free = store->index.records[slot].row;
    return qn_entity_make(slot, store->index.records[slot].generation);
}

// Gives every slot that has been taken its record, and makes room for `more`.
bool qn_slots_reserve(qn_store *store, size_t more);

// Whether qn_slots_take_now can be called.
QN_INLINE bool qn_slots_ready(const qn_store *store) {
    return store->slots.first_free != QN_NO_INDEX ||
           (store->slots.next == store->index.record_count &&
            store->slots.next < store->slots.capacity);
}

// Takes a slot that has its record, for an entity that is put into a table at once.
QN_INLINE qn_entity qn_slots_take_now(qn_store *store) {
    assert(qn_slots_ready(store));
    if (store->slots.first_free != QN_NO_INDEX) {
        return qn_slots_take(store);
    }
    uint32_t slot = store->slots.next++;
    store->index.record_count = slot + 1;
    store->index.records[slot].generation = 1;
    return qn_entity_make(slot, 1);
}

// Ends a handle for good. Its slot must have a record.
QN_INLINE void qn_slots_release(qn_store *store, qn_entity entity) {
    qn_record_ *record = qn_record_of(store, entity);
    qn_touch(&store->slots.touched, qn_entity_slot(entity));
    *record = (qn_record_){.generation = record->generation + 1, .row = store->slots.first_free};
    // A slot whose generations have run out is never used again, so no old handle comes back to
    // life.
    if (QN_LIKELY(record->generation != 0)) {
        store->slots.first_free = qn_entity_slot(entity);
    }
}

// Takes back a handle that nobody has kept. Undoing in reverse order restores the free list.
void qn_slots_untake(qn_store *store, qn_entity entity);

// Makes the room that qn_slots_abandon may need for the next handle that is taken.
bool qn_slots_allow_abandon(qn_store *store);

// Ends a handle that was handed out but never came to life.
void qn_slots_abandon(qn_store *store, qn_entity entity);

#endif
