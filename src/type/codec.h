// The decoding half of encode.h, without a world.
#ifndef QUOIN_TYPE_CODEC_H
#define QUOIN_TYPE_CODEC_H

#include "base/heap.h"

#include <quoin/encode.h>

qn_status qn_decode_value(const qn_heap *heap, const qn_type *type, void *value, qn_bytes *bytes,
                          qn_error *error);
const qn_type *qn_decode_type(const qn_heap *heap, qn_bytes *bytes, qn_error *error);

#endif
