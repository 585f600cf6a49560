// Stepping systems.
#include "adapter.h"

// Running the pipeline leaves out the frame's bookkeeping that ecs_progress adds.
static void time_steps(bench_sample *sample, ecs_world_t *world) {
    ecs_entity_t pipeline = ecs_get_pipeline(world);
    // The first run also builds the pipeline, which is no part of what a step costs.
    ecs_run_pipeline(world, pipeline, STEP);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            ecs_run_pipeline(world, pipeline, STEP);
        }
        sample_stop(sample, sample->size.passes * sample->size.count);
    }
}

static void count_run(ecs_iter_t *it) {
    ++*(uint64_t *)it->ctx;
}

// Many systems share each step, so that the figure is what one more system costs.
static void system_empty(bench_sample *sample) {
    ecs_world_t *world = make_stepping_world();
    for (size_t i = 0; i < sample->size.count; i++) {
        ecs_system(world, {.entity = new_in_update_phase(world),
                           .callback = count_run,
                           .ctx = &sample->checksum});
    }
    time_steps(sample, world);
    ecs_fini(world);
}

static void simulate(ecs_iter_t *it) {
    simulate_rows(ecs_field(it, Position, 0), ecs_field(it, Velocity, 1), (size_t)it->count);
}

static void threads(bench_sample *sample) {
    ecs_world_t *world = make_stepping_world();
    free(new_movers(world, sample->size.count));
    ecs_system(world,
               {.entity = new_in_update_phase(world),
                .query.terms = {{.id = ecs_id(Position)}, {.id = ecs_id(Velocity), .inout = EcsIn}},
                .callback = simulate,
                .multi_threaded = true});
    ecs_set_threads(world, (int32_t)sample->size.threads);
    time_steps(sample, world);
    sample->checksum = hash_all(world, Position);
    ecs_fini(world);
}

const bench_case flecs_system_cases[] = {
    {"system_empty", system_empty, NULL},
    {"one_thread", threads, NULL},
    {"threads", threads, NULL},
    {0},
};
