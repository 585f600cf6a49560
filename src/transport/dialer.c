// A link that falls silent may only be late, or the client's address may have changed. So the link
// is kept while an attempt at a new one runs beside it, and whichever is heard from first goes on.
// Each has a socket of its own, which tells their datagrams apart and takes the route of the
// moment.
#include "transport/dialer.h"

#include <math.h>

// In seconds.
#define SILENCE 1.5         // after which a link is in doubt
#define FIRST_INTERVAL 0.25 // between two calls
#define STEADY 5.0          // a link that lasts this long ends the back-off

#define MOST_DOUBLINGS 3
#define UNANSWERED_CALLS 4 // before an attempt is given up
#define ANSWERED_CALLS 20  // the same for each later step of its handshake

struct udp_dialer {
    link_end *end;
    qn_client *client; // which it retains
    client_id id;
    udp_addresses addresses;
    uint32_t chosen; // of those
    uint32_t tried;  // of those, since the last back-off

    secure_link *link;
    double linked_at;
    double heard_at;
    uint64_t peer;        // the tag of the last one
    uint64_t sent_before; // the client's datagrams, when it last began a connection

    secure_link *attempt;
    uint32_t attempts;
    uint32_t calls; // since it last got further
    bool is_answered;
    double call_at; // or begin an attempt, if there is none
    uint32_t doublings;
};

static void hang_up(secure_link **link) {
    if (*link != NULL) {
        qn_udp_close(&(*link)->socket);
        qn_udp_link_destroy(*link);
        *link = NULL;
    }
}

bool qn_dialer_is_open(const udp_dialer *dialer) {
    const link_end *end = dialer->end;
    return dialer->link != NULL && end->now - dialer->heard_at <= fmin(SILENCE, end->timeout / 3);
}

bool qn_dialer_is_calling(const udp_dialer *dialer) {
    return dialer->attempt != NULL;
}

uint16_t qn_dialer_port(const udp_dialer *dialer) {
    const secure_link *link = dialer->link != NULL ? dialer->link : dialer->attempt;
    return link != NULL ? link->socket.port : 0;
}

static udp_address_text describe_server(const udp_dialer *dialer) {
    return qn_udp_describe(&dialer->addresses.items[dialer->chosen]);
}

// Each client waits a little differently, so that those of a server that restarts come back apart.
static double interval(const udp_dialer *dialer) {
    double jitter = dialer->id.bytes[dialer->attempts % sizeof dialer->id] / 1024.0;
    return FIRST_INTERVAL * (1U << dialer->doublings) * (1 - jitter);
}

static void back_off(udp_dialer *dialer, double pause) {
    dialer->call_at = dialer->end->now + pause;
    dialer->doublings = QN_MIN(dialer->doublings + 1, MOST_DOUBLINGS);
    dialer->tried = 0;
}

// Goes on to the host's next address, and backs off once it has tried them all.
static void fail_attempt(udp_dialer *dialer, double pause) {
    hang_up(&dialer->attempt);
    dialer->chosen = (dialer->chosen + 1) % dialer->addresses.count;
    dialer->call_at = dialer->end->now;
    if (++dialer->tried == dialer->addresses.count) {
        back_off(dialer, pause);
    }
}

static void begin_attempt(udp_dialer *dialer) {
    link_end *end = dialer->end;
    udp_socket socket;
    dialer->attempts++;
    int error = qn_udp_connect(&socket, &dialer->addresses.items[dialer->chosen]);
    if (error != 0) {
        qn_end_explain(end, "cannot reach %s: %s", describe_server(dialer).text, strerror(error));
        fail_attempt(dialer, 2 * interval(dialer));
        return;
    }
    dialer->attempt = qn_udp_link_create(end, socket);
    if (dialer->attempt == NULL) {
        qn_udp_close(&socket);
        return;
    }
    dialer->calls = 0;
    dialer->is_answered = false;
    end->stats.handshakes++;
    bool has_flight = false;
    if (qn_udp_link_shake(dialer->attempt, (qn_bytes){0}, &has_flight) == DTLS_FAILED) {
        qn_end_explain(end, "%s", dialer->attempt->dtls.fault);
        fail_attempt(dialer, 2 * interval(dialer));
    }
}

// Sends the attempt's last flight, or after the handshake its greeting.
static void call(udp_dialer *dialer) {
    if (dialer->attempt->is_secure) {
        qn_udp_link_send(dialer->attempt, &(link_frame){.kind = FRAME_GREETING,
                                                        .version = FRAME_VERSION,
                                                        .client = dialer->id,
                                                        .attempt = dialer->attempts});
    } else {
        qn_udp_link_send_flight(dialer->attempt);
    }
    dialer->calls++;
    dialer->call_at = dialer->end->now + (dialer->is_answered ? FIRST_INTERVAL : interval(dialer));
}

