// Walking images, and the grid of a quantised float.
#ifndef QUOIN_STATE_WIRE_IMAGE_H
#define QUOIN_STATE_WIRE_IMAGE_H

#include "state/wire/buffer.h"

#define QN_MOST_STEPS (INT64_C(1) << 52)

// Whether it is a struct, an array or a list.
QN_INLINE bool qn_wire_is_composite(const qn_wire *wire) {
    return wire->parts != NULL;
}

// Of the field or the element at that place.
QN_INLINE const qn_wire *qn_wire_inner(const qn_wire *wire, size_t index) {
    return &wire->parts[wire->type->kind == QN_KIND_STRUCT ? index : 0];
}

QN_INLINE size_t qn_image_size(const qn_wire *wire, const uint8_t *image) {
    return wire->varies ? qn_image_length(wire, image) : wire->size;
}

// How many fields or elements an image has; `*image` moves to the first. A null image has none.
QN_INLINE size_t qn_image_open(const qn_wire *wire, const uint8_t **image) {
    if (*image == NULL) {
        return 0;
    }
    if (wire->type->kind != QN_KIND_LIST) {
        return wire->count;
    }
    *image += sizeof(uint32_t);
    return qn_load_u32(*image - sizeof(uint32_t));
}

QN_INLINE bool qn_images_equal(const qn_wire *wire, const uint8_t *a, const uint8_t *b) {
    size_t size = qn_image_size(wire, a);
    return size == qn_image_size(wire, b) && memcmp(a, b, size) == 0;
}

// The nearest number of steps to a float's image. False if there is none.
bool qn_grid_nearest(const qn_wire *wire, const uint8_t *image, int64_t *steps);

// The image of the float at that number of steps. False if it is not finite.
bool qn_grid_point(const qn_wire *wire, int64_t steps, uint8_t *image);

#endif
