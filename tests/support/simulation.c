#include "simulation.h"

#include "dump.h"
#include "random.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every value is laid out as a Cell.
QN_COMPONENT(Cell, (int32_t, v));
QN_COMPONENT(A, (int32_t, v));
QN_COMPONENT(B, (int32_t, v));
QN_COMPONENT(C, (int32_t, v));
QN_COMPONENT(D, (int32_t, v));
QN_COMPONENT(Likes, (int32_t, v));
QN_COMPONENT(Note, (qn_string, text));
QN_TAG(T);
QN_TAG(S);

enum {
    POPULATION = 500,
    SYSTEMS = 16,
    MAX_PARTS = 64,
    STEPS = 5,
    SECOND_QUERIES = 2
};

// Each part of a system writes its own digest and count alone.
typedef struct actor {
    simulation *owner;
    int number;
    bool exclusive;
    bool marks_rows;
    size_t query_count;
    uint64_t digests[MAX_PARTS];
    size_t batches[MAX_PARTS];
} actor;

struct simulation {
    fixture test;
    simulation_result *result;
    size_t length; // of the trace
    qn_entity elders[POPULATION];
    actor actors[SYSTEMS];
    uint64_t events;   // a digest, in order
    uint64_t failures; // a digest in no order, as threads report when they come to it
    qn_error finding;  // of a debug check
};

static uint64_t mix(uint64_t digest, uint64_t more) {
    return random_bits(&(random_source){digest * 31 + more});
}

static qn_component value_kind(uint64_t choice) {
    const qn_component kinds[] = {QN_ID(A), QN_ID(B), QN_ID(C), QN_ID(D)};
    return kinds[choice % COUNT_OF(kinds)];
}

static qn_status spawn_in_turn(qn_world *world, void *context) {
    simulation *run = context;
    run->events = mix(run->events, qn_spawn(world, QN(A, {7}), QN(B, {8})));
    return QN_OK;
}

static int by_handle(const qn_world *world, qn_entity a, qn_entity b, void *context) {
    (void)world;
    (void)context;
    return (a < b) - (a > b);
}

// Returns the handle of what it spawned, if it was given one.
static qn_entity change(simulation *run, qn_world *world, qn_entity entity, uint64_t dice) {
    const qn_entity other = run->elders[(dice >> 16) % POPULATION];
    const qn_component kind = value_kind(dice >> 32);
    const qn_component tag = (dice >> 34) % 2 == 0 ? QN_ID(T) : QN_ID(S);
    const Cell cell = {(int32_t)((dice >> 40) % 100)};
    const qn_entity pair[] = {entity, run->elders[(dice >> 48) % POPULATION]};
    qn_entity born[2] = {0};
    // clang-format off
    switch (dice % 24) {
    case 0: case 1: qn_set_id(world, entity, kind, sizeof cell, &cell); break;
    case 2: qn_set_id(world, other, kind, sizeof cell, &cell); break;
    case 3: qn_add_id(world, entity, tag); break;
    case 4: qn_remove_id(world, entity, tag); break;
    case 5: qn_remove_id(world, entity, kind); break;
    case 6: born[0] = qn_spawn(world, QN(A, {cell.v}), QN(C), QN(Note, {"born"})); break;
    case 7: qn_spawn_many(world, 2, born, QN(B), QN(D), QN(T)); break;
    case 8: born[0] = qn_clone(world, entity); break;
    case 9: qn_despawn(world, entity); break;
    case 10: qn_despawn_many(world, pair, 2); break;
    case 11: qn_link(world, entity, ChildOf, other); break;
    case 12: qn_link(world, entity, Likes, other, {cell.v}); break;
    case 13: qn_unlink_all(world, entity, ChildOf); break;
    case 14: qn_replace(world, other, Likes, .entities = pair, .count = 2); break;
    case 15:
        qn_sort_sources(world, other, ChildOf, by_handle, NULL);
        qn_group_sources_id(world, cell.v < 50 ? QN_ID(ChildOf) : QN_ID(Likes));
        break;
    case 16: qn_set_resource_id(world, kind, sizeof cell, &cell); break;
    case 17: qn_remove_resource(world, B); break;
    case 18: qn_emit(world, other, Cell, cell); break;
    case 19: qn_defer(world, spawn_in_turn, NULL, run); break;
    case 20: qn_enable(world, other, cell.v >= 30); break;
    case 21: qn_clear(world, entity); break;
    case 22: qn_set(world, entity, Note, {cell.v < 50 ? "low" : "high"}); break;
    default: qn_fail(world, cell.v < 50 ? QN_ERROR_IO : QN_ERROR_LIMIT, "%d", (int)cell.v);
    }
    // clang-format on
    if (born[0] != 0) {
        qn_link(world, born[0], ChildOf, other);
    }
    return born[0] ^ born[1] << 1;
}

