// The game's messages, at either end.
#ifndef QUOIN_NET_MESSAGE_H
#define QUOIN_NET_MESSAGE_H

#include "net/channel.h"
#include "net/schema.h"

typedef struct net_post {
    net_channel *channel;
    const net_schema *schema;
    net_translate *outwards;
    net_translate *inwards;
    void *context;
    bool holds_references; // `inwards` cannot tell for now, so a message that has any waits
    size_t delayed_bytes;  // of reliable messages that are not in the lane yet
    net_cells cells;
    net_bytes bytes;
    net_arena arena; // for the message last received
} net_post;

// Sending in steps. The first leaves a message in the post's `cells`, and gives its type, or null
// on failure. The second packs those into `bytes`, which last until the post's next call.
const net_item *qn_net_post_flatten(net_post *post, qn_value message);
bool qn_net_post_pack(net_post *post, uint32_t fingerprint, uint32_t fixed, qn_bytes *bytes);

// Whether what was just packed is within the limits of a message, and of those that may wait.
bool qn_net_post_check(const net_post *post, const net_item *item, qn_delivery delivery,
                       qn_bytes bytes);

// Puts back into `cells` what was packed.
bool qn_net_post_unpack(net_post *post, uint32_t fixed, qn_bytes bytes);

qn_status qn_net_post_send(net_post *post, qn_delivery delivery, qn_value message);
bool qn_net_post_receive(net_post *post, qn_value *message);
void qn_net_post_clear(net_post *post);

#endif
