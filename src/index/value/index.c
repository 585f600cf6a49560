#include "index/value/index.h"

#include "index/value/key.h"

enum {
    // The order is let go once it has been changed for more than this share of its entities, with
    // nobody asking for it. Making it anew then costs about what keeping it has.
    UNASKED_SHARE = 4,
    LEAST_UNASKED = 256,
    STAGE_GAP = 8 // rows; see file_rows
};

static qn_store *store_of_index(const qn_index *index) {
    return &index->follower.core->store;
}

bool qn_index_has_field(qn_index *index) {
    const qn_info *info = index->follower.info;
    if (QN_UNLIKELY(index->revision != info->revision)) {
        qn_error ignored;
        const char *path = index->name + strlen(info->name);
        if (!qn_fixed_field_find(info->about.type, path, &index->field, &ignored)) {
            index->field.type = NULL;
        }
        index->revision = info->revision;
        index->follower.lost = true;
    }
    return index->field.type != NULL;
}

qn_index *qn_index_at(const qn_core *core, const qn_info *info, size_t offset) {
    for (uint32_t i = 0; i < core->indexing.indexes.count; i++) {
        qn_index *index = core->indexing.indexes.items[i];
        if (index->follower.info == info && qn_index_has_field(index) &&
            index->field.offset == offset) {
            return index;
        }
    }
    return NULL;
}

void qn_index_add_reader(qn_index *index, qn_index_reader *reader) {
    assert(reader->link == NULL);
    reader->next = index->readers;
    reader->link = &index->readers;
    if (reader->next != NULL) {
        reader->next->link = &reader->next;
    }
    index->readers = reader;
}

void qn_index_remove_reader(qn_index_reader *reader) {
    if (reader->link == NULL) {
        return;
    }
    *reader->link = reader->next;
    if (reader->next != NULL) {
        reader->next->link = reader->link;
    }
    reader->link = NULL;
}

QN_INLINE void release_readers(qn_index *index) {
    while (QN_UNLIKELY(index->readers != NULL)) {
        qn_index_reader *reader = index->readers;
        qn_index_remove_reader(reader);
        reader->release(reader->context);
    }
}

static void drop_order(qn_index *index) {
    release_readers(index);
    qn_order_clear(&store_of_index(index)->heap, &index->order);
    index->is_ordered = false;
}

void qn_index_empty(qn_index *index) {
    const qn_heap *heap = &store_of_index(index)->heap;
    drop_order(index);
    qn_map_free(heap, &index->chains);
    for (uint32_t slot = 0; slot < index->texts.capacity; slot++) {
        qn_heap_free(heap, index->texts.items[slot]);
    }
    qn_heap_free(heap, (const void *)index->texts.items);
    qn_heap_free(heap, index->entries.items);
    memset(&index->texts, 0, sizeof index->texts);
    memset(&index->entries, 0, sizeof index->entries);
    index->count = 0;
}

static void start_over(void *owner) {
    qn_index *index = owner;
    qn_index_empty(index);
    index->kind = index->field.type->kind;
}

static qn_order_item item_of(const qn_index *index, uint32_t slot) {
    if (index->kind == QN_KIND_STRING) {
        return (qn_order_item){.text = index->texts.items[slot], .slot = slot};
    }
    return (qn_order_item){.key = index->entries.items[slot].key, .slot = slot};
}

// Counts a change to the order, and says whether that is still kept.
static bool keeps_order(qn_index *index) {
    if (index->is_ordered && ++index->unasked > LEAST_UNASKED + index->count / UNASKED_SHARE) {
        drop_order(index);
    }
    return index->is_ordered;
}

// The slot's entity may be dead by now, but then it is about to be taken out too.
static void tag_if_alone(qn_index *index, uint32_t slot) {
    const qn_index_entry *entry = &index->entries.items[slot];
    const qn_index_ *slots = &store_of_index(index)->index;
    if (entry->previous == QN_NO_INDEX && entry->next == 0 && slot < slots->record_count) {
        qn_map_place(&index->chains, entry->key)->tag = slots->records[slot].generation;
    }
}

