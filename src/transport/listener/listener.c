#include "transport/listener/listener.h"

#include "transport/listener/admit.h"

#define DEFAULT_PEERS 64
#define MOST_PEERS 4095
#define SPARE_LINKS 8 // whose share of a receive is for strangers

// A name may stand for both kinds of address, and more clients can reach the older.
static const udp_address *choose_address(const udp_addresses *found) {
    for (uint32_t i = 0; i < found->count; i++) {
        if (qn_udp_is_ipv4(&found->items[i].host)) {
            return &found->items[i];
        }
    }
    return &found->items[0];
}

static bool open_socket(const link_end *end, const qn_transport_desc *desc, udp_socket *opened) {
    udp_addresses found;
    if (!qn_udp_resolve(end->world, desc->address, &found)) {
        return false;
    }
    const udp_address *own = choose_address(&found);
    if (!end->dtls.has_secret && !desc->insecure && !qn_udp_is_loopback(&own->host)) {
        qn_fail(end->world, QN_ERROR_INVALID,
                "%s is not on loopback, and without a key anyone could join; give a key, or to "
                "listen there anyway, say insecure",
                desc->address);
        return false;
    }
    int error = qn_udp_listen(opened, own);
    if (error != 0) {
        qn_fail(end->world, QN_ERROR_IO, "cannot open %s: %s", qn_udp_describe(own).text,
                strerror(error));
    }
    return error == 0;
}

udp_listener *qn_udp_listener_create(link_end *end, qn_server *server,
                                     const qn_transport_desc *desc) {
    if (desc->max_peers > MOST_PEERS) {
        qn_fail(end->world, QN_ERROR_LIMIT, "a transport has at most %d peers", MOST_PEERS);
        return NULL;
    }
    // Making one finds what is wrong with its description now, and not at the first client.
    qn_peer *trial = qn_peer_create(server, &desc->peer);
    udp_listener *listener = trial != NULL ? qn_memory_zeroed(end->world, sizeof *listener) : NULL;
    qn_peer_destroy(trial);
    if (listener == NULL || !open_socket(end, desc, &listener->socket)) {
        qn_memory_free(end->world, listener);
        return NULL;
    }
    qn_server_retain(server);
    listener->end = end;
    listener->server = server;
    listener->peer = desc->peer;
    listener->refuse = desc->refuse;
    listener->context = desc->context;
    listener->handshakes.end = end;
    listener->handshakes.socket = listener->socket;
    if (!qn_seats_open(end->world, &listener->seats,
                       desc->max_peers != 0 ? desc->max_peers : DEFAULT_PEERS)) {
        qn_udp_listener_destroy(listener);
        return NULL;
    }
    return listener;
}

void qn_udp_listener_destroy(udp_listener *listener) {
    if (listener == NULL) {
        return;
    }
    const qn_world *world = listener->end->world;
    for (uint32_t i = 0; i < listener->seats.linked_count; i++) {
        qn_udp_link_say_farewell(listener->seats.linked[i]->link, "the server has closed", false);
    }
    qn_seats_close(world, &listener->seats);
    qn_handshakes_clear(&listener->handshakes);
    qn_ledger_clear(world, &listener->ledger);
    qn_udp_close(&listener->socket);
    qn_server_destroy(listener->server);
    qn_memory_free(world, listener);
}

void qn_udp_listener_expel(udp_listener *listener, seat *taken, const char *why, bool is_final) {
    assert(taken->peer != NULL);
    link_reason reason = qn_reason_from_text(why, "it was dismissed");
    // A client that has just left, or whose farewell is lost, comes back and hears the reason then.
    if (is_final) {
        qn_ledger_dismiss(&listener->ledger, taken->claims.serial, &taken->client, &reason);
    }
    if (taken->link != NULL) {
        qn_udp_link_say_farewell(taken->link, reason.text, is_final);
    }
    if (taken->is_held) {
        qn_seats_vacate(&listener->seats, taken, &reason);
    }
}

void qn_udp_listener_leave(udp_listener *listener, const char *why) {
    listener->end->has_ended = true;
    listener->parting = qn_reason_from_text(why, "the server has closed");
    listener->end->reason = listener->parting;
    for (uint32_t i = 0; i < listener->seats.count; i++) {
        if (listener->seats.items[i].is_held) {
            qn_udp_listener_expel(listener, &listener->seats.items[i], listener->parting.text,
                                  true);
        }
    }
}

// What is wrong with a client's bytes is the reason for its leaving, and no error of the game's.
static void read_for_peer(udp_listener *listener, seat *sender, qn_bytes datagram) {
    qn_world *world = listener->end->world;
    qn_error_handler handler = qn_world_set_error_handler(world, (qn_error_handler){0});
    qn_status status = qn_peer_read(sender->peer, listener->end->now, datagram);
    qn_world_set_error_handler(world, handler);
    if (status == QN_ERROR_MEMORY) {
        end_note(listener->end, qn_fail(world, status, "%s", qn_last_error(world)->message));
    } else if (status != QN_OK) {
        qn_udp_listener_expel(listener, sender, qn_last_error(world)->message, false);
    }
}

