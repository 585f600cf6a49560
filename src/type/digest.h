// A digest of a value as it lies in memory, for telling whether it has been written since.
#ifndef QUOIN_TYPE_DIGEST_H
#define QUOIN_TYPE_DIGEST_H

#include <quoin/type.h>

// Continues `digest` with the value's bytes, and those of its strings and lists. Padding and
// addresses count, so the result means nothing outside the process.
uint64_t qn_digest_value(uint64_t digest, const qn_type *type, const void *value);

#endif
