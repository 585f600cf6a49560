#include "storage/slots.h"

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

void qn_slots_abandon(qn_store *store, qn_entity entity) {
    // Without a record there is nowhere to note the next generation, so the slot is never reused.
    if (qn_entity_slot(entity) < store->index.record_count) {
        qn_slots_release(store, entity);
    }
}
