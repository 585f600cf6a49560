// Indexes and neighbours.
#include "../harness/crowd.h"
#include "adapter.h"

QN_REFLECT(Spot, (float, x), (float, y));

// In a new world, the entities' slots follow each other.
static qn_world *make_players(size_t count, qn_entity *entities) {
    qn_world *world = make_world(1);
    QN_REGISTER(world, Health);
    for (size_t i = 0; i < count; i++) {
        entities[i] = qn_spawn(world, QN(Health, {id_of(i)}));
    }
    return world;
}

static void time_lookups(bench_sample *sample, bool by_query) {
    const bench_size size = sample->size;
    qn_entity *entities = allocate(size.count, sizeof *entities);
    qn_world *world = make_players(size.count, entities);
    qn_index *index = qn_index_create(world, "Health.value");
    qn_query *query = make_query(world, "Entity, Health.value == $id");
    const qn_entity first = qn_index_first(world, index, qn_scalar_int(id_of(0)));
    uint32_t *order = shuffled_indices(size.count);
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t i = 0; i < size.count; i++) {
            qn_scalar id = qn_scalar_int(id_of(order[i]));
            if (by_query) {
                qn_query_bind(query, "id", id);
                sum += (qn_query_first(query) - first) ^ i;
            } else {
                sum += (qn_index_first(world, index, id) - first) ^ i;
            }
        }
        sample_stop(sample, size.count);
        sample->checksum += sum;
    }
    free(order);
    free(entities);
    qn_world_destroy(world);
}

static void lookup_by_call(bench_sample *sample) {
    time_lookups(sample, false);
}

static void lookup_by_query(bench_sample *sample) {
    time_lookups(sample, true);
}

static void index_upkeep(bench_sample *sample) {
    const bench_size size = sample->size;
    qn_entity *entities = allocate(size.count, sizeof *entities);
    qn_world *world = make_players(size.count, entities);
    qn_index *index = qn_index_create(world, "Health.value");
    const qn_entity first = qn_index_first(world, index, qn_scalar_int(id_of(0)));
    shuffle_handles(entities, sizeof *entities, size.count);
    size_t next_id = size.count;
    for (size_t turn = 0; sample_repeat(sample);) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            const qn_entity *written = entities + stretch_of(size, turn++);
            for (size_t i = 0; i < size.batch; i++) {
                qn_set(world, written[i], Health, {id_of(next_id++)});
            }
            qn_scalar id = qn_scalar_int(id_of(next_id - 1));
            sample->checksum += qn_index_first(world, index, id) - first;
        }
        sample_stop(sample, size.passes * size.batch);
    }
    free(entities);
    qn_world_destroy(world);
}

static uint64_t hash_pairs(const qn_pairs *pairs, qn_entity first) {
    uint64_t sum = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        for (uint32_t j = pairs->starts[i]; j < pairs->starts[i + 1]; j++) {
            sum += pair_hash((size_t)(pairs->entities[i] - first),
                             (size_t)(pairs->entities[pairs->neighbours[j]] - first));
        }
    }
    return sum;
}

// One search for each entity, as a system would make them.
static uint64_t search_each(qn_world *world, qn_entity first, size_t count, qn_found *found) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        qn_space_within_of(world, QN_ID(Spot), first + i, SIGHT, found);
        for (size_t j = 0; j < found->count; j++) {
            sum += pair_hash(i, (size_t)(found->entities[j] - first));
        }
    }
    return sum;
}

static void time_neighbours(bench_sample *sample, bool all_at_once) {
    const bench_size size = sample->size;
    const float side = side_for(size.count);
    qn_world *world = make_world(1);
    QN_REGISTER(world, Spot);
    qn_space_create(world, &(qn_space_desc){.component = QN_ID(Spot), .wrap = {side, side}});
    for (size_t i = 0; i < size.count; i++) {
        qn_spawn(world, QN(Spot, spot_of(i, side)));
    }
    qn_query *spots = make_query(world, "mut Spot");
    const qn_entity first = qn_query_first(spots);
    qn_pairs pairs = {0};
    qn_found found = {0};
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample_start(sample);
            for (qn_iter it = qn_query_iter(spots); qn_next(&it);) {
                drift_rows(qn_write(&it, Spot), it.count, side);
            }
            if (all_at_once) {
                qn_space_pairs(world, QN_ID(Spot), SIGHT, &pairs);
            } else {
                sample->checksum += search_each(world, first, size.count, &found);
            }
            sample_stop(sample, size.count);
            sample->checksum += hash_pairs(&pairs, first);
        }
    }
    qn_pairs_free(world, &pairs);
    qn_found_free(world, &found);
    qn_world_destroy(world);
}

static void neighbours_by_pairs(bench_sample *sample) {
    time_neighbours(sample, true);
}

static void neighbours_one_by_one(bench_sample *sample) {
    time_neighbours(sample, false);
}

const bench_case quoin_index_cases[] = {
    {"index_lookup", lookup_by_call, "qn_index_first"},
    {"index_lookup", lookup_by_query, "a query"},
    {"index_upkeep", index_upkeep, NULL},
    {"neighbours", neighbours_by_pairs, "all pairs"},
    {"neighbours", neighbours_one_by_one, "a search each"},
    {0},
};
