// Between images and the bytes that are sent.
//
// The fields or elements that both images have go in groups of eight: a mask, then those that it
// picks. An empty mask is followed by the number of further groups to pass over. The rest go whole.
#include "state/wire/image.h"
#include "state/wire/input.h"

enum {
    GROUP = 8
};

// A list's item takes at least a byte, so that its count can be checked against the input.
static bool needs_filler(const qn_wire *wire) {
    return wire->type->kind == QN_KIND_LIST && !wire->parts->varies && wire->parts->size == 0;
}

// Whether the float is exactly so many steps. If not, or without an image, those are zero.
static bool on_grid(const qn_wire *wire, const uint8_t *image, int64_t *steps) {
    uint8_t point[sizeof(double)];
    if (image != NULL && qn_grid_nearest(wire, image, steps) &&
        qn_grid_point(wire, *steps, point) && memcmp(point, image, wire->size) == 0) {
        return true;
    }
    *steps = 0;
    return false;
}

static void write_quantised(const qn_wire *wire, const uint8_t *before, const uint8_t *image,
                            qn_buffer *out) {
    int64_t to;
    if (!on_grid(wire, image, &to)) {
        qn_put_byte(out, 0); // its bits follow
        qn_put(out, image, wire->size);
        return;
    }
    int64_t from;
    on_grid(wire, before, &from);
    qn_put_varint(out, 1 + qn_zigzag(to - from));
}

static void write_scalar(const qn_wire *wire, const uint8_t *before, const uint8_t *image,
                         qn_buffer *out) {
    if (wire->type->kind == QN_KIND_STRING) {
        size_t length = strlen((const char *)image);
        qn_put_varint(out, length);
        qn_put(out, image, length);
    } else if (wire->refers) {
        uint64_t id = qn_load_u64(image);
        qn_put_varint(out, id >> 32);
        if (id >> 32 != 0) {
            qn_put_varint(out, (uint32_t)id);
        }
    } else if (wire->step != 0) {
        write_quantised(wire, before, image, out);
    } else {
        qn_put(out, image, wire->size);
    }
}

static void write_empty_groups(qn_buffer *out, size_t count) {
    if (count > 0) {
        qn_put_byte(out, 0);
        qn_put_varint(out, count - 1);
    }
}

// Writes the masks and changes of `count` fields or elements, and returns their end in the image.
static const uint8_t *write_groups(const qn_wire *wire, size_t count, const uint8_t *before,
                                   const uint8_t *image, qn_buffer *out) {
    size_t empty = 0; // groups in a row, not yet written
    for (size_t first = 0; first < count; first += GROUP) {
        unsigned mask = 0;
        size_t mask_at = 0;
        for (size_t i = first; i < QN_MIN(first + GROUP, count); i++) {
            const qn_wire *inner = qn_wire_inner(wire, i);
            if (!qn_images_equal(inner, before, image)) {
                // The group's first change ends the empty ones, and makes room for its mask.
                if (mask == 0) {
                    write_empty_groups(out, empty);
                    empty = 0;
                    mask_at = out->length;
                    qn_put_byte(out, 0);
                }
                mask |= 1U << (i - first);
                qn_image_write(inner, before, image, out);
            }
            before += qn_image_size(inner, before);
            image += qn_image_size(inner, image);
        }
        if (mask == 0) {
            empty++;
        } else if (!out->failed) {
            out->data[mask_at] = (uint8_t)mask;
        }
    }
    write_empty_groups(out, empty);
    return image;
}

void qn_image_write(const qn_wire *wire, const uint8_t *before, const uint8_t *image,
                    qn_buffer *out) {
    if (!qn_wire_is_composite(wire)) {
        write_scalar(wire, before, image, out);
        return;
    }
    size_t count = qn_image_open(wire, &image);
    size_t known = qn_image_open(wire, &before);
    size_t shared = QN_MIN(known, count);
    if (wire->type->kind == QN_KIND_LIST) {
        qn_put_varint(out, count);
    }
    image = write_groups(wire, shared, before, image, out);
    for (size_t i = shared; i < count; i++) {
        if (needs_filler(wire)) {
            qn_put_byte(out, 0);
        }
        qn_image_write(qn_wire_inner(wire, i), NULL, image, out);
        image += qn_image_size(qn_wire_inner(wire, i), image);
    }
}

typedef struct reading {
    qn_input in;
    qn_buffer *image;
    const uint8_t *mask; // the next, unless that is in the input
} reading;