static void write_fetch(const actor *self, qn_iter *it, const qn_fetch *fetch, size_t row,
                        uint64_t dice) {
    const qn_component kind = fetch->kind == QN_FETCH_ALL ? QN_ID(C) : fetch->component;
    const bool by_row = self->marks_rows && !fetch->resource;
    Cell *cells = fetch->resource ? qn_write_resource_id(it, kind, sizeof(Cell))
                  : by_row        ? qn_write_unmarked_id(it, kind, sizeof(Cell))
                                  : qn_write_id(it, kind, sizeof(Cell));
    if (cells != NULL) {
        cells[fetch->resource ? 0 : row].v = (int32_t)(dice % 100);
    }
    if (cells != NULL && by_row) {
        qn_mark_id(it, kind, row);
    }
}

static void visit(actor *self, qn_iter *it, const qn_query *query, uint32_t part) {
    size_t count;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    uint64_t digest = mix(self->digests[part], it->count);
    for (size_t row = 0; row < it->count; row++) {
        digest = mix(digest, it->entities[row]);
        for (size_t i = 0; i < count; i++) {
            const Cell *cell = qn_iter_item(it, i, row);
            digest = mix(digest, cell == NULL ? 100 : (uint64_t)cell->v);
            if (fetches[i].mut && digest % 8 == 0) {
                write_fetch(self, it, &fetches[i], row, digest >> 8);
            }
        }
        if (it->entities[row] != 0 && mix(digest, 1) % 48 == 0) {
            digest = mix(digest, change(self->owner, it->world, it->entities[row], digest));
        }
    }
    self->digests[part] = digest;
}

static void run_other_queries(actor *self, qn_iter *it) {
    for (size_t number = 1; number < self->query_count; number++) {
        qn_query *query = qn_system_query(it, number);
        const qn_entity elder = self->owner->elders[self->digests[it->part] % POPULATION];
        self->digests[it->part] = mix(self->digests[it->part], qn_query_match(query, elder, NULL));
        for (qn_iter inner = qn_query_iter(query); qn_next(&inner);) {
            visit(self, &inner, query, it->part);
        }
    }
}

static void act_on_batch(qn_iter *it, void *context) {
    actor *self = context;
    if (it->part >= MAX_PARTS) {
        abort();
    }
    if (self->batches[it->part]++ == 0) {
        // The work is so small that the stepping thread would often do it all.
        sched_yield();
        run_other_queries(self, it);
    }
    visit(self, it, qn_system_query(it, 0), it->part);
}

static void act_once(qn_iter *it, void *context) {
    actor *self = context;
    while (qn_next(it)) {
        act_on_batch(it, self);
    }
    if (self->exclusive) {
        qn_world *world = self->owner->test.world;
        self->digests[0] = mix(self->digests[0], qn_spawn(world, QN(A, {1}), QN(D, {2})));
        if (self->number % 2 == 0) {
            self->digests[0] = mix(self->digests[0], qn_schedule_run(world, "inner", 1));
        }
    }
}

static const char *pick(random_source *random, const char *const *texts, size_t count) {
    return texts[random_below(random, (int)count)];
}

