// Creating queries, and iterating them.
#include "adapter.h"

QN_REFLECT(Damage, (int32_t, value));
QN_REFLECT(Armor, (int32_t, value));
QN_TAG(Fragment);
QN_TAG(Player);
QN_TAG(Invincible);
QN_TAG(Enemy);
QN_TAG(Boss);
QN_TAG(Veteran);

static void add_tags(qn_world *world, qn_entity entity, size_t bits, const qn_component *tags,
                     size_t tag_count) {
    for (size_t bit = 0; bit < tag_count; bit++) {
        if (bits >> bit & 1) {
            qn_add_id(world, entity, tags[bit]);
        }
    }
}

static qn_world *make_movers(size_t count) {
    qn_world *world = make_world(1);
    free(spawn_movers(world, count));
    return world;
}

static qn_world *make_fragments(size_t count, size_t kinds) {
    qn_world *world = make_world(1);
    qn_component tags[FRAGMENT_TAGS];
    for (int bit = 0; bit < FRAGMENT_TAGS; bit++) {
        tags[bit] = register_numbered(world, QN_TYPE(Fragment), bit);
    }
    for (size_t i = 0; i < count; i++) {
        qn_entity entity =
            qn_spawn(world, QN(Position, position_of(i)), QN(Velocity, velocity_of(i)));
        add_tags(world, entity, i % kinds, tags, FRAGMENT_TAGS);
    }
    return world;
}

static size_t count_by_running(qn_query *query) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        count += it.count;
    }
    return count;
}

static void time_moving(bench_sample *sample, qn_world *world) {
    const bench_size size = sample->size;
    qn_query *query = make_query(world, "mut Position Velocity");
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
                move_rows(qn_write(&it, Position), qn_read(&it, Velocity), it.count);
            }
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum = hash_all(world, Position);
}

static void iterate(bench_sample *sample) {
    qn_world *world = make_movers(sample->size.count);
    time_moving(sample, world);
    qn_world_destroy(world);
}

static void iterate_watched(bench_sample *sample) {
    qn_world *world = make_movers(sample->size.count);
    qn_query *reader = make_query(world, "Entity, >Position");
    count_by_running(reader);
    time_moving(sample, world);
    if (count_by_running(reader) != sample->size.count) {
        die("the reader missed changes");
    }
    qn_world_destroy(world);
}

static void iterate_fragmented(bench_sample *sample) {
    qn_world *world = make_fragments(sample->size.count, sample->size.kinds);
    time_moving(sample, world);
    qn_world_destroy(world);
}

static void iterate_emptied(bench_sample *sample) {
    qn_world *world = make_fragments(sample->size.kinds, sample->size.kinds);
    qn_world_clear(world);
    free(spawn_movers(world, sample->size.count));
    time_moving(sample, world);
    qn_world_destroy(world);
}

static qn_world *make_fighters(size_t count) {
    qn_world *world = make_world(1);
    QN_REGISTER(world, Health, Damage, Armor, Player, Invincible, Enemy, Boss, Veteran);
    const qn_component tags[] = {QN_ID(Player), QN_ID(Invincible), QN_ID(Enemy), QN_ID(Boss),
                                 QN_ID(Veteran)};
    for (size_t i = 0; i < count; i++) {
        qn_entity entity = qn_spawn(world, QN(Health, health_of(i)), QN(Damage, damage_of(i)));
        if (i & HAS_ARMOR) {
            qn_set(world, entity, Armor, armor_of(i));
        }
        add_tags(world, entity, i / IS_PLAYER, tags, sizeof tags / sizeof *tags);
    }
    return world;
}

static void query_dynamic(bench_sample *sample) {
    qn_world *world = make_fighters(sample->size.count);
    qn_query *query =
        make_query(world, "mut Health Damage ?Armor, Player !Invincible | Enemy !Boss");
    while (sample_repeat(sample)) {
        size_t matches = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
                hurt_rows(qn_write(&it, Health), qn_read(&it, Damage), qn_read(&it, Armor),
                          it.count);
                matches += it.count;
            }
        }
        sample_stop(sample, matches);
    }
    sample->checksum = hash_all(world, Health);
    qn_world_destroy(world);
}

static uint32_t sum_by_mask(qn_query *query) {
    uint32_t sum = 0;
    for (qn_iter it = qn_query_iter_masked(query); qn_next(&it);) {
        const Damage *damage = qn_read(&it, Damage);
        qn_mask mask;
        qn_batch_mask(&it, &mask);
        for (size_t i = 0; i < it.count; i++) {
            sum += (uint32_t)(-mask.selected[i] & damage[i].value);
        }
    }
    return sum;
}

static uint32_t sum_by_rows(qn_query *query) {
    uint32_t sum = 0;
    for (qn_iter it = qn_query_iter_masked(query); qn_next(&it);) {
        const Damage *damage = qn_read(&it, Damage);
        qn_row_list list;
        qn_batch_rows(&it, &list);
        for (size_t i = 0; i < list.count; i++) {
            sum += (uint32_t)damage[list.rows[i]].value;
        }
    }
    return sum;
}

static void time_summing(bench_sample *sample, uint32_t (*sum)(qn_query *query)) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    QN_REGISTER(world, Health, Damage);
    for (size_t i = 0; i < size.count; i++) {
        qn_spawn(world, QN(Health, random_health_of(i)), QN(Damage, damage_of(i)));
    }
    qn_query *query = make_query(world, "Damage, Health.value < $weak");
    qn_query_bind(query, "weak", qn_scalar_int(WEAK_BELOW));
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += sum(query);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    qn_world_destroy(world);
}

static void query_value_by_mask(bench_sample *sample) {
    time_summing(sample, sum_by_mask);
}

static void query_value_by_rows(bench_sample *sample) {
    time_summing(sample, sum_by_rows);
}

static void query_update(bench_sample *sample) {
    const bench_size size = sample->size;
    qn_world *world = make_movers(size.count);
    qn_update *update = qn_update_create(make_query(world, "mut Position Velocity"),
                                         "Position.x += Velocity.x * dt, "
                                         "Position.y += Velocity.y * dt, "
                                         "Position.z += Velocity.z * dt");
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            qn_update_bind(update, "dt", qn_scalar_real(STEP));
            qn_update_run(update, NULL);
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum = hash_all(world, Position);
    qn_world_destroy(world);
}

// Counting the matches makes a library do whatever it put off at creation.
static void query_create(bench_sample *sample) {
    qn_world *world = make_fragments(sample->size.count, sample->size.kinds);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            qn_query *query = make_query(world, "mut Position Velocity");
            sample->checksum += qn_query_count(query);
            qn_query_destroy(query);
        }
        sample_stop(sample, sample->size.passes);
    }
    qn_world_destroy(world);
}

const bench_case quoin_query_cases[] = {
    {"iter_1m", iterate, NULL},
    {"iter_10k", iterate, NULL},
    {"iter_watched", iterate_watched, NULL},
    {"iter_fragmented", iterate_fragmented, NULL},
    {"iter_archetypes", iterate_fragmented, NULL},
    {"iter_emptied", iterate_emptied, NULL},
    {"query_dynamic", query_dynamic, NULL},
    {"query_value", query_value_by_mask, "mask"},
    {"query_value", query_value_by_rows, "rows"},
    {"query_update", query_update, NULL},
    {"query_create", query_create, NULL},
    {"query_archetypes", query_create, NULL},
    {0},
};
