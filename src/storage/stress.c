#include "storage/stress.h"

#include "storage/links.h"
#include "storage/registry.h"

// A call pays for moving so many arrays and entities. A larger world moves every few calls, which
// keeps the cost of a test linear, and a huge one seldom.
enum {
    CREDIT = 256,
    HUGE_DEBT = 4096
};

static void move_array(const qn_heap *heap, void *items, uint32_t capacity, size_t size) {
    void *block;
    memcpy(&block, items, sizeof block);
    block = capacity > 0 ? qn_heap_resize(heap, block, capacity, size) : NULL;
    if (block != NULL) {
        memcpy(items, &block, sizeof block);
    }
}

static bool move_column(qn_column *column, const qn_rows_in_use *used, void *store) {
    qn_column_relocate(&((qn_store *)store)->heap, column, *used);
    ((qn_store *)store)->stress_debt += 1 + (uint64_t)column->capacity * column->size / 1024;
    return true;
}

void qn_stress_move(qn_store *store) {
    if (store->stress_debt > CREDIT) {
        store->stress_debt -= CREDIT;
        return;
    }
    const qn_heap *heap = &store->heap;
    store->stress_debt =
        store->slots.capacity / 16 + (uint64_t)store->tables.count * (16 + store->infos.count) / 16;
    store->index.moves++;
    move_array(heap, &store->index.records, store->slots.capacity, sizeof(qn_record_));
    for (uint32_t i = 0; i < store->tables.count; i++) {
        qn_table *table = store->tables.items[i];
        move_array(heap, &table->entities, table->capacity, sizeof(qn_entity));
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        const qn_info *info = store->infos.items[i];
        qn_store_each_column(info, store, move_column, store);
        if (info->sparse != NULL) {
            qn_sparse_ *set = &info->sparse->set;
            move_array(heap, &set->entities, set->capacity, sizeof(qn_entity));
        } else if (info->links != NULL) {
            qn_links *links = info->links;
            move_array(heap, &links->pool.items, links->pool.capacity, sizeof(qn_link));
            move_array(heap, &links->ends.items, links->ends.capacity, sizeof(qn_ends));
        }
    }
    store->stress_debt *= 1 + store->stress_debt / HUGE_DEBT;
}
