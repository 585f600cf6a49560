// A server's end of the transport. Failures are reported, and noted in the end.
#ifndef QUOIN_TRANSPORT_LISTENER_LISTENER_H
#define QUOIN_TRANSPORT_LISTENER_LISTENER_H

#include "transport/listener/state.h"

// Null on failure. Destroying null is ignored.
udp_listener *qn_udp_listener_create(link_end *end, qn_server *server,
                                     const qn_transport_desc *desc);
void qn_udp_listener_destroy(udp_listener *listener);

void qn_udp_listener_receive(udp_listener *listener);
void qn_udp_listener_send(udp_listener *listener);
bool qn_udp_listener_next(udp_listener *listener, qn_transport_event *event);

// Tells the seat's client why. One that has left already hears a final reason if it comes back.
void qn_udp_listener_expel(udp_listener *listener, seat *taken, const char *why, bool is_final);
void qn_udp_listener_leave(udp_listener *listener, const char *why);

#endif
