// Loads a scene of hives, fills them with bees, flies the bees on two threads and queries them.
//
//     swarm SCENE [QUERY...]
#include <quoin/quoin.h>
#include <quoin/scene.h>

#include <math.h>
#include <stdio.h>
#include <time.h>

QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Velocity, (float, x), (float, y));
QN_COMPONENT(Wind, (float, x), (float, y));
QN_COMPONENT(Hive, (uint32_t, bees), (qn_entity, forages));
QN_COMPONENT(Trip, (Position, from), (Position, to), (float, speed));
QN_TAG(Laden);
QN_TAG(Scout);

enum {
    THREADS = 2,
    STEPS = 300,
    STEPS_PER_SECOND = 60,
};

static double milliseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// From 0 to 1, and the same on every platform, unlike rand.
static float next_random(uint32_t *state) {
    *state = *state * 1664525U + 1013904223U;
    return (float)(*state >> 8) / (float)(1 << 24);
}

static void steer(qn_iter *it, void *context) {
    (void)context;
    Velocity *velocity = qn_write(it, Velocity);
    const Position *position = qn_read(it, Position);
    const Trip *trip = qn_read(it, Trip);
    const float turn = 4 * it->dt;
    for (size_t i = 0; i < it->count; i++) {
        const float x = trip[i].to.x - position[i].x;
        const float y = trip[i].to.y - position[i].y;
        const float scale = trip[i].speed / sqrtf(x * x + y * y + 0.01F);
        velocity[i].x += (x * scale - velocity[i].x) * turn;
        velocity[i].y += (y * scale - velocity[i].y) * turn;
    }
}

static void fly(qn_iter *it, void *context) {
    (void)context;
    Position *position = qn_write(it, Position);
    const Velocity *velocity = qn_read(it, Velocity);
    const Wind wind = *qn_read_resource(it, Wind);
    const float dt = it->dt;
    for (size_t i = 0; i < it->count; i++) {
        position[i].x += (velocity[i].x + wind.x) * dt;
        position[i].y += (velocity[i].y + wind.y) * dt;
    }
}

// A bee that arrives loads or unloads, and turns round. In a system, adding and removing are
// queued.
static void arrive(qn_iter *it, void *context) {
    (void)context;
    Trip *trip = qn_write(it, Trip);
    const Position *position = qn_read(it, Position);
    for (size_t i = 0; i < it->count; i++) {
        const float x = trip[i].to.x - position[i].x;
        const float y = trip[i].to.y - position[i].y;
        if (x * x + y * y > 1) {
            continue;
        }
        trip[i] = (Trip){.from = trip[i].to, .to = trip[i].from, .speed = trip[i].speed};
        if (qn_batch_has(it, Laden)) {
            qn_remove(it->world, it->entities[i], Laden);
        } else {
            qn_add(it->world, it->entities[i], Laden);
        }
    }
}

static bool add_system(qn_world *world, const char *name, const char *query,
                       void (*batch)(qn_iter *it, void *context)) {
    const qn_system_desc desc = {.name = name, .query = query, .batch = batch, .parallel = true};
    return qn_system_add(world, &desc) == QN_OK;
}

static bool load(qn_world *world, const char *path) {
    // The scene may describe further types, such as Flower, that this program never declares.
    if (QN_REGISTER(world, Position, Velocity, Wind, Hive, Trip, Laden, Scout) != QN_OK ||
        qn_scene_load(world, &(qn_scene_desc){.path = path}, NULL) != QN_OK) {
        return false;
    }
    printf("Loaded %s\n", path);
    return true;
}

static bool fill_hive(qn_world *world, Hive hive, Position home, uint32_t *random) {
    if (!qn_has(world, hive.forages, Position)) {
        fprintf(stderr, "A hive must forage at something with a Position\n");
        return false;
    }
    const Position flower = *qn_get(world, hive.forages, Position);
    for (uint32_t i = 0; i < hive.bees; i++) {
        const Trip trip = {.from = home, .to = flower, .speed = 2 + 6 * next_random(random)};
        const float angle = 6.2831853F * next_random(random);
        const Velocity launch = {trip.speed * cosf(angle), trip.speed * sinf(angle)};
        qn_entity bee = qn_spawn(world, QN(Position, home), QN(Velocity, launch), QN(Trip, trip));
        if (bee == 0 || (i % 20 == 0 && qn_add(world, bee, Scout) != QN_OK)) {
            return false;
        }
    }
    return true;
}

static bool fill_hives(qn_world *world) {
    qn_query *hives = qn_query_of(world, "Hive Position");
    if (hives == NULL) {
        return false;
    }
    const double start = milliseconds();
    uint32_t random = 1;
    size_t bees = 0;
    bool filled = true;
    // Spawning through it.world is queued until the loop ends, so the batch stays in place.
    qn_iter it = qn_query_iter(hives);
    while (filled && qn_next(&it)) {
        const Hive *hive = qn_read(&it, Hive);
        const Position *home = qn_read(&it, Position);
        for (size_t i = 0; filled && i < it.count; i++) {
            filled = fill_hive(it.world, hive[i], home[i], &random);
            bees += hive[i].bees;
        }
    }
    if (qn_iter_end(&it) != QN_OK || !filled) {
        return false;
    }
    printf("Spawned %zu bees in %.1f ms\n", bees, milliseconds() - start);
    return true;
}

static bool simulate(qn_world *world) {
    if (!add_system(world, "steer", "mut Velocity Position Trip", steer) ||
        !add_system(world, "fly", "mut Position Velocity res Wind", fly) ||
        !add_system(world, "arrive", "mut Trip Position has(Laden)", arrive)) {
        return false;
    }
    const double start = milliseconds();
    for (int step = 0; step < STEPS; step++) {
        if (qn_step(world, 1.0F / STEPS_PER_SECOND) != QN_OK) {
            return false;
        }
    }
    printf("Ran %d steps of 3 systems on %d threads, at %.3f ms a step\n", STEPS, THREADS,
           (milliseconds() - start) / STEPS);
    return true;
}

static bool print_counts(qn_world *world, char *const *texts) {
    printf("\n%8s  %8s  %s\n", "matches", "ms", "query");
    for (; *texts != NULL; texts++) {
        const double start = milliseconds();
        qn_query *query = qn_query_of(world, *texts);
        if (query == NULL) {
            return false;
        }
        const size_t count = qn_query_count(query);
        printf("%8zu  %8.3f  %s\n", count, milliseconds() - start, *texts);
        qn_query_destroy(query);
    }
    return true;
}

int main(int argc, char **argv) {
    static char *const default_queries[] = {
        "Position Velocity",
        "Position, Laden",
        "Position, Scout !Laden",
        "Name Position, Hive | Flower",
        NULL,
    };
    if (argc < 2) {
        fprintf(stderr, "usage: swarm SCENE [QUERY...]\n");
        return 2;
    }
    // A call that fails prints why, through the world's default error handler.
    qn_world *world = qn_world_create(&(qn_world_desc){.threads = THREADS});
    const bool done = world != NULL && load(world, argv[1]) && fill_hives(world) &&
                      simulate(world) && print_counts(world, argc > 2 ? argv + 2 : default_queries);
    qn_world_destroy(world);
    return done ? 0 : 1;
}
