// Between images and the bytes that are sent.
//
// The parts that both images have go in groups of eight: a mask, then the parts that it picks. An
// empty mask is followed by the number of further groups to pass over. Other parts go whole.
#include "state/wire/image.h"
#include "state/wire/input.h"

enum {
    GROUP = 8
};

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// A list's item takes at least a byte, so that its count can be checked against the input.
static bool needs_filler(const qn_wire *wire) {
    return wire->type->kind == QN_KIND_LIST && !wire->parts->varies && wire->parts->size == 0;
}

// Whether the float is exactly so many steps. If not, or without an image, those are zero.
static bool on_grid(const qn_wire *wire, const uint8_t *image, int64_t *steps) {
    uint8_t point[sizeof(double)];
    bool exact = image != NULL && qn_grid_nearest(wire, image, steps) &&
                 qn_grid_point(wire, *steps, point) && memcmp(point, image, wire->size) == 0;
    *steps = exact ? *steps : 0;
    return exact;
}

static void write_scalar(const qn_wire *wire, const uint8_t *before, const uint8_t *image,
                         qn_buffer *out) {
    int64_t from;
    int64_t to;
    if (wire->varies) {
        size_t length = strlen((const char *)image);
        qn_put_varint(out, length);
        qn_put(out, image, length);
    } else if (wire->refers) {
        uint64_t id = qn_load_u64(image);
        qn_put_varint(out, id >> 32);
        if (id >> 32 != 0) {
            qn_put_varint(out, (uint32_t)id);
        }
    } else if (wire->step != 0 && on_grid(wire, image, &to)) {
        on_grid(wire, before, &from);
        qn_put_varint(out, 1 + qn_zigzag(to - from));
    } else {
        qn_put(out, "", wire->step != 0);
        qn_put(out, image, wire->size);
    }
}

// Writes the masks and changes of `count` parts, and returns the end of those in the image.
static const uint8_t *write_groups(const qn_wire *wire, size_t count, const uint8_t *before,
                                   const uint8_t *image, qn_buffer *out) {
    size_t empty = 0; // groups in a row, not yet written
    size_t mask_at = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const qn_wire *part = qn_wire_part(wire, i);
        if (i % GROUP == 0) {
            mask_at = SIZE_MAX;
            empty++;
        }
        bool differs = !qn_images_equal(part, before, image);
        if (differs && mask_at == SIZE_MAX) {
            if (empty > 1) {
                qn_put_byte(out, 0);
                qn_put_varint(out, empty - 2);
            }
            empty = 0;
            mask_at = out->length;
            qn_put_byte(out, 0);
        }
        if (differs && !out->failed) {
            out->data[mask_at] |= (uint8_t)(1U << i % GROUP);
            qn_image_write(part, before, image, out);
        }
        before += qn_image_size(part, before);
        image += qn_image_size(part, image);
    }
    if (empty > 0) {
        qn_put_byte(out, 0);
        qn_put_varint(out, empty - 1);
    }
    return image;
}

void qn_image_write(const qn_wire *wire, const uint8_t *before, const uint8_t *image,
                    qn_buffer *out) {
    if (!qn_wire_has_parts(wire)) {
        write_scalar(wire, before, image, out);
        return;
    }
    size_t count = qn_image_open(wire, &image);
    size_t shared = least(qn_image_open(wire, &before), count);
    if (wire->type->kind == QN_KIND_LIST) {
        qn_put_varint(out, count);
    }
    image = write_groups(wire, shared, before, image, out);
    for (size_t i = shared; i < count; i++) {
        qn_put(out, "", needs_filler(wire));
        qn_image_write(qn_wire_part(wire, i), NULL, image, out);
        image += qn_image_size(qn_wire_part(wire, i), image);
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

static void read_scalar(reading *r, const qn_wire *wire, const uint8_t *before) {
    if (wire->refers) {
        uint32_t high = (uint32_t)qn_take_varint(&r->in, UINT32_MAX);
        uint32_t low = high == 0 ? 0 : (uint32_t)qn_take_varint(&r->in, UINT32_MAX);
        qn_put_number(r->image, &(uint64_t){qn_pair(high, low)}, sizeof(uint64_t));
        return;
    }
    uint64_t code = wire->step != 0 ? qn_take_varint(&r->in, 4 * QN_MOST_STEPS + 1) : 0;
    if (code != 0) {
        read_steps(r, wire, before, code);
        return;
    }
    size_t size = wire->varies ? (size_t)qn_take_varint(&r->in, UINT32_MAX) : wire->size;
    const uint8_t *bytes = qn_take(&r->in, size);
    if (bytes == NULL) {
        return;
    }
    if (wire->varies && memchr(bytes, 0, size) != NULL) {
        qn_input_refuse(&r->in, "a string holds a zero byte");
    } else if (wire->type->kind == QN_KIND_BOOL && *bytes > 1) {
        qn_input_refuse(&r->in, "a bool is neither 0 nor 1");
    }
    qn_put(r->image, bytes, size);
    qn_put(r->image, "", wire->varies);
}

static void read_image(reading *r, const qn_wire *wire, const uint8_t *before);

static void read_groups(reading *r, const qn_wire *wire, size_t count, const uint8_t *before) {
    size_t empty = 0; // groups yet to be passed over
    unsigned mask = 0;
    for (size_t i = 0; i < count && r->in.status == QN_OK; i++, mask >>= 1) {
        if (i % GROUP == 0 && empty > 0) {
            empty--;
        } else if (i % GROUP == 0) {
            mask = r->mask != NULL ? *r->mask : qn_take_byte(&r->in);
            r->mask = NULL;
            empty = mask == 0 ? (size_t)qn_take_varint(&r->in, (count - i - 1) / GROUP) : 0;
        }
        const qn_wire *part = qn_wire_part(wire, i);
        size_t size = qn_image_size(part, before);
        if ((mask & 1) != 0) {
            read_image(r, part, before);
        } else {
            qn_put(r->image, before, size);
        }
        before += size;
    }
    if (mask != 0) {
        qn_input_refuse(&r->in, "a mask picks a field that does not exist");
    }
}

static void read_image(reading *r, const qn_wire *wire, const uint8_t *before) {
    if (!qn_wire_has_parts(wire)) {
        read_scalar(r, wire, before);
        return;
    }
    size_t known = qn_image_open(wire, &before);
    size_t count = wire->count;
    if (wire->type->kind == QN_KIND_LIST) {
        count = (size_t)qn_take_varint(&r->in, UINT32_MAX);
        if (count > known && count - known > r->in.left.length) {
            qn_input_refuse(&r->in, "a list is longer than the data");
        }
        qn_put_number(r->image, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
    }
    read_groups(r, wire, least(known, count), before);
    for (size_t i = known; i < count && r->in.status == QN_OK; i++) {
        qn_take(&r->in, needs_filler(wire));
        read_image(r, qn_wire_part(wire, i), NULL);
    }
}

qn_status qn_image_read(const qn_wire *wire, const uint8_t *before, const uint8_t *mask,
                        qn_bytes *bytes, qn_buffer *image) {
    reading r = {{image->world, *bytes, QN_OK}, image, mask};
    read_image(&r, wire, before);
    if (r.in.status != QN_OK || image->failed) {
        return r.in.status != QN_OK ? r.in.status : QN_ERROR_MEMORY;
    }
    *bytes = r.in.left;
    return QN_OK;
}
