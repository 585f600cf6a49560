// An input is a series of calls of four bytes each: what to do, a name, and two of options.
#include "fuzz.h"
#include "state/worlds.h"

QN_COMPONENT(Tally, (uint64_t, sum));
QN_COMPONENT(Lamp, (uint8_t, lumens));

enum {
    LAMPS = 4,
    MOST_CALLS = 128
};

typedef enum call_kind {
    ADD_SYSTEM,
    ADD_SET,
    REMOVE,
    ENABLE,
    SET_STATE,
    TIE,
    TOGGLE,
    RUN_SET,
    STEP,
    DETOUR,
    CALL_KINDS
} call_kind;

typedef struct call {
    call_kind kind;
    uint8_t name;
    uint8_t first;
    uint8_t second;
} call;

typedef struct player {
    fixture test;
    qn_entity lamps[LAMPS];
} player;

static const char *const system_names[] = {"a", "b", "c", "d", "e", "f"};
static const char *const set_names[] = {"x", "y", "z"};
static const char *const any_name[] = {NULL, NULL, NULL, "a", "b", "x", "y", "z"};
static const char *const mode_values[] = {"menu", "play", "over"};
static const char *const conditions[] = {NULL, NULL, "Mode.play", "Mode.menu Mode.over"};
static const double periods[] = {0, 0, 0.1, 0.75};

#define PICK(list, number) ((list)[(size_t)(number) % COUNT_OF(list)])

// The sum depends on which systems run, in what order, with what time and on what lamps.
static void count_lamps(qn_iter *it, void *name) {
    qn_random random;
    qn_random_of_step(it->world, name, &random);
    uint64_t sum = (uint64_t)qn_random_int(&random, 0, 999) + (uint64_t)(it->dt * 1000);
    sum += qn_query_count(qn_system_query(it, 1));
    while (qn_next(it)) {
        Tally *tally = qn_write_resource(it, Tally);
        tally->sum = tally->sum * 31 + sum;
    }
}

static void end_game(qn_iter *it, void *name) {
    count_lamps(it, name);
    qn_state_set(it->world, "Mode", "over");
}

static qn_status add_system(qn_world *world, call made) {
    const char *name = PICK(system_names, made.name);
    qn_system_desc desc = {.name = name,
                           .query = "mut res Tally",
                           .more_queries = {"Lamp"},
                           .run = made.name >= 224 ? end_game : count_lamps,
                           .context = (void *)name,
                           .set = made.first & 1 ? PICK(set_names, made.first >> 1) : NULL,
                           .after = PICK(any_name, made.first >> 3),
                           .exclusive = made.second & 1,
                           .every = PICK(periods, made.second >> 1)};
    const char **options[] = {&desc.during, &desc.during, &desc.on_enter, &desc.on_exit};
    *PICK(options, made.second >> 3) = PICK(conditions, made.second >> 5);
    return qn_system_add(world, &desc);
}

static qn_status add_set(qn_world *world, call made) {
    qn_system_set_desc desc = {.name = PICK(set_names, made.name),
                               .set = made.first % 4 == 0 ? PICK(set_names, made.first >> 2) : NULL,
                               .before = PICK(any_name, made.first >> 4),
                               .when = made.second & 1 ? "Lamp.lumens == 1" : NULL,
                               .during = PICK(conditions, made.second >> 1)};
    *(made.second & 8 ? &desc.fixed : &desc.every) = PICK(periods, made.second >> 4);
    return qn_system_set_add(world, &desc);
}

static qn_status make_call(player *on, call made) {
    qn_world *world = on->test.world;
    const char *name = made.first & 1 ? PICK(set_names, made.name) : PICK(system_names, made.name);
    const qn_entity lamp = PICK(on->lamps, made.name);
    switch (made.kind) {
    case ADD_SYSTEM:
        return add_system(world, made);
    case ADD_SET:
        return add_set(world, made);
    case REMOVE:
        return qn_system_remove(world, name);
    case ENABLE:
        return qn_system_enable(world, name, made.second % 4 != 0);
    case SET_STATE:
        return qn_state_set(world, "Mode", PICK(mode_values, made.name));
    case TIE:
        return qn_state_tie(world, lamp, "Mode", PICK(mode_values, made.first));
    case TOGGLE:
        return qn_toggle(world, lamp, Lamp, made.first & 1);
    case RUN_SET:
        return qn_system_set_run(world, PICK(set_names, made.name), made.first / 256.0);
    default:
        return qn_step(world, made.first / 256.0);
    }
}

// Plays on for a while, and is set back.
static void take_detour(player *on, call made) {
    qn_world *world = on->test.world;
    qn_snapshot_load_desc saved = {.replace = true};
    saved.bytes = qn_snapshot_save_bytes(world, NULL, &saved.length);
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    const call_kind detour[] = {SET_STATE, TOGGLE, STEP};
    for (size_t i = 0; i < COUNT_OF(detour); i++) {
        made.kind = detour[i];
        make_call(on, made);
    }
    assert_ok(made.second & 1 ? qn_checkpoint_restore(world, checkpoint)
                              : qn_snapshot_load(world, &saved));
    qn_checkpoint_destroy(checkpoint);
    qn_memory_resize(world, (void *)saved.bytes, 0);
}

static void open_player(player *on, uint32_t threads) {
    fixture_open(&on->test, &(qn_world_desc){.threads = threads, .seed = 7});
    qn_world *world = on->test.world;
    assert_ok(QN_REGISTER(world, Tally, Lamp));
    assert_ok(qn_state_add(world, "Mode", "menu play over"));
    assert_ok(qn_set_resource(world, Tally, {0}));
    for (int i = 0; i < LAMPS; i++) {
        on->lamps[i] = qn_spawn(world, QN(Lamp, {(uint8_t)i}));
    }
}

bool fuzz_schedule(qn_bytes input) {
    player plain;
    player twin;
    open_player(&plain, 1);
    open_player(&twin, 2);
    bool accepted = false;
    for (int i = 0; i < MOST_CALLS && input.length >= 4; i++) {
        call made = {.kind = fuzz_take_byte(&input) % CALL_KINDS};
        made.name = fuzz_take_byte(&input);
        made.first = fuzz_take_byte(&input);
        made.second = fuzz_take_byte(&input);
        fuzz_begin(&plain.test);
        accepted |= fuzz_end(&plain.test, make_call(&plain, made) == QN_OK);
        if (made.kind == DETOUR) {
            take_detour(&twin, made);
        }
        make_call(&twin, made);
        twin.test.unclaimed_errors = 0;
        if (fuzz_failure.fail_at == 0) {
            assert_int_equal(hash_of(plain.test.world), hash_of(twin.test.world));
        }
    }
    fuzz_check_sound(&plain.test);
    fixture_close(&plain.test);
    fixture_close(&twin.test);
    return accepted;
}
