#include "storage/table/regroup.h"

#include "base/sort.h"
#include "storage/links.h"
#include "storage/tracking/trail.h"
#include "type/life.h"

// The rows of one table that have one target.
typedef struct row_group {
    uint32_t key;  // the target's slot plus one, or zero for none
    uint32_t size; // how many they are
    uint32_t free; // where the search for the next row that they can move to begins
} row_group;

typedef struct row_move {
    uint32_t from;
    uint32_t to;
} row_move;

// It has room for the largest table before any row moves.
typedef struct regrouping {
    qn_store *store;
    QN_VECTOR(uint32_t) key_of;   // by slot
    QN_VECTOR(uint32_t) group_of; // by key: its place in `groups` plus one, or zero
    QN_VECTOR(row_group) groups;  // and as many again, for sorting
    QN_VECTOR(uint32_t) keys;     // by row
    QN_VECTOR(row_move) moves;
    char *block;
    char *spare; // within the block: for one column's values while they are on their way
} regrouping;

static bool reserve_scratch(regrouping *r) {
    const qn_store *store = r->store;
    size_t rows = 0;
    size_t bytes = 0;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        const qn_table *table = store->tables.listed.items[i];
        size_t widest = sizeof(qn_entity);
        for (uint32_t j = 0; j < table->column_count; j++) {
            widest = QN_MAX(widest, table->columns[j].size);
        }
        rows = QN_MAX(rows, table->count);
        bytes = QN_MAX(bytes, widest * table->count);
    }
    const size_t keys = (size_t)store->index.record_count + 1;
    r->block = qn_heap_resize(&store->heap, NULL, bytes + QN_MAX_TYPE_ALIGN, 1);
    if (r->block == NULL) {
        return false;
    }
    r->spare = r->block + (0 - (uintptr_t)r->block) % QN_MAX_TYPE_ALIGN;
    return qn_reserve(&store->heap, &r->key_of, keys) &&
           qn_reserve_zeroed(&store->heap, &r->group_of, keys) &&
           qn_reserve(&store->heap, &r->groups, 2 * rows) &&
           qn_reserve(&store->heap, &r->keys, rows) && qn_reserve(&store->heap, &r->moves, rows);
}

// Links lie roughly in the order of slots. In the order of rows, each would miss the cache twice.
static void find_keys(regrouping *r, const qn_links *links) {
    for (uint32_t slot = 0; slot < r->store->index.record_count; slot++) {
        qn_entity target = qn_links_target(links, slot);
        r->key_of.items[slot] = target == 0 ? 0 : qn_entity_slot(target) + 1;
    }
}

static int compare_groups(const void *a, const void *b, void *context) {
    (void)context;
    uint32_t x = ((const row_group *)a)->key;
    uint32_t y = ((const row_group *)b)->key;
    return (x > y) - (x < y);
}

// Lists the table's groups in order, and gives each its stretch of rows.
static void find_groups(regrouping *r, const qn_table *table) {
    row_group *groups = r->groups.items;
    uint32_t *group_of = r->group_of.items;
    uint32_t count = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        r->keys.items[row] = r->key_of.items[qn_entity_slot(table->entities[row])];
    }
    for (uint32_t row = 0; row < table->count; row++) {
        uint32_t key = r->keys.items[row];
        if (group_of[key] == 0) {
            groups[count++] = (row_group){.key = key};
            group_of[key] = count;
        }
        groups[group_of[key] - 1].size++;
    }
    qn_sort(&(qn_sorter){sizeof *groups, compare_groups, NULL, groups + count}, groups, count);
    uint32_t first = 0;
    for (uint32_t i = 0; i < count; i++) {
        group_of[groups[i].key] = i + 1;
        groups[i].free = first;
        first += groups[i].size;
    }
    r->groups.count = count;
}

// Each row that lies in another group's stretch goes to the next such row in its own.
static void find_moves(regrouping *r) {
    const uint32_t *keys = r->keys.items;
    r->moves.count = 0;
    uint32_t row = 0;
    for (uint32_t i = 0; i < r->groups.count; i++) {
        const row_group *host = &r->groups.items[i];
        for (const uint32_t end = row + host->size; row < end; row++) {
            if (keys[row] == host->key) {
                continue;
            }
            row_group *own = &r->groups.items[r->group_of.items[keys[row]] - 1];
            while (keys[own->free] == own->key) {
                own->free++;
            }
            r->moves.items[r->moves.count++] = (row_move){row, own->free++};
        }
    }
    for (uint32_t i = 0; i < r->groups.count; i++) {
        r->group_of.items[r->groups.items[i].key] = 0;
    }
}

static void permute_values(const regrouping *r, const qn_column *column) {
    const qn_type *type = column->info->about.type;
    for (size_t i = 0; i < r->moves.count; i++) {
        void *value = qn_column_at(column, r->moves.items[i].from);
        qn_life_move(type, r->spare + i * column->size, value);
    }
    for (size_t i = 0; i < r->moves.count; i++) {
        void *place = qn_column_at(column, r->moves.items[i].to);
        qn_life_move(type, place, r->spare + i * column->size);
    }
}

static void permute_stamps(const regrouping *r, qn_track *track) {
    // The keys have served their purpose.
    uint32_t *stamps = r->keys.items;
    for (uint32_t i = 0; i < r->moves.count; i++) {
        stamps[i] = qn_track_get(track, r->moves.items[i].from);
    }
    for (uint32_t i = 0; i < r->moves.count; i++) {
        qn_track_put(track, r->moves.items[i].to, stamps[i]);
    }
}

static void permute_entities(const regrouping *r, qn_table *table) {
    qn_entity *entities = (qn_entity *)r->spare;
    for (uint32_t i = 0; i < r->moves.count; i++) {
        entities[i] = table->entities[r->moves.items[i].from];
    }
    for (uint32_t i = 0; i < r->moves.count; i++) {
        const uint32_t row = r->moves.items[i].to;
        table->entities[row] = entities[i];
        qn_record_of(r->store, entities[i])->row = row;
        qn_touch(&table->touched, row);
        qn_trail_add(&r->store->tables.trail, entities[i]);
    }
}

static void regroup_table(regrouping *r, qn_table *table) {
    // A resource's address is known to inlined calls, and its table has few rows anyway.
    if (table->count < 2 || (table->flags & QN_FLAG_RESOURCE_TAG) != 0) {
        return;
    }
    find_groups(r, table);
    find_moves(r);
    if (r->moves.count == 0) {
        return;
    }
    r->store->version++;
    permute_entities(r, table);
    for (uint32_t i = 0; i < table->column_count; i++) {
        const qn_column *column = &table->columns[i];
        if (column->size > 0) {
            permute_values(r, column);
        }
        for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
            if (column->tracks[kind] != NULL) {
                permute_stamps(r, column->tracks[kind]);
            }
        }
    }
}

bool qn_tables_regroup(qn_store *store, const qn_links *links) {
    if (links->count == 0) {
        return true;
    }
    regrouping r = {.store = store};
    const bool reserved = reserve_scratch(&r);
    if (reserved) {
        find_keys(&r, links);
        for (uint32_t i = 0; i < store->tables.listed.count; i++) {
            regroup_table(&r, store->tables.listed.items[i]);
        }
    }
    qn_heap_free(&store->heap, r.key_of.items);
    qn_heap_free(&store->heap, r.group_of.items);
    qn_heap_free(&store->heap, r.groups.items);
    qn_heap_free(&store->heap, r.keys.items);
    qn_heap_free(&store->heap, r.moves.items);
    qn_heap_free(&store->heap, r.block);
    return reserved;
}