static const char *invent_query(random_source *random, char text[128]) {
    static const char *const fetches[] = {"mut A",
                                          "mut B",
                                          "mut C",
                                          "mut D",
                                          "mut A B",
                                          "mut B ?C",
                                          "?mut C D",
                                          "A",
                                          "B ?D",
                                          "Entity",
                                          "Entity",
                                          "any(mut A C)",
                                          "mut A res A",
                                          "B ?res B",
                                          "C mut res C",
                                          "mut A ?ChildOf:A",
                                          "mut B ChildOf:C",
                                          "?ChildOf+:D",
                                          "Likes A",
                                          "mut * except(A B)"};
    static const char *const filters[] = {"T",
                                          "!T",
                                          "S",
                                          "!S",
                                          "T !S",
                                          "!T S",
                                          ">A",
                                          ">B",
                                          "+C",
                                          ">D !S",
                                          ">A !T",
                                          "A.v < 50 !S",
                                          "B.v > 30 S",
                                          "T | >C",
                                          "!ChildOf",
                                          ">ChildOf",
                                          "Likes{T}",
                                          "ChildOf+{>B}",
                                          ">sources(Likes)",
                                          "allow(IsResource) allow(Disabled)"};
    const char *fetch = pick(random, fetches, COUNT_OF(fetches));
    (void)snprintf(text, 128, "%s, %s", fetch, pick(random, filters, COUNT_OF(filters)));
    return text;
}

// A system that is refused is left out; that too must happen alike on any number of threads.
static void add_system(simulation *run, random_source *random, int number) {
    static const char *const conditions[] = {"res B", "Entity, >C", "Entity, D.v == 7", "S !T"};
    static const char *const schedules[] = {"late", "inner", NULL, NULL, NULL, NULL, NULL, NULL};
    char texts[SECOND_QUERIES + 1][128];
    char name[16];
    char neighbour[16];
    (void)snprintf(name, sizeof name, "s%d", number);
    (void)snprintf(neighbour, sizeof neighbour, "s%d", random_below(random, SYSTEMS));
    actor *self = &run->actors[number];
    *self = (actor){
        .owner = run, .number = number, .marks_rows = random_one_in(random, 2), .query_count = 1};
    qn_system_desc desc = {.name = name, .context = self, .grain = 64};
    desc.query = invent_query(random, texts[0]);
    desc.schedule = pick(random, schedules, COUNT_OF(schedules));
    for (; self->query_count <= SECOND_QUERIES && random_one_in(random, 4); self->query_count++) {
        desc.more_queries[self->query_count - 1] = invent_query(random, texts[self->query_count]);
    }
    desc.when = random_one_in(random, 6) ? pick(random, conditions, COUNT_OF(conditions)) : NULL;
    desc.sort_by = random_one_in(random, 10) ? "B.v" : NULL;
    desc.before = random_one_in(random, 14) ? neighbour : NULL;
    desc.after = random_one_in(random, 14) ? neighbour : NULL;
    desc.spawns = random_one_in(random, 5);
    const int manner = random_below(random, 16);
    desc.parallel = manner < 6;
    desc.main_thread = manner == 8 || manner == 9 || manner == 10;
    desc.exclusive = self->exclusive = manner == 15;
    *(manner < 10 ? &desc.batch : &desc.run) = manner < 10 ? act_on_batch : act_once;
    run->result->systems += qn_system_add(run->test.world, &desc) == QN_OK;
}

static void observe(const qn_event *event, void *context) {
    simulation *run = context;
    const uint64_t what = mix(event->component.id, event->kind);
    run->events = mix(mix(mix(run->events, what), event->entity), event->target);
    run->result->events++;
    if (event->entity != 0 && run->events % 16 == 0) {
        change(run, event->world, event->entity, mix(run->events, 1));
    }
}

static void add_observers(simulation *run, random_source *random) {
    for (int on = QN_ON_ADD; on <= QN_ON_EMIT; on++) {
        const qn_component relation = random_one_in(random, 2) ? QN_ID(ChildOf) : QN_ID(Likes);
        const qn_component value = value_kind(random_bits(random));
        const qn_observer_desc desc = {.on = (qn_event_kind)on,
                                       .component = on == QN_ON_EMIT   ? QN_ID(Cell)
                                                    : on >= QN_ON_LINK ? relation
                                                                       : value,
                                       .callback = observe,
                                       .context = run};
        assert_ok(qn_observer_add(run->test.world, &desc));
    }
}

