// Types and values as bytes that mean the same on every platform and in every release, for files
// and networks. docs/internals/encoding.md gives the format.
//
// Encoding returns the length, and has written it whole only if that is at most `capacity`.
// Decoding checks everything, so the bytes may come from anywhere.
#ifndef QUOIN_ENCODE_H
#define QUOIN_ENCODE_H

#include "type.h"

QN_BEGIN_DECLARATIONS

// Bytes yet to be read. A successful call moves past what it read.
typedef struct qn_bytes {
    const uint8_t *data;
    size_t length;
} qn_bytes;

// Writes the listed fields, never padding. A reference is written as its handle.
QN_API size_t qn_value_encode(const qn_type *type, const void *value, void *buffer,
                              size_t capacity);

// Overwrites the listed fields of an initialised value. After a failure some may be new, and the
// value can still be freed.
QN_API qn_status qn_value_decode(const qn_world *world, const qn_type *type, void *value,
                                 qn_bytes *bytes);

// Writes what decoding a value needs: names and kinds, but no offsets, defaults or other options.
QN_API size_t qn_type_encode(const qn_type *type, void *buffer, size_t capacity);

// Builds a type from that, laid out afresh and without hooks. Release it with qn_type_destroy.
QN_API const qn_type *qn_type_decode(const qn_world *world, qn_bytes *bytes);

QN_END_DECLARATIONS

#endif
