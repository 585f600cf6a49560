// Edits and play write the same values at random, in every way. An undo or a redo must change just
// the fields that its edit changed.
#include "support/fixture.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNITS = 6,
    FIELDS = 3,
    ROUNDS = 300,
};

QN_COMPONENT(Unit, (int32_t, number), (int32_t, stats, 3));

typedef struct army {
    int32_t stats[UNITS][FIELDS];
} army;

// Zero stands for a field that it left alone. No field is ever zero.
typedef struct naive_edit {
    army before;
    army after;
} naive_edit;

typedef struct trial {
    fixture *test;
    random_source random;
    qn_query *all;
    qn_entity units[UNITS];
    army now;
    int32_t last_written;
    naive_edit edits[ROUNDS];
    size_t done;
    size_t count;
    bool can_merge;
} trial;

static void write_in_loop(trial *run, int unit, int field, bool queued) {
    for (qn_iter it = qn_query_iter(run->all); qn_next(&it);) {
        Unit *units = qn_write(&it, Unit);
        for (size_t i = 0; i < it.count; i++) {
            if (units[i].number != unit) {
                continue;
            }
            Unit value = units[i];
            value.stats[field] = run->last_written;
            if (queued) {
                assert_ok(qn_set(it.world, it.entities[i], Unit, value));
            } else {
                units[i] = value;
            }
        }
    }
}

static void write_by_update(trial *run, int unit, int field) {
    char filter[64];
    char text[64];
    (void)snprintf(filter, sizeof filter, "mut Unit, Unit.number == %d", unit);
    (void)snprintf(text, sizeof text, "Unit.stats[%d] = %d", field, (int)run->last_written);
    qn_query *query = fixture_query(run->test, filter);
    qn_update *update = qn_update_create(query, text);
    assert_ok(qn_update_run(update, NULL));
    qn_update_destroy(update);
    qn_query_destroy(query);
}

static void write_field(trial *run, naive_edit *edit) {
    qn_world *world = run->test->world;
    int unit = random_below(&run->random, UNITS);
    int field = random_below(&run->random, FIELDS);
    qn_entity entity = run->units[unit];
    Unit value = *qn_get(world, entity, Unit);
    value.stats[field] = ++run->last_written;
    int way = random_below(&run->random, 6);
    qn_iter it;
    if (way == 0) {
        assert_ok(qn_set(world, entity, Unit, value));
    } else if (way == 1) {
        *qn_get_mut(world, entity, Unit) = value;
    } else if (way == 2) {
        assert_int_equal(qn_query_match(run->all, entity, &it), QN_MATCH_YES);
        *qn_write(&it, Unit) = value;
        assert_ok(qn_iter_end(&it));
    } else if (way == 3) {
        write_by_update(run, unit, field);
    } else {
        write_in_loop(run, unit, field, way == 4);
    }
    if (edit != NULL && edit->before.stats[unit][field] == 0) {
        edit->before.stats[unit][field] = run->now.stats[unit][field];
    }
    if (edit != NULL) {
        edit->after.stats[unit][field] = run->last_written;
    }
    run->now.stats[unit][field] = run->last_written;
}

static void record(trial *run) {
    bool merge = random_one_in(&run->random, 2);
    if (!merge || !run->can_merge) {
        run->edits[run->done++] = (naive_edit){0};
        run->count = run->done;
    }
    assert_ok(qn_history_begin(run->test->world, &(qn_history_desc){"edit", merge}));
    for (int i = random_below(&run->random, 3); i >= 0; i--) {
        write_field(run, &run->edits[run->done - 1]);
    }
    assert_ok(qn_history_end(run->test->world));
    run->can_merge = true;
}

static void expect(trial *run, const army *written) {
    for (int unit = 0; unit < UNITS; unit++) {
        for (int field = 0; field < FIELDS; field++) {
            if (written->stats[unit][field] != 0) {
                run->now.stats[unit][field] = written->stats[unit][field];
            }
        }
    }
    run->can_merge = false;
}

static void play_round(trial *run) {
    qn_world *world = run->test->world;
    int choice = random_below(&run->random, 6);
    if (choice == 0 && run->done > 0) {
        assert_ok(qn_history_undo(world));
        expect(run, &run->edits[--run->done].before);
    } else if (choice == 1 && run->done < run->count) {
        assert_ok(qn_history_redo(world));
        expect(run, &run->edits[run->done++].after);
    } else if (choice < 4) {
        write_field(run, NULL);
    } else {
        record(run);
    }
    assert_int_equal(qn_history_get_info(world).count, run->count);
    for (int unit = 0; unit < UNITS; unit++) {
        assert_memory_equal(qn_get(world, run->units[unit], Unit)->stats, run->now.stats[unit],
                            sizeof run->now.stats[unit]);
    }
}

static void an_undo_changes_only_the_fields_of_its_edit(void **state) {
    trial *run = calloc(1, sizeof *run);
    assert_non_null(run);
    run->test = *state;
    qn_register(run->test->world, Unit, .is.sparse = run->test->sparse);
    run->all = fixture_query(run->test, "mut Unit");
    for (int unit = 0; unit < UNITS; unit++) {
        run->units[unit] = qn_spawn(run->test->world, QN(Unit, {unit, {-1, -1, -1}}));
    }
    memset(&run->now, -1, sizeof run->now);
    for (int seed = 0; seed < 10; seed++) {
        run->random.state = (uint64_t)seed;
        for (int round = 0; round < ROUNDS; round++) {
            play_round(run);
        }
        assert_ok(qn_history_clear(run->test->world));
        run->done = run->count = 0;
        run->can_merge = false;
    }
    free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {STORAGE_TESTS(an_undo_changes_only_the_fields_of_its_edit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
