#include "world/name_index.h"

#include "base/text.h"
#include "storage/watch.h"
#include "type/shape.h"

// A slot's place in the chain of those that were last seen with one key.
typedef struct entry {
    uint64_t key; // zero if it is in none
    uint32_t previous;
    uint32_t next;
} entry;

typedef struct qn_name_index {
    qn_map chains;
    QN_VECTOR(entry) entries; // by slot
    uint32_t seen;
    bool refiled; // since `seen` was taken
} qn_name_index;

static uint64_t key_of(qn_entity parent, uint64_t name_hash) {
    return qn_hash_step(name_hash, parent) | 1;
}

static void unchain(qn_name_index *index, uint32_t slot) {
    entry *entries = index->entries.items;
    entry *e = &entries[slot];
    if (e->next != QN_NO_INDEX) {
        entries[e->next].previous = e->previous;
    }
    if (e->previous != QN_NO_INDEX) {
        entries[e->previous].next = e->next;
    } else if (e->next != QN_NO_INDEX) {
        qn_map_put(&index->chains, e->key, e->next);
    } else {
        qn_map_remove(&index->chains, e->key);
    }
}

static bool refile(qn_core *core, qn_entity entity) {
    qn_name_index *index = core->name_index;
    const qn_name *name = qn_value_of(&core->store, core->name, entity);
    index->refiled = true;
    if (name == NULL) {
        return true;
    }
    qn_string text = qn_string_load(&name->value);
    uint64_t key =
        key_of(qn_links_target(core->child_of->links, entity), qn_hash_text(text, strlen(text)));
    uint32_t slot = qn_entity_slot(entity);
    if (!qn_map_reserve(&core->store.heap, &index->chains, (size_t)index->chains.count + 1)) {
        return false;
    }
    if (index->entries.items[slot].key != 0) {
        unchain(index, slot);
    }
    uint32_t next = qn_map_get(&index->chains, key);
    index->entries.items[slot] = (entry){key, QN_NO_INDEX, next};
    if (next != QN_NO_INDEX) {
        index->entries.items[next].previous = slot;
    }
    qn_map_put(&index->chains, key, slot);
    return true;
}

static bool create(qn_core *core) {
    qn_store *store = &core->store;
    qn_name_index *index = qn_heap_zeroed(&store->heap, 1, sizeof *index);
    if (index != NULL && qn_tick_keep(store, &index->seen)) {
        if (qn_watch(store, core->name, QN_TRACK_CHANGED)) {
            if (qn_watch(store, core->child_of, QN_TRACK_CHANGED)) {
                core->name_index = index;
                return true;
            }
            qn_unwatch(store, core->name, QN_TRACK_CHANGED);
        }
        qn_tick_drop(store, &index->seen);
    }
    qn_heap_free(&store->heap, index);
    return false;
}

static bool catch_up_names(qn_core *core, const qn_table *table, uint32_t since) {
    const qn_column *column = qn_column_in(core->name, table->number);
    for (uint32_t row = 0; column != NULL; row++) {
        row = qn_track_next(column->tracks[QN_TRACK_CHANGED], row, table->count, since);
        if (row == table->count) {
            break;
        }
        if (!refile(core, table->entities[row])) {
            return false;
        }
    }
    return true;
}

static bool catch_up_parents(qn_core *core, uint32_t since) {
    const qn_links *links = core->child_of->links;
    uint32_t end = QN_MIN(links->ends.capacity, core->store.index.record_count);
    for (uint32_t slot = 0;; slot++) {
        slot = qn_track_next(links->tracks[QN_TRACK_CHANGED], slot, end, since);
        if (slot == end) {
            return true;
        }
        if (!refile(core, qn_entity_make(slot, core->store.index.records[slot].generation))) {
            return false;
        }
    }
}

bool qn_name_index_update(qn_core *core) {
    qn_store *store = &core->store;
    if (core->name_index == NULL && !create(core)) {
        return false;
    }
    qn_name_index *index = core->name_index;
    if (!qn_reserve_zeroed(&store->heap, &index->entries, store->index.record_count) ||
        !catch_up_parents(core, index->seen)) {
        return false;
    }
    for (uint32_t i = 0; i < store->listed.count; i++) {
        if (!catch_up_names(core, store->listed.items[i], index->seen)) {
            return false;
        }
    }
    // Taking a tick would make a running loop see its own writes, so it is done only after changes.
    if (index->refiled) {
        index->seen = qn_ticks_take(store, 1);
        index->refiled = false;
    }
    return true;
}

void qn_name_index_notice(const qn_world *world, const void *string) {
    qn_core *core = world->core_;
    if (core->name_index == NULL || core->root.mode_ == QN_MODE_LOCKED) {
        return;
    }
    for (uint32_t i = 0; i < core->store.listed.count; i++) {
        const qn_table *table = core->store.listed.items[i];
        const qn_column *column = qn_column_in(core->name, table->number);
        size_t row = column == NULL
                         ? SIZE_MAX
                         : ((uintptr_t)string - (uintptr_t)column->data) / sizeof(qn_name);
        if (row < table->count) {
            qn_column_mark(column, (uint32_t)row, qn_write_tick(world));
            return;
        }
    }
}

uint32_t qn_name_index_first(const qn_core *core, qn_entity parent, uint64_t name_hash) {
    return qn_map_get(&core->name_index->chains, key_of(parent, name_hash));
}

uint32_t qn_name_index_next(const qn_core *core, uint32_t slot) {
    return core->name_index->entries.items[slot].next;
}

void qn_name_index_free(qn_core *core) {
    if (core->name_index != NULL) {
        qn_map_free(&core->store.heap, &core->name_index->chains);
        qn_heap_free(&core->store.heap, core->name_index->entries.items);
        qn_heap_free(&core->store.heap, core->name_index);
    }
}
