// Joins and inheritance. flecs starts from the first term and caches none that has a variable,
// so each join also has a form that caches wildcards and makes the other tests by hand. Only that
// form can use DontFragment, as flecs 4.1.6 crashes on such a term whose source is a variable.
#include "../harness/society.h"
#include "adapter.h"

struct join_run;

typedef struct join_form {
    const char *text;
    bool cached;
    bool sparse; // the links are DontFragment
    uint64_t (*run)(const struct join_run *run);
} join_form;

// Each result is a match and its $other, which are numbered from `first_match` and `first_other`.
typedef struct join_run {
    ecs_world_t *world;
    ecs_query_t *query;
    ecs_entity_t first_match;
    ecs_entity_t first_other;
    ecs_entity_t likes;
    ecs_entity_t docked_at;
    ecs_entity_t owned_by;
    ecs_entity_t allied_with;
} join_run;

static ecs_entity_t new_relation(ecs_world_t *world, const char *name, bool exclusive,
                                 bool sparse) {
    ecs_entity_t relation = ecs_entity(world, {.name = name, .use_low_id = true});
    if (exclusive) {
        ecs_add_id(world, relation, EcsExclusive);
    }
    if (sparse) {
        ecs_add_id(world, relation, EcsDontFragment);
    }
    return relation;
}

// Returns the first; the others follow it.
static ecs_entity_t new_in_a_row(ecs_world_t *world, size_t count) {
    ecs_entity_t first = ecs_new(world);
    for (size_t i = 1; i < count; i++) {
        ecs_new(world);
    }
    return first;
}

static uint64_t hash_batch(const join_run *run, const ecs_iter_t *it, ecs_entity_t other) {
    uint64_t sum = 0;
    for (int32_t i = 0; i < it->count; i++) {
        sum += hash_pair(it->entities[i] - run->first_match, other - run->first_other);
    }
    return sum;
}

static uint64_t run_with_variables(const join_run *run) {
    int32_t other = ecs_query_find_var(run->query, "other");
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_query_iter(run->world, run->query); ecs_query_next(&it);) {
        sum += hash_batch(run, &it, ecs_iter_get_var(&it, other));
    }
    return sum;
}

// Nothing here is ever deleted, so no handle has a generation to look up.
static ecs_entity_t target_of_field(const ecs_iter_t *it, int8_t field) {
    return ECS_PAIR_SECOND(it->ids[field]);
}

static uint64_t run_mutual_by_hand(const join_run *run) {
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_query_iter(run->world, run->query); ecs_query_next(&it);) {
        ecs_entity_t other = target_of_field(&it, 0);
        for (int32_t i = 0; i < it.count; i++) {
            if (ecs_has_pair(run->world, other, run->likes, it.entities[i])) {
                sum += hash_pair(it.entities[i] - run->first_match, other - run->first_other);
            }
        }
    }
    return sum;
}

static uint64_t run_chain_by_hand(const join_run *run) {
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_query_iter(run->world, run->query); ecs_query_next(&it);) {
        ecs_entity_t planet = target_of_field(&it, 0);
        ecs_entity_t ruler = ecs_get_target(run->world, planet, run->owned_by, 0);
        if (ecs_has_pair(run->world, target_of_field(&it, 1), run->allied_with, ruler)) {
            sum += hash_batch(run, &it, planet);
        }
    }
    return sum;
}

static uint64_t run_chain_by_lookups(const join_run *run) {
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_query_iter(run->world, run->query); ecs_query_next(&it);) {
        for (int32_t i = 0; i < it.count; i++) {
            ecs_entity_t ship = it.entities[i];
            ecs_entity_t planet = ecs_get_target(run->world, ship, run->docked_at, 0);
            ecs_entity_t owner = ecs_get_target(run->world, ship, run->owned_by, 0);
            ecs_entity_t ruler = ecs_get_target(run->world, planet, run->owned_by, 0);
            if (ecs_has_pair(run->world, owner, run->allied_with, ruler)) {
                sum += hash_pair(ship - run->first_match, planet - run->first_other);
            }
        }
    }
    return sum;
}

static void time_pairs(bench_sample *sample, join_form form, join_run run) {
    const bench_size size = sample->size;
    // Adding links one by one leaves empty tables behind, which an uncached query would visit.
    // The first call ages them, and the second deletes them.
    ecs_delete_empty_tables_desc_t sweep = {.delete_generation = 1};
    ecs_delete_empty_tables(run.world, &sweep);
    ecs_delete_empty_tables(run.world, &sweep);
    ecs_query_cache_kind_t cache = form.cached ? EcsQueryCacheAuto : EcsQueryCacheNone;
    run.query = ecs_query(run.world, {.expr = form.text, .cache_kind = cache});
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += form.run(&run);
        }
        sample_stop(sample, size.passes * size.count);
    }
    ecs_query_fini(run.query);
    ecs_fini(run.world);
}

// DontFragment is no help here: its time for each entity grows with the number of targets.
static void time_mutual(bench_sample *sample, join_form form) {
    size_t count = sample->size.count;
    ecs_world_t *world = make_flecs_world();
    ecs_entity_t likes = new_relation(world, "Likes", false, false);
    ecs_entity_t people = new_in_a_row(world, count);
    uint32_t *friends = make_friends(count);
    for (size_t i = 0; i < count * FRIENDS; i++) {
        ecs_add_pair(world, people + i / FRIENDS, likes, people + friends[i]);
    }
    free(friends);
    join_run run = {.world = world, .first_match = people, .first_other = people, .likes = likes};
    time_pairs(sample, form, run);
}

