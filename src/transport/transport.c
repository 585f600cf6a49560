// The public calls, which check their arguments and pass them to a listener or a dialer.
#include "transport/dialer.h"
#include "transport/listener/listener.h"

#include <float.h>
#include <math.h>

#define DEFAULT_TIMEOUT 10 // seconds

struct qn_transport {
    link_end end;
    udp_listener *listener; // one of these two
    udp_dialer *dialer;
    bool is_busy; // a client's observers or a listener's hook may be running
    void *context;
    void (*release)(void *context);
};

static bool enter(qn_transport *transport) {
    if (transport == NULL) {
        return false;
    }
    if (transport->is_busy) {
        qn_fail(transport->end.world, QN_ERROR_STATE,
                "a transport cannot be used by an observer or a hook that it set off");
        return false;
    }
    transport->is_busy = true;
    transport->end.status = QN_OK;
    return true;
}

static bool enter_at(qn_transport *transport, double now) {
    if (transport != NULL && !isfinite(now)) {
        qn_fail(transport->end.world, QN_ERROR_INVALID, "the time must be a finite number");
        return false;
    }
    if (!enter(transport)) {
        return false;
    }
    transport->end.now = fmax(transport->end.now, now);
    return true;
}

static qn_status finish(qn_transport *transport) {
    assert(transport->is_busy);
    transport->is_busy = false;
    return transport->end.status;
}

static qn_status refusal(const qn_transport *transport) {
    return transport != NULL ? qn_last_failure(transport->end.world) : QN_ERROR_INVALID;
}

void qn_transport_destroy(qn_transport *transport) {
    if (!enter(transport)) {
        return;
    }
    const qn_world *world = transport->end.world;
    qn_udp_listener_destroy(transport->listener);
    qn_dialer_destroy(transport->dialer);
    qn_dtls_close_context(&transport->end.dtls);
    if (transport->release != NULL) {
        transport->release(transport->context);
    }
    qn_memory_free(world, transport);
    qn_world_release(world);
}

// A secret at the wrong end would be ignored, and the game would think itself protected.
static bool read_secret(link_end *end, const qn_transport_desc *desc) {
    dtls_context *dtls = &end->dtls;
    secret_source key = {desc->key, desc->key_file};
    secret_source token = {desc->token, desc->token_file};
    if (qn_secret_is_given(dtls->is_server ? token : key)) {
        qn_fail(end->world, QN_ERROR_INVALID, "a listener takes a key, and a client a token");
        return false;
    }
    dtls->has_secret = qn_secret_is_given(key) || qn_secret_is_given(token);
    if (!dtls->has_secret) {
        return true;
    }
    return dtls->is_server ? qn_token_read_key(end->world, key, &dtls->key)
                           : qn_token_read_pass(end->world, token, &dtls->pass);
}

// Making one finds what is wrong with its description now, and not at the first link.
static bool check_lossy(const qn_world *world, const qn_lossy_desc *desc) {
    qn_lossy *lossy = qn_lossy_create(world, desc);
    bool is_valid = lossy != NULL;
    qn_lossy_destroy(lossy);
    return is_valid;
}

// One of `server` and `client` is null.
static bool set_up(qn_transport *transport, qn_server *server, qn_client *client,
                   const qn_transport_desc *desc) {
    link_end *end = &transport->end;
    end->now = -DBL_MAX;
    end->timeout = desc->peer.timeout > 0 ? desc->peer.timeout : DEFAULT_TIMEOUT;
    end->is_lossy = desc->lossy != NULL;
    end->lossy = end->is_lossy ? *desc->lossy : (qn_lossy_desc){0};
    end->dtls.is_server = server != NULL;
    if (!check_lossy(end->world, &end->lossy) || !read_secret(end, desc) ||
        !qn_dtls_open_context(end->world, &end->dtls)) {
        return false;
    }
    if (server != NULL) {
        transport->listener = qn_udp_listener_create(end, server, desc);
        return transport->listener != NULL;
    }
    transport->dialer = qn_dialer_create(end, client, desc->address);
    return transport->dialer != NULL;
}

