// The codes in a schema's bytes.
#ifndef QUOIN_STATE_WIRE_SCHEMA_H
#define QUOIN_STATE_WIRE_SCHEMA_H

#include "state/wire/buffer.h"

enum {
    PART_RESOURCE = 1 << 0,
    PART_RELATION = 1 << 1,
    PART_MANY = 1 << 2,
    PART_OWNED = 1 << 3,
    PART_ACYCLIC = 1 << 4,
    PART_HIDES = 1 << 5,
    PART_ALL = (1 << 6) - 1,
    PART_MUST_AGREE = PART_RELATION | PART_MANY,
};

enum {
    FIELD_EXACT,
    FIELD_STEPPED,
    FIELD_UNSENT
};

#endif
