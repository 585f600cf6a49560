#include "game.h"

#include <math.h>
#include <stdio.h>

#define BARREL_ANGLE 0.11f

const char *const replicated[] = {
    "Position", "Body",      "Health",     "Enemy",       "Player", "Gun",
    "Bullet",   "Item",      "HeldBy",     "Hearth",      "Nest",   "Rock",
    "Disabled", "res Match", "res Notice", "res Running", NULL,
};

const qn_realtime_desc declaration = {
    .input = "Command",
    .set = "play",
    .interpolated = {{"Position", .teleport = 100}, {"Player", .angles = "aim"}},
};

const char *path_in(char path[PATH_SIZE], const char *folder, const char *name) {
    if (snprintf(path, PATH_SIZE, "%s/%s", folder, name) >= PATH_SIZE) {
        path[0] = '\0';
    }
    return path;
}

float distance(Position a, Position b) {
    return sqrtf((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static void push_out(Position *at, Position rock, float reach) {
    float x = at->x - rock.x;
    float y = at->y - rock.y;
    if (x * x + y * y < reach * reach) {
        float angle = atan2f(y, x);
        *at = (Position){rock.x + cosf(angle) * reach, rock.y + sinf(angle) * reach};
    }
}

void game_confine(qn_query *rocks, Position *at, const Body *body, size_t count) {
    for (qn_iter it = qn_query_iter(rocks); qn_next(&it);) {
        const Position *rock = qn_read(&it, Position);
        const Body *size = qn_read(&it, Body);
        for (size_t i = 0; i < count; i++) {
            for (size_t r = 0; r < it.count; r++) {
                push_out(&at[i], rock[r], size[r].radius + body[i].radius);
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        at[i].x = fminf(fmaxf(at[i].x, body[i].radius), WIDTH - body[i].radius);
        at[i].y = fminf(fmaxf(at[i].y, body[i].radius), HEIGHT - body[i].radius);
    }
}

// A bullet that hits a rock is only spent: despawning it is the server's business.
static void fly(qn_iter *it, void *context) {
    (void)context;
    Position *at = qn_write(it, Position);
    Bullet *bullet = qn_write(it, Bullet);
    for (size_t i = 0; i < it->count; i++) {
        float way = bullet[i].speed * it->dt;
        Position free = {at[i].x + cosf(bullet[i].angle) * way,
                         at[i].y + sinf(bullet[i].angle) * way};
        at[i] = free;
        game_confine(qn_system_query(it, 1), &at[i], &(Body){0}, 1);
        bullet[i].range = distance(at[i], free) > 0 ? 0 : bullet[i].range - way;
    }
}

// The server's bullets take the place of those that the player's client has fired already.
static void shoot(const game *g, qn_iter *it, size_t row) {
    const Gun gun = qn_read(it, Gun)[row];
    const float aim = qn_read(it, Player)[row].aim;
    const Bullet *model = qn_prefab_get(g->bullet, Bullet);
    for (uint8_t barrel = 0; model != NULL && barrel < gun.barrels; barrel++) {
        Bullet bullet = *model;
        bullet.angle = aim + BARREL_ANGLE * ((float)barrel - (float)(gun.barrels - 1) / 2);
        bullet.power *= gun.power;
        qn_prefab_spawn(it->world, g->bullet, QN(Bullet, bullet),
                        QN(Position, qn_read(it, Position)[row]),
                        QN(NetPredicted, {.by = it->entities[row]}));
    }
}

static void obey(qn_iter *it, void *context) {
    const Command *command = qn_read(it, Command);
    Player *self = qn_write(it, Player);
    Position *at = qn_write(it, Position);
    Gun *gun = qn_write(it, Gun);
    for (size_t i = 0; i < it->count; i++) {
        const float length = fmaxf(hypotf(command[i].x, command[i].y), INT8_MAX);
        self[i].aim = (float)command[i].aim * (TURN / 65536);
        at[i].x += (float)command[i].x * self[i].speed * it->dt / length;
        at[i].y += (float)command[i].y * self[i].speed * it->dt / length;
        game_confine(qn_system_query(it, 1), &at[i], &qn_read(it, Body)[i], 1);
        if (gun[i].wait > 0) {
            gun[i].wait--;
        } else if (command[i].fire) {
            gun[i].wait = gun[i].reload;
            shoot(context, it, i);
        }
    }
}

// A client has Command and NetPredicted only on its own entities, so these leave the others alone.
static void add_shared_systems(game *g) {
    qn_system_set_add(g->world, &(qn_system_set_desc){.name = "play",
                                                      .schedule = "play",
                                                      .fixed = 1.0 / STEPS_PER_SECOND,
                                                      .when = "Running"});
    qn_system_add(g->world,
                  &(qn_system_desc){
                      .name = "obey",
                      .set = "play",
                      .query = "mut Player mut Position mut Gun Body Command, Health.points > 0",
                      .more_queries = {ROCKS " !Player"},
                      .batch = obey,
                      .context = g,
                      .exclusive = true});
    qn_system_add(g->world, &(qn_system_desc){
                                .name = "fly",
                                .set = "play",
                                .query = "mut Position mut Bullet, NetPredicted Bullet.range > 0",
                                .more_queries = {ROCKS},
                                .batch = fly,
                                .after = "obey"});
}

bool game_open(game *g, const char *folder, const qn_world_desc *desc) {
    qn_world *world = g->world = qn_world_create(desc);
    if (world == NULL) {
        return false;
    }
    qn_register(world, Position,
                .fields = {{"x", .step = POSITION_STEP}, {"y", .step = POSITION_STEP}});
    QN_REGISTER(world, Velocity, Body, Health, Player, Gun, Bullet, Item, Hearth, Nest, Rock,
                Command, NetPredicted, Match, Notice, Running, Save, Load);
    qn_register(world, Offset, .required = {QN_ID(Position)});
    qn_register(world, Enemy, .required = {QN_ID(Position), QN_ID(Velocity)});
    qn_register(world, HeldBy, .is = {.relation = true, .owned = true});

    char path[PATH_SIZE];
    g->folder = folder;
    g->bullet = qn_prefab_load(
        world, &(qn_scene_desc){.path = path_in(path, folder, "prefabs/bullet.yaml")});
    add_shared_systems(g);
    return g->bullet != NULL && qn_last_error(world)->status == QN_OK;
}

void game_close(game *g) {
    qn_prefab_destroy(g->bullet);
    qn_world_destroy(g->world);
}
