// Systems in C, with threads and without; balancing; and what is sent.
#include "mpi/cases.h"
#include "mpi/ranks.h"

#include <math.h>

QN_COMPONENT(Position, (float, x), (float, y), (float, z));
QN_COMPONENT(Heat, (double, degrees));
QN_COMPONENT(Gain, (double, degrees));
QN_COMPONENT(Touched, (uint64_t, by));
QN_COMPONENT(Private, (int32_t, count));

static void feel(qn_iter *it, void *cluster) {
    Gain *gain = qn_write(it, Gain);
    qn_found found = {0};
    for (size_t i = 0; i < it->count; i++) {
        qn_cluster_act_for(it->world, it->entities[i]);
        qn_space_within_of(it->world, QN_ID(Position), it->entities[i], 2, &found);
        for (size_t j = 0; j < found.count; j++) {
            gain[i].degrees =
                gain[i].degrees / 3 + qn_get(it->world, found.entities[j], Heat)->degrees;
            qn_set(it->world, found.entities[j], Touched,
                   {qn_cluster_key(cluster, it->entities[i])});
        }
    }
    qn_found_free(it->world, &found);
}

// All drift one way, and so leave the first regions behind.
static void drift(qn_iter *it, void *context) {
    (void)context;
    Position *position = qn_write(it, Position);
    Heat *heat = qn_write(it, Heat);
    const Gain *gain = qn_read(it, Gain);
    qn_random step;
    qn_random_of_step(it->world, "drift", &step);
    for (size_t i = 0; i < it->count; i++) {
        qn_random own = qn_random_for(it->world, &step, it->entities[i]);
        position[i].x += 1 + (float)qn_random_float(&own);
        heat[i].degrees = (heat[i].degrees + gain[i].degrees) / 2.5;
        qn_cluster_act_for(it->world, it->entities[i]);
        if (qn_random_chance(&own, 0.02)) {
            qn_spawn(it->world, QN(Position, position[i]), QN(Heat, {1}), QN(Gain));
        } else if (qn_random_chance(&own, 0.02)) {
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

// The entities are there before the cluster is.
static void fill_world(test_rank *rank) {
    qn_world *world = rank->world;
    CHECK(QN_REGISTER(world, Position, Heat, Gain, Touched, Private) == QN_OK);
    CHECK(qn_space_create(world, &(qn_space_desc){.component = QN_ID(Position)}) == QN_OK);
    for (int i = 0; i < 600; i++) {
        const int cell[] = {i % 20, i / 20 % 6, i / 120};
        qn_spawn(
            world,
            QN(Position, {(float)cell[0] * 1.5F, (float)cell[1] * 1.5F, (float)cell[2] * 1.5F}),
            QN(Heat, {sqrt(i)}), QN(Gain), QN(Private));
    }
    spread_world(rank, 2);
}

static void check_loads_are_even(const test_rank *rank, int size) {
    qn_rank_stats ranks[RANKS];
    CHECK(qn_cluster_stats(rank->cluster, ranks) == QN_OK);
    const size_t total = qn_query_count(qn_query_of(rank->world, "Heat"));
    size_t owned = 0;
    for (int i = 0; i < size; i++) {
        owned += ranks[i].entities;
        CHECK(ranks[i].entities < 2 * total / (size_t)size);
    }
    CHECK(owned == total && (size == 1 || ranks[0].balances > 1));
}

static uint64_t run_systems(int size, uint32_t threads) {
    test_rank rank;
    uint64_t hash = 0;
    if (join_ranks(&rank, size, &(qn_world_desc){.threads = threads, .checks = QN_CHECKS_ON})) {
        fill_world(&rank);
        qn_system_add(rank.world, &(qn_system_desc){.name = "feel",
                                                    .query = "mut Gain, Position",
                                                    .more_queries = {"Heat"},
                                                    .searches = "Position",
                                                    .batch = feel,
                                                    .context = rank.cluster,
                                                    .parallel = true,
                                                    .grain = 64});
        qn_system_add(rank.world, &(qn_system_desc){.name = "drift",
                                                    .query = "mut Position mut Heat Gain",
                                                    .batch = drift,
                                                    .after = "feel"});
        step_world(&rank, 17);
        hash = hash_cluster(&rank);
        check_loads_are_even(&rank, size);
        leave_ranks(&rank);
    }
    return from_first_rank(hash);
}

static qn_rank_stats stats_after(const test_rank *rank, const char *query, const char *update) {
    qn_rank_stats ranks[RANKS];
    CHECK(qn_update_run(qn_update_create(qn_query_of(rank->world, query), update), NULL) == QN_OK);
    CHECK(qn_cluster_sync(rank->cluster) == QN_OK &&
          qn_cluster_stats(rank->cluster, ranks) == QN_OK);
    return ranks[0];
}

static void check_only_news_is_sent(void) {
    const uint64_t few_bytes = 400; // of counts and loads
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, NULL));
    fill_world(&rank);
    const qn_rank_stats first = stats_after(&rank, "mut Gain @o:Heat, within(Position, 2, @o)",
                                            ".degrees += @o:Heat.degrees");
    const qn_rank_stats unread = stats_after(&rank, "mut Private", ".count += 1");
    CHECK(unread.exchanges == first.exchanges && unread.bytes_sent - first.bytes_sent < few_bytes);
    const qn_rank_stats unchanged = stats_after(&rank, "mut Heat", ".degrees += 0");
    CHECK(unchanged.exchanges == unread.exchanges + 1 &&
          unchanged.bytes_sent - unread.bytes_sent < few_bytes);
    const qn_rank_stats changed = stats_after(&rank, "mut Heat", ".degrees += 1");
    CHECK(changed.bytes_sent - unchanged.bytes_sent > few_bytes);
    leave_ranks(&rank);
}

// Added in any order with rounding, the large terms would swallow the small ones.
static void check_sums_are_exact(void) {
    static const double terms[] = {1e300, 0x1p-1074, -1e300, 3, -0x1p-1074, 0.25, 1e17, -1e17};
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, NULL));
    CHECK(QN_REGISTER(rank.world, Heat, Gain) == QN_OK);
    spread_world(&rank, 1);
    qn_set_resource(rank.world, Gain, {-1});
    for (int i = 0; i < 400; i++) {
        qn_spawn(rank.world, QN(Heat, {-terms[i / 50]}));
    }
    qn_query *query = qn_query_of(rank.world, "mut res Gain Heat");
    qn_summary *summary = qn_summary_create(
        query, &(qn_summary_desc){.text = "sum(Heat.degrees), min(Heat.degrees), count"});
    CHECK(qn_summary_run(summary, NULL) == QN_OK &&
          qn_summary_get(summary, 0, 0).as.real == -162.5);
    CHECK(qn_summary_get(summary, 0, 1).as.real == -1e300 &&
          qn_summary_get(summary, 0, 2).as.integer == 400);
    size_t matches = 0;
    CHECK(qn_update_run(qn_update_create(query, "Gain.degrees += Heat.degrees"), &matches) ==
          QN_OK);
    CHECK(matches == 400 && qn_get_resource(rank.world, Gain)->degrees == -163.5);
    leave_ranks(&rank);
}

// So many are spawned in several turns, and migrate in several exchanges.
static void check_no_rank_holds_all(void) {
    enum {
        COUNT = 16000
    };
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, NULL));
    CHECK(QN_REGISTER(rank.world, Position) == QN_OK);
    CHECK(qn_space_create(rank.world, &(qn_space_desc){.component = QN_ID(Position)}) == QN_OK);
    spread_world(&rank, 1);
    for (int i = 0; i < COUNT; i++) {
        qn_spawn(rank.world, QN(Position, {(float)i, 0, 0}));
    }
    CHECK(qn_cluster_sync(rank.cluster) == QN_OK);
    CHECK(rank.world->index_->record_count < COUNT / 2);
    qn_query *pairs = qn_query_of(rank.world, "@o, within(Position, 1, @o)");
    CHECK(qn_query_count(pairs) == (size_t)2 * (COUNT - 1));
    leave_ranks(&rank);
}

void check_systems(void) {
    check_no_rank_holds_all();
    const uint64_t hash = run_systems(1, 1);
    CHECK(run_systems(3, 1) == hash);
    CHECK(run_systems(2, 2) == hash);
    check_only_news_is_sent();
    check_sums_are_exact();
}