static void take_frame(udp_listener *listener, seat *sender, const link_frame *frame) {
    sender->heard_at = listener->end->now;
    if (frame->kind == FRAME_DATAGRAM) {
        read_for_peer(listener, sender, frame->datagram);
    } else if (frame->kind == FRAME_GREETING) {
        qn_udp_listener_welcome(sender);
    } else if (frame->kind == FRAME_FAREWELL) {
        link_reason reason = qn_reason_from_bytes(frame->reason, "it disconnected");
        qn_seats_vacate(&listener->seats, sender, &reason);
    }
}

// False if the datagram has no effect.
static bool take_data(udp_listener *listener, const udp_address *from, qn_bytes datagram) {
    udp_datagram plain;
    link_frame frame;
    seat *sender = qn_seats_at(&listener->seats, from);
    // What a link sends beyond its share is dropped, so that one cannot hold up a step. Only what
    // is genuine counts, or a forger could use up another's share.
    if (sender != NULL && sender->reads < END_MOST_READS &&
        qn_udp_link_read(sender->link, datagram, &plain, &frame)) {
        sender->reads++;
        take_frame(listener, sender, &frame);
        return true;
    }
    secure_link *greeted = qn_handshakes_greet(&listener->handshakes, from, datagram, &frame);
    if (greeted != NULL) {
        qn_udp_listener_admit(listener, greeted, &frame);
    }
    return greeted != NULL;
}

static void read_socket(udp_listener *listener) {
    link_end *end = listener->end;
    size_t most = END_MOST_READS * ((size_t)listener->seats.linked_count + SPARE_LINKS);
    bool has_explained = false;
    for (size_t i = 0; i < most; i++) {
        udp_datagram arrival;
        udp_route route;
        if (qn_udp_receive(&listener->socket, &arrival, &route) != UDP_RECEIVED) {
            return;
        }
        qn_bytes datagram = {arrival.bytes, arrival.length};
        dtls_kind kind = qn_dtls_classify(datagram);
        if (kind == DTLS_HANDSHAKE) {
            qn_handshakes_read(&listener->handshakes, &route, datagram);
        } else if (kind == DTLS_FOREIGN || !take_data(listener, &route.remote, datagram)) {
            end->stats.ignored++;
        }
        if (kind == DTLS_FOREIGN && !has_explained) {
            has_explained = true;
            qn_end_explain(end,
                           "%s was ignored: it does not speak DTLS, so it is a stranger or an "
                           "earlier version of Quoin",
                           qn_udp_describe(&route.remote).text);
        }
    }
}

static void check_seat(udp_listener *listener, seat *held) {
    qn_net_state state = qn_peer_get_stats(held->peer).state;
    if (state == QN_NET_CLOSED) {
        qn_udp_listener_expel(listener, held, NULL, true);
    } else if (state == QN_NET_TIMED_OUT ||
               listener->end->now - held->heard_at > listener->end->timeout) {
        qn_udp_listener_expel(listener, held, "it timed out", false);
    }
}

void qn_udp_listener_receive(udp_listener *listener) {
    seats *all = &listener->seats;
    for (seat *each = all->items; each < all->items + all->count; each++) {
        if (each->is_over) {
            qn_seats_free(each);
        }
        each->reads = 0;
        each->has_joined = false;
    }
    qn_handshakes_begin(&listener->handshakes);
    read_socket(listener);
    for (seat *each = all->items; each < all->items + all->count; each++) {
        if (each->is_held) {
            check_seat(listener, each);
        }
        each->is_over = each->has_left = each->peer != NULL && !each->is_held;
    }
    listener->told = 0;
}

void qn_udp_listener_send(udp_listener *listener) {
    const seats *all = &listener->seats;
    for (const seat *each = all->items; each < all->items + all->count; each++) {
        if (each->link == NULL) {
            continue;
        }
        qn_datagrams datagrams;
        end_note(listener->end, qn_peer_write(each->peer, listener->end->now, &datagrams));
        for (size_t i = 0; i < datagrams.count; i++) {
            qn_outbox_add(&listener->outbox, each, datagrams.items[i]);
        }
    }
    qn_outbox_flush(&listener->outbox);
    for (uint32_t i = 0; i < all->linked_count; i++) {
        qn_udp_link_keep_alive(all->linked[i]->link);
    }
    qn_handshakes_flush(&listener->handshakes);
}

// It goes through the seats twice, and first tells of those who have left. So a user who comes back
// with another token is not seen to leave after joining.
bool qn_udp_listener_next(udp_listener *listener, qn_transport_event *event) {
    const seats *all = &listener->seats;
    for (; listener->told < 2 * all->count; listener->told++) {
        bool is_first_pass = listener->told < all->count;
        uint32_t index = is_first_pass ? listener->told : listener->told - all->count;
        seat *next = &all->items[index];
        if (!(is_first_pass ? next->has_left : next->has_joined)) {
            continue;
        }
        *event = (qn_transport_event){.peer = next->peer,
                                      .seat = index,
                                      .joined = next->has_joined,
                                      .reason = next->has_joined ? "" : next->reason.text,
                                      .user = next->claims.user,
                                      .address = next->address.text};
        // A peer that came and went in one receive has both events, in that order.
        if (next->has_joined) {
            next->has_joined = false;
        } else {
            next->has_left = false;
        }
        return true;
    }
    return false;
}