static void take_out(void *owner, uint32_t slot) {
    qn_index *index = owner;
    if (slot >= index->entries.capacity || index->entries.items[slot].previous == 0) {
        return;
    }
    release_readers(index);
    if (keeps_order(index)) {
        qn_order_remove(&store_of_index(index)->heap, &index->order, item_of(index, slot));
    }
    if (index->kind == QN_KIND_STRING) {
        qn_heap_free(&store_of_index(index)->heap, index->texts.items[slot]);
        index->texts.items[slot] = NULL;
    }
    qn_index_entry *entries = index->entries.items;
    const qn_index_entry entry = entries[slot];
    entries[slot].previous = 0;
    index->count--;
    if (entry.next != 0) {
        entries[entry.next - 1].previous = entry.previous;
    }
    if (entry.previous != QN_NO_INDEX) {
        entries[entry.previous - 1].next = entry.next;
        tag_if_alone(index, entry.previous - 1);
    } else if (entry.next != 0) {
        qn_map_put(&index->chains, entry.key, entry.next - 1);
        tag_if_alone(index, entry.next - 1);
    } else {
        qn_map_remove(&index->chains, entry.key);
    }
}

// The map has room for it.
static bool put_in(qn_index *index, qn_entity entity, uint64_t key, const void *field) {
    const qn_heap *heap = &store_of_index(index)->heap;
    uint32_t slot = qn_entity_slot(entity);
    release_readers(index);
    if (index->kind == QN_KIND_STRING) {
        index->texts.items[slot] =
            qn_heap_string(heap, qn_string_read(index->field.type->foreign, field));
        if (index->texts.items[slot] == NULL) {
            return false;
        }
    }
    qn_map_entry *chain = qn_map_place(&index->chains, key);
    if (chain->value == QN_NO_INDEX) {
        index->entries.items[slot] = (qn_index_entry){key, QN_NO_INDEX, 0};
        index->chains.count++;
        *chain = (qn_map_entry){key, slot, qn_entity_generation(entity)};
    } else {
        index->entries.items[slot] = (qn_index_entry){key, QN_NO_INDEX, chain->value + 1};
        index->entries.items[chain->value].previous = slot + 1;
        *chain = (qn_map_entry){key, slot, 0};
    }
    index->count++;
    return !keeps_order(index) || qn_order_insert(heap, &index->order, item_of(index, slot));
}

static bool is_filed_under(const qn_index *index, uint32_t slot, uint64_t key, const void *field) {
    const qn_index_entry *entry = &index->entries.items[slot];
    if (entry->previous == 0 || entry->key != key) {
        return false;
    }
    return index->kind != QN_KIND_STRING ||
           strcmp(index->texts.items[slot], qn_string_read(index->field.type->foreign, field)) == 0;
}

static bool make_room(qn_index *index, uint32_t more) {
    const qn_store *store = store_of_index(index);
    uint32_t slots = store->index.record_count;
    if (index->kind == QN_KIND_STRING && !qn_reserve_zeroed(&store->heap, &index->texts, slots)) {
        return false;
    }
    return qn_reserve_zeroed(&store->heap, &index->entries, slots) &&
           qn_map_reserve(&store->heap, &index->chains, (size_t)index->chains.count + more);
}

// One row on its way through file_rows.
typedef struct filed_row {
    const char *field;
    qn_entity entity;
    uint64_t key;
} filed_row;

static bool refile_row(qn_index *index, const filed_row *row) {
    uint32_t slot = qn_entity_slot(row->entity);
    if (is_filed_under(index, slot, row->key, row->field)) {
        return true;
    }
    take_out(index, slot);
    if (!put_in(index, row->entity, row->key, row->field)) {
        // The order lacks the entity, and so could not be changed any further.
        drop_order(index);
        return false;
    }
    return true;
}

