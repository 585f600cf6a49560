// Systems, sets, timers, states, modules and checkpoints are changed at random, and each run is
// compared with that of a naive schedule, on one thread and on several.
#include "support/fixture.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QN_COMPONENT(A, (int32_t, v));
QN_COMPONENT(B, (int32_t, v));

enum {
    SETS = 5, // the first nodes; the others are systems
    NODES = 16,
    NONE = -1,
    VALUES = 3,  // of the state
    EIGHTHS = 8, // time is counted in these, of a second
    MOST_PASSES = 2,
    MOST_ENTRIES = 1024,
};

// A system or a set.
typedef struct node {
    bool present;
    bool enabled;
    bool in_module;
    int added; // its place in the order added
    int set;
    int before;
    int after;
    int during;
    int on_enter;
    int on_exit;
    int when;   // the resource that must be above zero
    int writes; // the resource that it stirs
    int period;
    bool fixed;
} node;

// What a checkpoint brings back.
typedef struct model_state {
    int timers[NODES];
    int32_t resources[2];
    int mode;
    int entered;
} model_state;

typedef struct entry {
    int node;
    int dt;
    int32_t found; // in its resource
    int applied;   // how many entries there were when it ran
} entry;

typedef struct run_log {
    entry entries[MOST_ENTRIES];
    int count;
} run_log;

typedef struct actor {
    run_log *log;
    node made;
    entry pending;
} actor;

typedef struct trial {
    fixture test;
    random_source random;
    node nodes[NODES];
    int additions;
    model_state now;
    model_state at_checkpoint;
    qn_checkpoint *checkpoint;
    run_log expected;
    run_log actual;
    size_t compared;
} trial;

static const char *const names[NODES] = {"s0", "s1", "s2", "s3", "s4", "a", "b", "c",
                                         "d",  "e",  "f",  "g",  "h",  "i", "j", "k"};
static const char *const values[VALUES] = {"Mode.x", "Mode.y", "Mode.z"};

static int32_t stir(int32_t value, int number) {
    return (value * 3 + number) % 4;
}

// The naive schedule

static bool is_transition(const node *n) {
    return n->on_enter != NONE || n->on_exit != NONE;
}

static bool lies_in(const node *nodes, int inner, int outer) {
    for (int hops = 0; hops <= NODES; hops++) {
        if (inner == NONE || !nodes[inner].present) {
            return false;
        }
        if (inner == outer) {
            return true;
        }
        inner = nodes[inner].set;
    }
    return false;
}

static bool is_rooted(const node *nodes, int number) {
    for (int root = 0; root < NODES; root++) {
        if (nodes[root].set == NONE && lies_in(nodes, number, root)) {
            return true;
        }
    }
    return false;
}

static bool has_edge(const node *nodes, int first, int second) {
    return (nodes[first].before == second || nodes[second].after == first) &&
           is_transition(&nodes[first]) == is_transition(&nodes[second]) &&
           is_rooted(nodes, first) && is_rooted(nodes, second);
}

// Whether anything within one has an edge to anything within the other.
static bool leads(const node *nodes, int first, int second) {
    for (int i = 0; i < NODES; i++) {
        int later = nodes[i].before;
        int earlier = nodes[i].after;
        if (later != NONE && lies_in(nodes, i, first) && lies_in(nodes, later, second) &&
            has_edge(nodes, i, later)) {
            return true;
        }
        if (earlier != NONE && lies_in(nodes, earlier, first) && lies_in(nodes, i, second) &&
            has_edge(nodes, earlier, i)) {
            return true;
        }
    }
    return false;
}

typedef struct ordering {
    int members[NODES]; // in the order added
    int member_count;
    int placed[NODES];
    int placed_count;
    bool begun[NODES];
    bool done[NODES];
    bool cyclic;
} ordering;

static void place(const node *nodes, ordering *order, int number) {
    if (order->begun[number]) {
        order->cyclic |= !order->done[number];
        return;
    }
    order->begun[number] = true;
    for (int i = 0; i < order->member_count; i++) {
        if (order->members[i] != number && leads(nodes, order->members[i], number)) {
            place(nodes, order, order->members[i]);
        }
    }
    order->done[number] = true;
    order->placed[order->placed_count++] = number;
}

