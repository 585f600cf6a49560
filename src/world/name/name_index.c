#include "world/name/name_index.h"

#include "base/sort.h"
#include "base/text.h"
#include "storage/tracking/watch.h"
#include "type/shape.h"
#include "world/core/catch_up.h"

// A slot's place in the chain of those that were last seen with one key.
typedef struct chain_entry {
    uint64_t key; // zero if it is in none
    uint32_t previous;
    uint32_t next;
} chain_entry;

// A table's array of names.
typedef struct name_array {
    uintptr_t address;
    const qn_table *table;
} name_array;

typedef struct qn_name_index {
    qn_map chains;                  // from a key to the first slot of its chain
    QN_VECTOR(chain_entry) entries; // by slot
    uint32_t seen;                  // the tick up to which the stamps have been read
    bool refiled;                   // since `seen` was taken

    // By address, so that a string can be told to be a name. Space for as many again, for sorting.
    QN_VECTOR(name_array) arrays;
    uint64_t arrays_digest;
    uint64_t version; // of the store, when they were listed

    QN_VECTOR(qn_entity) doubted; // whose names the running system may have changed
} qn_name_index;

// Never zero, which stands for no chain.
static uint64_t key_of(qn_entity parent, uint64_t name_hash) {
    return qn_hash_step(name_hash, parent) | 1;
}

static void unchain(qn_name_index *index, uint32_t slot) {
    chain_entry *entries = index->entries.items;
    const chain_entry *entry = &entries[slot];
    assert(entry->key != 0);
    if (entry->next != QN_NO_INDEX) {
        entries[entry->next].previous = entry->previous;
    }
    if (entry->previous != QN_NO_INDEX) {
        entries[entry->previous].next = entry->next;
    } else if (entry->next != QN_NO_INDEX) {
        qn_map_put(&index->chains, entry->key, entry->next);
    } else {
        qn_map_remove(&index->chains, entry->key);
    }
}

// Moves an entity to the chain of its present parent and name. One that has lost its name stays
// where it was, which does no harm, since a lookup checks every candidate.
static bool refile(qn_core *core, qn_entity entity) {
    qn_name_index *index = core->name_index;
    const qn_name *name = qn_value_of(&core->store, core->built_in.name, entity);
    index->refiled = true;
    if (name == NULL) {
        return true;
    }
    qn_string text = qn_string_load(&name->value);
    uint64_t key = key_of(qn_links_target(core->built_in.child_of->links, entity),
                          qn_hash_text(text, strlen(text)));
    uint32_t slot = qn_entity_slot(entity);
    if (!qn_map_reserve(&core->store.heap, &index->chains, (size_t)index->chains.count + 1)) {
        return false;
    }
    if (index->entries.items[slot].key != 0) {
        unchain(index, slot);
    }
    uint32_t next = qn_map_get(&index->chains, key);
    index->entries.items[slot] = (chain_entry){key, QN_NO_INDEX, next};
    if (next != QN_NO_INDEX) {
        index->entries.items[next].previous = slot;
    }
    qn_map_put(&index->chains, key, slot);
    return true;
}

// The key changes with the name and with the parent, so both need stamps.
static bool watch_keys(qn_core *core) {
    qn_store *store = &core->store;
    if (!qn_watch(store, core->built_in.name, QN_TRACK_CHANGED)) {
        return false;
    }
    if (!qn_watch(store, core->built_in.child_of, QN_TRACK_CHANGED)) {
        qn_unwatch(store, core->built_in.name, QN_TRACK_CHANGED);
        return false;
    }
    return true;
}

static bool create(qn_core *core) {
    qn_store *store = &core->store;
    qn_name_index *index = qn_heap_zeroed(&store->heap, 1, sizeof *index);
    if (index == NULL || !qn_tick_keep(store, &index->seen)) {
        qn_heap_free(&store->heap, index);
        return false;
    }
    if (!watch_keys(core)) {
        qn_tick_drop(store, &index->seen);
        qn_heap_free(&store->heap, index);
        return false;
    }
    core->name_index = index;
    return true;
}

static bool catch_up_names(qn_core *core, const qn_table *table, uint32_t since) {
    const qn_column *column = qn_column_in(core->built_in.name, table->number);
    if (column == NULL) {
        return true;
    }
    for (uint32_t row = 0;; row++) {
        row = qn_track_next(column->tracks[QN_TRACK_CHANGED], row, table->count, since);
        if (row == table->count) {
            return true;
        }
        if (!refile(core, table->entities[row])) {
            return false;
        }
    }
}

