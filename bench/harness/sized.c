#include "sized.h"

void time_sized_spawn(bench_sample *sample, const sized_loops *loops) {
    size_t count = sample->size.count;
    uint64_t *entities = allocate(count, sizeof *entities);
    while (sample_repeat(sample)) {
        void *world = loops->create();
        sample_start(sample);
        loops->spawn(world, entities, count, true);
        sample_stop(sample, count);
        sample->checksum += loops->get(world, entities, count);
        loops->destroy(world);
    }
    free(entities);
}

void time_sized_despawn(bench_sample *sample, const sized_loops *loops) {
    size_t count = sample->size.count;
    uint64_t *entities = allocate(count + SURVIVORS, sizeof *entities);
    while (sample_repeat(sample)) {
        void *world = loops->create();
        loops->spawn(world, entities, count + SURVIVORS, true);
        sample_start(sample);
        loops->despawn(world, entities, count);
        sample_stop(sample, count);
        sample->checksum += loops->get(world, entities + count, SURVIVORS);
        loops->destroy(world);
    }
    free(entities);
}

void time_sized_add_remove(bench_sample *sample, const sized_loops *loops) {
    size_t count = sample->size.count;
    uint64_t *entities = allocate(count, sizeof *entities);
    void *world = loops->create();
    if (loops->group != NULL) {
        loops->group(world);
    }
    loops->spawn(world, entities, count, false);
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            sample_start(sample);
            loops->add(world, entities, count);
            sample_stop(sample, count);
            sample->checksum += loops->get(world, entities, count);
            sample_start(sample);
            loops->remove(world, entities, count);
            sample_stop(sample, count);
        }
    }
    loops->destroy(world);
    free(entities);
}

void time_sized_get(bench_sample *sample, const sized_loops *loops) {
    const bench_size size = sample->size;
    uint64_t *entities = allocate(size.count, sizeof *entities);
    void *world = loops->create();
    loops->spawn(world, entities, size.count, true);
    shuffle_handles(entities, sizeof *entities, size.count);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += loops->get(world, entities, size.count);
        }
        sample_stop(sample, size.passes * size.count);
    }
    loops->destroy(world);
    free(entities);
}
