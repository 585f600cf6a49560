// Who gets a seat.
#ifndef QUOIN_TRANSPORT_LISTENER_ADMIT_H
#define QUOIN_TRANSPORT_LISTENER_ADMIT_H

#include "transport/listener/state.h"

// Answers the greeting that ends a handshake: with the client's own seat, a new one, or a refusal.
void qn_udp_listener_admit(udp_listener *listener, secure_link *link, const link_frame *greeting);

// Tells a seat's client that it has the seat.
void qn_udp_listener_welcome(const seat *taken);

#endif
