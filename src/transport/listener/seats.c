#include "transport/listener/seats.h"

#include <openssl/crypto.h>

bool qn_seats_open(const qn_world *world, seats *all, uint32_t count) {
    *all = (seats){.items = qn_memory_zeroed(world, count * sizeof(seat))};
    if (all->items == NULL) {
        return false;
    }
    all->count = count;
    all->linked = (seat **)qn_memory_zeroed(world, count * sizeof(seat *));
    return all->linked != NULL;
}

void qn_seats_close(const qn_world *world, seats *all) {
    for (uint32_t i = 0; i < all->count; i++) {
        qn_udp_link_destroy(all->items[i].link);
        qn_peer_destroy(all->items[i].peer);
    }
    qn_memory_free(world, all->items);
    qn_memory_free(world, (void *)all->linked);
}

// Where the address is among the linked seats, or would be.
static uint32_t place_of(const seats *all, const udp_address *address) {
    uint32_t low = 0;
    uint32_t high = all->linked_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (qn_udp_compare(&all->linked[middle]->link->route.remote, address) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

seat *qn_seats_at(const seats *all, const udp_address *address) {
    uint32_t place = place_of(all, address);
    if (place == all->linked_count ||
        qn_udp_compare(&all->linked[place]->link->route.remote, address) != 0) {
        return NULL;
    }
    return all->linked[place];
}

static seat *find_peer(const seats *all, const qn_peer *peer) {
    for (uint32_t i = 0; i < all->count; i++) {
        if (all->items[i].peer == peer) {
            return &all->items[i];
        }
    }
    return NULL;
}

seat *qn_seats_of_peer(const seats *all, const qn_peer *peer) {
    return peer != NULL ? find_peer(all, peer) : NULL;
}

seat *qn_seats_free_one(const seats *all) {
    return find_peer(all, NULL);
}

seat *qn_seats_of_client(const seats *all, const client_id *client, uint64_t token_serial) {
    for (uint32_t i = 0; i < all->count; i++) {
        seat *each = &all->items[i];
        if (each->peer != NULL && each->claims.serial == token_serial &&
            CRYPTO_memcmp(&each->client, client, sizeof *client) == 0) {
            return each;
        }
    }
    return NULL;
}

static void unlink_seat(seats *all, seat *loser) {
    if (loser == NULL || loser->link == NULL) {
        return;
    }
    uint32_t place = place_of(all, &loser->link->route.remote);
    assert(all->linked[place] == loser);
    all->linked_count--;
    memmove((void *)(all->linked + place), (void *)(all->linked + place + 1),
            (all->linked_count - place) * sizeof(seat *));
    qn_udp_link_destroy(loser->link);
    loser->link = NULL;
}

void qn_seats_link(seats *all, seat *taker, secure_link *link) {
    const udp_address *address = &link->route.remote;
    unlink_seat(all, taker);
    // A router may give a port to another client. The one that had it can resume from elsewhere.
    unlink_seat(all, qn_seats_at(all, address));
    uint32_t place = place_of(all, address);
    memmove((void *)(all->linked + place + 1), (void *)(all->linked + place),
            (all->linked_count - place) * sizeof(seat *));
    all->linked[place] = taker;
    all->linked_count++;
    taker->link = link;
    taker->heard_at = link->end->now;
    taker->address = qn_udp_describe(address);
}

void qn_seats_vacate(seats *all, seat *left, const link_reason *reason) {
    assert(left->is_held);
    unlink_seat(all, left);
    qn_peer_close(left->peer);
    left->is_held = false;
    left->reason = *reason;
}

void qn_seats_free(seat *left) {
    assert(!left->is_held && left->link == NULL);
    qn_peer_destroy(left->peer);
    *left = (seat){0};
}