static void give_up_attempt(udp_dialer *dialer) {
    const char *why = "it stopped answering in the handshake";
    if (!dialer->is_answered) {
        why = "it is down, out of reach, or an earlier version of Quoin, which has no DTLS";
    }
    qn_end_explain(dialer->end, "no answer from %s: %s", describe_server(dialer).text, why);
    fail_attempt(dialer, 0);
}

static void keep_calling(udp_dialer *dialer) {
    double now = dialer->end->now;
    uint32_t most_calls = dialer->is_answered ? ANSWERED_CALLS : UNANSWERED_CALLS;
    if (dialer->attempt != NULL && now >= dialer->call_at && dialer->calls == most_calls) {
        give_up_attempt(dialer);
    }
    if (dialer->attempt == NULL && now >= dialer->call_at && !qn_dialer_is_open(dialer)) {
        begin_attempt(dialer);
    }
    if (dialer->attempt != NULL && now >= dialer->call_at) {
        call(dialer);
    }
}

// A new peer knows nothing of the client's connection so far.
static void start_over(udp_dialer *dialer) {
    qn_net_stats stats = qn_client_get_stats(dialer->client);
    if (stats.datagrams_sent != dialer->sent_before || stats.state == QN_NET_CLOSED) {
        end_note(dialer->end, qn_client_reconnect(dialer->client));
        dialer->sent_before = stats.datagrams_sent;
    }
}

// The server has no peer for this client any more.
static void take_farewell(udp_dialer *dialer, const link_frame *farewell) {
    link_end *end = dialer->end;
    end->reason = qn_reason_from_bytes(farewell->reason, "the server gave no reason");
    end->has_ended = farewell->is_final;
    bool had_peer = dialer->peer != 0;
    dialer->peer = 0;
    hang_up(&dialer->link);
    hang_up(&dialer->attempt);
    if (had_peer || end->has_ended) {
        qn_client_close(dialer->client);
    }
    if (!end->has_ended) {
        start_over(dialer);
        back_off(dialer, 2 * interval(dialer));
    }
}

static void take_welcome(udp_dialer *dialer, uint64_t peer) {
    link_end *end = dialer->end;
    hang_up(&dialer->link);
    dialer->link = dialer->attempt;
    dialer->attempt = NULL;
    dialer->linked_at = dialer->heard_at = dialer->call_at = end->now;
    dialer->tried = 0;
    if (peer == dialer->peer) {
        end->stats.resumed++;
    } else {
        start_over(dialer);
    }
    dialer->peer = peer;
}

// An alert is not authenticated, so it gives a reason but does not end the trying.
static void shake(udp_dialer *dialer, qn_bytes datagram) {
    bool has_flight = false;
    dtls_progress progress = qn_udp_link_shake(dialer->attempt, datagram, &has_flight);
    if (progress == DTLS_FAILED) {
        dialer->end->stats.refused++;
        qn_end_explain(dialer->end, "%s", dialer->attempt->dtls.fault);
        fail_attempt(dialer, 2 * interval(dialer));
    } else if (has_flight || progress == DTLS_DONE) {
        dialer->is_answered = true;
        dialer->calls = 0;
        call(dialer);
    }
}

// Whether it is a frame of the other end's, and new.
static bool get_frame(secure_link *link, qn_bytes datagram, udp_datagram *plain,
                      link_frame *frame) {
    bool is_read =
        qn_dtls_classify(datagram) == DTLS_DATA && qn_udp_link_read(link, datagram, plain, frame);
    link->end->stats.ignored += !is_read;
    return is_read;
}

static void take_answer(udp_dialer *dialer, qn_bytes datagram) {
    if (!dialer->attempt->is_secure && qn_dtls_classify(datagram) == DTLS_HANDSHAKE) {
        shake(dialer, datagram);
        return;
    }
    udp_datagram plain;
    link_frame frame;
    if (!get_frame(dialer->attempt, datagram, &plain, &frame)) {
        return;
    }
    if (frame.kind == FRAME_WELCOME) {
        take_welcome(dialer, frame.peer);
    } else if (frame.kind == FRAME_FAREWELL) {
        dialer->end->stats.refused++;
        take_farewell(dialer, &frame);
    }
}

static void read_attempt(udp_dialer *dialer) {
    for (int i = 0; i < END_MOST_READS && dialer->attempt != NULL; i++) {
        udp_datagram arrival;
        udp_route route;
        udp_result result = qn_udp_receive(&dialer->attempt->socket, &arrival, &route);
        if (result == UDP_EMPTY) {
            return;
        }
        if (result == UDP_RECEIVED) {
            take_answer(dialer, (qn_bytes){arrival.bytes, arrival.length});
        } else if (!dialer->is_answered) {
            qn_end_explain(dialer->end, "nothing listens at %s", describe_server(dialer).text);
            fail_attempt(dialer, 2 * interval(dialer));
        }
    }
}

