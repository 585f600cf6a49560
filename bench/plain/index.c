// A hash map from an id to its row: open addressing, at most half full, eight bytes an entry.
#include "../harness/crowd.h"
#include "adapter.h"

typedef struct id_entry {
    int32_t id;
    uint32_t row; // plus one, and zero in a free place
} id_entry;

typedef struct id_map {
    id_entry *entries;
    uint32_t mask;
} id_map;

static inline uint32_t home_of(id_map map, int32_t id) {
    return (uint32_t)((uint32_t)id * UINT64_C(0x9E3779B97F4A7C15) >> 32) & map.mask;
}

static inline uint32_t place_of(id_map map, int32_t id) {
    uint32_t place = home_of(map, id);
    while (map.entries[place].id != id && map.entries[place].row != 0) {
        place = (place + 1) & map.mask;
    }
    return place;
}

static inline uint32_t row_of(id_map map, int32_t id) {
    return map.entries[place_of(map, id)].row - 1;
}

static inline void enter(id_map map, int32_t id, size_t row) {
    map.entries[place_of(map, id)] = (id_entry){id, (uint32_t)row + 1};
}

// It leaves no tombstone, so the map never has to be made anew.
static inline void erase(id_map map, int32_t id) {
    uint32_t gap = place_of(map, id);
    for (uint32_t next = (gap + 1) & map.mask; map.entries[next].row != 0;
         next = (next + 1) & map.mask) {
        uint32_t strayed = (next - home_of(map, map.entries[next].id)) & map.mask;
        if (strayed >= ((next - gap) & map.mask)) {
            map.entries[gap] = map.entries[next];
            gap = next;
        }
    }
    map.entries[gap].row = 0;
}

static id_map make_map(size_t count) {
    size_t size = 2;
    while (size < 2 * count) {
        size *= 2;
    }
    id_map map = {allocate(size, sizeof(id_entry)), (uint32_t)size - 1};
    for (size_t i = 0; i < count; i++) {
        enter(map, id_of(i), i);
    }
    return map;
}

static void index_lookup(bench_sample *sample) {
    const bench_size size = sample->size;
    const id_map map = make_map(size.count);
    uint32_t *order = shuffled_indices(size.count);
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t i = 0; i < size.count; i++) {
            sum += row_of(map, id_of(order[i])) ^ i;
        }
        sample_stop(sample, size.count);
        sample->checksum += sum;
    }
    free(order);
    free(map.entries);
}

static void index_upkeep(bench_sample *sample) {
    const bench_size size = sample->size;
    const id_map map = make_map(size.count);
    uint32_t *order = shuffled_indices(size.count);
    int32_t *ids = allocate(size.count, sizeof *ids);
    for (size_t i = 0; i < size.count; i++) {
        ids[i] = id_of(i);
    }
    size_t next_id = size.count;
    for (size_t turn = 0; sample_repeat(sample);) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            const uint32_t *written = order + stretch_of(size, turn++);
            for (size_t i = 0; i < size.batch; i++) {
                erase(map, ids[written[i]]);
                ids[written[i]] = id_of(next_id++);
                enter(map, ids[written[i]], written[i]);
            }
            sample->checksum += row_of(map, id_of(next_id - 1));
        }
        sample_stop(sample, size.passes * size.batch);
    }
    free(ids);
    free(order);
    free(map.entries);
}

const bench_case plain_index_cases[] = {
    {"index_lookup", index_lookup, NULL},
    {"index_upkeep", index_upkeep, NULL},
    {0},
};
