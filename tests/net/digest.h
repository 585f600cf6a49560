// What a client should have of an entity, as a number, worked out without the library's encoder.
#ifndef QUOIN_TESTS_NET_DIGEST_H
#define QUOIN_TESTS_NET_DIGEST_H

#include <quoin/quoin.h>

typedef struct viewpoint {
    qn_world *world;
    const char *const *components; // ends with null
    const char *skipped;           // one of them, or null
    bool quantises;                // true at the server; a client's values are taken as they are
    // Gives the server's handle for an entity that the client sees, or else null. Without it,
    // references and links are left out.
    qn_entity (*name)(qn_entity entity, void *context);
    void *context;
} viewpoint;

// Never zero. A field that is zero counts for nothing, so that adding one to a type changes none.
uint64_t digest_entity(const viewpoint *view, qn_entity entity);

#endif
