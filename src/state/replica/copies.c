#include "state/replica/copies.h"

bool qn_copies_reserve(const qn_world *world, qn_copies *copies, size_t more) {
    assert(copies->record_size >= sizeof(qn_copy));
    const qn_heap *heap = qn_world_heap(world);
    uint32_t count = QN_MAX(copies->count, 1); // with record zero
    size_t needed = count + more;
    bool has_records =
        needed <= copies->capacity ||
        qn_heap_grow(heap, &copies->records, &copies->capacity, needed, copies->record_size, true);
    if (!has_records || !qn_reserve(heap, &copies->free_numbers, needed)) {
        qn_world_out_of_memory(world);
        return false;
    }
    copies->count = count;
    return true;
}

void qn_copies_free(const qn_world *world, qn_copies *copies) {
    qn_heap_free(qn_world_heap(world), copies->records);
    qn_heap_free(qn_world_heap(world), copies->free_numbers.items);
    qn_id_map_free(world, &copies->by_slot);
}

static bool is_origin_for(const qn_origin *origin, const qn_copy *copy) {
    return origin->kind == QN_ORIGIN_COPY && origin->remote == copy->remote &&
           origin->life == copy->life;
}

bool qn_copy_is_intact(const qn_world *world, const qn_copies *copies, const qn_copy *copy) {
    const qn_origin *origin = qn_origin_of(world, copies->receiver, copy->local);
    return origin != NULL && is_origin_for(origin, copy);
}

qn_copy *qn_copies_find_origin(const qn_copies *copies, const qn_origin *origin) {
    qn_copy *copy = qn_copies_find(copies, origin->remote);
    return copy != NULL && is_origin_for(origin, copy) ? copy : NULL;
}