static void populate(simulation *run, random_source *random) {
    qn_world *world = run->test.world;
    assert_ok(QN_REGISTER(world, Cell, A, B, Note, T));
    qn_register(world, C, .is.sparse = random_one_in(random, 2));
    qn_register(world, D, .is.sparse = true);
    qn_register(world, S, .is.sparse = true);
    qn_register(world, Likes, .is.relation = true, .is.many = true);
    for (int i = 0; i < POPULATION; i++) {
        const qn_entity entity = run->elders[i] = qn_spawn(world);
        for (uint64_t kind = 0; kind < 4; kind++) {
            const Cell cell = {random_below(random, 100)};
            if (!random_one_in(random, 6)) {
                assert_ok(qn_set_id(world, entity, value_kind(kind), sizeof cell, &cell));
            }
        }
        assert_ok(random_one_in(random, 2) ? qn_add(world, entity, T) : QN_OK);
        assert_ok(random_one_in(random, 2) ? qn_add(world, entity, S) : QN_OK);
        const qn_entity elder = run->elders[random_below(random, i + 1)];
        assert_ok(i % 3 == 0 && elder != entity ? qn_link(world, entity, ChildOf, elder) : QN_OK);
        assert_ok(i % 5 == 0 ? qn_link(world, entity, Likes, elder, {i % 100}) : QN_OK);
    }
    assert_ok(qn_set_resource(world, A, {1}));
    assert_ok(qn_set_resource(world, B, {2}));
    assert_ok(qn_set_resource(world, C, {3}));
}

static void note_failure(const qn_error *error, void *context) {
    simulation *run = context;
    uint64_t digest = error->status;
    for (const char *at = error->message; *at != '\0'; at++) {
        digest = digest * 31 + (unsigned char)*at;
    }
    run->failures += digest;
    if (strstr(error->message, "undeclared") || strstr(error->message, "never marked")) {
        run->finding = *error;
    }
}

static void run_and_trace(simulation *run, const char *schedule) {
    const qn_status status = qn_schedule_run(run->test.world, schedule, 1);
    uint64_t seen = 0;
    for (actor *self = run->actors; self < run->actors + SYSTEMS; self++) {
        for (int part = 0; part < MAX_PARTS; part++) {
            seen = mix(seen, self->digests[part]);
            run->result->batches += self->batches[part];
            self->batches[part] = 0;
        }
    }
    char *trace = run->result->trace;
    run->length += (size_t)snprintf(
        trace + run->length, sizeof run->result->trace - run->length,
        "seen %" PRIx64 ", events %" PRIx64 ", failures %" PRIx64 ", %s: %s\n", seen, run->events,
        run->failures, status_name(status), qn_last_error(run->test.world)->message);
}

simulation *simulation_open(int seed, qn_world_desc desc, simulation_result *result) {
    simulation *run = calloc(1, sizeof *run);
    assert_non_null(run);
    random_source random = {(uint64_t)seed};
    memset(result, 0, sizeof *result);
    run->result = result;
    desc.checks = seed % 2 == 0 ? QN_CHECKS_ON : QN_CHECKS_OFF;
    fixture_open(&run->test, &desc);
    populate(run, &random);
    add_observers(run, &random);
    qn_world_set_error_handler(run->test.world, (qn_error_handler){note_failure, run});
    for (int number = 0; number < SYSTEMS; number++) {
        add_system(run, &random, number);
    }
    return run;
}

qn_world *simulation_world(const simulation *run) {
    return run->test.world;
}

void simulation_step(simulation *run) {
    run_and_trace(run, NULL);
    run_and_trace(run, "late");
}

void simulation_forget(simulation *run, uint64_t input) {
    qn_fail(run->test.world, QN_ERROR_STATE, "nothing has failed");
    run->length = 0;
    run->failures = 0;
    run->events = input;
    for (actor *self = run->actors; self < run->actors + SYSTEMS; self++) {
        for (int part = 0; part < MAX_PARTS; part++) {
            self->digests[part] = input;
        }
    }
}

void simulation_close(simulation *run) {
    assert_string_equal(run->finding.message, "");
    run->result->dump = dump_world(run->test.world);
    fixture_close(&run->test);
    free(run);
}

void simulation_run(int seed, qn_world_desc desc, simulation_result *result) {
    simulation *run = simulation_open(seed, desc, result);
    for (int step = 0; step < STEPS; step++) {
        simulation_step(run);
    }
    simulation_close(run);
}
