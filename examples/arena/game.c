#include "game.h"

#include <math.h>
#include <stdio.h>

#define BARREL_ANGLE 0.11f

const char *const replicated[] = {
    "Position", "Body", "Health", "Enemy", "Player",   "Gun",       "Bullet",     "Item", "HeldBy",
    "Hearth",   "Nest", "Rock",   "Yours", "Disabled", "res Match", "res Notice", NULL,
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

uint32_t first_command_after(const Commands *commands, uint64_t number) {
    uint32_t forgotten =
        commands->newest > RECENT_COMMANDS ? commands->newest - RECENT_COMMANDS : 0;
    return (number > forgotten ? (uint32_t)number : forgotten) + 1;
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

static void shoot(game *g, qn_entity player, uint32_t number, void *context) {
    const Gun gun = *qn_get(g->world, player, Gun);
    const Position at = *qn_get(g->world, player, Position);
    const float aim = qn_get(g->world, player, Player)->aim;
    const Bullet *model = qn_prefab_get(g->bullet, Bullet);
    for (uint8_t barrel = 0; model != NULL && barrel < gun.barrels; barrel++) {
        Bullet bullet = *model;
        bullet.angle = aim + BARREL_ANGLE * ((float)barrel - (float)(gun.barrels - 1) / 2);
        bullet.power *= gun.power;
        g->on_shot(
            qn_prefab_spawn(g->world, g->bullet, QN(Bullet, bullet), QN(Position, at), QN(Yours)),
            (uint64_t)number << 8 | barrel, context);
    }
}

void game_obey(game *g, qn_entity player, const Commands *commands, uint32_t number,
               void *context) {
    const Command command = commands->by_number[number % RECENT_COMMANDS];
    if (qn_query_match(g->able, player, NULL) != QN_MATCH_YES) {
        return;
    }
    Player *self = qn_get_mut(g->world, player, Player);
    Position *at = qn_get_mut(g->world, player, Position);
    self->aim = (float)command.aim * (TURN / 65536);
    float stride = self->speed * STEP / fmaxf(hypotf(command.x, command.y), INT8_MAX);
    at->x += (float)command.x * stride;
    at->y += (float)command.y * stride;
    game_confine(g->rocks, at, qn_get(g->world, player, Body), 1);

    Gun *gun = qn_get_mut(g->world, player, Gun);
    if (gun->wait > 0) {
        gun->wait--;
    } else if (command.fire) {
        gun->wait = gun->reload;
        shoot(g, player, number, context);
    }
}

bool game_open(game *g, const char *folder, const qn_world_desc *desc) {
    qn_world *world = g->world = qn_world_create(desc);
    if (world == NULL) {
        return false;
    }
    qn_register(world, Position,
                .fields = {{"x", .step = POSITION_STEP}, {"y", .step = POSITION_STEP}});
    QN_REGISTER(world, Velocity, Body, Health, Player, Gun, Bullet, Item, Hearth, Nest, Rock, Yours,
                Match, Notice, Commands, Save, Load);
    qn_register(world, Offset, .required = {QN_ID(Position)});
    qn_register(world, Enemy, .required = {QN_ID(Position), QN_ID(Velocity)});
    qn_register(world, HeldBy, .is = {.relation = true, .owned = true});

    char path[PATH_SIZE];
    g->folder = folder;
    g->rocks = qn_query_of(world, ROCKS);
    g->able = qn_query_of(world, "Player Position Body Gun, Health.points > 0");
    g->bullet = qn_prefab_load(
        world, &(qn_scene_desc){.path = path_in(path, folder, "prefabs/bullet.yaml")});
    qn_system_add(world,
                  &(qn_system_desc){.name = "fly",
                                    .query = "mut Position mut Bullet, Yours Bullet.range > 0",
                                    .more_queries = {ROCKS},
                                    .batch = fly});
    return g->bullet != NULL && qn_last_error(world)->status == QN_OK;
}

void game_close(game *g) {
    qn_prefab_destroy(g->bullet);
    qn_world_destroy(g->world);
}