// Each row misses the cache five times, and each miss tells where the next will be. So the rows go
// through four stages, some way apart, and each stage fetches ahead for the next. The work on one
// row then overlaps the misses of many.
static bool file_rows(void *owner, const qn_followed_rows *batch) {
    qn_index *index = owner;
    if (!make_room(index, batch->count)) {
        return false;
    }
    const uint32_t count = batch->count;
    filed_row rows[QN_FOLLOWED_ROWS];
    memset(rows, 0, count * sizeof *rows);
    for (uint32_t step = 0; step < count + 3 * STAGE_GAP; step++) {
        // A stage that has yet to begin has a number that has wrapped around.
        uint32_t i = step;
        if (i < count) {
            rows[i].field =
                (const char *)qn_column_at(batch->column, batch->rows[i]) + index->field.offset;
            QN_PREFETCH(rows[i].field);
            QN_PREFETCH(&batch->entities[batch->rows[i]]);
        }
        i -= STAGE_GAP;
        if (i < count) {
            rows[i].entity = batch->entities[batch->rows[i]];
            rows[i].key = qn_key_of_field(index->field.type, rows[i].field);
            QN_PREFETCH(&index->entries.items[qn_entity_slot(rows[i].entity)]);
        }
        i -= STAGE_GAP;
        if (i < count) {
            uint64_t old_key = index->entries.items[qn_entity_slot(rows[i].entity)].key;
            if (old_key != rows[i].key) {
                // A removal also reads the entry after the key's.
                QN_PREFETCH(qn_map_home(&index->chains, old_key));
                QN_PREFETCH(qn_map_home(&index->chains, old_key) + 1);
                QN_PREFETCH(qn_map_home(&index->chains, rows[i].key));
            }
        }
        i -= STAGE_GAP;
        if (i < count && !refile_row(index, &rows[i])) {
            return false;
        }
    }
    return true;
}

static bool make_order(qn_index *index) {
    const qn_heap *heap = &store_of_index(index)->heap;
    qn_order_item *items = qn_heap_resize(heap, NULL, index->count, 2 * sizeof *items);
    if (items == NULL) {
        return false;
    }
    size_t count = 0;
    for (uint32_t slot = 0; slot < index->entries.capacity; slot++) {
        if (index->entries.items[slot].previous != 0) {
            items[count++] = item_of(index, slot);
        }
    }
    assert(count == index->count);
    index->order.of_texts = index->kind == QN_KIND_STRING;
    index->is_ordered = qn_order_fill(heap, &index->order, items, count);
    qn_heap_free(heap, items);
    return index->is_ordered;
}

_Static_assert(offsetof(qn_core, store.tick) == 0, "inlined lookups read the tick there");

// Lets inlined calls look integers up, if the map alone answers for them.
static void open_view(qn_index *index) {
    const qn_follower *follower = &index->follower;
    const qn_store *store = store_of_index(index);
    if (!qn_kind_fits_int64(index->kind) || index->count == 0 || follower->any_hidden ||
        follower->core->schedule.in_segment || qn_loans_any_noted_of(store, follower->info) ||
        qn_follower_has_stamps_to_read(follower)) {
        return;
    }
    index->view = (qn_lookup_view_){.core = follower->core,
                                    .entries = index->chains.entries,
                                    .size = index->chains.size,
                                    .tick = store->tick,
                                    .version = &store->version,
                                    .newest_change = &follower->info->newest_change,
                                    .notes = &store->notes};
    assert(store->notes.count == 0);
    index->view.sum = qn_lookup_sum_(&index->view);
}

bool qn_index_update(qn_index *index, bool ordered) {
    static const qn_follower_calls calls = {start_over, take_out, file_rows};
    assert(index->revision == index->follower.info->revision && index->field.type != NULL);
    index->view.core = NULL;
    if (!qn_follower_catch_up(&index->follower, &calls, index)) {
        return false;
    }
    open_view(index);
    if (!ordered) {
        return true;
    }
    index->unasked = 0;
    return index->is_ordered || make_order(index);
}
