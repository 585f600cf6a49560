#include "transport/listener/handshakes.h"

#include <math.h>

#define MOST_STARTS 16    // in one receive; each costs a key pair
#define HELLOS_OF_HOST 64 // of those of a receive, so that one that floods leaves some for others
#define STARTS_OF_HOST 8
#define MOST_READS 96 // of one handshake, which bounds what is sent back
#define MOST_STEPS 4  // of those; one is enough, and OpenSSL may keep what it is given
#define LIFETIME 15.0 // seconds, of a handshake and of a cookie's period
#define GRACE 1.0     // seconds for which a handshake keeps its place against its equals

static handshake *find(handshakes *all, const udp_address *address) {
    for (uint32_t i = 0; i < all->count; i++) {
        if (qn_udp_compare(&all->items[i].link->route.remote, address) == 0) {
            return &all->items[i];
        }
    }
    return NULL;
}

// Adds `change` to the count of each handshake from that subscriber, and returns their number.
static uint32_t count_siblings(handshakes *all, const udp_host *host, int change) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        if (qn_udp_are_siblings(&all->items[i].link->route.remote.host, host)) {
            all->items[i].siblings += (uint32_t)change;
            count++;
        }
    }
    return count;
}

static secure_link *remove_handshake(handshakes *all, handshake *removed) {
    secure_link *link = removed->link;
    all->count--;
    memmove(removed, removed + 1, (size_t)(all->items + all->count - removed) * sizeof *removed);
    count_siblings(all, &link->route.remote.host, -1);
    return link;
}

void qn_handshakes_take(handshakes *all, const secure_link *link) {
    remove_handshake(all, find(all, &link->route.remote));
}

void qn_handshakes_begin(handshakes *all) {
    link_end *end = all->end;
    all->hellos = all->starts = all->share_count = 0;
    end->dtls.period = (int64_t)fmod(floor(end->now / LIFETIME), 1e15);
    while (all->count > 0 && end->now - all->items[0].begun_at > LIFETIME) {
        qn_udp_link_destroy(remove_handshake(all, &all->items[0]));
    }
}

// The oldest handshake of the subscriber that has most makes way, so a flood displaces only itself.
static bool make_room(handshakes *all, const udp_host *newcomer) {
    if (all->count < HANDSHAKES_MOST) {
        return true;
    }
    handshake *victim = &all->items[0];
    for (uint32_t i = 1; i < all->count; i++) {
        if (all->items[i].siblings > victim->siblings) {
            victim = &all->items[i];
        }
    }
    bool has_more = victim->siblings > count_siblings(all, newcomer, 0) + 1;
    if (!has_more && all->end->now - victim->begun_at < GRACE) {
        return false;
    }
    qn_udp_link_destroy(remove_handshake(all, victim));
    return true;
}

static void take_step(secure_link *link, qn_bytes datagram) {
    bool has_flight = false;
    if (qn_udp_link_shake(link, datagram, &has_flight) == DTLS_FAILED) {
        link->end->stats.refused++;
        qn_end_explain(link->end, "%s was refused: %s", qn_udp_describe(&link->route.remote).text,
                       link->dtls.fault);
        qn_dtls_close(&link->dtls);
    }
}

// If there is nothing new to say, the client has missed the last flight, and it is sent again.
static void carry_on(handshake *known, qn_bytes datagram) {
    secure_link *link = known->link;
    bool is_under_way = !link->is_secure && link->dtls.ssl != NULL;
    if (is_under_way && !qn_dtls_is_hello(datagram) && known->steps < MOST_STEPS) {
        known->steps++;
        take_step(link, datagram);
    }
    qn_udp_link_send_flight(link);
}

static void start(handshakes *all, const udp_route *route) {
    secure_link *link = all->greeter;
    all->greeter = NULL;
    link->route = *route;
    uint32_t siblings = count_siblings(all, &route->remote.host, 1) + 1;
    all->items[all->count++] =
        (handshake){.link = link, .begun_at = all->end->now, .siblings = siblings};
    all->starts++;
    all->end->stats.handshakes++;
    take_step(link, (qn_bytes){0});
    qn_udp_link_send_flight(link);
}

// Null if the receive has no more hellos for that subscriber.
static host_share *count_hello(handshakes *all, const udp_host *host) {
    if (all->hellos == HANDSHAKES_MOST_HELLOS) {
        return NULL;
    }
    uint32_t place = 0;
    while (place < all->share_count && !qn_udp_are_siblings(&all->shares[place].host, host)) {
        place++;
    }
    if (place == all->share_count) {
        assert(all->share_count <= all->hellos);
        all->shares[all->share_count++] = (host_share){.host = *host};
    }
    host_share *share = &all->shares[place];
    if (share->hellos == HELLOS_OF_HOST) {
        return NULL;
    }
    share->hellos++;
    all->hellos++;
    return share;
}

// False if the datagram has no effect.
static bool meet_stranger(handshakes *all, const udp_route *route, qn_bytes datagram) {
    host_share *share = qn_dtls_is_hello(datagram) ? count_hello(all, &route->remote.host) : NULL;
    if (share == NULL) {
        return false;
    }
    if (all->greeter == NULL) {
        all->greeter = qn_udp_link_create(all->end, all->socket);
    }
    if (all->greeter == NULL) {
        return false;
    }
    udp_datagram cookie;
    dtls_progress progress = qn_dtls_listen(&all->greeter->dtls, &route->remote, datagram, &cookie);
    if (progress == DTLS_FAILED) {
        qn_udp_link_destroy(all->greeter);
        all->greeter = NULL;
        return false;
    }
    if (progress == DTLS_WAITING) {
        // It passes by the simulator, which would have to keep it.
        if (cookie.length > 0) {
            qn_udp_send(&all->socket, route, (qn_bytes){cookie.bytes, cookie.length});
        }
        return cookie.length > 0;
    }
    if (all->starts == MOST_STARTS || share->starts == STARTS_OF_HOST ||
        !make_room(all, &route->remote.host)) {
        return false;
    }
    share->starts++;
    start(all, route);
    return true;
}

static bool count_read(handshake *reader) {
    if (reader->reads == MOST_READS) {
        return false;
    }
    reader->reads++;
    return true;
}

void qn_handshakes_read(handshakes *all, const udp_route *route, qn_bytes datagram) {
    handshake *known = find(all, &route->remote);
    if (known != NULL && count_read(known)) {
        carry_on(known, datagram);
    } else if (known != NULL || !meet_stranger(all, route, datagram)) {
        all->end->stats.ignored++;
    }
}

secure_link *qn_handshakes_greet(handshakes *all, const udp_address *from, qn_bytes datagram,
                                 link_frame *greeting) {
    handshake *known = find(all, from);
    if (known == NULL || !count_read(known)) {
        return NULL;
    }
    if (known->link->dtls.ssl == NULL) {
        qn_udp_link_send_flight(known->link);
        return NULL;
    }
    // A greeting does not point into its bytes.
    udp_datagram plain;
    bool is_read = qn_udp_link_read(known->link, datagram, &plain, greeting);
    return is_read && greeting->kind == FRAME_GREETING ? known->link : NULL;
}

void qn_handshakes_flush(handshakes *all) {
    for (uint32_t i = 0; i < all->count; i++) {
        qn_udp_link_flush(all->items[i].link);
    }
}

void qn_handshakes_clear(handshakes *all) {
    for (uint32_t i = 0; i < all->count; i++) {
        qn_udp_link_destroy(all->items[i].link);
    }
    qn_udp_link_destroy(all->greeter);
}
