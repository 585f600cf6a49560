#include "checkpoint/mirror.h"

#include "storage/tracking/watch.h"

// A sparse set or a relation is watched even without values, which keeps it off the shortest paths,
// where nothing is touched.
static bool is_watched(const qn_strip *strip) {
    return strip->column != NULL && (strip->size > 0 || strip->sheet->kind != QN_SHEET_TABLE);
}

void qn_sheet_free(qn_store *store, qn_sheet *sheet) {
    const qn_heap *heap = &store->heap;
    for (qn_strip *strip = sheet->strips; strip < sheet->strips + sheet->strip_count; strip++) {
        for (uint32_t i = 0; i < strip->shelves.capacity; i++) {
            qn_block_free(heap, strip->shelves.items[i].kept);
        }
        while (strip->spare != NULL) {
            qn_block *block = strip->spare;
            strip->spare = block->next;
            qn_heap_free(heap, block);
        }
        if (is_watched(strip)) {
            qn_unwatch(store, strip->column->info, QN_TRACK_CHANGED);
        }
        qn_heap_free(heap, strip->shelves.items);
        qn_heap_free(heap, strip->dirty.items);
    }
    *sheet->touched = (qn_touched){0};
    qn_heap_free(heap, sheet);
}

// Gives every strip a shelf and a bit for each block that the store has.
static bool cover(const qn_heap *heap, qn_sheet *sheet) {
    size_t blocks = (size_t)*sheet->live_count / QN_BLOCK + 1;
    bool covered = true;
    for (uint32_t i = 0; covered && i < sheet->strip_count; i++) {
        covered = qn_reserve_zeroed(heap, &sheet->strips[i].shelves, blocks) &&
                  qn_reserve_zeroed(heap, &sheet->strips[i].dirty, blocks / 64 + 1);
    }
    sheet->touched->blocks = sheet->strips[0].dirty.items;
    sheet->touched->any = &sheet->dirty;
    return covered;
}

// Does nothing for arrays that are mirrored already, or are empty and so equal no mirror at all.
static bool enrol(qn_mirror *mirror, const qn_sheet *model, uint32_t first_size, qn_column *columns,
                  uint32_t column_count) {
    qn_store *store = mirror->store;
    if (model->touched->blocks != NULL ||
        (*model->live_count == 0 && model->kind != QN_SHEET_RECORDS)) {
        return true;
    }
    qn_sheet *sheet = qn_heap_zeroed(&store->heap, 1,
                                     sizeof *sheet + ((size_t)column_count + 1) * sizeof(qn_strip));
    if (sheet == NULL) {
        return false;
    }
    memcpy(sheet, model, sizeof *sheet);
    sheet->strips[sheet->strip_count++] = (qn_strip){.sheet = sheet, .size = first_size};
    bool made = true;
    for (uint32_t i = 0; made && i < column_count; i++) {
        qn_column *column = &columns[i];
        qn_strip *strip = &sheet->strips[sheet->strip_count];
        *strip = (qn_strip){.sheet = sheet,
                            .column = column,
                            .type = column->info->about.type,
                            .size = column->size};
        made = !is_watched(strip) || qn_watch(store, column->info, QN_TRACK_CHANGED);
        sheet->strip_count += made;
    }
    if (!made || !cover(&store->heap, sheet) || !qn_push(&store->heap, &mirror->sheets, sheet)) {
        qn_sheet_free(store, sheet);
        return false;
    }
    return true;
}

static bool enrol_outsider(qn_mirror *mirror, qn_info *info) {
    qn_sparse *sparse = info->sparse;
    if (sparse != NULL) {
        qn_sheet set = {.kind = QN_SHEET_SPARSE,
                        .info = info,
                        .touched = &sparse->touched,
                        .live_count = &sparse->set.count,
                        .array = &sparse->set.entities};
        return enrol(mirror, &set, sizeof(qn_entity), &sparse->column, 1);
    }
    qn_links *links = info->links;
    qn_sheet pool = {.kind = QN_SHEET_LINKS,
                     .info = info,
                     .touched = &links->touched,
                     .live_count = &links->pool.count,
                     .array = &links->pool.items};
    qn_sheet ends = {.kind = QN_SHEET_ENDS,
                     .info = info,
                     .touched = &links->touched_ends,
                     .live_count = &links->ends.capacity,
                     .array = &links->ends.items};
    return enrol(mirror, &pool, sizeof(qn_link), &links->data, 1) &&
           (links->pool.count == 0 || enrol(mirror, &ends, sizeof(qn_ends), NULL, 0));
}

static bool enrol_all(qn_mirror *mirror) {
    const qn_store *store = mirror->store;
    bool made = true;
    for (uint32_t i = 0; made && i < store->tables.listed.count; i++) {
        qn_table *table = store->tables.listed.items[i];
        qn_sheet rows = {.kind = QN_SHEET_TABLE,
                         .table = table,
                         .touched = &table->touched,
                         .live_count = &table->count,
                         .array = &table->entities};
        made = enrol(mirror, &rows, sizeof(qn_entity), table->columns, table->column_count);
    }
    for (uint32_t i = 0; made && i < store->infos.outsiders.count; i++) {
        qn_info *info = store->infos.outsiders.items[i];
        made = info->about.is.transient || enrol_outsider(mirror, info);
    }
    return made;
}

bool qn_mirror_init(qn_mirror *mirror, qn_store *store) {
    *mirror = (qn_mirror){.store = store};
    qn_sheet records = {.kind = QN_SHEET_RECORDS,
                        .touched = &store->slots.touched,
                        .live_count = &store->index.record_count,
                        .array = &store->index.records};
    return qn_tick_keep(store, &mirror->seen) &&
           enrol(mirror, &records, sizeof(qn_record_), NULL, 0);
}

