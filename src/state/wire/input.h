// Reading what a sender wrote, with the first fault reported to the world.
#ifndef QUOIN_STATE_WIRE_INPUT_H
#define QUOIN_STATE_WIRE_INPUT_H

#include "state/wire/buffer.h"

// Bytes from anywhere. Only the first fault is reported; from then on every read gives zero.
typedef struct qn_input {
    const qn_world *world;
    qn_bytes left;
    qn_status status;
} qn_input;

// Both return false. The second is for a failure that has been reported.
bool qn_input_refuse(qn_input *in, const char *why);
bool qn_input_fail(qn_input *in);

// Null if there are too few.
const uint8_t *qn_take(qn_input *in, size_t size);
uint8_t qn_take_byte(qn_input *in);
uint64_t qn_take_varint(qn_input *in, uint64_t most);

// The caller destroys it. Null after a fault.
const qn_type *qn_take_type(qn_input *in);

#endif
