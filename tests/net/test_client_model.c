// A client follows a world with long lists of children, links and references, over a bad link,
// while its own world is restored, loaded and cleared at random. With every other seed it also
// predicts despawns, and rewinds. The story runs again with each of its allocations failing in
// turn.
#include "digest.h"
#include "rig.h"

#include "support/random.h"

#include <quoin/snapshot.h>

#include <stdlib.h>

QN_COMPONENT(Guards, (qn_entity, from));   // a relation with many targets
QN_COMPONENT(Knows, (qn_entity, through)); // the same, but symmetric

enum {
    HUBS = 2,
    MOST_CROWD = 100,
};

static const char *const sent[] = {"Count", "Notes", "ChildOf", "Guards", "Knows", NULL};

typedef struct trial {
    rig net;
    player *who;
    random_source random;
    bool predicts;
    int crowd_size;
    qn_entity hubs[HUBS];
    qn_entity crowd[MOST_CROWD];
    qn_checkpoint *checkpoint;
    qn_snapshot_load_desc snapshot;
    uint64_t sum_seen; // by the observers of this read, or zero
    int setbacks;
} trial;

static int below(trial *run, int limit) {
    return random_below(&run->random, limit);
}

// The padding spreads the crowd over many datagrams.
static qn_entity someone(trial *run, int index) {
    qn_world *world = run->net.world;
    if (!qn_alive(world, run->crowd[index])) {
        int64_t padding[12];
        for (size_t i = 0; i < COUNT_OF(padding); i++) {
            padding[i] = (int64_t)random_bits(&run->random);
        }
        run->crowd[index] = qn_spawn(world, QN(Count, {index}),
                                     QN(Notes, {.numbers = {padding, COUNT_OF(padding), 0}}));
        qn_link(world, run->crowd[index], ChildOf, run->hubs[index % 8 == 0]);
    }
    return run->crowd[index];
}

static qn_entity anyone(trial *run) {
    return someone(run, below(run, run->crowd_size));
}

static int by_shuffled_slot(const qn_world *world, qn_entity a, qn_entity b, void *salt) {
    (void)world;
    uint32_t factor = *(const uint32_t *)salt;
    return (int)(qn_entity_slot(a) * factor % 257) - (int)(qn_entity_slot(b) * factor % 257);
}

static void shuffle_children(trial *run, qn_entity hub) {
    qn_sort_sources_id(run->net.world, hub, QN_ID(ChildOf), by_shuffled_slot,
                       &(uint32_t){(uint32_t)below(run, 256) + 1});
}

static void list_crowd(trial *run, qn_entity hub) {
    Target targets[20];
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        targets[i].who = anyone(run);
        targets[i].other = anyone(run);
        qn_entity guarded = anyone(run);
        qn_link(run->net.world, hub, Guards, guarded, {targets[i].who});
        qn_link(run->net.world, hub, Knows, guarded, {targets[i].other});
    }
    qn_set(run->net.world, hub, Notes, {.targets = {targets, COUNT_OF(targets), 0}});
}

static void edit_server(trial *run) {
    qn_world *world = run->net.world;
    qn_entity hub = run->hubs[below(run, HUBS)];
    qn_entity entity = anyone(run);
    int choice = below(run, 24);
    if (choice < 8) {
        qn_despawn(world, entity);
    } else if (choice < 12) {
        qn_link(world, entity, ChildOf, hub);
    } else if (choice < 15) {
        qn_link(world, entity, Guards, hub, {hub});
        qn_link(world, entity, Knows, hub, {hub});
    } else if (choice < 18) {
        qn_unlink(world, hub, Guards, entity);
        qn_unlink(world, hub, Knows, entity);
    } else if (choice == 18) {
        shuffle_children(run, hub);
    } else if (choice == 19) {
        list_crowd(run, hub);
    } else if (choice == 20) {
        qn_remove_resource(world, Target);
    } else if (choice == 21) {
        qn_set_resource(world, Target, {entity, hub});
    } else {
        qn_set(world, hub, Count, {choice + below(run, 9)});
    }
}

static void forget_past(trial *run) {
    qn_checkpoint_destroy(run->checkpoint);
    qn_memory_resize(run->who->away.world, (void *)run->snapshot.bytes, 0);
    run->checkpoint = NULL;
    run->snapshot.bytes = NULL;
}

static void save_past(trial *run) {
    qn_world *away = run->who->away.world;
    run->checkpoint = qn_checkpoint_take(away);
    run->snapshot.bytes = qn_snapshot_save_bytes(away, NULL, &run->snapshot.length);
    run->snapshot.replace = true;
}

