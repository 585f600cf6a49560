// Between values and their images.
#include "state/wire/image.h"

#include "sdk/type.h"

#include <math.h>

static double load_float(const qn_wire *wire, const uint8_t *image) {
    if (wire->size == sizeof(float)) {
        float narrow;
        qn_copy_number(&narrow, image, sizeof narrow);
        return (double)narrow;
    }
    double wide;
    qn_copy_number(&wide, image, sizeof wide);
    return wide;
}

bool qn_grid_nearest(const qn_wire *wire, const uint8_t *image, int64_t *steps) {
    double nearest = round(load_float(wire, image) / wire->step);
    bool found = fabs(nearest) <= (double)QN_MOST_STEPS; // and so not a NaN
    *steps = found ? (int64_t)nearest : 0;
    return found;
}

bool qn_grid_point(const qn_wire *wire, int64_t steps, uint8_t *image) {
    double wide = (double)steps * wire->step;
    if (wire->size == sizeof(float)) {
        float narrow = (float)wide;
        qn_copy_number(image, &narrow, sizeof narrow);
        return isfinite(narrow);
    }
    qn_copy_number(image, &wide, sizeof wide);
    return isfinite(wide);
}

static char *inner_value(const qn_wire *wire, const void *value, size_t index) {
    if (wire->type->kind == QN_KIND_STRUCT) {
        return (char *)value + wire->parts[index].offset;
    }
    char *items =
        wire->type->kind == QN_KIND_LIST ? qn_list_view(wire->type, value).items : (char *)value;
    return items + index * wire->parts->type->size;
}

static uint64_t translated(qn_translator translator, uint64_t reference) {
    return reference == 0 ? 0 : translator.translate(reference, translator.context);
}

static void capture_scalar(const qn_wire *wire, const void *value, qn_translator to_id,
                           qn_buffer *image) {
    uint8_t *place = qn_buffer_add(image, wire->size);
    if (place == NULL) {
        return;
    }
    qn_copy_number(place, value, wire->size);
    uint8_t rounded[sizeof(double)];
    int64_t steps;
    if (wire->step != 0 && qn_grid_nearest(wire, place, &steps) &&
        qn_grid_point(wire, steps, rounded)) {
        memcpy(place, rounded, wire->size);
    } else if (wire->refers) {
        qn_copy_number(place, &(uint64_t){translated(to_id, qn_load_u64(place))}, wire->size);
    } else if (wire->type->kind == QN_KIND_BOOL) {
        *place = *place != 0;
    }
}

// False if a string holds a zero byte, at which its image would end.
static bool capture_value(const qn_wire *wire, const void *value, qn_translator to_id,
                          qn_buffer *image) {
    if (wire->type->kind == QN_KIND_STRING) {
        const char *text = qn_string_read(wire->type->foreign, value);
        qn_put(image, text, strlen(text) + 1);
        return wire->type->foreign == NULL || !qn_value_has_cut_string(wire->type, value);
    }
    if (!qn_wire_is_composite(wire)) {
        capture_scalar(wire, value, to_id, image);
        return true;
    }
    size_t count = wire->count;
    if (wire->type->kind == QN_KIND_LIST) {
        count = qn_list_view(wire->type, value).count;
        qn_put_number(image, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
    }
    for (size_t i = 0; i < count; i++) {
        if (!capture_value(qn_wire_inner(wire, i), inner_value(wire, value, i), to_id, image)) {
            return false;
        }
    }
    return true;
}

void qn_image_capture(const qn_wire *wire, const void *value, qn_translator to_id,
                      qn_buffer *image) {
    if (!capture_value(wire, value, to_id, image) && !image->failed) {
        qn_fail(image->world, QN_ERROR_INVALID,
                "%s: a string holds a zero byte, which cannot be sent; use a list of bytes",
                wire->type->name != NULL ? wire->type->name : "a value");
        image->failed = true;
    }
}

size_t qn_image_length(const qn_wire *wire, const uint8_t *image) {
    if (!wire->varies) {
        return wire->size;
    }
    if (wire->type->kind == QN_KIND_STRING) {
        return strlen((const char *)image) + 1;
    }
    const uint8_t *at = image;
    size_t count = qn_image_open(wire, &at);
    if (wire->type->kind == QN_KIND_LIST && !wire->parts->varies) {
        return sizeof(uint32_t) + count * wire->parts->size;
    }
    for (size_t i = 0; i < count; i++) {
        at += qn_image_size(qn_wire_inner(wire, i), at);
    }
    return (size_t)(at - image);
}

static qn_status load_scalar(const qn_world *world, const qn_wire *wire, void *value,
                             const uint8_t *image, qn_translator to_handle) {
    if (wire->type->kind == QN_KIND_STRING) {
        return qn_scalar_write(world, wire->type, value, qn_scalar_string((const char *)image));
    }
    if (wire->refers) {
        memcpy(value, &(qn_entity){translated(to_handle, qn_load_u64(image))}, sizeof(qn_entity));
    } else {
        qn_copy_number(value, image, wire->size);
    }
    return QN_OK;
}

qn_status qn_image_load(const qn_world *world, const qn_wire *wire, void *value,
                        const uint8_t *before, const uint8_t *image, qn_translator to_handle) {
    if (before != NULL && qn_images_equal(wire, before, image)) {
        return QN_OK;
    }
    if (!qn_wire_is_composite(wire)) {
        return load_scalar(world, wire, value, image, to_handle);
    }
    size_t known = qn_image_open(wire, &before);
    size_t count = qn_image_open(wire, &image);
    if (wire->type->kind == QN_KIND_LIST) {
        // Positions mean nothing in a list that the receiver has resized.
        if (qn_list_view(wire->type, value).count != known) {
            known = 0;
        }
        qn_status status = qn_list_resize(world, wire->type, value, count);
        if (status != QN_OK) {
            return status;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const qn_wire *inner = qn_wire_inner(wire, i);
        const uint8_t *old = i < known ? before : NULL;
        qn_status status =
            qn_image_load(world, inner, inner_value(wire, value, i), old, image, to_handle);
        if (status != QN_OK) {
            return status;
        }
        if (old != NULL) {
            before += qn_image_size(inner, old);
        }
        image += qn_image_size(inner, image);
    }
    return QN_OK;
}
