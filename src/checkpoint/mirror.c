#include "checkpoint/mirror.h"

#include "checkpoint/block.h"
#include "storage/tracking/watch.h"

// A sparse set or a relation is watched even without values, which keeps it off the shortest paths,
// where nothing is touched.
static bool is_watched(const qn_mirror_array *array) {
    return array->column != NULL && (array->size > 0 || array->rowset->kind != QN_ROWSET_TABLE);
}

void qn_rowset_free(qn_store *store, qn_rowset *rowset) {
    const qn_heap *heap = &store->heap;
    for (qn_mirror_array *array = rowset->arrays; array < rowset->arrays + rowset->array_count;
         array++) {
        for (uint32_t i = 0; i < array->versions.capacity; i++) {
            qn_block_free(heap, array->versions.items[i].current);
        }
        while (array->spare != NULL) {
            qn_block *block = array->spare;
            array->spare = block->next;
            qn_heap_free(heap, block);
        }
        if (is_watched(array)) {
            qn_unwatch(store, array->column->info, QN_TRACK_CHANGED);
        }
        qn_heap_free(heap, array->versions.items);
        qn_heap_free(heap, array->dirty.items);
    }
    *rowset->touched = (qn_touched_blocks){0};
    qn_heap_free(heap, rowset);
}

// Gives every array an entry and a dirty bit for each block that the store has.
static bool cover(const qn_heap *heap, qn_rowset *rowset) {
    size_t blocks = (size_t)*rowset->live_count / QN_BLOCK + 1;
    for (uint32_t i = 0; i < rowset->array_count; i++) {
        qn_mirror_array *array = &rowset->arrays[i];
        if (!qn_reserve_zeroed(heap, &array->versions, blocks) ||
            !qn_reserve_zeroed(heap, &array->dirty, blocks / 64 + 1)) {
            return false;
        }
        if (i == 0) {
            // The store writes to these bits, which may just have moved.
            rowset->touched->blocks = array->dirty.items;
            rowset->touched->any = &rowset->dirty;
        }
    }
    return true;
}

// An array is counted only once its column is watched, so that freeing the rowset undoes no more.
static bool add_columns(qn_store *store, qn_rowset *rowset, qn_column *columns, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        qn_column *column = &columns[i];
        qn_mirror_array *array = &rowset->arrays[rowset->array_count];
        *array = (qn_mirror_array){.rowset = rowset,
                                   .column = column,
                                   .type = column->info->about.type,
                                   .size = column->size};
        if (is_watched(array) && !qn_watch(store, column->info, QN_TRACK_CHANGED)) {
            return false;
        }
        rowset->array_count++;
    }
    return true;
}

// Does nothing for arrays that are mirrored already, or are empty and so equal no mirror at all.
static bool add_rowset(qn_mirror *mirror, const qn_rowset *model, uint32_t first_size,
                       qn_column *columns, uint32_t column_count) {
    qn_store *store = mirror->store;
    if (model->touched->blocks != NULL ||
        (*model->live_count == 0 && model->kind != QN_ROWSET_RECORDS)) {
        return true;
    }
    qn_rowset *rowset = qn_heap_zeroed(
        &store->heap, 1, sizeof *rowset + ((size_t)column_count + 1) * sizeof(qn_mirror_array));
    if (rowset == NULL) {
        return false;
    }
    memcpy(rowset, model, sizeof *rowset);
    rowset->arrays[rowset->array_count++] = (qn_mirror_array){.rowset = rowset, .size = first_size};
    if (!add_columns(store, rowset, columns, column_count) || !cover(&store->heap, rowset) ||
        !qn_push(&store->heap, &mirror->rowsets, rowset)) {
        qn_rowset_free(store, rowset);
        return false;
    }
    return true;
}

