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
        const qn_peer_desc desc = {.bytes_per_second = PEER_BYTES_PER_SECOND};
        a->peer = qn_peer_create(r->server.net, &desc);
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

static void act(actor *a, double now, bool idle) {
    qn_datagrams datagrams = {0};
    qn_peer_write(a->peer, now, &datagrams);
    post(a->down, now, datagrams);
    for (qn_bytes arrived; qn_lossy_receive(a->down, now, &arrived);) {
        qn_client_read(a->client.net, now, arrived);
    }
    const Command command = a->command != NULL ? *a->command : bot_command(&a->client);
    client_step(&a->client, idle ? NULL : &command);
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
            act(a, now, r->idle);
        }
    }
}

// One of the server's entities, and a client's copy of it.
typedef struct twins {
    const qn_world *home;
    qn_entity original;
    const client *client;
    qn_entity copy;
} twins;

static bool same_sources(twins t, qn_component relation) {
    qn_walk there = qn_sources_id(t.home, t.original, relation);
    qn_walk here = qn_sources_id(t.client->game.world, t.copy, relation);
    while (qn_walk_next(&there)) {
        if (!qn_walk_next(&here) || here.entity != qn_client_entity(t.client->net, there.entity)) {
            return false;
        }
    }
    return !qn_walk_next(&here);
}

static bool same_value(twins t, const qn_component_info *info) {
    const qn_world *away = t.client->game.world;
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
        const bool is_private = strcmp(name, "Yours") == 0 || strcmp(name, "Gun") == 0;
        if ((!is_private || t.copy == t.client->player) &&
            !same_value(t, qn_component_find(t.home, name, strlen(name)))) {
            return name;
        }
    }
    return NULL;
}

// Each end's entities must all have their twins, so one left over shows as well as one missing.
static bool agrees_from(rehearsal *r, const client *c, bool from_server) {
    qn_world *home = r->server.game.world;
    qn_world *world = from_server ? home : c->game.world;
    qn_query *all = qn_query_of(world, "Entity, (Body | Item | Match | Notice) allow(Disabled)");
    const char *fault = all == NULL ? "all" : NULL;
    for (qn_iter it = qn_query_iter(all); fault == NULL && qn_next(&it);) {
        for (size_t i = 0; fault == NULL && i < it.count; i++) {
            const qn_entity entity = it.entities[i];
            const twins t = {home, from_server ? entity : qn_client_remote(c->net, entity), c,
                             from_server ? qn_client_entity(c->net, entity) : entity};
            const bool paired = qn_alive(home, t.original) && qn_alive(c->game.world, t.copy);
            fault = !paired ? "the twin" : from_server ? compare(t) : NULL;
            if (fault != NULL) {
                char path[256];
                qn_path(world, entity, path, sizeof path);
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
        agrees = a->peer == NULL ||
                 (agrees_from(r, &a->client, true) && agrees_from(r, &a->client, false));
    }
    return agrees;
}

static bool all_obeyed(const rehearsal *r) {
    bool all = true;
    for (int i = 0; i < SEATS; i++) {
        all = all && r->server.seats[i].obeyed >= r->actors[i].client.commands.newest;
    }
    return all;
}

int rehearsal_settle(rehearsal *r) {
    int steps = 0;
    r->idle = true;
    for (; steps >= 0 && !rehearsal_agrees(r); rehearsal_step(r)) {
        r->server.paused = all_obeyed(r);
        steps = steps < 10 * STEPS_PER_SECOND ? steps + 1 : -1;
    }
    r->server.paused = false;
    r->idle = false;
    return steps;
}