static void take_frame(udp_dialer *dialer, const link_frame *frame) {
    link_end *end = dialer->end;
    dialer->heard_at = end->now;
    if (end->now - dialer->linked_at >= STEADY) {
        dialer->doublings = 0;
    }
    // Once the attempt has greeted, the server may have moved over to it.
    if (dialer->attempt != NULL && !dialer->attempt->is_secure) {
        hang_up(&dialer->attempt);
    }
    if (frame->kind == FRAME_DATAGRAM) {
        end_note(end, qn_client_read(dialer->client, end->now, frame->datagram));
    } else if (frame->kind == FRAME_FAREWELL) {
        take_farewell(dialer, frame);
    }
}

// Forgeries do not count towards the link's share, but reading must end in spite of them.
static void read_link(udp_dialer *dialer) {
    int genuine = 0;
    for (int i = 0; i < 8 * END_MOST_READS && genuine < END_MOST_READS; i++) {
        udp_datagram arrival;
        udp_route route;
        udp_result result = dialer->link != NULL
                                ? qn_udp_receive(&dialer->link->socket, &arrival, &route)
                                : UDP_EMPTY;
        if (result == UDP_EMPTY) {
            return;
        }
        udp_datagram plain;
        link_frame frame;
        if (result == UDP_RECEIVED &&
            get_frame(dialer->link, (qn_bytes){arrival.bytes, arrival.length}, &plain, &frame)) {
            genuine++;
            take_frame(dialer, &frame);
        }
    }
}

void qn_dialer_receive(udp_dialer *dialer) {
    link_end *end = dialer->end;
    if (qn_client_get_stats(dialer->client).state == QN_NET_CLOSED) {
        qn_dialer_leave(dialer, NULL);
    }
    read_attempt(dialer);
    read_link(dialer);
    if (end->has_ended) {
        return;
    }
    // The server may keep the peer for longer, so its messages are not given up yet.
    if (dialer->link != NULL && end->now - dialer->heard_at > end->timeout) {
        hang_up(&dialer->link);
        start_over(dialer);
    }
    if (qn_dialer_is_open(dialer)) {
        end->reason.text[0] = '\0';
    } else if (dialer->link != NULL && end->reason.text[0] == '\0') {
        qn_end_explain(end, "the server has gone silent");
    }
    keep_calling(dialer);
}

void qn_dialer_send(udp_dialer *dialer) {
    if (dialer->link != NULL) {
        qn_datagrams datagrams;
        end_note(dialer->end, qn_client_write(dialer->client, dialer->end->now, &datagrams));
        for (size_t i = 0; i < datagrams.count; i++) {
            qn_udp_link_send_datagram(dialer->link, datagrams.items[i]);
        }
        qn_udp_link_keep_alive(dialer->link);
    }
    if (dialer->attempt != NULL) {
        qn_udp_link_flush(dialer->attempt);
    }
}

// The server may have either of the two.
static void say_farewell(udp_dialer *dialer, const char *reason) {
    if (dialer->link != NULL) {
        qn_udp_link_say_farewell(dialer->link, reason, true);
    }
    if (dialer->attempt != NULL && dialer->attempt->is_secure) {
        qn_udp_link_say_farewell(dialer->attempt, reason, true);
    }
    hang_up(&dialer->link);
    hang_up(&dialer->attempt);
}

void qn_dialer_leave(udp_dialer *dialer, const char *why) {
    link_end *end = dialer->end;
    if (!end->has_ended) {
        end->has_ended = true;
        end->reason = qn_reason_from_text(why, "it disconnected");
        say_farewell(dialer, end->reason.text);
        qn_client_close(dialer->client);
    }
}

udp_dialer *qn_dialer_create(link_end *end, qn_client *client, const char *address) {
    udp_dialer made = {.end = end, .client = client, .call_at = -INFINITY};
    if (!qn_udp_resolve(end->world, address, &made.addresses) ||
        !qn_token_random(end->world, &made.id, sizeof made.id)) {
        return NULL;
    }
    if (made.addresses.items[0].port == 0) {
        qn_fail(end->world, QN_ERROR_INVALID, "cannot connect to port 0");
        return NULL;
    }
    udp_dialer *dialer = qn_memory_zeroed(end->world, sizeof *dialer);
    if (dialer == NULL) {
        return NULL;
    }
    *dialer = made;
    qn_client_retain(client);
    // It has its port from the start, and calls at the first receive.
    begin_attempt(dialer);
    if (end->status == QN_OK) {
        start_over(dialer);
    }
    if (end->status != QN_OK) {
        qn_dialer_destroy(dialer);
        return NULL;
    }
    return dialer;
}

void qn_dialer_destroy(udp_dialer *dialer) {
    if (dialer != NULL) {
        say_farewell(dialer, "");
        qn_client_destroy(dialer->client);
        qn_memory_free(dialer->end->world, dialer);
    }
}
