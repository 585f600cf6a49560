#include "storage/store.h"

#include "storage/table/table.h"
#include "storage/tracking/loans.h"

const qn_index_ qn_empty_index = {0};

bool qn_store_init(qn_store *store, qn_heap heap) {
    *store = (qn_store){.tick = 1, .slots = {.first_free = QN_NO_INDEX}, .heap = heap};
    store->index.notes = &store->notes;
    qn_infos_init(&store->infos);
    return qn_tables_init(store);
}

void qn_store_free(qn_store *store) {
    const qn_heap *heap = &store->heap;
    qn_loans_free(store);
    qn_tables_free(store);
    qn_infos_free(store);
    qn_heap_free(heap, store->tables.trail.slots);
    qn_heap_free(heap, store->index.records);
    qn_heap_free(heap, store->directories.no_arrays);
    qn_heap_free(heap, store->slots.members.items);
    qn_heap_free(heap, store->slots.abandoned.items);
    qn_heap_free(heap, store->slots.incarnations.items);
    qn_heap_free(heap, store->ticks.kept.items);
    qn_heap_free(heap, store->journal.entries.items);
    qn_heap_free(heap, store->journal.readers.items);
}
