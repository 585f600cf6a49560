// A bot keeps a post by the hearth, shoots what is nearest, and leaves for items and fallen
// friends.
#include "client.h"

#include <math.h>

typedef struct sighting {
    Position at;
    float within;
    bool found;
} sighting;

static void consider(sighting *best, Position from, Position at) {
    const float way = distance(from, at);
    if (way < best->within) {
        *best = (sighting){at, way, true};
    }
}

Command bot_command(client *c) {
    qn_iter self;
    if (c->player == 0 || qn_query_match(c->own_player, c->player, &self) != QN_MATCH_YES) {
        return (Command){0};
    }
    const Position at = *qn_read(&self, Position);
    sighting enemy = {.within = 520};
    sighting errand = {.within = 260};
    sighting hearth = {.at = at, .within = INFINITY};
    for (qn_iter it = qn_query_iter(c->bodies); qn_next(&it);) {
        const Position *other = qn_read(&it, Position);
        const Health *health = qn_read(&it, Health);
        sighting *kind = qn_batch_has(&it, Enemy)    ? &enemy
                         : qn_batch_has(&it, Hearth) ? &hearth
                                                     : &errand;
        const bool always = kind != &errand || qn_batch_has(&it, Item);
        for (size_t i = 0; i < it.count; i++) {
            if (always || (health != NULL && health[i].points <= 0)) {
                consider(kind, at, other[i]);
            }
        }
    }
    const float time = (float)(qn_client_get_realtime(c->net).tick % 3600) * STEP;
    const float angle = (float)qn_read(&self, Player)->seat * 1.7f + time * TURN / 40;
    const Position post = {hearth.at.x + cosf(angle) * 190, hearth.at.y + sinf(angle) * 130};
    const Position goal = errand.found ? errand.at : post;
    const Velocity aim = {enemy.at.x - at.x, enemy.at.y - at.y};
    const Velocity walk = enemy.within < 45
                              ? (Velocity){-aim.x, -aim.y}
                              : (Velocity){(goal.x - at.x) / 30, (goal.y - at.y) / 30};
    return command_of(walk, enemy.found ? aim : walk, enemy.found);
}