static bool add_outsider(qn_mirror *mirror, qn_info *info) {
    qn_sparse *sparse = info->sparse;
    if (sparse != NULL) {
        qn_rowset set = {.kind = QN_ROWSET_SPARSE,
                         .info = info,
                         .touched = &sparse->touched,
                         .live_count = &sparse->set.count,
                         .owners = &sparse->set.entities};
        return add_rowset(mirror, &set, sizeof(qn_entity), &sparse->column, 1);
    }
    qn_links *links = info->links;
    qn_rowset pool = {.kind = QN_ROWSET_LINKS,
                      .info = info,
                      .touched = &links->touched,
                      .live_count = &links->pool.count,
                      .owners = &links->pool.items};
    qn_rowset ends = {.kind = QN_ROWSET_ENDS,
                      .info = info,
                      .touched = &links->touched_ends,
                      .live_count = &links->ends.capacity,
                      .owners = &links->ends.items};
    if (!add_rowset(mirror, &pool, sizeof(qn_link), &links->data, 1)) {
        return false;
    }
    // Until there has been a link, the ends are all zero.
    return links->pool.count == 0 || add_rowset(mirror, &ends, sizeof(qn_ends), NULL, 0);
}

static bool add_all(qn_mirror *mirror) {
    const qn_store *store = mirror->store;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        qn_table *table = store->tables.listed.items[i];
        qn_rowset rows = {.kind = QN_ROWSET_TABLE,
                          .table = table,
                          .touched = &table->touched,
                          .live_count = &table->count,
                          .owners = &table->entities};
        if (!add_rowset(mirror, &rows, sizeof(qn_entity), table->columns, table->column_count)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        qn_info *info = store->infos.outsiders.items[i];
        if (!info->about.is.transient && !add_outsider(mirror, info)) {
            return false;
        }
    }
    return true;
}

bool qn_mirror_init(qn_mirror *mirror, qn_store *store) {
    *mirror = (qn_mirror){.store = store};
    qn_rowset records = {.kind = QN_ROWSET_RECORDS,
                         .touched = &store->slots.touched,
                         .live_count = &store->index.record_count,
                         .owners = &store->index.records};
    return qn_tick_keep(store, &mirror->seen) &&
           add_rowset(mirror, &records, sizeof(qn_record_), NULL, 0);
}

void qn_mirror_free(qn_mirror *mirror) {
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        qn_rowset_free(mirror->store, mirror->rowsets.items[i]);
    }
    qn_tick_drop(mirror->store, &mirror->seen);
    qn_heap_free(&mirror->store->heap, mirror->rowsets.items);
    qn_heap_free(&mirror->store->heap, mirror->dirty_blocks.items);
}

void qn_mirror_array_mark_between(qn_mirror_array *array, uint32_t count, uint32_t other) {
    if (count == other) {
        return;
    }
    uint32_t last = (QN_MAX(count, other) - 1) / QN_BLOCK;
    for (uint32_t i = QN_MIN(count, other) / QN_BLOCK; i <= last; i++) {
        qn_mirror_array_mark(array, i);
    }
}

// A group of stamps and a word of dirty bits both stand for 64 blocks, so one is the other's mask.
static void mark_written_rows(qn_mirror_array *array, uint32_t since) {
    const qn_track *track = array->column->tracks[QN_TRACK_CHANGED];
    uint32_t count = *array->rowset->live_count;
    if (count == 0) {
        return;
    }
    uint32_t first = qn_track_skip_groups(track, 0, count, since);
    while (first < count) {
        uint32_t blocks = QN_MIN((count - first + QN_BLOCK - 1) / QN_BLOCK, 64);
        array->dirty.items[first / QN_GROUP] |=
            qn_track_newer_blocks(track, first, qn_bit_range(0, blocks), since);
        array->rowset->dirty = true;
        first = qn_track_skip_groups(track, first + QN_GROUP, count, since);
    }
}

// The stamps of links' data go by source.
static void mark_written_links(const qn_rowset *rowset, uint32_t since) {
    const qn_links *links = rowset->info->links;
    const qn_track *track = links->tracks[QN_TRACK_CHANGED];
    uint32_t end = links->ends.capacity;
    QN_FOR_NEWER_ROWS(slot, track, end, since) {
        QN_FOR_LINKS(link, links, slot, QN_TARGETS) {
            qn_touch(rowset->touched, link);
        }
    }
}

