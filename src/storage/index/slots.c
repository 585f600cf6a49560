#include "storage/index/slots.h"

#include <assert.h>

bool qn_slots_reserve(qn_store *store, size_t more) {
    qn_index_ *index = &store->index;
    if (more > QN_NO_INDEX - store->slots.next) {
        return false;
    }
    size_t needed = store->slots.next + more;
    if (needed > store->slots.capacity) {
        index->moves++;
        if (!qn_heap_grow(&store->heap, &index->records, &store->slots.capacity, needed,
                          sizeof(qn_record_), false)) {
            return false;
        }
    }
    for (; index->record_count < store->slots.next; index->record_count++) {
        index->records[index->record_count] = (qn_record_){.generation = 1};
    }
    for (uint32_t i = 0; i < store->slots.abandoned.count; i++) {
        qn_slots_release(store, qn_entity_make(store->slots.abandoned.items[i], 1));
    }
    store->slots.abandoned.count = 0;
    return true;
}

void qn_slots_untake(qn_store *store, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    qn_touch(&store->slots.touched, slot);
    // A slot that was new goes back to being unused, and any other to the front of the free list.
    if (qn_entity_generation(entity) == 1 && slot + 1 == store->slots.next) {
        store->slots.next = slot;
        if (store->index.record_count > slot) {
            store->index.record_count = slot;
        }
    } else if (slot < store->index.record_count) {
        store->index.records[slot].row = store->slots.first_free;
        store->slots.first_free = slot;
    }
}

bool qn_slots_allow_abandon(qn_store *store) {
    size_t without_record = store->slots.next - store->index.record_count;
    return store->slots.first_free != QN_NO_INDEX ||
           qn_reserve(&store->heap, &store->slots.abandoned, without_record + 1);
}

void qn_slots_abandon(qn_store *store, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    if (slot < store->index.record_count || qn_slots_reserve(store, 0)) {
        qn_slots_release(store, entity);
        return;
    }
    // Without a record there is nowhere to note the next generation, so the slot waits for one.
    assert(store->slots.abandoned.count < store->slots.abandoned.capacity);
    store->slots.abandoned.items[store->slots.abandoned.count++] = slot;
}
