// The least that gives entities handles: a record each, and one table.
#include "adapter.h"

typedef struct plain_record {
    uint32_t generation;
    uint32_t row;
} plain_record;

typedef struct plain_world {
    plain_record *records;
    uint32_t *entities;
    Position *position;
    Velocity *velocity;
} plain_world;

// Unlike `allocate`, it spends no time on zeroing.
static void *allocate_raw(size_t count, size_t size) {
    void *block = malloc(count * size);
    if (block == NULL) {
        die("out of memory");
    }
    return block;
}

static void number_rows(plain_world world, size_t count) {
    for (size_t i = 0; i < count; i++) {
        world.records[i] = (plain_record){.generation = 1, .row = (uint32_t)i};
        world.entities[i] = (uint32_t)i;
    }
}

static plain_world make_world(size_t count) {
    plain_world world = {
        .records = allocate(count, sizeof(plain_record)),
        .entities = allocate(count, sizeof(uint32_t)),
        .position = make_positions(count),
        .velocity = make_velocities(count),
    };
    number_rows(world, count);
    return world;
}

static plain_world copy_world(const Position *positions, const Velocity *velocities, size_t count) {
    plain_world world = {
        .records = allocate_raw(count, sizeof(plain_record)),
        .entities = allocate_raw(count, sizeof(uint32_t)),
        .position = allocate_raw(count, sizeof(Position)),
        .velocity = allocate_raw(count, sizeof(Velocity)),
    };
    number_rows(world, count);
    memcpy(world.position, positions, count * sizeof(Position));
    memcpy(world.velocity, velocities, count * sizeof(Velocity));
    return world;
}

static void free_world(plain_world world) {
    free(world.records);
    free(world.entities);
    free(world.position);
    free(world.velocity);
}

// It reads every array, or the compiler would drop those that nothing else uses.
static uint64_t hash_world(plain_world world, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = world.records[world.entities[i]].row;
        sum += hash_rows(&world.position[row], sizeof(Position), 1);
        sum += hash_rows(&world.velocity[row], sizeof(Velocity), 1);
    }
    return sum;
}

static void spawn_bulk(bench_sample *sample) {
    size_t count = sample->size.count;
    Position *positions = make_positions(count);
    Velocity *velocities = make_velocities(count);
    while (sample_repeat(sample)) {
        sample_start(sample);
        plain_world world = copy_world(positions, velocities, count);
        sample_stop(sample, count);
        sample->checksum += hash_world(world, count);
        free_world(world);
    }
    free(positions);
    free(velocities);
}

static void memory(bench_sample *sample) {
    size_t count = sample->size.count;
    double before = resident_bytes();
    plain_world world = make_world(count);
    sample->value = (resident_bytes() - before) / (double)count;
    sample->checksum = hash_world(world, count);
    free_world(world);
}

static inline void read_randomly(bench_sample *sample, bool through_record) {
    const bench_size size = sample->size;
    plain_world world = make_world(size.count);
    uint32_t *order = shuffled_indices(size.count);
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (size_t i = 0; i < size.count; i++) {
                uint32_t row = through_record ? world.records[order[i]].row : order[i];
                sum += bits_of(&world.position[row]);
            }
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
        sample->checksum += sum;
    }
    free(order);
    free_world(world);
}

static void get_by_index(bench_sample *sample) {
    read_randomly(sample, false);
}

static void get_by_record(bench_sample *sample) {
    read_randomly(sample, true);
}

// A flag an entity keeps it from being listed twice.
typedef struct change_list {
    bool *listed;
    uint32_t *entities;
    size_t count;
} change_list;

static uint64_t write_and_visit(plain_world world, change_list changes, const uint32_t *written,
                                size_t count, size_t frame) {
    for (size_t i = 0; i < count; i++) {
        uint32_t entity = written[i];
        world.position[world.records[entity].row] = position_of(frame + i);
        if (!changes.listed[entity]) {
            changes.listed[entity] = true;
            changes.entities[changes.count++] = entity;
        }
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < changes.count; i++) {
        uint32_t entity = changes.entities[i];
        sum += bits_of(&world.position[world.records[entity].row]);
        changes.listed[entity] = false;
    }
    return sum;
}

static void changed(bench_sample *sample) {
    const bench_size size = sample->size;
    plain_world world = make_world(size.count);
    uint32_t *order = shuffled_indices(size.count);
    change_list changes = {
        .listed = allocate(size.count, sizeof(bool)),
        .entities = allocate(size.batch, sizeof(uint32_t)),
    };
    size_t frame = 0;
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++, frame++) {
            const uint32_t *written = &order[frame * size.batch % size.count];
            sample->checksum += write_and_visit(world, changes, written, size.batch, frame);
        }
        sample_stop(sample, size.passes);
    }
    free(changes.listed);
    free(changes.entities);
    free(order);
    free_world(world);
}

const bench_case plain_entity_cases[] = {
    {"spawn_bulk", spawn_bulk, NULL}, {"memory", memory, NULL},
    {"get_10k", get_by_index, NULL},  {"get_cached", get_by_index, NULL},
    {"get_1m", get_by_record, NULL},  {"changed_100", changed, NULL},
    {"changed_10k", changed, NULL},   {0},
};