// Moving a row rewrites records without touching them, to keep that path short. So the records that
// changed are found here: they are those of the entities that left a row of a table, or came to
// one.
static void mark_records(const qn_store *store, qn_mirror_array *entities, uint32_t index) {
    const qn_table *table = entities->rowset->table;
    const qn_block *block = entities->versions.items[index].current;
    uint32_t had = block == NULL ? 0 : block->rows;
    uint32_t has = qn_rows_in_block(table->count, index);
    for (uint32_t row = 0; row < QN_MAX(had, has); row++) {
        qn_entity before = row < had ? ((const qn_entity *)block->data)[row] : 0;
        qn_entity now = row < has ? table->entities[index * QN_BLOCK + row] : 0;
        if (before == now) {
            continue;
        }
        if (before != 0) {
            qn_touch(&store->slots.touched, qn_entity_slot(before));
        }
        if (now != 0) {
            qn_touch(&store->slots.touched, qn_entity_slot(now));
        }
    }
}

static void scan_rowset(const qn_mirror *mirror, qn_rowset *rowset) {
    qn_mirror_array *owners = &rowset->arrays[0];
    // Appending rows touches nothing, so what lies beyond either count is marked here.
    qn_mirror_array_mark_between(owners, rowset->touched->rows, *rowset->live_count);
    for (uint32_t i = 1; i < rowset->array_count; i++) {
        qn_mirror_array *array = &rowset->arrays[i];
        if (array->size == 0) {
            continue;
        }
        if (rowset->kind == QN_ROWSET_LINKS) {
            mark_written_links(rowset, mirror->seen);
        } else {
            mark_written_rows(array, mirror->seen);
        }
    }
    if (rowset->kind != QN_ROWSET_TABLE || !rowset->dirty) {
        return;
    }
    for (uint32_t word = 0; word < owners->dirty.capacity; word++) {
        QN_FOR_BITS(bit, owners->dirty.items[word]) {
            mark_records(mirror->store, owners, word * 64 + (uint32_t)bit);
        }
    }
}

bool qn_mirror_scan(qn_mirror *mirror) {
    qn_store *store = mirror->store;
    // Some writes have no stamp yet: the inlined ones, and those made through lent pointers.
    qn_notes_settle(store);
    qn_loans_settle(store);
    qn_loans_stamp_hooked(store);

    // Every slot that has been handed out needs its record, or a restore would hand it out again.
    if (!qn_slots_reserve(store, 0) || !add_all(mirror)) {
        return false;
    }
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        if (!cover(&store->heap, mirror->rowsets.items[i])) {
            return false;
        }
        scan_rowset(mirror, mirror->rowsets.items[i]);
    }
    return true;
}

// Where rows have come or gone, every column differs.
static bool list_array(qn_mirror *mirror, qn_mirror_array *array) {
    const qn_mirror_array *first = array->rowset->arrays;
    for (uint32_t word = 0; word < QN_MIN(array->dirty.capacity, first->dirty.capacity); word++) {
        QN_FOR_BITS(bit, array->dirty.items[word] | first->dirty.items[word]) {
            if (!qn_push(&mirror->store->heap, &mirror->dirty_blocks,
                         ((qn_block_ref){array, word * 64 + (uint32_t)bit}))) {
                return false;
            }
        }
    }
    return true;
}

bool qn_mirror_list(qn_mirror *mirror) {
    mirror->dirty_blocks.count = 0;
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        qn_rowset *rowset = mirror->rowsets.items[i];
        if (!rowset->dirty) {
            continue;
        }
        for (uint32_t j = 0; j < rowset->array_count; j++) {
            if (!list_array(mirror, &rowset->arrays[j])) {
                return false;
            }
        }
    }
    return true;
}

void qn_mirror_settle(qn_mirror *mirror, uint32_t tick) {
    for (uint32_t i = 0; i < mirror->dirty_blocks.count; i++) {
        qn_block_ref ref = mirror->dirty_blocks.items[i];
        // Every dirty block is in the list, so whole words can be cleared.
        ref.array->dirty.items[ref.index / 64] = 0;
        ref.array->rowset->dirty = false;
    }
    mirror->seen = tick;
}
