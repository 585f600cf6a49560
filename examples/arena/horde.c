#include "horde.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CELL = 25, // pixels; no enemy should be much wider
    COLUMNS = WIDTH / CELL,
    ROWS = HEIGHT / CELL,
    PER_CELL = 16, // the rest of a heap goes unnoticed until it has spread
    MOST_PREY = SEATS + 8,
    GRAIN = 256,
};

typedef struct neighbour {
    Position at;
    float radius;
    float bite;
} neighbour;

// Where the enemies stood when the step began. "muster" writes it; the later systems only read.
typedef struct crowd {
    uint8_t counts[ROWS][COLUMNS];
    neighbour cells[ROWS][COLUMNS][PER_CELL];
} crowd;

static int cell_of(float coordinate, int cells) {
    return (int)fminf(fmaxf(coordinate / CELL, 0), (float)cells - 1);
}

// Lists the enemies that touch a circle, as many as fit.
static size_t touching(const crowd *all, Position at, float radius, const neighbour **found,
                       size_t room) {
    const float reach = radius + CELL / 2.0f;
    const int left = cell_of(at.x - reach, COLUMNS);
    const int right = cell_of(at.x + reach, COLUMNS);
    const int bottom = cell_of(at.y + reach, ROWS);
    size_t count = 0;
    for (int row = cell_of(at.y - reach, ROWS); row <= bottom; row++) {
        for (int column = left; column <= right; column++) {
            for (int i = 0; i < all->counts[row][column] && count < room; i++) {
                const neighbour *other = &all->cells[row][column][i];
                found[count] = other;
                count += distance(at, other->at) < radius + other->radius;
            }
        }
    }
    return count;
}

static void place(qn_iter *it, void *context) {
    (void)context;
    Position *at = qn_write(it, Position);
    const Offset *offset = qn_read(it, Offset);
    const Position *const *parent = qn_read_target(it, ChildOf, Position);
    for (size_t i = 0; i < it->count; i++) {
        Position origin = parent[i] != NULL ? *parent[i] : (Position){0};
        at[i] = (Position){origin.x + offset[i].x, origin.y + offset[i].y};
    }
}

static void muster(qn_iter *it, void *context) {
    crowd *all = context;
    memset(all->counts, 0, sizeof all->counts);
    while (qn_next(it)) {
        const Position *at = qn_read(it, Position);
        const Body *body = qn_read(it, Body);
        const Enemy *enemy = qn_read(it, Enemy);
        for (size_t i = 0; i < it->count; i++) {
            const int row = cell_of(at[i].y, ROWS);
            const int column = cell_of(at[i].x, COLUMNS);
            if (all->counts[row][column] < PER_CELL) {
                all->cells[row][column][all->counts[row][column]++] =
                    (neighbour){at[i], body[i].radius, enemy[i].bite};
            }
        }
    }
}

typedef struct prey {
    Position at;
    bool is_hearth;
} prey;

static size_t list_prey(qn_query *query, prey list[MOST_PREY]) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        for (size_t i = 0; i < it.count && count < MOST_PREY; i++) {
            list[count++] = (prey){qn_read(&it, Position)[i], qn_batch_has(&it, Hearth)};
        }
    }
    return count;
}

static Velocity towards(Position from, Position to, float speed) {
    const float scale = speed / fmaxf(distance(from, to), 0.01f);
    return (Velocity){(to.x - from.x) * scale, (to.y - from.y) * scale};
}

// Each enemy makes for the nearest hearth or player in sight, and away from its neighbours.
static void steer(qn_iter *it, void *context) {
    Velocity *velocity = qn_write(it, Velocity);
    const Position *at = qn_read(it, Position);
    const Body *body = qn_read(it, Body);
    const Enemy *enemy = qn_read(it, Enemy);
    prey list[MOST_PREY];
    const size_t count = list_prey(qn_system_query(it, 1), list);
    for (size_t i = 0; i < it->count; i++) {
        Velocity wish = {0};
        float nearest = INFINITY;
        for (size_t p = 0; p < count; p++) {
            const float way = distance(at[i], list[p].at);
            if (way < nearest && (list[p].is_hearth || way < enemy[i].sight)) {
                nearest = way;
                wish = towards(at[i], list[p].at, enemy[i].speed);
            }
        }
        const neighbour *near[8];
        const float room = body[i].radius + 5;
        for (size_t n = touching(context, at[i], room, near, 8); n-- > 0;) {
            const float overlap = room + near[n]->radius - distance(at[i], near[n]->at);
            const Velocity shove = towards(near[n]->at, at[i], overlap * 14);
            wish = (Velocity){wish.x + shove.x, wish.y + shove.y};
        }
        velocity[i].x += (wish.x - velocity[i].x) * 6 * it->dt;
        velocity[i].y += (wish.y - velocity[i].y) * 6 * it->dt;
    }
}

static void march(qn_iter *it, void *context) {
    (void)context;
    Position *at = qn_write(it, Position);
    const Velocity *velocity = qn_read(it, Velocity);
    for (size_t i = 0; i < it->count; i++) {
        at[i].x += velocity[i].x * it->dt;
        at[i].y += velocity[i].y * it->dt;
    }
    game_confine(qn_system_query(it, 1), at, qn_read(it, Body), it->count);
}

static void bite(qn_iter *it, void *context) {
    Health *health = qn_write(it, Health);
    const Position *at = qn_read(it, Position);
    const Body *body = qn_read(it, Body);
    for (size_t i = 0; i < it->count; i++) {
        const neighbour *near[32];
        for (size_t n = touching(context, at[i], body[i].radius + 2, near, 32); n-- > 0;) {
            health[i].points = fmaxf(health[i].points - near[n]->bite * it->dt, 0);
        }
    }
}

bool horde_add_systems(qn_world *world) {
    crowd *all = malloc(sizeof *all);
    const qn_system_desc first = {.name = "muster",
                                  .query = "Position Body Enemy, Health",
                                  .run = muster,
                                  .context = all,
                                  .release = free};
    if (all == NULL || qn_system_add(world, &first) != QN_OK) {
        free(all);
        return false;
    }
    const qn_system_desc systems[] = {
        {.name = "place",
         .query = "mut Position Offset ?ChildOf:Position",
         .batch = place,
         .before = "muster"},
        {.name = "steer",
         .query = "mut Velocity Position Body Enemy",
         .more_queries = {"Position has(Hearth), (Hearth | Player) Health.points > 0"},
         .batch = steer,
         .context = all,
         .after = "muster",
         .parallel = true,
         .grain = GRAIN},
        {.name = "march",
         .query = "mut Position Velocity Body, Enemy",
         .more_queries = {ROCKS},
         .batch = march,
         .parallel = true,
         .grain = GRAIN},
        {.name = "bite",
         .query = "mut Health Position Body, (Hearth | Player) !Enemy",
         .batch = bite,
         .context = all,
         .after = "muster"},
    };
    bool added = true;
    for (size_t i = 0; added && i < sizeof systems / sizeof *systems; i++) {
        added = qn_system_add(world, &systems[i]) == QN_OK;
    }
    return added;
}
