// A client's end of the transport. Failures are reported, and noted in the end.
#ifndef QUOIN_TRANSPORT_DIALER_H
#define QUOIN_TRANSPORT_DIALER_H

#include "transport/link/link.h"

typedef struct udp_dialer udp_dialer;

// Null on failure. Destroying null is ignored.
udp_dialer *qn_dialer_create(link_end *end, qn_client *client, const char *address);
void qn_dialer_destroy(udp_dialer *dialer);

void qn_dialer_receive(udp_dialer *dialer);
void qn_dialer_send(udp_dialer *dialer);
void qn_dialer_leave(udp_dialer *dialer, const char *why);

uint16_t qn_dialer_port(const udp_dialer *dialer);

// Whether it has a link, and has heard from the server lately.
bool qn_dialer_is_open(const udp_dialer *dialer);
bool qn_dialer_is_calling(const udp_dialer *dialer);

#endif
