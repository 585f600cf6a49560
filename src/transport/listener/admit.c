#include "transport/listener/admit.h"

#include <time.h>

void qn_udp_listener_welcome(const seat *taken) {
    qn_udp_link_send(taken->link, &(link_frame){.kind = FRAME_WELCOME, .peer = taken->tag});
}

static void turn_away(secure_link *link, const char *why, bool is_final) {
    link_reason reason = qn_reason_from_text(why, "it was not admitted");
    link->end->stats.refused++;
    qn_end_explain(link->end, "%s was refused: %s", qn_udp_describe(&link->route.remote).text,
                   reason.text);
    qn_udp_link_refuse(link, reason.text, is_final);
}

static void hand_over(udp_listener *listener, seat *taker, secure_link *link, uint32_t attempt) {
    qn_handshakes_take(&listener->handshakes, link);
    qn_seats_link(&listener->seats, taker, link);
    taker->attempt = attempt;
    qn_udp_listener_welcome(taker);
}

// After a failure nothing has changed, and the client greets again.
static void seat_newcomer(udp_listener *listener, seat *empty, secure_link *link,
                          const link_frame *greeting) {
    link_end *end = listener->end;
    const token_claims *claims = &link->dtls.claims;
    uint64_t tag = 0;
    qn_peer *peer = qn_peer_create(listener->server, &listener->peer);
    if (peer == NULL || !qn_token_random(end->world, &tag, sizeof tag) ||
        (end->dtls.has_secret &&
         !qn_ledger_spend(end->world, &listener->ledger, claims, &greeting->client))) {
        end_note_failure(end);
        qn_peer_destroy(peer);
        return;
    }
    *empty = (seat){.peer = peer,
                    .is_held = true,
                    .client = greeting->client,
                    .claims = *claims,
                    .tag = tag,
                    .has_joined = true};
    hand_over(listener, empty, link, greeting->attempt);
}

// Why a client without a seat is not to have one, now or later; or null.
static const char *judge(udp_listener *listener, const secure_link *link, const client_id *client) {
    const char *fault = qn_ledger_dismissal(&listener->ledger, client);
    if (fault == NULL && listener->end->dtls.has_secret) {
        listener->ledger.today = (int64_t)time(NULL);
        fault = qn_ledger_check(&listener->ledger, &link->dtls.claims, client);
    }
    if (fault != NULL || listener->refuse == NULL) {
        return fault;
    }
    udp_address_text address = qn_udp_describe(&link->route.remote);
    fault = listener->refuse(&(qn_caller){link->dtls.claims.user, address.text}, listener->context);
    if (fault == NULL) {
        return NULL;
    }
    // It may be the caller's address, which is about to go.
    listener->end->reason = qn_reason_from_text(fault, "");
    return listener->end->reason.text;
}

void qn_udp_listener_admit(udp_listener *listener, secure_link *link, const link_frame *greeting) {
    if (greeting->version != FRAME_VERSION) {
        turn_away(link, "the client and the server are of different versions of Quoin", true);
        return;
    }
    if (listener->end->has_ended) {
        turn_away(link, listener->parting.text, true);
        return;
    }
    seat *own = qn_seats_of_client(&listener->seats, &greeting->client, link->dtls.claims.serial);
    if (own != NULL) {
        // A greeting that was overtaken is from a link that the client has given up. A client that
        // has left greets again once its seat is free, so that one token never has two.
        if (own->is_held && greeting->attempt > own->attempt) {
            listener->end->stats.resumed++;
            hand_over(listener, own, link, greeting->attempt);
        }
        return;
    }
    const char *fault = judge(listener, link, &greeting->client);
    seat *empty = qn_seats_free_one(&listener->seats);
    if (fault != NULL) {
        turn_away(link, fault, true);
    } else if (empty == NULL || qn_ledger_is_full(&listener->ledger)) {
        turn_away(link, "the server is full", false);
    } else {
        seat_newcomer(listener, empty, link, greeting);
    }
}