void qn_mirror_free(qn_mirror *mirror) {
    for (uint32_t i = 0; i < mirror->sheets.count; i++) {
        qn_sheet_free(mirror->store, mirror->sheets.items[i]);
    }
    qn_tick_drop(mirror->store, &mirror->seen);
    qn_heap_free(&mirror->store->heap, mirror->sheets.items);
    qn_heap_free(&mirror->store->heap, mirror->spots.items);
}

void qn_strip_mark_between(qn_strip *strip, uint32_t count, uint32_t other) {
    uint32_t last = (QN_MAX(count, other) - 1) / QN_BLOCK;
    for (uint32_t i = QN_MIN(count, other) / QN_BLOCK; count != other && i <= last; i++) {
        qn_strip_mark(strip, i);
    }
}

static void mark_written_rows(qn_strip *strip, uint32_t since) {
    const qn_track *track = strip->column->tracks[QN_TRACK_CHANGED];
    uint32_t count = *strip->sheet->live_count;
    for (uint32_t first = 0;
         count > 0 && (first = qn_track_skip_groups(track, first, count, since)) < count;
         first += QN_GROUP) {
        uint32_t blocks = QN_MIN((count - first + QN_BLOCK - 1) / QN_BLOCK, 64);
        strip->dirty.items[first / QN_GROUP] |=
            qn_track_newer_blocks(track, first, qn_bit_range(0, blocks), since);
        strip->sheet->dirty = true;
    }
}

// The stamps of links' data go by source.
static void mark_written_links(const qn_sheet *sheet, uint32_t since) {
    const qn_links *links = sheet->info->links;
    const qn_track *track = links->tracks[QN_TRACK_CHANGED];
    uint32_t end = links->ends.capacity;
    for (uint32_t slot = 0; (slot = qn_track_next(track, slot, end, since)) < end; slot++) {
        QN_FOR_LINKS(link, links, slot, QN_TARGETS) {
            qn_touch(sheet->touched, link);
        }
    }
}

// An entity's record has changed if it has left a row or come to one.
static void mark_records(const qn_store *store, qn_strip *strip, uint32_t index) {
    const qn_block *block = strip->shelves.items[index].kept;
    uint32_t had = block == NULL ? 0 : block->rows;
    uint32_t has = qn_rows_in_block(strip->sheet->table->count, index);
    for (uint32_t row = 0; row < QN_MAX(had, has); row++) {
        qn_entity before = row < had ? ((const qn_entity *)block->data)[row] : 0;
        qn_entity now = row < has ? strip->sheet->table->entities[index * QN_BLOCK + row] : 0;
        if (before != now) {
            qn_touch(&store->slots.touched, before != 0 ? qn_entity_slot(before) : QN_NO_INDEX);
            qn_touch(&store->slots.touched, now != 0 ? qn_entity_slot(now) : QN_NO_INDEX);
        }
    }
}

static void survey_sheet(const qn_mirror *mirror, qn_sheet *sheet) {
    qn_strip *first = sheet->strips;
    qn_strip_mark_between(first, sheet->touched->rows, *sheet->live_count);
    for (qn_strip *strip = first + 1; strip < first + sheet->strip_count; strip++) {
        if (strip->size > 0 && sheet->kind == QN_SHEET_LINKS) {
            mark_written_links(sheet, mirror->seen);
        } else if (strip->size > 0) {
            mark_written_rows(strip, mirror->seen);
        }
    }
    uint32_t words = sheet->table != NULL && sheet->dirty ? first->dirty.capacity : 0;
    for (uint32_t word = 0; word < words; word++) {
        QN_FOR_BITS(bit, first->dirty.items[word]) {
            mark_records(mirror->store, first, word * 64 + (uint32_t)bit);
        }
    }
}

bool qn_mirror_survey(qn_mirror *mirror) {
    qn_notes_settle(mirror->store);
    qn_loans_settle(mirror->store);
    qn_loans_stamp_hooked(mirror->store);
    bool covered = qn_slots_reserve(mirror->store, 0) && enrol_all(mirror);
    for (uint32_t i = 0; covered && i < mirror->sheets.count; i++) {
        covered = cover(&mirror->store->heap, mirror->sheets.items[i]);
        if (covered) {
            survey_sheet(mirror, mirror->sheets.items[i]);
        }
    }
    return covered;
}

// Where rows have come or gone, every column differs.
static bool list_strip(qn_mirror *mirror, qn_strip *strip) {
    const qn_strip *first = strip->sheet->strips;
    for (uint32_t word = 0; word < QN_MIN(strip->dirty.capacity, first->dirty.capacity); word++) {
        QN_FOR_BITS(bit, strip->dirty.items[word] | first->dirty.items[word]) {
            if (!qn_push(&mirror->store->heap, &mirror->spots,
                         ((qn_spot){strip, word * 64 + (uint32_t)bit}))) {
                return false;
            }
        }
    }
    return true;
}

bool qn_mirror_list(qn_mirror *mirror) {
    mirror->spots.count = 0;
    bool listed = true;
    for (uint32_t i = 0; listed && i < mirror->sheets.count; i++) {
        qn_sheet *sheet = mirror->sheets.items[i];
        for (uint32_t j = 0; listed && sheet->dirty && j < sheet->strip_count; j++) {
            listed = list_strip(mirror, &sheet->strips[j]);
        }
    }
    return listed;
}

void qn_mirror_settle(qn_mirror *mirror, uint32_t tick) {
    for (uint32_t i = 0; i < mirror->spots.count; i++) {
        qn_spot spot = mirror->spots.items[i];
        spot.strip->dirty.items[spot.index / 64] = 0;
        spot.strip->sheet->dirty = false;
    }
    mirror->seen = tick;
}
