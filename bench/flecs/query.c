// Creating cached queries, and iterating them.
#include "adapter.h"

static ecs_query_t *query_movers(ecs_world_t *world) {
    return ecs_query(world,
                     {.terms = {{.id = ecs_id(Position)}, {.id = ecs_id(Velocity), .inout = EcsIn}},
                      .cache_kind = EcsQueryCacheAuto});
}

// The table with those of the tags whose bits are set.
static ecs_table_t *tagged(ecs_world_t *world, ecs_table_t *table, size_t bits,
                           const ecs_id_t *tags) {
    for (; bits != 0; bits >>= 1, tags++) {
        if (bits & 1) {
            table = ecs_table_add_id(world, table, *tags);
        }
    }
    return table;
}

static ecs_world_t *make_fragments(size_t count, size_t kinds) {
    ecs_world_t *world = make_flecs_world();
    ecs_table_t *movers = table_of(world, ecs_id(Position), ecs_id(Velocity));
    ecs_id_t tags[FRAGMENT_TAGS];
    for (int bit = 0; bit < FRAGMENT_TAGS; bit++) {
        tags[bit] = ecs_new_low_id(world);
    }
    for (size_t i = 0; i < count; i++) {
        new_mover(world, tagged(world, movers, i % kinds, tags), i);
    }
    return world;
}

static void time_moving(bench_sample *sample, ecs_world_t *world) {
    const bench_size size = sample->size;
    ecs_query_t *query = query_movers(world);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (ecs_iter_t it = ecs_query_iter(world, query); ecs_query_next(&it);) {
                move_rows(ecs_field(&it, Position, 0), ecs_field(&it, Velocity, 1),
                          (size_t)it.count);
            }
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum = hash_all(world, Position);
}

static void iterate(bench_sample *sample) {
    ecs_world_t *world = make_flecs_world();
    free(new_movers(world, sample->size.count));
    time_moving(sample, world);
    ecs_fini(world);
}

static void iterate_fragmented(bench_sample *sample) {
    ecs_world_t *world = make_fragments(sample->size.count, sample->size.kinds);
    time_moving(sample, world);
    ecs_fini(world);
}

static ecs_world_t *make_fighters(size_t count) {
    static const char *const names[] = {"Player", "Invincible", "Enemy", "Boss", "Veteran"};
    ecs_world_t *world = make_flecs_world();
    ecs_table_t *fighters = table_of(world, ecs_id(Health), ecs_id(Damage));
    ecs_id_t parts[] = {ecs_id(Armor), 0, 0, 0, 0, 0};
    for (size_t tag = 0; tag < sizeof names / sizeof *names; tag++) {
        parts[1 + tag] = ecs_entity(world, {.name = names[tag], .use_low_id = true});
    }
    for (size_t i = 0; i < count; i++) {
        ecs_entity_t entity =
            ecs_new_w_table(world, tagged(world, fighters, i % FIGHTER_KINDS, parts));
        *ecs_get_mut(world, entity, Health) = health_of(i);
        *ecs_get_mut(world, entity, Damage) = damage_of(i);
        if (i & HAS_ARMOR) {
            *ecs_get_mut(world, entity, Armor) = armor_of(i);
        }
    }
    return world;
}

static ecs_query_t *parse_query(ecs_world_t *world, const char *text) {
    return ecs_query(world, {.expr = text, .cache_kind = EcsQueryCacheAuto});
}

static size_t hurt_matches(ecs_world_t *world, ecs_query_t *query) {
    size_t matches = 0;
    for (ecs_iter_t it = ecs_query_iter(world, query); ecs_query_next(&it);) {
        hurt_rows(ecs_field(&it, Health, 0), ecs_field(&it, Damage, 1), ecs_field(&it, Armor, 2),
                  (size_t)it.count);
        matches += (size_t)it.count;
    }
    return matches;
}

// flecs' "or" joins single terms, so the filter is split into three that share no entity.
static void query_dynamic(bench_sample *sample) {
    ecs_world_t *world = make_fighters(sample->size.count);
    ecs_query_t *queries[] = {
        parse_query(world, "Health, Damage, ?Armor, Player, !Invincible"),
        parse_query(world, "Health, Damage, ?Armor, Enemy, !Boss, !Player"),
        parse_query(world, "Health, Damage, ?Armor, Enemy, !Boss, Player, Invincible"),
    };
    while (sample_repeat(sample)) {
        size_t matches = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            for (size_t part = 0; part < 3; part++) {
                matches += hurt_matches(world, queries[part]);
            }
        }
        sample_stop(sample, matches);
    }
    sample->checksum = hash_all(world, Health);
    ecs_fini(world);
}

// flecs' queries compare no fields, so the loop does.
static uint32_t sum_weak(ecs_world_t *world, ecs_query_t *query) {
    uint32_t sum = 0;
    for (ecs_iter_t it = ecs_query_iter(world, query); ecs_query_next(&it);) {
        sum +=
            sum_weak_rows(ecs_field(&it, Health, 0), ecs_field(&it, Damage, 1), (size_t)it.count);
    }
    return sum;
}

static void query_value(bench_sample *sample) {
    const bench_size size = sample->size;
    ecs_world_t *world = make_flecs_world();
    ecs_table_t *fighters = table_of(world, ecs_id(Health), ecs_id(Damage));
    for (size_t i = 0; i < size.count; i++) {
        ecs_entity_t entity = ecs_new_w_table(world, fighters);
        *ecs_get_mut(world, entity, Health) = random_health_of(i);
        *ecs_get_mut(world, entity, Damage) = damage_of(i);
    }
    ecs_query_t *query = parse_query(world, "[in] Health, [in] Damage");
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += sum_weak(world, query);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    ecs_fini(world);
}

static void query_create(bench_sample *sample) {
    ecs_world_t *world = make_fragments(sample->size.count, sample->size.kinds);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            ecs_query_t *query = query_movers(world);
            sample->checksum += (uint64_t)ecs_query_count(query).entities;
            ecs_query_fini(query);
        }
        sample_stop(sample, sample->size.passes);
    }
    ecs_fini(world);
}

const bench_case flecs_query_cases[] = {
    {"iter_1m", iterate, NULL},
    {"iter_10k", iterate, NULL},
    {"iter_fragmented", iterate_fragmented, NULL},
    {"iter_archetypes", iterate_fragmented, NULL},
    {"query_dynamic", query_dynamic, NULL},
    {"query_value", query_value, NULL},
    {"query_create", query_create, NULL},
    {"query_archetypes", query_create, NULL},
    {0},
};
