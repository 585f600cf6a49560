#include "net/server/audience/sight.h"

#include "net/server/audience/eye.h"
#include "net/server/audience/places.h"
#include "net/server/audience/visibility.h"

#define EDGE_WEIGHT 8     // how many times more often the nearest are sent than the farthest
#define MARGIN_SHARE 0.1  // of a radius, by default
#define JUMPS_A_SEARCH 16 // for each place that an eye watches, beyond which a search costs less

bool qn_net_sight_open(qn_server *server, const qn_server_desc *desc) {
    const qn_world *world = server->world;
    if (!(desc->sight_margin >= 0)) {
        qn_fail(world, QN_ERROR_INVALID, "sight_margin must not be negative or NaN");
        return false;
    }
    if (desc->space == NULL) {
        return true;
    }
    server->sight.margin = desc->sight_margin;
    server->sight.space = qn_component_find(world, desc->space, strlen(desc->space));
    return server->sight.space != NULL &&
           qn_space_watch(world, server->sight.space->component) != NULL;
}

void qn_net_sight_close(qn_server *server) {
    qn_memory_free(server->world, server->sight.places.items);
    qn_memory_free(server->world, server->sight.jumps.items);
    qn_found_free(server->world, &server->sight.found);
}

void qn_net_free_eyes(qn_peer *peer) {
    const qn_world *world = peer->server->world;
    for (uint32_t i = 0; i < peer->eyes.list.count; i++) {
        qn_memory_free(world, peer->eyes.list.items[i].watched.items);
        qn_memory_free(world, peer->eyes.list.items[i].agenda.items);
        qn_id_map_free(world, &peer->eyes.list.items[i].by_slot);
    }
    qn_memory_free(world, peer->eyes.list.items);
    qn_id_map_free(world, &peer->eyes.by_entity);
    qn_id_map_free(world, &peer->eyes.near);
}

// Null on failure.
static net_eye *need_eye(qn_peer *peer, qn_entity entity) {
    const qn_world *world = peer->server->world;
    net_eyes *eyes = &peer->eyes;
    uint64_t found = qn_id_map_get(&eyes->by_entity, entity);
    if (found == 0) {
        if (!qn_id_map_reserve(world, &eyes->by_entity, 1) ||
            !qn_vector_push(world, &eyes->list, (net_eye){.entity = entity, .must_search = true})) {
            return NULL;
        }
        found = eyes->list.count;
        qn_id_map_set(&eyes->by_entity, entity, found);
    }
    return &eyes->list.items[found - 1];
}

// An entity is an eye only if it has a radius, a place, and an owner among this server's peers. The
// server need not be sending it.
static bool meet_eye(qn_server *server, qn_entity entity) {
    const net_sight *sight = &server->sight;
    const net_audience *audience = qn_net_audience_of_entity(server, entity);
    uint64_t owner = qn_id_map_get(&server->peers.by_id, audience->owner);
    const net_place *place = audience->place != 0 ? net_place_at(sight, audience->place - 1) : NULL;
    double radius = (double)qn_get(server->world, entity, NetSight)->radius;
    if (owner == 0 || place == NULL || !(radius >= 0)) {
        return true;
    }
    net_eye *eye = need_eye(server->peers.list.items[owner - 1], entity);
    if (eye == NULL) {
        return false;
    }
    double step = net_distance(sight, eye->at, place->at) + sqrt(sight->longest_square);
    memcpy(eye->at, place->at, sizeof eye->at);
    eye->travel += step;
    eye->must_look |= step > 0;
    eye->must_search |= radius != eye->radius;
    eye->radius = radius;
    eye->reach = radius + (sight->margin > 0 ? sight->margin : MARGIN_SHARE * radius);
    eye->is_met = true;
    return true;
}

static void close_unmet(qn_peer *peer) {
    net_eyes *eyes = &peer->eyes;
    for (uint32_t i = eyes->list.count; i-- > 0;) {
        net_eye *eye = &eyes->list.items[i];
        if (eye->is_met) {
            continue;
        }
        qn_entity entity = eye->entity;
        qn_net_eye_close(peer, eye);
        *eye = eyes->list.items[--eyes->list.count];
        qn_id_map_set(&eyes->by_entity, eye->entity, i + UINT64_C(1));
        qn_id_map_set(&eyes->by_entity, entity, 0);
    }
}

