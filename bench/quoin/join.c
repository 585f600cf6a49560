// Joins and inheritance.
#include "../harness/society.h"
#include "adapter.h"

QN_TAG(Likes);
QN_TAG(Ship);
QN_TAG(DockedAt);
QN_TAG(OwnedBy);
QN_TAG(AlliedWith);
QN_TAG(IsA);
QN_REFLECT(Damage, (int32_t, value));

static qn_entity *spawn_empty(qn_world *world, size_t count) {
    qn_entity *entities = allocate(count, sizeof *entities);
    for (size_t i = 0; i < count; i++) {
        entities[i] = qn_spawn(world);
    }
    return entities;
}

// Each result is a match and its @other, which are numbered from the two entities given.
static void time_pairs(bench_sample *sample, qn_query *query, qn_entity first_match,
                       qn_entity first_other) {
    const bench_size size = sample->size;
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
                const qn_entity *others = qn_read_variable(&it, "other");
                for (size_t i = 0; i < it.count; i++) {
                    sum += hash_pair(it.entities[i] - first_match, others[i] - first_other);
                }
            }
        }
        sample_stop(sample, size.passes * size.count);
        sample->checksum += sum;
    }
}

static void join_mutual(bench_sample *sample) {
    size_t count = sample->size.count;
    qn_world *world = make_world(1);
    qn_register(world, Likes, .is = {.relation = true, .many = true});
    qn_entity *people = spawn_empty(world, count);
    uint32_t *friends = make_friends(count);
    for (size_t i = 0; i < count * FRIENDS; i++) {
        qn_link(world, people[i / FRIENDS], Likes, people[friends[i]]);
    }
    qn_query *query = make_query(world, "@other, Likes[@other] @other{Likes[@this]}");
    time_pairs(sample, query, people[0], people[0]);
    free(friends);
    free(people);
    qn_world_destroy(world);
}

static void join_chain(bench_sample *sample) {
    size_t count = sample->size.count;
    qn_world *world = make_world(1);
    QN_REGISTER(world, Ship);
    qn_register(world, DockedAt, .is.relation = true);
    qn_register(world, OwnedBy, .is.relation = true);
    qn_register(world, AlliedWith, .is = {.relation = true, .many = true});
    qn_entity *factions = spawn_empty(world, FACTIONS);
    qn_entity *planets = spawn_empty(world, planet_count(count));
    qn_entity *ships = spawn_empty(world, count);
    for (size_t a = 0; a < FACTIONS; a++) {
        for (size_t b = 0; b < FACTIONS; b++) {
            if (are_allied(a, b)) {
                qn_link(world, factions[a], AlliedWith, factions[b]);
            }
        }
    }
    for (size_t i = 0; i < planet_count(count); i++) {
        qn_link(world, planets[i], OwnedBy, factions[owner_of_planet(i)]);
    }
    for (size_t i = 0; i < count; i++) {
        qn_add(world, ships[i], Ship);
        qn_link(world, ships[i], DockedAt, planets[dock_of(i, planet_count(count))]);
        qn_link(world, ships[i], OwnedBy, factions[owner_of_ship(i)]);
    }
    qn_query *query = make_query(world, "@other, Ship DockedAt[@other] OwnedBy[@owner] "
                                        "@other{OwnedBy[@ruler]} @owner{AlliedWith[@ruler]}");
    time_pairs(sample, query, ships[0], planets[0]);
    free(ships);
    free(planets);
    free(factions);
    qn_world_destroy(world);
}

static void hurt_by_inherited(qn_iter *it) {
    Health *health = qn_write(it, Health);
    const size_t count = it->count;
    const Damage *shared = qn_read_shared(it, IsA, Damage);
    if (shared != NULL) {
        const int32_t value = shared->value;
        for (size_t i = 0; i < count; i++) {
            health[i].value -= value;
        }
        return;
    }
    const Damage *const *damage = qn_read_target(it, IsA, Damage);
    for (size_t i = 0; i < count; i++) {
        health[i].value -= damage[i]->value;
    }
}

// The heirs of the bases are spawned in no order. Like the links that give flecs its tables, their
// grouping is not timed.
static void time_inherit(bench_sample *sample, bool grouped) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    QN_REGISTER(world, Health, Damage);
    qn_register(world, IsA, .is = {.relation = true, .acyclic = true});
    qn_entity bases[BASES];
    for (size_t i = 0; i < BASES; i++) {
        bases[i] = qn_spawn(world, QN(Damage, damage_of(i)));
    }
    for (size_t i = 0; i < size.count; i++) {
        qn_link(world, qn_spawn(world, QN(Health, health_of(i))), IsA, bases[base_of(i)]);
    }
    if (grouped) {
        qn_group_sources(world, IsA);
    }
    qn_query *query = make_query(world, "mut Health IsA*:Damage");
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
                hurt_by_inherited(&it);
            }
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum += hash_all(world, Health);
    qn_world_destroy(world);
}

static void inherit_grouped(bench_sample *sample) {
    time_inherit(sample, true);
}

static void inherit_as_spawned(bench_sample *sample) {
    time_inherit(sample, false);
}

const bench_case quoin_join_cases[] = {
    {"join_mutual", join_mutual, NULL},
    {"join_chain", join_chain, NULL},
    {"inherit", inherit_grouped, "grouped"},
    {"inherit", inherit_as_spawned, "as spawned"},
    {0},
};
