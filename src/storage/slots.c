#include "storage/slots.h"

#include <assert.h>

bool qn_slots_reserve(qn_store *store, size_t more) {
    qn_index_ *index = &store->index;
    if (more > QN_NO_INDEX - store->next_slot) {
        return false;
    }
    size_t needed = store->next_slot + more;
    index->moves += needed > store->record_capacity;
    if (needed > store->record_capacity &&
        !qn_heap_grow(&store->heap, &index->records, &store->record_capacity, needed,
                      sizeof(qn_record_), false)) {
        return false;
    }
    for (; index->record_count < store->next_slot; index->record_count++) {
        index->records[index->record_count] = (qn_record_){.generation = 1};
    }
    for (uint32_t i = 0; i < store->abandoned.count; i++) {
        qn_slots_release(store, qn_entity_make(store->abandoned.items[i], 1));
    }
    store->abandoned.count = 0;
    return true;
}

void qn_slots_untake(qn_store *store, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    qn_touch(&store->touched, slot);
    if (qn_entity_generation(entity) == 1 && slot + 1 == store->next_slot) {
        store->next_slot = slot;
        if (store->index.record_count > slot) {
            store->index.record_count = slot;
        }
    } else if (slot < store->index.record_count) {
        store->index.records[slot].row = store->free_slot;
        store->free_slot = slot;
    }
}

bool qn_slots_allow_abandon(qn_store *store) {
    size_t without_record = store->next_slot - store->index.record_count;
    return store->free_slot != QN_NO_INDEX ||
           qn_reserve(&store->heap, &store->abandoned, without_record + 1);
}

void qn_slots_abandon(qn_store *store, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    if (slot < store->index.record_count || qn_slots_reserve(store, 0)) {
        qn_slots_release(store, entity);
        return;
    }
    // Without a record there is nowhere to note the next generation, so the slot waits for one.
    assert(store->abandoned.count < store->abandoned.capacity);
    store->abandoned.items[store->abandoned.count++] = slot;
}