// The stranger takes a handle that the client may remember.
static void set_back(trial *run) {
    qn_world *away = run->who->away.world;
    int how = below(run, 4);
    if (how == 0) {
        assert_ok(qn_world_clear(away));
    } else if (how == 1) {
        assert_ok(qn_snapshot_load(away, &run->snapshot));
    } else {
        assert_ok(qn_checkpoint_restore(away, run->checkpoint));
    }
    if (how % 2 == 1) {
        forget_past(run);
    }
    qn_spawn(away, QN(Networked), QN(Count, {-1}));
    run->setbacks++;
}

// A hub takes its children with it.
static void despawn_a_copy(trial *run) {
    qn_entity remote = below(run, 4) == 0 ? run->hubs[0] : run->crowd[below(run, run->crowd_size)];
    qn_entity copy = qn_client_entity(run->who->client, remote);
    if (copy != 0) {
        assert_ok(qn_despawn(run->who->away.world, copy));
    }
}

static void rewind_if_predicting(trial *run) {
    if (run->predicts) {
        assert_ok(qn_client_rewind(run->who->client, &(qn_rewind){0}));
        run->sum_seen = 0;
    }
}

static qn_entity if_alive(qn_entity entity, void *world) {
    return qn_alive(world, entity) ? entity : 0;
}

static qn_entity remote_of(qn_entity entity, void *client) {
    return qn_client_remote(client, entity);
}

static viewpoint at_client(const trial *run) {
    return (viewpoint){run->who->away.world, sent, NULL, false, remote_of, run->who->client};
}

static uint64_t sum_of_hubs(const trial *run) {
    viewpoint view = at_client(run);
    uint64_t sum = 1;
    for (int i = 0; i < HUBS; i++) {
        qn_entity copy = qn_client_entity(run->who->client, run->hubs[i]);
        sum += copy != 0 ? digest_entity(&view, copy) << 1 : 0;
    }
    return sum;
}

// The first observer of a datagram finds the lists as they are once it has been read.
static void note_sum(const qn_event *event, void *context) {
    trial *run = context;
    if (run->sum_seen == 0 && qn_client_remote(run->who->client, event->entity) != 0) {
        run->sum_seen = sum_of_hubs(run);
    }
}

static void check_sum(rig *net, player *reader) {
    (void)reader;
    trial *run = net->context;
    assert_true(run->sum_seen == 0 || run->sum_seen == sum_of_hubs(run));
    run->sum_seen = 0;
}

static bool is_equal_at_client(trial *run, qn_entity entity) {
    viewpoint here = {run->net.world, sent, NULL, true, if_alive, run->net.world};
    viewpoint there = at_client(run);
    return digest_entity(&here, entity) == digest_entity(&there, rig_copy(run->who, entity));
}

static void check_equal(trial *run) {
    qn_world *away = run->who->away.world;
    for (int i = 0; i < HUBS; i++) {
        assert_true(is_equal_at_client(run, run->hubs[i]));
    }
    for (int i = 0; i < run->crowd_size; i++) {
        assert_true(!qn_alive(run->net.world, run->crowd[i]) ||
                    is_equal_at_client(run, run->crowd[i]));
    }
    assert_int_equal(rig_count(away, "Entity, !Networked !IsResource"),
                     rig_count(run->net.world, "Entity, !IsResource"));
    assert_int_equal(rig_count(away, "Networked Count.n < 0 !Notes !ChildOf"),
                     rig_count(away, "Networked"));
    const Target *kept = qn_get_resource(run->net.world, Target);
    const Target *copy = qn_get_resource(away, Target);
    assert_int_equal(copy != NULL, kept != NULL);
    if (kept != NULL && copy != NULL) {
        assert_int_equal(copy->who, qn_client_entity(run->who->client, kept->who));
    }
}

static trial *trial_open(uint64_t seed, int crowd_size) {
    trial *run = calloc(1, sizeof *run);
    assert_non_null(run);
    run->random.state = seed;
    run->crowd_size = crowd_size;
    rig_open(&run->net);
    rig_serve(&run->net, NULL);
    run->predicts = seed % 2 == 1;
    run->who =
        rig_add(&run->net, NULL, &(qn_client_desc){.predicted = run->predicts ? "Count" : NULL});
    qn_register(run->net.world, Guards, .is = {.relation = true, .many = true});
    qn_register(run->who->away.world, Guards, .is = {.relation = true, .many = true});
    const qn_component_options mutual = {.relation = true, .many = true, .symmetric = true};
    qn_register(run->net.world, Knows, .is = mutual);
    qn_register(run->who->away.world, Knows, .is = mutual);
    rig_await(&run->net, run->who);
    qn_spawn_many(run->net.world, HUBS, run->hubs, QN(Count));
    for (int i = 0; i < crowd_size; i++) {
        someone(run, i);
    }
    shuffle_children(run, run->hubs[0]);
    list_crowd(run, run->hubs[0]);
    list_crowd(run, run->hubs[0]);
    qn_set_resource(run->net.world, Target, {run->crowd[0], 0});
    return run;
}