static qn_transport *open_transport(qn_world *world, qn_server *server, qn_client *client,
                                    const qn_transport_desc *desc) {
    const qn_transport_desc given = desc != NULL ? *desc : (qn_transport_desc){0};
    qn_transport *transport = qn_memory_zeroed(world, sizeof *transport);
    if (transport == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    transport->end.world = world;
    if (!set_up(transport, server, client, &given)) {
        qn_transport_destroy(transport);
        return NULL;
    }
    transport->context = given.context;
    transport->release = given.release;
    return transport;
}

qn_transport *qn_transport_listen(qn_world *world, qn_server *server,
                                  const qn_transport_desc *desc) {
    return server != NULL ? open_transport(world, server, NULL, desc) : NULL;
}

qn_transport *qn_transport_connect(qn_world *world, qn_client *client,
                                   const qn_transport_desc *desc) {
    return client != NULL ? open_transport(world, NULL, client, desc) : NULL;
}

qn_status qn_transport_receive(qn_transport *transport, double now) {
    if (!enter_at(transport, now)) {
        return refusal(transport);
    }
    if (transport->listener != NULL) {
        qn_udp_listener_receive(transport->listener);
    } else {
        qn_dialer_receive(transport->dialer);
    }
    return finish(transport);
}

qn_status qn_transport_send(qn_transport *transport, double now) {
    if (!enter_at(transport, now)) {
        return refusal(transport);
    }
    if (transport->listener != NULL) {
        qn_udp_listener_send(transport->listener);
    } else {
        qn_dialer_send(transport->dialer);
    }
    return finish(transport);
}

qn_status qn_transport_leave(qn_transport *transport, const char *reason) {
    if (!enter(transport)) {
        return refusal(transport);
    }
    if (transport->listener != NULL) {
        qn_udp_listener_leave(transport->listener, reason);
    } else {
        qn_dialer_leave(transport->dialer, reason);
    }
    return finish(transport);
}

bool qn_transport_next(qn_transport *transport, qn_transport_event *event) {
    return transport != NULL && transport->listener != NULL &&
           qn_udp_listener_next(transport->listener, event);
}

static seat *seat_of(const qn_transport *transport, const qn_peer *peer) {
    if (transport == NULL || transport->listener == NULL) {
        return NULL;
    }
    return qn_seats_of_peer(&transport->listener->seats, peer);
}

qn_caller qn_transport_caller(const qn_transport *transport, const qn_peer *peer) {
    const seat *found = seat_of(transport, peer);
    return found != NULL ? (qn_caller){found->claims.user, found->address.text} : (qn_caller){0};
}

static qn_status expel(qn_transport *transport, const qn_peer *peer, const char *reason,
                       bool is_final) {
    if (transport == NULL) {
        return QN_ERROR_INVALID;
    }
    seat *found = seat_of(transport, peer);
    if (found == NULL) {
        return qn_fail(transport->end.world, QN_ERROR_NOT_FOUND,
                       "the peer is not one of this transport's");
    }
    qn_udp_listener_expel(transport->listener, found, reason, is_final);
    return QN_OK;
}

qn_status qn_transport_drop(qn_transport *transport, qn_peer *peer) {
    return expel(transport, peer, "it was dropped", false);
}

qn_status qn_transport_dismiss(qn_transport *transport, qn_peer *peer, const char *reason) {
    return expel(transport, peer, reason, true);
}

uint16_t qn_transport_port(const qn_transport *transport) {
    if (transport == NULL) {
        return 0;
    }
    return transport->listener != NULL ? transport->listener->socket.port
                                       : qn_dialer_port(transport->dialer);
}

const char *qn_transport_state_name(qn_transport_state state) {
    static const char *const names[] = {[QN_TRANSPORT_CONNECTING] = "connecting",
                                        [QN_TRANSPORT_OPEN] = "open",
                                        [QN_TRANSPORT_ENDED] = "ended"};
    return (size_t)state < sizeof names / sizeof *names ? names[state] : NULL;
}

static qn_transport_state state_of(const qn_transport *transport) {
    if (transport->end.has_ended) {
        return QN_TRANSPORT_ENDED;
    }
    bool is_open = transport->listener != NULL || qn_dialer_is_open(transport->dialer);
    return is_open ? QN_TRANSPORT_OPEN : QN_TRANSPORT_CONNECTING;
}

qn_transport_stats qn_transport_get_stats(const qn_transport *transport) {
    if (transport == NULL) {
        return (qn_transport_stats){.state = QN_TRANSPORT_ENDED, .reason = ""};
    }
    qn_transport_stats stats = transport->end.stats;
    stats.state = state_of(transport);
    stats.reason = transport->end.reason.text;
    stats.pending = transport->listener != NULL ? transport->listener->handshakes.count
                                                : qn_dialer_is_calling(transport->dialer);
    return stats;
}
