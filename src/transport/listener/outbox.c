#include "transport/listener/outbox.h"

void qn_outbox_add(outbox *box, const seat *to, qn_bytes datagram) {
    assert(datagram.length <= QN_MAX_DATAGRAM);
    if (box->count == OUTBOX_MOST) {
        qn_outbox_flush(box);
    }
    outgoing *added = &box->items[box->count++];
    added->to = to;
    added->length = datagram.length;
    memcpy(added->bytes, datagram.data, datagram.length);
}

void qn_outbox_flush(outbox *box) {
    for (const outgoing *next = box->items; next < box->items + box->count; next++) {
        // The error handler may have dropped it meanwhile.
        if (next->to->link != NULL) {
            qn_udp_link_send_datagram(next->to->link, (qn_bytes){next->bytes, next->length});
        }
    }
    box->count = 0;
}
