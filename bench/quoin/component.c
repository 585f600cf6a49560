// Adding Health to every entity and removing it again, or setting it. Each is an operation.
#include "adapter.h"

typedef struct health_variant {
    bool wide;
    bool sparse;
    bool deferred;
    bool shuffled; // anew before each adding and each removing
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

static void count_events(qn_world *world, qn_event_kind kind, bench_sample *sample) {
    qn_observer_add(world, &(qn_observer_desc){.on = kind,
                                               .component = QN_ID(Health),
                                               .callback = count_event,
                                               .context = &sample->checksum});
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
        count_events(world, QN_ON_ADD, sample);
    }
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            if (variant.shuffled) {
                shuffle_handles(entities, sizeof *entities, count);
            }
            sample_start(sample);
            add_all(world, entities, count, variant.deferred);
            sample_stop(sample, count);
            sample->checksum += hash_all(world, Health);
            if (variant.observed) {
                remove_all(world, entities, count, false);
                continue;
            }
            if (variant.shuffled) {
                shuffle_handles(entities, sizeof *entities, count);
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

static void add_remove_random(bench_sample *sample) {
    time_health(sample, (health_variant){.shuffled = true});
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

static void observer_sparse(bench_sample *sample) {
    time_health(sample, (health_variant){.observed = true, .sparse = true});
}

static void observer_set(bench_sample *sample) {
    size_t count = sample->size.count;
    qn_world *world = make_world(1);
    QN_REGISTER(world, Health);
    qn_entity *entities = spawn_movers(world, count);
    add_all(world, entities, count, false);
    count_events(world, QN_ON_SET, sample);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            for (size_t i = 0; i < count; i++) {
                qn_set(world, entities[i], Health, health_of(i + pass));
            }
        }
        sample_stop(sample, sample->size.passes * count);
    }
    sample->checksum += hash_all(world, Health);
    free(entities);
    qn_world_destroy(world);
}

const bench_case quoin_component_cases[] = {
    {"add_remove", add_remove, NULL},
    {"add_remove_random", add_remove_random, NULL},
    {"add_remove_wide", add_remove_wide, NULL},
    {"add_remove_sparse", add_remove_sparse, NULL},
    {"deferred", deferred, NULL},
    {"observer", observer, NULL},
    {"observer_set", observer_set, NULL},
    {"observer_sparse", observer_sparse, NULL},
    {0},
};
