#include "rehearsal.h"

#include <stdio.h>
#include <string.h>

bool rehearsal_open(rehearsal *r, const server_desc *desc, qn_lossy_desc link) {
    *r = (rehearsal){.link = link};
    return server_open(&r->server, desc);
}

void rehearsal_close(rehearsal *r) {
    for (uint32_t number = 0; number < SEATS; number++) {
        rehearsal_leave(r, number);
    }
    server_close(&r->server);
    *r = (rehearsal){0};
}

static qn_lossy *new_link(rehearsal *r) {
    r->link.seed++;
    return qn_lossy_create(r->server.game.world, &r->link);
}

bool rehearsal_join(rehearsal *r, uint32_t number) {
    actor *a = &r->actors[number];
    a->up = new_link(r);
    a->down = new_link(r);
    if (a->up != NULL && a->down != NULL && client_open(&a->client, r->server.game.folder)) {
        a->peer = qn_peer_create(r->server.net, NULL);
        server_seat(&r->server, number, a->peer);
    }
    return a->peer != NULL;
}

void rehearsal_leave(rehearsal *r, uint32_t number) {
    actor *a = &r->actors[number];
    if (a->peer != NULL) {
        server_seat(&r->server, number, NULL);
    }
    qn_peer_destroy(a->peer);
    qn_lossy_destroy(a->up);
    qn_lossy_destroy(a->down);
    client_close(&a->client);
    *a = (actor){0};
}

static void post(qn_lossy *link, double now, qn_datagrams datagrams) {
    for (size_t i = 0; i < datagrams.count; i++) {
        qn_lossy_send(link, now, datagrams.items[i]);
    }
}

static void act(actor *a, double now) {
    qn_datagrams datagrams = {0};
    qn_peer_write(a->peer, now, &datagrams);
    post(a->down, now, datagrams);
    for (qn_bytes arrived; qn_lossy_receive(a->down, now, &arrived);) {
        qn_client_read(a->client.net, now, arrived);
    }
    const Command command = a->command != NULL ? *a->command : bot_command(&a->client);
    client_advance(&a->client, now, command);
    qn_client_write(a->client.net, now, &datagrams);
    post(a->up, now, datagrams);
}

void rehearsal_step(rehearsal *r) {
    const double now = (double)r->steps++ / STEPS_PER_SECOND;
    for (actor *a = r->actors; a < r->actors + SEATS; a++) {
        for (qn_bytes arrived; a->peer != NULL && qn_lossy_receive(a->up, now, &arrived);) {
            qn_peer_read(a->peer, now, arrived);
        }
    }
    server_step(&r->server, now);
    for (actor *a = r->actors; a < r->actors + SEATS; a++) {
        if (a->peer != NULL) {
            act(a, now);
        }
    }
}

// One of the server's entities, and a client's copy of it.
typedef struct twins {
    const qn_world *home;
    qn_entity original;
    const actor *actor;
    qn_entity copy;
} twins;

qn_entity rehearsal_copy(const actor *a, qn_entity original) {
    return qn_client_entity(a->client.net, qn_peer_remote(a->peer, original));
}

static bool same_sources(twins t, qn_component relation) {
    qn_walk there = qn_sources_id(t.home, t.original, relation);
    qn_walk here = qn_sources_id(t.actor->client.game.world, t.copy, relation);
    while (qn_walk_next(&there)) {
        if (!qn_walk_next(&here) || here.entity != rehearsal_copy(t.actor, there.entity)) {
            return false;
        }
    }
    return !qn_walk_next(&here);
}

static bool same_value(twins t, const qn_component_info *info) {
    const qn_world *away = t.actor->client.game.world;
    const bool has = qn_has_id(t.home, t.original, info->component);
    if (has != qn_has_id(away, t.copy, info->component)) {
        return false;
    }
    if (info->is.relation) {
        return same_sources(t, info->component);
    }
    if (!has || info->type->size == 0) {
        return true;
    }
    const void *there = qn_get_id(t.home, t.original, info->component, info->type->size);
    const void *here = qn_get_id(away, t.copy, info->component, info->type->size);
    return info->component.id == QN_ID(Position).id
               ? distance(*(const Position *)there, *(const Position *)here) < POSITION_STEP
               : qn_value_equal(info->type, there, here);
}

// The name of a component in which they differ, or null.
static const char *compare(twins t) {
    for (const char *const *entry = replicated; *entry != NULL; entry++) {
        const char *name = strncmp(*entry, "res ", 4) == 0 ? *entry + 4 : *entry;
        const bool is_private = strcmp(name, "Gun") == 0;
        if ((!is_private || t.copy == t.actor->client.player) &&
            !same_value(t, qn_component_find(t.home, name, strlen(name)))) {
            return name;
        }
    }
    return NULL;
}

// What is near the edge of a player's sight may be there or not, by where it came from.
static bool may_be_unseen(const rehearsal *r, const actor *a, qn_entity original) {
    const qn_world *home = r->server.game.world;
    const qn_entity player = r->server.seats[a - r->actors].player;
    const Position *at = qn_get(home, original, Position);
    const Position *own = qn_get(home, player, Position);
    return at != NULL && own != NULL && !qn_has(home, original, NetVisibility) &&
           distance(*at, *own) > SIGHT - 1 && qn_peer_remote(a->peer, original) == 0;
}

static const char *find_fault(const rehearsal *r, const actor *a, qn_entity entity,
                              bool from_server) {
    twins t = {.home = r->server.game.world, .actor = a};
    if (!from_server) {
        t.original = qn_peer_entity(a->peer, qn_client_remote(a->client.net, entity));
        return qn_alive(t.home, t.original) ? NULL : "the twin";
    }
    t.original = entity;
    t.copy = rehearsal_copy(a, entity);
    if (t.copy == 0) {
        return may_be_unseen(r, a, entity) ? NULL : "the twin";
    }
    return compare(t);
}

// Each end's entities must all have their twins, so one left over shows as well as one missing.
static bool agrees_from(rehearsal *r, const actor *a, bool from_server) {
    qn_world *world = from_server ? r->server.game.world : a->client.game.world;
    qn_query *all = qn_query_of(world, "Entity, (Body | Item | Match | Notice) allow(Disabled)");
    const char *fault = all == NULL ? "all" : NULL;
    for (qn_iter it = qn_query_iter(all); fault == NULL && qn_next(&it);) {
        for (size_t i = 0; fault == NULL && i < it.count; i++) {
            fault = find_fault(r, a, it.entities[i], from_server);
            if (fault != NULL) {
                char path[256];
                qn_path(world, it.entities[i], path, sizeof path);
                (void)snprintf(r->difference, sizeof r->difference, "%s of the %s's %s", fault,
                               from_server ? "server" : "client", path);
            }
        }
    }
    qn_query_destroy(all);
    return fault == NULL;
}

bool rehearsal_agrees(rehearsal *r) {
    bool agrees = true;
    for (const actor *a = r->actors; agrees && a < r->actors + SEATS; a++) {
        agrees = a->peer == NULL || (agrees_from(r, a, true) && agrees_from(r, a, false));
    }
    return agrees;
}

int rehearsal_settle(rehearsal *r) {
    int steps = 0;
    r->server.paused = true;
    for (; steps >= 0 && !rehearsal_agrees(r); rehearsal_step(r)) {
        steps = steps < 10 * STEPS_PER_SECOND ? steps + 1 : -1;
    }
    r->server.paused = false;
    return steps;
}