static ordering order_members(const node *nodes, int set) {
    ordering order = {0};
    for (int number = 0; number < NODES; number++) {
        if (!nodes[number].present || nodes[number].set != set) {
            continue;
        }
        int at = order.member_count++;
        for (; at > 0 && nodes[order.members[at - 1]].added > nodes[number].added; at--) {
            order.members[at] = order.members[at - 1];
        }
        order.members[at] = number;
    }
    for (int i = 0; i < order.member_count; i++) {
        place(nodes, &order, order.members[i]);
    }
    return order;
}

static bool has_cycle(const node *nodes) {
    for (int i = 0; i < NODES; i++) {
        for (int j = 0; j < NODES; j++) {
            if (has_edge(nodes, i, j) && (lies_in(nodes, i, j) || lies_in(nodes, j, i))) {
                return true;
            }
        }
    }
    for (int set = NONE; set < SETS; set++) {
        if (order_members(nodes, set).cyclic) {
            return true;
        }
    }
    return false;
}

static void run_node(trial *t, int number, int dt, bool alone);

static void run_members(trial *t, int set, int dt) {
    ordering order = order_members(t->nodes, set);
    for (int i = 0; i < order.placed_count; i++) {
        if (!is_transition(&t->nodes[order.placed[i]])) {
            run_node(t, order.placed[i], dt, false);
        }
    }
}

static void run_node(trial *t, int number, int dt, bool alone) {
    const node *n = &t->nodes[number];
    if (!n->enabled || (n->during != NONE && n->during != t->now.entered)) {
        return;
    }
    int period = alone ? 0 : n->period;
    int total = t->now.timers[number] + dt;
    if (total < period) {
        t->now.timers[number] = total;
        return;
    }
    if (n->when != NONE && t->now.resources[n->when] == 0) {
        return;
    }
    int passes = 1;
    if (period > 0) {
        t->now.timers[number] = total % period;
        passes = n->fixed ? total / period : 1;
        dt = n->fixed ? period : total - total % period;
    }
    if (number < SETS) {
        for (int pass = 0; pass < passes && pass < MOST_PASSES; pass++) {
            run_members(t, number, dt);
        }
        return;
    }
    int32_t found = n->writes != NONE ? t->now.resources[n->writes] : 0;
    if (n->writes != NONE) {
        t->now.resources[n->writes] = stir(found, number);
    }
    assert_true(t->expected.count < MOST_ENTRIES);
    t->expected.entries[t->expected.count++] = (entry){number, dt, found, 0};
}

static void run_transition(trial *t, bool enters, int dt) {
    ordering order = order_members(t->nodes, NONE);
    for (int i = 0; i < order.placed_count; i++) {
        const node *n = &t->nodes[order.placed[i]];
        if (t->now.entered != NONE && (enters ? n->on_enter : n->on_exit) == t->now.entered) {
            run_node(t, order.placed[i], dt, false);
        }
    }
}

static void forget_unused_timers(trial *t) {
    for (int number = 0; number < NODES; number++) {
        if (!t->nodes[number].present || t->nodes[number].period == 0) {
            t->now.timers[number] = 0;
        }
    }
}

static void step_model(trial *t, int dt) {
    forget_unused_timers(t);
    if (t->now.entered != t->now.mode) {
        run_transition(t, false, dt);
        t->now.entered = t->now.mode;
        run_transition(t, true, dt);
    }
    run_members(t, NONE, dt);
}

// The world

static qn_status log_entry(qn_world *world, void *context) {
    (void)world;
    actor *self = context;
    assert_true(self->log->count < MOST_ENTRIES);
    self->log->entries[self->log->count++] = self->pending;
    return QN_OK;
}

static void act(qn_iter *it, void *context) {
    actor *self = context;
    self->pending.dt = (int)(it->dt * EIGHTHS);
    self->pending.applied = self->log->count;
    if (self->made.writes != NONE && qn_next(it)) {
        int32_t *value =
            self->made.writes == 0 ? &qn_write_resource(it, A)->v : &qn_write_resource(it, B)->v;
        self->pending.found = *value;
        *value = stir(*value, self->pending.node);
    }
    qn_defer(it->world, log_entry, NULL, self);
}

static const char *text_for(const char *const *texts, int index) {
    return index != NONE ? texts[index] : NULL;
}