static bool catch_up_parents(qn_core *core, uint32_t since) {
    const qn_links *links = core->built_in.child_of->links;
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

static int compare_arrays(const void *a, const void *b, void *context) {
    (void)context;
    uintptr_t x = ((const name_array *)a)->address;
    uintptr_t y = ((const name_array *)b)->address;
    return (x > y) - (x < y);
}

static name_array array_of(const qn_core *core, const qn_table *table) {
    const qn_column *column = qn_column_in(core->built_in.name, table->number);
    return (name_array){column != NULL ? (uintptr_t)column->data : 0, table};
}

static bool list_arrays(qn_core *core) {
    const qn_store *store = &core->store;
    qn_name_index *index = core->name_index;
    if (index->version == store->version && index->arrays.items != NULL) {
        return true;
    }
    // Most changes of structure move no array, and then there is nothing to sort.
    uint64_t digest = QN_HASH_START;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        name_array array = array_of(core, store->tables.listed.items[i]);
        digest = qn_hash_step(qn_hash_step(digest, array.address), (uintptr_t)array.table);
    }
    if (digest != index->arrays_digest) {
        if (!qn_reserve(&store->heap, &index->arrays, 2 * (size_t)store->tables.listed.count + 1)) {
            return false;
        }
        name_array *arrays = index->arrays.items;
        uint32_t count = 0;
        for (uint32_t i = 0; i < store->tables.listed.count; i++) {
            name_array array = array_of(core, store->tables.listed.items[i]);
            if (array.address != 0) {
                arrays[count++] = array;
            }
        }
        qn_sort(&(qn_sorter){sizeof *arrays, compare_arrays, NULL, arrays + count}, arrays, count);
        index->arrays.count = count;
        index->arrays_digest = digest;
    }
    index->version = store->version;
    return true;
}

bool qn_name_index_update(qn_core *core) {
    qn_store *store = &core->store;
    if (core->name_index == NULL && !create(core)) {
        return false;
    }
    qn_name_index *index = core->name_index;
    if (!qn_reserve_zeroed(&store->heap, &index->entries, store->index.record_count) ||
        !list_arrays(core) || !catch_up_parents(core, index->seen)) {
        return false;
    }
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        if (!catch_up_names(core, store->tables.listed.items[i], index->seen)) {
            return false;
        }
    }
    // The doubted have stamps too, so they have just been refiled.
    index->doubted.count = 0;
    if (core->schedule.in_segment || index->refiled) {
        index->seen = qn_tick_after_catching_up(core, index->seen);
        index->refiled = false;
    }
    return true;
}

bool qn_name_index_ready(const qn_world *world) {
    qn_core *core = world->core_;
    qn_scope *scope = world->scope_;
    if (!core->schedule.in_segment) {
        return qn_name_index_update(core);
    }
    // While systems run, the root's scope is no one thread's.
    if (world->mode_ != QN_MODE_SYSTEM) {
        return false;
    }
    if (!scope->names_indexed) {
        scope->looks_up = true;
        // The update reads everybody's stamps, so no other system may run meanwhile.
        if (scope->run_alone != NULL) {
            scope->names_indexed = scope->run_alone(world, qn_name_index_update);
        } else {
            scope->names_indexed = qn_name_index_update(core);
        }
        return scope->names_indexed;
    }
    // Only a system that writes names leaves doubts, and none that looks up runs beside it.
    qn_name_index *index = core->name_index;
    for (; index->doubted.count > 0; index->doubted.count--) {
        if (!refile(core, index->doubted.items[index->doubted.count - 1])) {
            return false;
        }
    }
    return true;
}

void qn_name_index_doubt(const qn_world *world, qn_entity entity) {
    // Without the memory for that, the next lookup goes by the stamps.
    if (entity == 0 || !qn_push(qn_heap_of(world), &world->core_->name_index->doubted, entity)) {
        world->scope_->names_indexed = false;
    }
}

// The array that begins nearest before an address, or null.
static const name_array *find_array(const qn_name_index *index, uintptr_t address) {
    uint32_t low = 0;
    uint32_t high = index->arrays.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (index->arrays.items[middle].address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? &index->arrays.items[low - 1] : NULL;
}

void qn_name_index_notice(const qn_world *world, const void *string) {
    qn_core *core = world->core_;
    bool in_system = core->root.mode_ == QN_MODE_LOCKED;
    if (in_system && !world->scope_->names_indexed) {
        return;
    }
    // After a change of structure, any valid pointer is newer than the last lookup, as is its
    // stamp.
    const qn_name_index *index = core->name_index;
    if (index == NULL || index->version != core->store.version) {
        return;
    }
    const name_array *array = find_array(index, (uintptr_t)string);
    if (array == NULL) {
        return;
    }
    size_t row = ((uintptr_t)string - array->address) / sizeof(qn_name);
    if (row >= array->table->count) {
        return;
    }
    qn_column_mark(qn_column_in(core->built_in.name, array->table->number), (uint32_t)row,
                   qn_write_tick(world));
    if (in_system) {
        qn_name_index_doubt(world, array->table->entities[row]);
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
        qn_heap_free(&core->store.heap, core->name_index->arrays.items);
        qn_heap_free(&core->store.heap, core->name_index->doubted.items);
        qn_heap_free(&core->store.heap, core->name_index);
    }
}