#define FOR_EYES(eye, peer)                      \
    for (net_eye *eye = (peer)->eyes.list.items; \
         eye != NULL && eye < (peer)->eyes.list.items + (peer)->eyes.list.count; eye++)

static bool meet_eyes(qn_server *server) {
    NET_FOR_PEERS(peer, server) {
        FOR_EYES(eye, peer) {
            eye->is_met = false;
        }
    }
    if (server->audiences.eyes != NULL) {
        qn_iter it = qn_query_iter(server->audiences.eyes);
        while (qn_next(&it)) {
            for (size_t row = 0; row < it.count; row++) {
                if (!meet_eye(server, it.entities[row])) {
                    qn_iter_end(&it);
                    return false;
                }
            }
        }
        if (it.status != QN_OK) {
            return false;
        }
    }
    NET_FOR_PEERS(peer, server) {
        close_unmet(peer);
    }
    return true;
}

// Any skin gives the right answers. One that suits the radii gives them soonest.
static bool choose_skin(qn_server *server) {
    double sum = 0;
    size_t count = 0;
    NET_FOR_PEERS(peer, server) {
        FOR_EYES(eye, peer) {
            if (isfinite(eye->radius)) {
                sum += eye->radius;
                count++;
            }
        }
    }
    if (count == 0) {
        return false;
    }
    double skin = NET_SKIN_SHARE * sum / (double)count;
    bool is_new = skin > 2 * server->sight.skin || skin < server->sight.skin / 2;
    if (is_new) {
        server->sight.skin = skin;
    }
    return is_new;
}

static bool has_strayed(const net_sight *sight, const net_eye *eye, double skins) {
    return net_distance(sight, eye->at, eye->anchor) > skins * NET_SKIN_SHARE * eye->radius;
}

// The first search after entities have moved makes the space rebuild its trees. So when one eye has
// to search, those that soon would do so with it.
static void choose_searchers(qn_server *server, bool afresh) {
    const net_sight *sight = &server->sight;
    bool is_any_searching = false;
    NET_FOR_PEERS(peer, server) {
        FOR_EYES(eye, peer) {
            eye->must_search |= afresh || has_strayed(sight, eye, 1) ||
                                sight->jumps.count / JUMPS_A_SEARCH > eye->watched.count;
            is_any_searching |= eye->must_search;
        }
    }
    if (!is_any_searching) {
        return;
    }
    NET_FOR_PEERS(peer, server) {
        FOR_EYES(eye, peer) {
            eye->must_search |= has_strayed(sight, eye, 0.5);
        }
    }
}

bool qn_net_sight_capture(qn_server *server) {
    const qn_world *world = server->world;
    net_sight *sight = &server->sight;
    if (sight->space == NULL) {
        return true;
    }
    qn_space *space = qn_space_watch(world, sight->space->component);
    if (space == NULL) {
        return false;
    }
    bool afresh = space->id != sight->space_id;
    sight->space_id = 0;
    sight->geometry = space->geometry;
    if (!qn_net_read_places(world, sight, space, afresh) || !meet_eyes(server)) {
        return false;
    }
    if (choose_skin(server)) {
        afresh = true;
        if (!qn_net_read_places(world, sight, space, true)) {
            return false;
        }
    }
    choose_searchers(server, afresh);
    NET_FOR_PEERS(peer, server) {
        FOR_EYES(eye, peer) {
            if (!qn_net_eye_look(peer, eye, space)) {
                return false;
            }
        }
    }
    sight->space_id = space->id;
    sight->edition = space->edition;
    return true;
}

double qn_net_nearness(const qn_peer *peer, uint32_t slot) {
    const net_sight *sight = &peer->server->sight;
    if (sight->space == NULL) {
        return 1;
    }
    uint32_t carrier = qn_net_audience_of(peer->server, slot)->place;
    if (carrier == 0) {
        return 1;
    }
    const net_place *place = net_place_at(sight, carrier - 1);
    double share = 1; // of the way to the edge
    FOR_EYES(eye, peer) {
        double distance = place != NULL ? net_distance(sight, eye->at, place->at) : HUGE_VAL;
        if (distance < share * eye->reach) {
            share = distance / eye->reach;
        }
    }
    return 1 / (1 + (EDGE_WEIGHT - 1) * share);
}
