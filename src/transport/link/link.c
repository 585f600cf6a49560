#include "transport/link/link.h"

#define PING_AFTER 0.25 // seconds
#define FAREWELLS 3

_Static_assert(1 + QN_MAX_DATAGRAM + DTLS_OVERHEAD <= UDP_MOST_BYTES, "a datagram must fit");

static qn_bytes bytes_of(const udp_datagram *datagram) {
    return (qn_bytes){datagram->bytes, datagram->length};
}

static bool set_up(secure_link *link) {
    link_end *end = link->end;
    if (!qn_dtls_open(&link->dtls, &end->dtls)) {
        qn_fail(end->world, QN_ERROR_MEMORY, "OpenSSL is out of memory");
        return false;
    }
    if (!end->is_lossy) {
        return true;
    }
    // Each link loses datagrams of its own.
    end->lossy.seed++;
    link->lossy = qn_lossy_create(end->world, &end->lossy);
    return link->lossy != NULL;
}

secure_link *qn_udp_link_create(link_end *end, udp_socket socket) {
    secure_link *link = qn_memory_zeroed(end->world, sizeof *link);
    if (link != NULL) {
        link->end = end;
        link->socket = socket;
    }
    if (link == NULL || !set_up(link)) {
        end_note_failure(end);
        qn_udp_link_destroy(link);
        return NULL;
    }
    return link;
}

void qn_udp_link_destroy(secure_link *link) {
    if (link != NULL) {
        qn_dtls_close(&link->dtls);
        qn_lossy_destroy(link->lossy);
        qn_memory_free(link->end->world, link);
    }
}

void qn_udp_link_flush(secure_link *link) {
    if (link->lossy == NULL) {
        return;
    }
    for (qn_bytes datagram; qn_lossy_receive(link->lossy, link->end->now, &datagram);) {
        qn_udp_send(&link->socket, &link->route, datagram);
    }
}

static void put(secure_link *link, qn_bytes datagram) {
    link->sent_at = link->end->now;
    if (link->lossy == NULL) {
        qn_udp_send(&link->socket, &link->route, datagram);
        return;
    }
    end_note(link->end, qn_lossy_send(link->lossy, link->end->now, datagram));
    qn_udp_link_flush(link);
}

dtls_progress qn_udp_link_shake(secure_link *link, qn_bytes datagram, bool *has_flight) {
    assert(!link->is_secure && link->dtls.ssl != NULL);
    udp_datagram reply;
    dtls_progress progress = qn_dtls_shake(&link->dtls, datagram, &reply);
    link->is_secure = progress == DTLS_DONE;
    *has_flight = reply.length > 0;
    if (*has_flight) {
        link->flight = reply;
    }
    return progress;
}

void qn_udp_link_send_flight(secure_link *link) {
    if (link->flight.length > 0) {
        put(link, bytes_of(&link->flight));
    }
}

bool qn_udp_link_read(secure_link *link, qn_bytes datagram, udp_datagram *plain,
                      link_frame *frame) {
    if (!link->is_secure || !qn_dtls_unseal(&link->dtls, datagram, plain)) {
        return false;
    }
    if (!qn_frame_read(bytes_of(plain), frame)) {
        *frame = (link_frame){.kind = FRAME_PING};
    }
    return true;
}

// A session that cannot seal falls silent, and the other end makes a new one.
static bool seal(secure_link *link, const link_frame *frame, udp_datagram *sealed) {
    assert(link->is_secure);
    udp_datagram plain;
    qn_frame_write(frame, &plain);
    return qn_dtls_seal(&link->dtls, bytes_of(&plain), sealed);
}

void qn_udp_link_send(secure_link *link, const link_frame *frame) {
    udp_datagram sealed;
    if (seal(link, frame, &sealed)) {
        put(link, bytes_of(&sealed));
    }
}

void qn_udp_link_send_datagram(secure_link *link, qn_bytes datagram) {
    qn_udp_link_send(link, &(link_frame){.kind = FRAME_DATAGRAM, .datagram = datagram});
}

void qn_udp_link_keep_alive(secure_link *link) {
    if (link->end->now - link->sent_at >= PING_AFTER) {
        qn_udp_link_send(link, &(link_frame){.kind = FRAME_PING});
    }
    qn_udp_link_flush(link);
}

void qn_udp_link_say_farewell(secure_link *link, const char *reason, bool is_final) {
    link_frame farewell = qn_frame_farewell(reason, is_final);
    for (int i = 0; i < FAREWELLS; i++) {
        udp_datagram sealed;
        if (seal(link, &farewell, &sealed)) {
            qn_udp_send(&link->socket, &link->route, bytes_of(&sealed));
        }
    }
}

void qn_udp_link_refuse(secure_link *link, const char *reason, bool is_final) {
    link_frame farewell = qn_frame_farewell(reason, is_final);
    if (!seal(link, &farewell, &link->flight)) {
        link->flight.length = 0;
    }
    qn_dtls_close(&link->dtls);
    link->is_secure = false;
    qn_udp_link_send_flight(link);
}
