#include "ends.h"

#include <math.h>
#include <stdlib.h>

void ends_register(qn_world *world, bool sparse) {
    qn_register(world, Networked, .is.sparse = sparse);
    qn_register(world, Force, .is.sparse = sparse);
    qn_register(world, Spot, .is.sparse = sparse);
    qn_register(world, Aim, .is.sparse = sparse);
    qn_register(world, Drift, .is.sparse = sparse,
                .fields = {{"x", .step = DRIFT_STEP},
                           {"far", .step = DRIFT_STEP},
                           {"path", .step = DRIFT_STEP}});
    qn_register(world, Everything, .is.sparse = sparse,
                .fields = {{"secret", .not_replicated = true}});
    qn_register(world, Likes, .is = {.relation = true, .many = true});
}

void ends_open(ends *both, bool sparse) {
    fixture_open(&both->from, NULL);
    fixture_open(&both->to, NULL);
    ends_register(both->from.world, sparse);
    ends_register(both->to.world, sparse);
    both->stream = MIRROR(both->from.world, both->to.world, "Networked", "Force", "Spot", "Drift",
                          "Aim", "Everything", "Likes", "ChildOf", "res Force", "res Aim");
}

void ends_close(ends *both) {
    mirror_close(&both->stream);
    fixture_close(&both->from);
    fixture_close(&both->to);
}

int ends_setup(void **state) {
    *state = malloc(sizeof(ends));
    ends_open(*state, false);
    return 0;
}

int ends_setup_sparse(void **state) {
    *state = malloc(sizeof(ends));
    ends_open(*state, true);
    return 0;
}

int ends_teardown(void **state) {
    ends_close(*state);
    free(*state);
    return 0;
}

qn_entity ends_copy(const ends *both, qn_entity remote) {
    qn_entity copy = qn_diff_entity(both->stream.reader, remote);
    assert_int_not_equal(copy, 0);
    return copy;
}

static void first_act(qn_world *world, qn_entity *cast) {
    for (int i = 0; i < ENDS_CAST; i++) {
        cast[i] = qn_spawn(world, QN(Networked), QN(Spot, {(float)i, 2, 3}));
    }
    qn_remove(world, cast[5], Networked);
    Stop stops[] = {{"north", {(int16_t[]){-1, 2}, 2, 0}, cast[2]}, {"", {0}, cast[5]}};
    qn_set(world, cast[0], Everything,
           {true,
            -8,
            -16,
            -32,
            -64,
            8,
            16,
            32,
            UINT64_MAX,
            0.5F,
            -0.25,
            Mood_angry,
            cast[1],
            "caf\xc3\xa9",
            {1, 2, 3},
            {[99] = 9},
            {stops, 2, 0},
            {{.sign = "left"}},
            42});
    qn_set(world, cast[1], Drift, {1.5F, INFINITY, {(float[]){0.25F, -2}, 2, 0}, 7});
    qn_set_resource(world, Force, {5});
    qn_set_resource(world, Aim, {.at = cast[3]});
    for (int i = 1; i < 4; i++) {
        qn_link(world, cast[i], ChildOf, cast[0]);
        qn_link(world, cast[4], Likes, cast[i], {(float)i, cast[5]});
    }
}

static void second_act(qn_world *world, const qn_entity *cast) {
    for (int i = 0; i < 4; i++) {
        qn_get_mut(world, cast[i], Spot)->y = 20;
    }
    Everything *all = qn_get_mut(world, cast[0], Everything);
    all->grid[70] = 7;
    all->stops.items[0].waits.items[1] = 3;
    qn_string_set(world, &all->pair[1].sign, "right");
    qn_get_mut(world, cast[1], Drift)->x = 1.25F;
    qn_remove(world, cast[4], Spot);
    qn_add(world, cast[5], Networked);
    qn_replace(world, cast[0], ChildOf, .entities = (qn_entity[]){cast[3], cast[2], cast[1]},
               .count = 3);
    qn_unlink(world, cast[4], Likes, cast[1]);
    qn_get_link_mut(world, cast[4], Likes, cast[2])->weight = 9;
}

void ends_act(ends *both, int act, qn_entity cast[ENDS_CAST]) {
    qn_world *world = both->from.world;
    if (act == 0) {
        first_act(world, cast);
    } else if (act == 1) {
        second_act(world, cast);
    } else if (act == 2) {
        qn_unlink(world, cast[4], Likes, cast[3]);
        qn_remove(world, cast[2], Spot);
        qn_remove_resource(world, Force);
        qn_link(world, cast[4], Likes, cast[0], {4, 0});
        qn_diff_restart(both->stream.writer);
    } else {
        qn_despawn(world, cast[3]);
        cast[3] = qn_spawn(world, QN(Networked), QN(Force, {1}));
    }
}