static qn_status add_to_world(trial *t, int number, const node *n) {
    static const char *const conditions[] = {"res A, A.v > 0", "res B, B.v > 0"};
    static const char *const queries[] = {"mut res A", "mut res B"};
    double seconds = (double)n->period / EIGHTHS;
    if (number < SETS) {
        return qn_system_set_add(t->test.world,
                                 &(qn_system_set_desc){.name = names[number],
                                                       .set = text_for(names, n->set),
                                                       .before = text_for(names, n->before),
                                                       .after = text_for(names, n->after),
                                                       .when = text_for(conditions, n->when),
                                                       .during = text_for(values, n->during),
                                                       .every = n->fixed ? 0 : seconds,
                                                       .fixed = n->fixed ? seconds : 0,
                                                       .max_passes = n->fixed ? MOST_PASSES : 0});
    }
    actor *self = malloc(sizeof *self);
    assert_non_null(self);
    *self = (actor){&t->actual, *n, {.node = number}};
    qn_status status =
        qn_system_add(t->test.world, &(qn_system_desc){.name = names[number],
                                                       .query = text_for(queries, n->writes),
                                                       .run = act,
                                                       .context = self,
                                                       .release = free,
                                                       .exclusive = number == NODES - 1,
                                                       .set = text_for(names, n->set),
                                                       .before = text_for(names, n->before),
                                                       .after = text_for(names, n->after),
                                                       .when = text_for(conditions, n->when),
                                                       .during = text_for(values, n->during),
                                                       .on_enter = text_for(values, n->on_enter),
                                                       .on_exit = text_for(values, n->on_exit),
                                                       .every = seconds});
    if (status != QN_OK) {
        free(self);
    }
    return status;
}

// The operations

static int below(trial *t, int limit) {
    return random_below(&t->random, limit);
}

static int maybe(trial *t, int one_in, int limit) {
    return random_one_in(&t->random, one_in) ? below(t, limit) : NONE;
}

static node invent(trial *t, int number) {
    node n = {.present = true, .enabled = true, .set = NONE, .on_enter = NONE, .on_exit = NONE};
    n.before = maybe(t, 5, NODES);
    n.after = maybe(t, 5, NODES);
    n.during = maybe(t, 6, VALUES);
    n.when = maybe(t, 4, 2);
    n.writes = maybe(t, 2, 2);
    if (number >= SETS && below(t, 6) == 0) {
        n.on_enter = below(t, VALUES);
        n.on_exit = maybe(t, 2, VALUES);
        return n;
    }
    n.set = maybe(t, 2, SETS);
    n.period = 1 + maybe(t, number < SETS ? 2 : 5, 6);
    n.fixed = number < SETS && n.period > 0 && below(t, 3) != 0;
    return n;
}

static bool nests_in_itself(const node *nodes, int number) {
    return lies_in(nodes, nodes[number].set, number);
}

static void add_node(trial *t, bool in_module) {
    int number = below(t, NODES);
    node old = t->nodes[number];
    node n = invent(t, number);
    n.in_module = in_module;
    n.added = old.present ? old.added : t->additions++;
    t->nodes[number] = n;
    qn_status expected = QN_OK;
    if (n.set != NONE && !t->nodes[n.set].present) {
        expected = QN_ERROR_NOT_FOUND;
    } else if (nests_in_itself(t->nodes, number) || has_cycle(t->nodes)) {
        expected = QN_ERROR_CYCLE;
    }
    assert_status(add_to_world(t, number, &n), expected);
    if (expected != QN_OK) {
        t->nodes[number] = old;
    }
}

static void remove_or_switch(trial *t) {
    int number = below(t, NODES);
    node *n = &t->nodes[number];
    qn_status expected = n->present ? QN_OK : QN_ERROR_NOT_FOUND;
    if (below(t, 3) == 0) {
        assert_status(qn_system_remove(t->test.world, names[number]), expected);
        n->present = false;
    } else {
        n->enabled = below(t, 3) != 0;
        assert_status(qn_system_enable(t->test.world, names[number], n->enabled), expected);
    }
}

// It replaces and removes at random, and then fails, after which nothing may show of it.
static qn_status define_and_fail(qn_world *world, void *context) {
    trial *t = context;
    for (int changes = below(t, 6); changes > 0; changes--) {
        int number = below(t, NODES);
        node n = invent(t, number);
        if (below(t, 3) == 0) {
            qn_system_remove(world, names[number]);
        } else {
            add_to_world(t, number, &n);
        }
    }
    return QN_ERROR_IO;
}

static qn_status define_some(qn_world *world, void *context) {
    (void)world;
    trial *t = context;
    for (int additions = below(t, 4); additions > 0; additions--) {
        add_node(t, true);
    }
    return QN_OK;
}