static void time_chain(bench_sample *sample, join_form form) {
    size_t count = sample->size.count;
    ecs_world_t *world = make_flecs_world();
    ecs_entity_t ship = ecs_entity(world, {.name = "Ship", .use_low_id = true});
    ecs_entity_t docked_at = new_relation(world, "DockedAt", true, form.sparse);
    ecs_entity_t owned_by = new_relation(world, "OwnedBy", true, form.sparse);
    ecs_entity_t allied_with = new_relation(world, "AlliedWith", false, false);
    ecs_entity_t factions = new_in_a_row(world, FACTIONS);
    ecs_entity_t planets = new_in_a_row(world, planet_count(count));
    ecs_entity_t ships = new_in_a_row(world, count);
    for (size_t a = 0; a < FACTIONS; a++) {
        for (size_t b = 0; b < FACTIONS; b++) {
            if (are_allied(a, b)) {
                ecs_add_pair(world, factions + a, allied_with, factions + b);
            }
        }
    }
    for (size_t i = 0; i < planet_count(count); i++) {
        ecs_add_pair(world, planets + i, owned_by, factions + owner_of_planet(i));
    }
    for (size_t i = 0; i < count; i++) {
        ecs_add_id(world, ships + i, ship);
        ecs_add_pair(world, ships + i, docked_at, planets + dock_of(i, planet_count(count)));
        ecs_add_pair(world, ships + i, owned_by, factions + owner_of_ship(i));
    }
    join_run run = {.world = world,
                    .first_match = ships,
                    .first_other = planets,
                    .docked_at = docked_at,
                    .owned_by = owned_by,
                    .allied_with = allied_with};
    time_pairs(sample, form, run);
}

#define MUTUAL "Likes($this, $other), Likes($other, $this)"
#define FROM_SHIPS                                                                     \
    "Ship, DockedAt($this, $other), OwnedBy($this, $owner), OwnedBy($other, $ruler), " \
    "AlliedWith($owner, $ruler)"
#define FROM_ALLIES                                                                  \
    "AlliedWith($owner, $ruler), OwnedBy($other, $ruler), DockedAt($this, $other), " \
    "OwnedBy($this, $owner), Ship"

static void mutual(bench_sample *sample) {
    time_mutual(sample, (join_form){.text = MUTUAL, .run = run_with_variables});
}

static void mutual_by_hand(bench_sample *sample) {
    time_mutual(sample,
                (join_form){.text = "(Likes, *)", .cached = true, .run = run_mutual_by_hand});
}

static void chain_from_ships(bench_sample *sample) {
    time_chain(sample, (join_form){.text = FROM_SHIPS, .cached = true, .run = run_with_variables});
}

static void chain_from_allies(bench_sample *sample) {
    time_chain(sample, (join_form){.text = FROM_ALLIES, .run = run_with_variables});
}

static void chain_sparse(bench_sample *sample) {
    time_chain(
        sample,
        (join_form){.text = "Ship", .cached = true, .sparse = true, .run = run_chain_by_lookups});
}

static void chain_by_hand(bench_sample *sample) {
    time_chain(sample, (join_form){.text = "(DockedAt, *), (OwnedBy, *), Ship",
                                   .cached = true,
                                   .run = run_chain_by_hand});
}

static void hurt_by_inherited(ecs_iter_t *it) {
    Health *health = ecs_field(it, Health, 0);
    const Damage *damage = ecs_field(it, Damage, 1);
    size_t count = (size_t)it->count;
    if (ecs_field_is_self(it, 1)) {
        hurt_rows(health, damage, NULL, count);
        return;
    }
    int32_t shared = damage->value;
    for (size_t i = 0; i < count; i++) {
        health[i].value -= shared;
    }
}

static void inherit(bench_sample *sample) {
    const bench_size size = sample->size;
    ecs_world_t *world = make_flecs_world();
    ecs_add_pair(world, ecs_id(Damage), EcsOnInstantiate, EcsInherit);
    ecs_entity_t bases = new_in_a_row(world, BASES);
    for (size_t i = 0; i < BASES; i++) {
        ecs_set(world, bases + i, Damage, {damage_of(i).value});
    }
    for (size_t i = 0; i < size.count; i++) {
        ecs_entity_t entity = ecs_new_w_pair(world, EcsIsA, bases + base_of(i));
        ecs_set(world, entity, Health, {health_of(i).value});
    }
    ecs_query_t *query =
        ecs_query(world, {.expr = "Health, [in] Damage", .cache_kind = EcsQueryCacheAuto});
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (ecs_iter_t it = ecs_query_iter(world, query); ecs_query_next(&it);) {
                hurt_by_inherited(&it);
            }
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum += hash_all(world, Health);
    ecs_query_fini(query);
    ecs_fini(world);
}

const bench_case flecs_join_cases[] = {
    {"join_mutual", mutual, "variables"},
    {"join_mutual", mutual_by_hand, "by_hand"},
    {"join_chain", chain_from_ships, "from_ships"},
    {"join_chain", chain_from_allies, "from_allies"},
    {"join_chain", chain_sparse, "DontFragment"},
    {"join_chain", chain_by_hand, "by_hand"},
    {"inherit", inherit, NULL},
    {0},
};
