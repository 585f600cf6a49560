// Stepping systems.
#include "adapter.h"

#include <stdio.h>

static void time_steps(bench_sample *sample, qn_world *world) {
    // The first step also puts the systems in order, which is no part of what a step costs.
    qn_step(world, STEP);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            qn_step(world, STEP);
        }
        sample_stop(sample, sample->size.passes * sample->size.count);
    }
}

static void count_run(qn_iter *it, void *context) {
    (void)it;
    ++*(uint64_t *)context;
}

// Many systems share each step, so that the figure is what one more system costs.
static void system_empty(bench_sample *sample) {
    qn_world *world = make_world(1);
    for (size_t i = 0; i < sample->size.count; i++) {
        char name[32];
        snprintf(name, sizeof name, "empty%zu", i);
        qn_system_add(
            world, &(qn_system_desc){.name = name, .run = count_run, .context = &sample->checksum});
    }
    time_steps(sample, world);
    qn_world_destroy(world);
}

static void simulate(qn_iter *it, void *context) {
    (void)context;
    simulate_rows(qn_write(it, Position), qn_read(it, Velocity), it->count);
}

static void threads(bench_sample *sample) {
    qn_world *world = make_world(sample->size.threads);
    free(spawn_movers(world, sample->size.count));
    qn_system_add(world, &(qn_system_desc){.name = "simulate",
                                           .query = "mut Position Velocity",
                                           .batch = simulate,
                                           .parallel = true});
    time_steps(sample, world);
    sample->checksum = hash_all(world, Position);
    qn_world_destroy(world);
}

const bench_case quoin_system_cases[] = {
    {"system_empty", system_empty, NULL},
    {"one_thread", threads, NULL},
    {"threads", threads, NULL},
    {0},
};
