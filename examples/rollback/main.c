// Rollback netcode at its worst: the other player's input is always eight frames late, so every
// frame goes back eight steps, puts the real input in place of a guess, and plays them again. A
// second world that waits for each input shows that the result is exact.
#include <quoin/quoin.h>
#include <quoin/state.h>

#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Ship, (int32_t, x));
QN_COMPONENT(Bullet, (int32_t, x), (int32_t, fuel));
QN_COMPONENT(Input, (int32_t, steer), (bool, fire));

enum {
    DELAY = 8,
    RING = DELAY + 1,
    FRAMES = 600,
};

static void steer(qn_iter *it, void *context) {
    (void)context;
    Ship *ship = qn_write(it, Ship);
    const Input *input = qn_read(it, Input);
    for (size_t i = 0; i < it->count; i++) {
        ship[i].x += input[i].steer;
        if (input[i].fire) {
            qn_spawn(it->world, QN(Bullet, {ship[i].x, 40}));
        }
    }
}

static void fly(qn_iter *it, void *context) {
    (void)context;
    Bullet *bullet = qn_write(it, Bullet);
    for (size_t i = 0; i < it->count; i++) {
        bullet[i].x += 3;
        if (--bullet[i].fuel == 0) {
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

static void give_up(const qn_error *error, void *context) {
    (void)context;
    (void)fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static qn_world *make_game(void) {
    qn_world *world = qn_world_create(&(qn_world_desc){.on_error.report = give_up});
    QN_REGISTER(world, Ship, Bullet, Input);
    qn_system_add(world,
                  &(qn_system_desc){.name = "steer", .query = "mut Ship Input", .batch = steer});
    qn_system_add(world, &(qn_system_desc){.name = "fly", .query = "mut Bullet", .batch = fly});
    qn_spawn(world, QN(Name, {"local"}), QN(Ship, {0}));
    qn_spawn(world, QN(Name, {"remote"}), QN(Ship, {100}));
    return world;
}

static Input pressed(int player, int frame) {
    return (Input){frame / (5 + 2 * player) % 3 - 1, frame % (4 + 3 * player) == 0};
}

// The remote input is that of the frame `known`, which is a guess unless it is this one.
static void step(qn_world *world, int frame, int known) {
    qn_set(world, qn_lookup(world, 0, "local"), Input, pressed(0, frame));
    qn_set(world, qn_lookup(world, 0, "remote"), Input, known < 0 ? (Input){0} : pressed(1, known));
    qn_step(world, 1.0F / 60);
}

// Keeps the state before the frame, in place of one that is too old to go back to.
static void keep(qn_world *world, qn_checkpoint **ring, int frame) {
    qn_checkpoint *old = ring[frame % RING];
    ring[frame % RING] = qn_checkpoint_take(world);
    qn_checkpoint_destroy(old);
}

int main(void) {
    qn_world *game = make_game();
    qn_world *patient = make_game();
    qn_checkpoint *ring[RING] = {NULL};
    int replayed = 0;
    int agreed = 0;
    for (int now = 0; now < FRAMES; now++) {
        const int arrived = now - DELAY;
        if (arrived >= 0) {
            qn_checkpoint_restore(game, ring[arrived % RING]);
            step(game, arrived, arrived);
            replayed++;

            // Over a network, the two ends would compare qn_world_hash here.
            qn_difference difference;
            step(patient, arrived, arrived);
            qn_world_compare(game, patient, &difference);
            if (difference.found) {
                printf("frame %d: %s\n", arrived, difference.message);
            }
            agreed += !difference.found;

            for (int frame = arrived + 1; frame < now; frame++, replayed++) {
                keep(game, ring, frame);
                step(game, frame, arrived);
            }
        }
        keep(game, ring, now);
        step(game, now, arrived);
    }
    printf("%d frames, %d steps played again\n", FRAMES, replayed);
    printf("%d confirmed frames equal those of a world that never guessed\n", agreed);
    qn_world_destroy(game);
    qn_world_destroy(patient);
    return agreed != FRAMES - DELAY;
}
