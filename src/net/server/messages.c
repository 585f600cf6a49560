#include "net/server/messages.h"

#include "net/server/audience/inherit.h"
#include "net/server/audience/visibility.h"
#include "net/server/capture/follow.h"
#include "net/server/send/review.h"
#include "net/server/send/waiting.h"

// The same both ways: a client may name only what it may see. Since the capture, the handle may
// have died, or been given by a restore to an entity that the client may not see.
static qn_entity mask(const qn_peer *peer, qn_entity entity) {
    const qn_server *server = peer->server;
    bool is_visible = net_can_tell_audiences(server) && qn_alive(server->world, entity) &&
                      net_is_subject(server, entity, qn_incarnation(server->world, entity)) &&
                      qn_net_is_visible(peer, qn_entity_slot(entity));
    return is_visible ? entity : 0;
}

static qn_entity to_client(qn_entity entity, void *peer) {
    return qn_peer_remote(peer, mask(peer, entity));
}

static qn_entity from_client(qn_entity remote, void *peer) {
    return mask(peer, qn_peer_entity(peer, remote));
}

void qn_net_open_mailbox(qn_peer *peer) {
    peer->mailbox = (net_mailbox){.channel = &peer->channel,
                                  .schema = &peer->server->types.schema,
                                  .outwards = to_client,
                                  .inwards = from_client,
                                  .context = peer};
}

// Before a message is translated.
static bool catch_up(qn_server *server) {
    return qn_net_server_follow(server) &&
           (!net_can_tell_audiences(server) || qn_net_audiences_settle(server));
}

qn_status qn_peer_send(qn_peer *peer, qn_delivery delivery, qn_value message) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    if (peer->session.has_timed_out && !peer->mailbox.is_closed) {
        return qn_fail(peer->server->world, QN_ERROR_STATE,
                       "cannot send a message: the peer has timed out");
    }
    if (!catch_up(peer->server)) {
        return qn_last_failure(peer->server->world);
    }
    if (delivery == QN_SEND_RELIABLE) {
        return qn_net_send_in_turn(peer, message);
    }
    // An entity that sets out in the same write as the message needs its alias now.
    if (peer->table.has_begun && net_can_tell_audiences(peer->server) &&
        !qn_net_review_entries(peer)) {
        return qn_last_failure(peer->server->world);
    }
    return qn_net_mailbox_send(&peer->mailbox, delivery, message);
}

bool qn_peer_receive(qn_peer *peer, qn_value *message) {
    if (peer == NULL || !catch_up(peer->server)) {
        return false;
    }
    // As after a reload that changed a type: the next capture will tell what the client may name.
    peer->mailbox.holds_references =
        peer->server->capture.tick > 0 && !net_can_tell_audiences(peer->server);
    return qn_net_mailbox_receive(&peer->mailbox, message);
}

void qn_net_give_up_messages(qn_peer *peer) {
    qn_net_mailbox_give_up(&peer->mailbox);
    qn_net_drop_waiting(peer);
}

void qn_peer_close(qn_peer *peer) {
    if (peer != NULL && !peer->mailbox.is_closed) {
        peer->mailbox.is_closed = true;
        qn_net_give_up_messages(peer);
    }
}

bool qn_peer_undelivered(qn_peer *peer, qn_value *message) {
    if (peer == NULL || !qn_net_server_follow(peer->server)) {
        return false;
    }
    // What was sent after the closing comes last.
    if (peer->mailbox.is_closed && peer->mailbox.undelivered.count == 0) {
        qn_net_give_up_messages(peer);
    }
    return qn_net_mailbox_undelivered(&peer->mailbox, message);
}
