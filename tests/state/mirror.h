// A stream of diffs from one world to another, and a check by brute force that they agree.
#ifndef QUOIN_TESTS_MIRROR_H
#define QUOIN_TESTS_MIRROR_H

#include "support/fixture.h"

#include <quoin/diff.h>

typedef struct mirror {
    qn_world *sender;
    qn_world *receiver;
    qn_diff_writer *writer;
    qn_diff_reader *reader;
    const char *filter;
    const char *components[32];
    size_t count;
    size_t strangers;  // the receiver's own entities, resources aside
    const char *where; // leads the message of a failed check
} mirror;

// `components` ends in a null. `filter` may be null, and must be one that allow(...) can follow.
mirror mirror_open(qn_world *sender, qn_world *receiver, const char *filter,
                   const char *const *components);
#define MIRROR(sender, receiver, filter, ...) \
    mirror_open(sender, receiver, filter, (const char *[]){__VA_ARGS__, NULL})
void mirror_close(mirror *stream);

// Each of these must succeed. The last two return the length of the diff.
qn_bytes mirror_write(mirror *stream);
size_t mirror_send(mirror *stream);
size_t mirror_sync(mirror *stream); // sends, then checks

// Fails the test unless the receiver has exactly the entities that pass the filter, with the listed
// values, resources and links, in order at both ends. Returns how many entities that is.
size_t mirror_check(const mirror *stream);

// Gives bytes the length and checksum of a diff.
void mirror_seal(uint8_t *bytes, size_t length);

#endif
