#include "strike.h"

#include <quoin/space.h>

#include <math.h>

#define WIDEST_ENEMY 25 // its radius

typedef struct volley {
    const server *server;
    const qn_peer *shooter; // or null, for the bullets of those who have left
    qn_query *bullets;
    qn_query *enemies;
    qn_found near;
} volley;

// A bullet goes on through the crowd until it has dealt all its power.
static void strike_with(volley *shots, Bullet *bullet, Position at, float radius) {
    qn_space_within(shots->server->game.world, QN_ID(Position), (double[]){at.x, at.y},
                    radius + WIDEST_ENEMY, &shots->near);
    for (size_t i = 0; i < shots->near.count && bullet->power > 0; i++) {
        qn_iter enemy;
        if (qn_query_match(shots->enemies, shots->near.entities[i], &enemy) == QN_MATCH_YES &&
            distance(at, *qn_read(&enemy, Position)) < radius + qn_read(&enemy, Body)->radius) {
            Health *health = qn_write(&enemy, Health);
            const float damage = fminf(bullet->power, health->points);
            health->points -= damage;
            bullet->power -= damage;
        }
    }
}

static qn_status strike_all(void *context) {
    volley *shots = context;
    qn_iter it = qn_query_iter(shots->bullets);
    while (qn_next(&it)) {
        Bullet *bullet = qn_write(&it, Bullet);
        for (size_t i = 0; i < it.count; i++) {
            if (qn_server_owner(shots->server->net, it.entities[i]) == shots->shooter) {
                strike_with(shots, &bullet[i], qn_read(&it, Position)[i],
                            qn_read(&it, Body)[i].radius);
            }
        }
    }
    return it.status;
}

static void strike(qn_iter *it, void *context) {
    const server *s = context;
    volley shots = {s, NULL, qn_system_query(it, 0), qn_system_query(it, 1), {0}};
    strike_all(&shots);
    for (const seat *place = s->seats; place < s->seats + SEATS; place++) {
        if (place->peer != NULL) {
            shots.shooter = place->peer;
            qn_server_as_seen(s->net, place->peer, strike_all, &shots);
        }
    }
    qn_found_free(it->world, &shots.near);
}

static void sweep(qn_iter *it, void *context) {
    (void)context;
    qn_despawn_many(it->world, it->entities, it->count);
}

bool strike_add_systems(server *s) {
    const qn_system_desc hits = {.name = "strike",
                                 .query = "mut Bullet Position Body, !Enemy",
                                 .more_queries = {"mut Health Position Body, Enemy"},
                                 .run = strike,
                                 .context = s,
                                 .exclusive = true};
    const qn_system_desc spent = {.name = "sweep",
                                  .query = "Entity, Bullet.power <= 0 | Bullet.range <= 0",
                                  .batch = sweep,
                                  .after = "strike"};
    return qn_system_add(s->game.world, &hits) == QN_OK &&
           qn_system_add(s->game.world, &spent) == QN_OK;
}
