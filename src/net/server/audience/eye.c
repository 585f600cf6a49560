#include "net/server/audience/eye.h"

#include "net/server/audience/places.h"
#include "net/server/audience/visibility.h"

#define ROUNDING 0x1p-30 // more than any distance or sum of them is off by, as a share of it
#define NOW (-1.0)       // due at any travel
#define NEVER HUGE_VAL
#define HORIZON_SHARE 0.02 // of a radius

static void review_place(qn_peer *peer, uint32_t slot) {
    qn_net_review_later(peer, slot);
    qn_referrer carried;
    for (uint32_t at = 0;
         qn_referrers_next(peer->server->audiences.carried, slot, &at, &carried);) {
        qn_net_review_later(peer, (uint32_t)carried.entity);
    }
}

// A place that the peer is to see anew needs room in `near`.
static void set_seen(qn_peer *peer, net_watched *watched, uint32_t seen) {
    if ((seen != 0) != (watched->seen != 0)) {
        uint64_t before = qn_id_map_get(&peer->eyes.near, watched->slot);
        uint64_t after = seen != 0 ? before + 1 : before - 1;
        qn_id_map_set(&peer->eyes.near, watched->slot, after);
        if (before == 0 || after == 0) {
            review_place(peer, watched->slot);
        }
    }
    watched->seen = seen;
}

// How far apart two anchors can be while the eye and the place are that far apart.
static double between_anchors(const net_sight *sight, const net_eye *eye, double distance) {
    return (distance + NET_SKIN_SHARE * eye->radius + sight->skin) * (1 + ROUNDING);
}

static bool could_come_into_sight(const net_sight *sight, const net_eye *eye,
                                  const double *anchor) {
    return net_distance(sight, eye->anchor, anchor) <= between_anchors(sight, eye, eye->radius);
}

// A full agenda is made anew, which also clears out what is listed twice.
static void make_due(net_eye *eye, uint32_t index) {
    net_watched *watched = &eye->watched.items[index];
    watched->due = NOW;
    eye->must_look = true;
    if (eye->horizon == NOW) {
        return;
    }
    if (eye->agenda.count < eye->agenda.capacity) {
        qn_vector_append(&eye->agenda, (net_appointment){NOW, index, watched->slot});
    } else {
        eye->horizon = NOW;
    }
}

// Makes the place due, if it is watched.
static bool hasten(net_eye *eye, uint32_t slot) {
    uint64_t found = qn_id_map_get(&eye->by_slot, slot);
    if (found != 0) {
        make_due(eye, (uint32_t)found - 1);
    }
    return found != 0;
}

static bool watch(const qn_world *world, net_eye *eye, uint32_t slot) {
    if (hasten(eye, slot)) {
        return true;
    }
    if (!qn_id_map_reserve(world, &eye->by_slot, 1) ||
        !qn_vector_push(world, &eye->watched, (net_watched){NOW, slot, 0})) {
        return false;
    }
    qn_id_map_set(&eye->by_slot, slot, eye->watched.count);
    make_due(eye, eye->watched.count - 1);
    return true;
}

static void stop_watching(net_eye *eye, uint32_t index) {
    net_watched *watched = &eye->watched.items[index];
    uint32_t slot = watched->slot;
    *watched = eye->watched.items[--eye->watched.count];
    qn_id_map_set(&eye->by_slot, watched->slot, index + UINT64_C(1));
    qn_id_map_set(&eye->by_slot, slot, 0);
}

static bool search(qn_server *server, net_eye *eye, qn_space *space) {
    net_sight *sight = &server->sight;
    memcpy(eye->anchor, eye->at, sizeof eye->anchor);
    eye->travel = 0;
    eye->horizon = NOW;
    eye->must_look = true;
    for (uint32_t i = 0; i < eye->watched.count; i++) {
        eye->watched.items[i].due = NOW;
    }
    // The space has the places where they are, which is up to a skin from their anchors.
    double radius = between_anchors(sight, eye, eye->radius + sight->skin);
    if (!qn_space_all_within(server->world, space, eye->anchor, radius, &sight->found)) {
        return false;
    }
    for (size_t i = 0; i < sight->found.count; i++) {
        uint32_t slot = qn_entity_slot(sight->found.entities[i]);
        if (could_come_into_sight(sight, eye, sight->places.items[slot].anchor) &&
            !watch(server->world, eye, slot)) {
            return false;
        }
    }
    return true;
}

