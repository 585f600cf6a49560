// The codes in a schema's bytes.
#ifndef QUOIN_STATE_WIRE_SCHEMA_H
#define QUOIN_STATE_WIRE_SCHEMA_H

#include "state/wire/buffer.h"

enum {
    ITEM_RESOURCE = 1 << 0,
    ITEM_RELATION = 1 << 1,
    ITEM_MANY = 1 << 2,
    ITEM_OWNED = 1 << 3,
    ITEM_ACYCLIC = 1 << 4,
    ITEM_HIDES = 1 << 5,
    ITEM_SYMMETRIC = 1 << 6,
    ITEM_ALL = (1 << 7) - 1,
    ITEM_MUST_AGREE = ITEM_RELATION | ITEM_MANY,
};

enum {
    FIELD_EXACT,
    FIELD_STEPPED,
    FIELD_UNSENT
};

#endif
