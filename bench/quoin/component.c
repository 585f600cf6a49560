// Adding Health to every entity and removing it again. Each of the two is an operation.
#include "adapter.h"

typedef struct health_variant {
    bool wide;
    bool sparse;
    bool deferred;
    bool observed; // only the adding is timed
} health_variant;

static void add_all(qn_world *world, const qn_entity *entities, size_t count, bool deferred) {
    if (deferred) {
        qn_defer_begin(world);
    }
    for (size_t i = 0; i < count; i++) {
        qn_set(world, entities[i], Health, health_of(i));
    }
    if (deferred) {
        qn_defer_end(world);
    }
}

static void remove_all(qn_world *world, const qn_entity *entities, size_t count, bool deferred) {
    if (deferred) {
        qn_defer_begin(world);
    }
    for (size_t i = 0; i < count; i++) {
        qn_remove(world, entities[i], Health);
    }
    if (deferred) {
        qn_defer_end(world);
    }
}

static void widen(qn_world *world, const qn_entity *entities, size_t count) {
    for (int number = 0; number < WIDE_EXTRAS; number++) {
        qn_component extra = register_numbered(world, QN_TYPE(Position), number);
        for (size_t i = 0; i < count; i++) {
            qn_add_id(world, entities[i], extra);
        }
    }
}

static void count_event(const qn_event *event, void *context) {
    (void)event;
    ++*(uint64_t *)context;
}

static void time_health(bench_sample *sample, health_variant variant) {
    size_t count = sample->size.count;
    qn_world *world = make_world(1);
    qn_register(world, Health, .is.sparse = variant.sparse);
    qn_entity *entities = spawn_movers(world, count);
    if (variant.wide) {
        widen(world, entities, count);
    }
    if (variant.observed) {
        qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                   .component = QN_ID(Health),
                                                   .callback = count_event,
                                                   .context = &sample->checksum});
    }
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            sample_start(sample);
            add_all(world, entities, count, variant.deferred);
            sample_stop(sample, count);
            sample->checksum += hash_all(world, Health);
            if (variant.observed) {
                remove_all(world, entities, count, false);
                continue;
            }
            sample_start(sample);
            remove_all(world, entities, count, variant.deferred);
            sample_stop(sample, count);
        }
    }
    sample->checksum += hash_all(world, Health) + hash_all(world, Position);
    free(entities);
    qn_world_destroy(world);
}

static void add_remove(bench_sample *sample) {
    time_health(sample, (health_variant){0});
}

static void add_remove_wide(bench_sample *sample) {
    time_health(sample, (health_variant){.wide = true});
}

static void add_remove_sparse(bench_sample *sample) {
    time_health(sample, (health_variant){.sparse = true});
}

static void deferred(bench_sample *sample) {
    time_health(sample, (health_variant){.deferred = true});
}

static void observer(bench_sample *sample) {
    time_health(sample, (health_variant){.observed = true});
}

const bench_case quoin_component_cases[] = {
    {"add_remove", add_remove, NULL},
    {"add_remove_wide", add_remove_wide, NULL},
    {"add_remove_sparse", add_remove_sparse, NULL},
    {"deferred", deferred, NULL},
    {"observer", observer, NULL},
    {0},
};
