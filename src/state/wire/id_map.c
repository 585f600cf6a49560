// The shared hash map, fitted for keys that a stranger may choose and for values of 64 bits.
#include "state/wire/id_map.h"

#include "sdk/world_memory.h"

typedef struct qn_id_table {
    qn_map places;              // from a disguised key to the place of its value
    QN_VECTOR(uint64_t) values; // a free place holds the next free one
    uint32_t free_place;        // or QN_NO_INDEX
} id_table;

// A sender that knew the hash could pick keys that all collide. So each table mixes in its own
// address, by steps that never make two keys one.
static uint64_t disguise(const id_table *table, uint64_t key) {
    key = (key ^ (uintptr_t)table) * UINT64_C(0xd6e8feb86659fd93);
    return key ^ key >> 32;
}

uint64_t qn_id_map_get(const qn_id_map *map, uint64_t key) {
    if (map->count == 0) {
        return 0;
    }
    const id_table *table = map->table;
    uint32_t place = qn_map_get(&table->places, disguise(table, key));
    return place == QN_NO_INDEX ? 0 : table->values.items[place];
}

static bool grow(const qn_heap *heap, qn_id_map *map, size_t needed) {
    if (map->table == NULL) {
        map->table = qn_heap_zeroed(heap, 1, sizeof *map->table);
        if (map->table == NULL) {
            return false;
        }
        map->table->free_place = QN_NO_INDEX;
    }
    id_table *table = map->table;
    if (!qn_map_reserve(heap, &table->places, needed)) {
        return false;
    }
    size_t capacity = qn_map_capacity(&table->places);
    if (!qn_reserve(heap, &table->values, capacity)) {
        return false;
    }
    map->capacity = capacity;
    return true;
}

bool qn_id_map_reserve(const qn_world *world, qn_id_map *map, size_t more) {
    if (more <= map->capacity - map->count) {
        return true;
    }
    if (more > UINT32_MAX / 4) {
        qn_fail(world, QN_ERROR_MEMORY, "out of memory for a map of %zu more ids", more);
        return false;
    }
    if (grow(qn_world_heap(world), map, map->count + more)) {
        return true;
    }
    if (map->capacity == 0) {
        qn_id_map_free(world, map); // its owner may take it to be untouched
    }
    return qn_no_memory(world);
}

static uint32_t take_place(id_table *table) {
    uint32_t place = table->free_place;
    if (place == QN_NO_INDEX) {
        assert(table->values.count < table->values.capacity);
        return table->values.count++;
    }
    table->free_place = (uint32_t)table->values.items[place];
    return place;
}

bool qn_id_map_set(qn_id_map *map, uint64_t key, uint64_t value) {
    if (map->capacity == 0) {
        return value == 0;
    }
    id_table *table = map->table;
    key = disguise(table, key);
    uint32_t place = qn_map_get(&table->places, key);
    if (value == 0) {
        if (place != QN_NO_INDEX) {
            qn_map_remove(&table->places, key);
            table->values.items[place] = table->free_place;
            table->free_place = place;
            map->count--;
        }
        return true;
    }
    if (place == QN_NO_INDEX) {
        if (map->count == map->capacity) {
            return false;
        }
        place = take_place(table);
        qn_map_put(&table->places, key, place);
        map->count++;
    }
    table->values.items[place] = value;
    return true;
}

void qn_id_map_free(const qn_world *world, qn_id_map *map) {
    if (map->table != NULL) {
        qn_map_free(qn_world_heap(world), &map->table->places);
        qn_memory_free(world, map->table->values.items);
        qn_memory_free(world, map->table);
    }
    *map = (qn_id_map){0};
}