static void read_steps(reading *r, const qn_wire *wire, const uint8_t *before, uint64_t code) {
    int64_t steps;
    uint8_t point[sizeof(double)];
    on_grid(wire, before, &steps);
    steps += qn_unzigzag(code - 1);
    if (steps > QN_MOST_STEPS || steps < -QN_MOST_STEPS || !qn_grid_point(wire, steps, point)) {
        qn_input_refuse(&r->in, "a quantised number is out of range");
    } else {
        qn_put(r->image, point, wire->size);
    }
}

static void read_reference(reading *r) {
    uint32_t stay = (uint32_t)qn_take_varint(&r->in, UINT32_MAX);
    uint32_t slot = stay == 0 ? 0 : (uint32_t)qn_take_varint(&r->in, UINT32_MAX);
    uint64_t id = qn_pair(stay, slot);
    qn_put_number(r->image, &id, sizeof id);
}

static void read_string(reading *r) {
    size_t length = (size_t)qn_take_varint(&r->in, UINT32_MAX);
    const uint8_t *text = qn_take(&r->in, length);
    if (text == NULL) {
        return;
    }
    if (memchr(text, 0, length) != NULL) {
        qn_input_refuse(&r->in, "a string holds a zero byte");
    }
    qn_put(r->image, text, length);
    qn_put_byte(r->image, 0);
}

static void read_number(reading *r, const qn_wire *wire, const uint8_t *before) {
    if (wire->step != 0) {
        uint64_t code = qn_take_varint(&r->in, 4 * QN_MOST_STEPS + 1);
        if (code != 0) {
            read_steps(r, wire, before, code);
            return;
        }
    }
    const uint8_t *bytes = qn_take(&r->in, wire->size);
    if (bytes == NULL) {
        return;
    }
    if (wire->type->kind == QN_KIND_BOOL && *bytes > 1) {
        qn_input_refuse(&r->in, "a bool is neither 0 nor 1");
    }
    qn_put(r->image, bytes, wire->size);
}

static void read_image(reading *r, const qn_wire *wire, const uint8_t *before);

static unsigned read_mask(reading *r) {
    const uint8_t *given = r->mask;
    r->mask = NULL;
    return given != NULL ? *given : qn_take_byte(&r->in);
}

static void read_groups(reading *r, const qn_wire *wire, size_t count, const uint8_t *before) {
    size_t empty = 0; // groups yet to be passed over
    for (size_t first = 0; first < count; first += GROUP) {
        unsigned mask = 0;
        if (empty > 0) {
            empty--;
        } else {
            mask = read_mask(r);
            if (mask == 0) {
                empty = (size_t)qn_take_varint(&r->in, (count - first - 1) / GROUP);
            }
        }
        size_t size = QN_MIN(count - first, GROUP);
        for (size_t i = 0; i < size; i++) {
            const qn_wire *inner = qn_wire_inner(wire, first + i);
            size_t length = qn_image_size(inner, before);
            if (qn_has_bit(mask, i)) {
                read_image(r, inner, before);
            } else {
                qn_put(r->image, before, length);
            }
            before += length;
        }
        if (mask >> size != 0) {
            qn_input_refuse(&r->in, "a mask picks a field that does not exist");
        }
        if (r->in.status != QN_OK) {
            return;
        }
    }
}

static void read_composite(reading *r, const qn_wire *wire, const uint8_t *before) {
    size_t known = qn_image_open(wire, &before);
    size_t count = wire->count;
    if (wire->type->kind == QN_KIND_LIST) {
        count = (size_t)qn_take_varint(&r->in, UINT32_MAX);
        if (count > known && count - known > r->in.left.length) {
            qn_input_refuse(&r->in, "a list is longer than the data");
        }
        qn_put_number(r->image, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
    }
    read_groups(r, wire, QN_MIN(known, count), before);
    for (size_t i = known; i < count; i++) {
        if (r->in.status != QN_OK) {
            return;
        }
        if (needs_filler(wire)) {
            qn_take_byte(&r->in);
        }
        read_image(r, qn_wire_inner(wire, i), NULL);
    }
}

static void read_image(reading *r, const qn_wire *wire, const uint8_t *before) {
    if (qn_wire_is_composite(wire)) {
        read_composite(r, wire, before);
    } else if (wire->type->kind == QN_KIND_STRING) {
        read_string(r);
    } else if (wire->refers) {
        read_reference(r);
    } else {
        read_number(r, wire, before);
    }
}

qn_status qn_image_read(const qn_wire *wire, const uint8_t *before, const uint8_t *mask,
                        qn_bytes *bytes, qn_buffer *image) {
    reading r = {{image->world, *bytes, QN_OK}, image, mask};
    read_image(&r, wire, before);
    if (r.in.status != QN_OK) {
        return r.in.status;
    }
    if (image->failed) {
        return QN_ERROR_MEMORY;
    }
    *bytes = r.in.left;
    return QN_OK;
}