static bool follow_jumps(qn_server *server, net_eye *eye) {
    const net_sight *sight = &server->sight;
    double farthest_seen = between_anchors(sight, eye, eye->reach);
    for (uint32_t i = 0; i < sight->jumps.count; i++) {
        const net_jump *jump = &sight->jumps.items[i];
        // Most are far away on the first axis alone.
        double length = sight->geometry.lengths[0];
        if (qn_gap(eye->anchor[0], jump->to[0], length) > farthest_seen &&
            qn_gap(eye->anchor[0], jump->from[0], length) > farthest_seen) {
            continue;
        }
        if (jump->is_placed && could_come_into_sight(sight, eye, jump->to)) {
            if (!watch(server->world, eye, jump->slot)) {
                return false;
            }
        } else if (jump->was_placed &&
                   net_distance(sight, eye->anchor, jump->from) <= farthest_seen) {
            hasten(eye, jump->slot);
        }
    }
    return true;
}

// One that can no longer come into sight is never due, and goes when the agenda is next made.
static bool look_at(qn_peer *peer, net_eye *eye, uint32_t index) {
    const net_sight *sight = &peer->server->sight;
    net_watched *watched = &eye->watched.items[index];
    const net_place *place = net_place_at(sight, watched->slot);
    if (place == NULL) {
        set_seen(peer, watched, 0);
        watched->due = NEVER;
        return true;
    }
    uint32_t generation = qn_entity_generation(place->entity);
    double distance = net_distance(sight, eye->at, place->at);
    bool is_seen = distance <= (watched->seen == generation ? eye->reach : eye->radius);
    if (is_seen && watched->seen == 0 &&
        !qn_id_map_reserve(peer->server->world, &peer->eyes.near, 1)) {
        return false;
    }
    set_seen(peer, watched, is_seen ? generation : 0);
    double leeway = is_seen ? eye->reach - distance : distance - eye->radius;
    watched->due = (eye->travel + leeway) * (1 - ROUNDING) - distance * ROUNDING;
    if (!is_seen && !could_come_into_sight(sight, eye, place->anchor)) {
        watched->due = NEVER;
    }
    return true;
}

// Few of the watched are due in any capture, and going through them all would take most of it.
static bool make_agenda(const qn_world *world, net_eye *eye) {
    if (!qn_vector_reserve(world, &eye->agenda, (size_t)eye->watched.count + 1)) {
        return false;
    }
    for (uint32_t i = eye->watched.count; i-- > 0;) {
        if (eye->watched.items[i].due == NEVER && eye->watched.items[i].seen == 0) {
            stop_watching(eye, i);
        }
    }
    double horizon = eye->travel + HORIZON_SHARE * eye->radius;
    uint32_t count = 0;
    for (uint32_t i = 0; i < eye->watched.count; i++) {
        const net_watched *watched = &eye->watched.items[i];
        eye->agenda.items[count] = (net_appointment){watched->due, i, watched->slot};
        count += !(watched->due > horizon);
    }
    eye->agenda.count = count;
    eye->horizon = horizon;
    return true;
}

bool qn_net_eye_look(qn_peer *peer, net_eye *eye, qn_space *space) {
    qn_server *server = peer->server;
    if (!(eye->must_search ? search(server, eye, space) : follow_jumps(server, eye))) {
        return false;
    }
    eye->must_search = false;
    if (!eye->must_look) {
        return true;
    }
    if (!(eye->travel <= eye->horizon) && !make_agenda(server->world, eye)) {
        return false;
    }
    if (!qn_vector_reserve(server->world, &server->scratch.numbers, eye->agenda.count)) {
        return false;
    }
    // The places of those that are due lie far apart. So they are listed first, and fetched ahead.
    uint32_t *due = server->scratch.numbers.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < eye->agenda.count; i++) {
        due[count] = i;
        count += !(eye->agenda.items[i].due > eye->travel);
    }
    for (uint32_t i = 0; i < count; i++) {
        const net_appointment *appointment = &eye->agenda.items[due[i]];
        const net_place *place = &server->sight.places.items[appointment->slot];
        QN_PREFETCH(&eye->watched.items[appointment->index]);
        QN_PREFETCH(place);
        QN_PREFETCH(&place->anchor[QN_MAX_AXES - 1]);
    }
    for (uint32_t i = 0; i < count; i++) {
        net_appointment *appointment = &eye->agenda.items[due[i]];
        if (!look_at(peer, eye, appointment->index)) {
            return false;
        }
        appointment->due = eye->watched.items[appointment->index].due;
    }
    eye->must_look = false;
    return true;
}

void qn_net_eye_close(qn_peer *peer, net_eye *eye) {
    for (uint32_t i = 0; i < eye->watched.count; i++) {
        set_seen(peer, &eye->watched.items[i], 0);
    }
    qn_vector_free(peer->server->world, &eye->watched);
    qn_vector_free(peer->server->world, &eye->agenda);
    qn_id_map_free(peer->server->world, &eye->by_slot);
}