static void define_module(trial *t) {
    qn_module_desc desc = {.name = "module", .define = define_and_fail, .context = t};
    if (below(t, 2) == 0) {
        assert_status(qn_module_define(t->test.world, &desc), QN_ERROR_IO);
        return;
    }
    qn_module_remove(t->test.world, desc.name);
    for (int number = 0; number < NODES; number++) {
        t->nodes[number].present &= !t->nodes[number].in_module;
    }
    desc.define = define_some;
    assert_ok(qn_module_define(t->test.world, &desc));
}

static void compare_runs(trial *t) {
    const entry *actual = t->actual.entries;
    assert_int_equal(t->actual.count, t->expected.count);
    for (int i = 0; i < t->actual.count; i++) {
        assert_int_equal(actual[i].node, t->expected.entries[i].node);
        assert_int_equal(actual[i].dt, t->expected.entries[i].dt);
        assert_int_equal(actual[i].found, t->expected.entries[i].found);
        // What had not been applied when it ran must be from nothing that is ordered before it.
        for (int j = actual[i].applied; j < i; j++) {
            for (int a = actual[j].node; a != NONE; a = t->nodes[a].set) {
                for (int b = actual[i].node; b != NONE; b = t->nodes[b].set) {
                    assert_false(has_edge(t->nodes, a, b));
                }
            }
        }
    }
    for (int number = 0; number < NODES; number++) {
        const node *n = &t->nodes[number];
        if (n->present && n->period > t->now.timers[number]) {
            double seconds = qn_system_set_fraction(t->test.world, names[number]) * n->period;
            assert_int_equal((int)(seconds * 100 + 0.5), t->now.timers[number] * 100);
        }
    }
    t->compared += (size_t)t->actual.count;
    t->actual.count = 0;
    t->expected.count = 0;
}

static void run_both(trial *t) {
    int dt = 1 + below(t, 8);
    int set = maybe(t, 4, SETS);
    qn_status status = QN_OK;
    if (set != NONE && is_rooted(t->nodes, set)) {
        forget_unused_timers(t);
        run_node(t, set, dt, true);
        status = qn_system_set_run(t->test.world, names[set], (double)dt / EIGHTHS);
    } else {
        step_model(t, dt);
        status = qn_step(t->test.world, (double)dt / EIGHTHS);
    }
    // A name in `before` or `after` may be unknown.
    assert_true(status == QN_OK || status == QN_ERROR_NOT_FOUND);
    compare_runs(t);
}

static void take_or_restore(trial *t) {
    if (t->checkpoint == NULL) {
        t->checkpoint = qn_checkpoint_take(t->test.world);
        t->at_checkpoint = t->now;
        return;
    }
    assert_ok(qn_checkpoint_restore(t->test.world, t->checkpoint));
    qn_checkpoint_destroy(t->checkpoint);
    t->checkpoint = NULL;
    t->now = t->at_checkpoint;
}

static void operate(trial *t) {
    int choice = below(t, 20);
    if (choice < 7) {
        add_node(t, false);
    } else if (choice < 9) {
        remove_or_switch(t);
    } else if (choice < 11) {
        t->now.mode = below(t, VALUES);
        assert_ok(qn_state_set(t->test.world, "Mode", strchr(values[t->now.mode], '.') + 1));
    } else if (choice == 11) {
        take_or_restore(t);
    } else if (choice == 12) {
        define_module(t);
    } else {
        run_both(t);
    }
}

static size_t run_trial(uint64_t seed, uint32_t threads) {
    trial *t = calloc(1, sizeof *t);
    assert_non_null(t);
    t->random.state = seed;
    t->now = (model_state){.resources = {1, 1}, .entered = NONE};
    fixture_open(&t->test, &(qn_world_desc){.threads = threads});
    qn_world *world = t->test.world;
    qn_world_set_error_handler(world, (qn_error_handler){0});
    assert_ok(QN_REGISTER(world, A, B));
    assert_ok(qn_set_resource(world, A, {1}));
    assert_ok(qn_set_resource(world, B, {1}));
    assert_ok(qn_state_add(world, "Mode", "x y z"));
    for (int operation = 0; operation < 250; operation++) {
        operate(t);
    }
    size_t compared = t->compared;
    fixture_close(&t->test);
    free(t);
    return compared;
}

// QUOIN_SEEDS asks for a longer search.
static void the_schedule_runs_what_a_naive_one_does(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : 40;
    size_t compared = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        compared += run_trial(seed, 1);
        compared += seed % 4 == 0 ? run_trial(seed, 3) : 0;
    }
    assert_true(compared > 100 * seeds);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_schedule_runs_what_a_naive_one_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
