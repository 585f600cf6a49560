// One DTLS session with one address, from its handshake to its farewell.
#ifndef QUOIN_TRANSPORT_LINK_LINK_H
#define QUOIN_TRANSPORT_LINK_LINK_H

#include "transport/link/end.h"

typedef struct secure_link {
    link_end *end;
    udp_socket socket; // not its own
    udp_route route;
    dtls_session dtls;
    qn_lossy *lossy;
    bool is_secure; // the handshake is done
    double sent_at;
    // The last that it said in the handshake. A repeat is the same bytes, which DTLS takes if it
    // missed them the first time, and otherwise drops as a replay.
    udp_datagram flight;
} secure_link;

// Null on failure, which is noted. Destroying null is ignored.
secure_link *qn_udp_link_create(link_end *end, udp_socket socket);
void qn_udp_link_destroy(secure_link *link);

// Carries the handshake on. `has_flight` says whether there is a new one, which is yet to be sent.
dtls_progress qn_udp_link_shake(secure_link *link, qn_bytes datagram, bool *has_flight);
void qn_udp_link_send_flight(secure_link *link);

// False for a datagram that is not the other end's, or not new. `frame` points into `plain`, and is
// a ping if the other end sent nonsense.
bool qn_udp_link_read(secure_link *link, qn_bytes datagram, udp_datagram *plain, link_frame *frame);
void qn_udp_link_send(secure_link *link, const link_frame *frame);
void qn_udp_link_send_datagram(secure_link *link, qn_bytes datagram);

// Ends a send: it pings if it has been silent for a while, and flushes.
void qn_udp_link_keep_alive(secure_link *link);

// Sends what the simulated link has held back until now.
void qn_udp_link_flush(secure_link *link);

// For a link that is about to be destroyed, and so cannot wait for an answer or for the simulator.
void qn_udp_link_say_farewell(secure_link *link, const char *reason, bool is_final);

// Makes a farewell its flight, and closes the session.
void qn_udp_link_refuse(secure_link *link, const char *reason, bool is_final);

#endif
