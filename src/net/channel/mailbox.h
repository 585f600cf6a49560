// The game's messages, at either end. Reliable ones outlast a connection, as long as the same two
// ends meet again.
#ifndef QUOIN_NET_CHANNEL_MAILBOX_H
#define QUOIN_NET_CHANNEL_MAILBOX_H

#include "net/channel/channel.h"
#include "net/channel/copies.h"
#include "net/codec/shown.h"

typedef struct net_mailbox {
    net_channel *channel;
    const net_schema *schema;
    net_translate *outwards;
    net_translate *inwards;
    void *context;
    bool holds_references; // `inwards` cannot tell for now, so a message that has any waits
    // Unless it is null, a message also waits while this holds of an entity that it names.
    bool (*is_awaited)(qn_entity entity, void *context);
    size_t delayed_bytes; // of reliable messages that are not in the stream yet
    uint32_t delayed_count;
    // The connection in which the two ends began to number the stream, by which they know each
    // other again; zero if this end has nothing to go on with.
    uint32_t origin;
    bool is_closed;
    net_copies sent; // those that are unconfirmed, after some that may no longer be
    net_copies undelivered;
    net_cells cells;
    net_bytes bytes;
    net_shown shown; // the message last received
} net_mailbox;

// Sending in steps. The first leaves a message in the mailbox's `cells`, and gives its type, or
// null on failure. The second packs those into `bytes`, which last until the mailbox's next call.
const net_item *qn_net_mailbox_flatten(net_mailbox *mailbox, qn_value message);
bool qn_net_mailbox_pack(net_mailbox *mailbox, uint32_t fingerprint, uint32_t fixed,
                         qn_bytes *bytes);

// Whether what was just packed is within the limits of a message, and of those that may wait.
bool qn_net_mailbox_check(const net_mailbox *mailbox, const net_item *item, qn_delivery delivery,
                          qn_bytes bytes);

// Puts back into `cells` what was packed.
bool qn_net_mailbox_unpack(net_mailbox *mailbox, uint32_t fixed, qn_bytes bytes);

// Stages a copy in `sent`, which the caller commits once the message is queued or delayed.
bool qn_net_mailbox_stage_copy(net_mailbox *mailbox, qn_bytes bytes);

qn_status qn_net_mailbox_send(net_mailbox *mailbox, qn_delivery delivery, qn_value message);
bool qn_net_mailbox_receive(net_mailbox *mailbox, qn_value *message);

// Moves the unconfirmed messages to `undelivered`. The caller then drops those that it has delayed.
void qn_net_mailbox_give_up(net_mailbox *mailbox);
bool qn_net_mailbox_undelivered(net_mailbox *mailbox, qn_value *message);

void qn_net_mailbox_clear(net_mailbox *mailbox);

#endif