static void trial_close(trial *run) {
    forget_past(run);
    rig_close(&run->net);
    free(run);
}

static void play_round(trial *run, int round) {
    rig_weather(run->who, (qn_lossy_desc){.loss = 0.3, .repeats = 0.1, .jitter = 0.1});
    // The first rounds leave the client alone, as a setback would mend what has gone wrong.
    for (int tick = 0; tick < 20; tick++) {
        for (int edits = round == 0 ? 0 : below(run, 4); edits > 0; edits--) {
            edit_server(run);
        }
        if (round >= 2 && below(run, 5) == 0) {
            (run->checkpoint == NULL ? save_past : set_back)(run);
        }
        if (run->predicts && below(run, 3) == 0) {
            rewind_if_predicting(run);
            despawn_a_copy(run);
        }
        rig_run(&run->net, 1);
        run->sum_seen = 0;
    }
    rig_weather(run->who, (qn_lossy_desc){0});
    rig_run(&run->net, 60);
    rewind_if_predicting(run);
    check_equal(run);
}

// QUOIN_SEEDS asks for a longer search.
static void a_client_converges_through_loss_and_setbacks(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : 10;
    int setbacks = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        trial *run = trial_open(seed, MOST_CROWD);
        run->net.context = run;
        run->net.after_read = check_sum;
        qn_observer_add(run->who->away.world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                                  .component = QN_ID(Count),
                                                                  .callback = note_sum,
                                                                  .context = run});
        for (int round = 0; round < 5; round++) {
            play_round(run, round);
        }
        setbacks += run->setbacks;
        trial_close(run);
    }
    assert_in_range(setbacks, 3 * seeds, INT32_MAX);
}

// The client's calls may run out of memory.
static void exchange_carelessly(trial *run) {
    rig *net = &run->net;
    qn_datagrams datagrams;
    net->now += 0.1;
    assert_ok(qn_server_capture(net->server));
    assert_ok(qn_peer_write(run->who->peer, net->now, &datagrams));
    for (size_t i = 0; i < datagrams.count; i++) {
        qn_client_read(run->who->client, net->now, datagrams.items[i]);
    }
    if (run->predicts) {
        qn_client_rewind(run->who->client, &(qn_rewind){0});
    }
    qn_client_write(run->who->client, net->now, &datagrams);
    for (size_t i = 0; i < datagrams.count; i++) {
        assert_ok(qn_peer_read(run->who->peer, net->now, datagrams.items[i]));
    }
}

typedef enum hardship {
    JOIN,
    RESTORE,
    PREDICTED_DESPAWN,
    HARDSHIPS,
} hardship;

// Returns whether the allocation was reached.
static bool survive(size_t nth, hardship what) {
    trial *run = trial_open(what == PREDICTED_DESPAWN ? 1 : 2, 40);
    fixture *away = &run->who->away;
    if (what == PREDICTED_DESPAWN) {
        rig_run(&run->net, 8);
        assert_ok(qn_despawn(away->world, rig_copy(run->who, run->hubs[0])));
    } else if (what == RESTORE) {
        rig_run(&run->net, 8);
        save_past(run);
        for (int i = 0; i < 10; i++) {
            edit_server(run);
        }
        rig_run(&run->net, 4);
        assert_ok(qn_checkpoint_restore(away->world, run->checkpoint));
    }
    allocator_fail(&away->allocator, nth, FAIL_ONCE);
    for (int tick = 0; tick < 8; tick++) {
        exchange_carelessly(run);
    }
    bool was_reached = away->allocator.refusals > 0;
    allocator_recover(&away->allocator);
    if (away->unclaimed_errors > 0) {
        assert_reported(away, QN_ERROR_MEMORY, "");
    }
    rig_run(&run->net, 30);
    rewind_if_predicting(run);
    check_equal(run);
    trial_close(run);
    return was_reached;
}

static void a_join_a_restore_and_a_rewind_survive_each_failed_allocation(void **state) {
    (void)state;
    for (hardship what = JOIN; what < HARDSHIPS; what++) {
        size_t nth = 1;
        while (survive(nth, what)) {
            nth++;
        }
        assert_in_range(nth, 10, SIZE_MAX);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_converges_through_loss_and_setbacks),
        cmocka_unit_test(a_join_a_restore_and_a_rewind_survive_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
