// A client that speaks DTLS without a token, and then says whatever the test wants.
#ifndef QUOIN_TESTS_TRANSPORT_BARE_H
#define QUOIN_TESTS_TRANSPORT_BARE_H

#include "scene.h"

#include "transport/link/link.h"

// It must not move while open.
typedef struct bare {
    fixture test;
    link_end end;
    secure_link *link;
} bare;

// From that address of loopback. The link has its first flight, which has not been sent.
void bare_open(bare *b, const scene *s, uint8_t last_byte);
void bare_close(bare *b);

// Runs the scene until the handshake is done.
void bare_shake(bare *b, scene *s);

// Greets as that client, and gives the answer, which lasts until the next call.
link_frame bare_greet(bare *b, scene *s, uint8_t version, uint8_t client);

// A link of the same client's from a new socket, and the end of one.
secure_link *bare_add_link(bare *b, const scene *s, uint8_t last_byte);
void bare_end_link(secure_link *link);

#endif
