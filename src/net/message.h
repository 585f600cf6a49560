// The game's messages, at either end.
#ifndef QUOIN_NET_MESSAGE_H
#define QUOIN_NET_MESSAGE_H

#include "channel.h"
#include "schema.h"

typedef struct net_post {
    net_channel *channel;
    const net_schema *schema;
    net_translate *outwards;
    net_translate *inwards;
    void *context;
    net_cells cells;
    net_bytes bytes;
    net_arena arena; // for the message last received
} net_post;

qn_status qn_net_post_send(net_post *post, qn_delivery delivery, qn_value message);
bool qn_net_post_receive(net_post *post, qn_value *message);
void qn_net_post_clear(net_post *post);

#endif
