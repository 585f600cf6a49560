#include "state/diff/write/values.h"

#include "state/diff/write/section.h"
#include "state/wire/image.h"

enum {
    MOST_HEAD = 2 + QN_MOST_VARINT,
    MOST_WORDS = 8,
    WORD = sizeof(uint32_t),
};

// Begins a record at `at`, which lies in `out` and has room, and returns where its value goes.
QN_INLINE uint8_t *put_head(qn_section *section, uint8_t *out, uint8_t *at, uint32_t slot,
                            unsigned form) {
    int64_t gap = slot - section->slot;
    section->slot = slot;
    if (gap == 1 && form == section->form) {
        if (section->run == 0 || out[section->run] == UINT8_MAX) {
            *at++ = QN_CODE_RUN;
            section->run = (size_t)(at - out);
            *at++ = 0;
        }
        out[section->run]++;
        return at;
    }
    bool new_mask = form != section->form && form < QN_FORM_WHOLE;
    if (form != section->form && !new_mask) {
        *at++ = form == QN_FORM_WHOLE ? QN_CODE_WHOLE : QN_CODE_REMOVED;
    }
    at = qn_store_varint(at, QN_CODE_RECORD + (qn_zigzag(gap) << 1 | new_mask));
    if (new_mask) {
        *at++ = (uint8_t)form;
    }
    section->form = form;
    section->run = 0;
    return at;
}

static bool put_record(qn_diff_writer *writer, size_t item, uint32_t slot, unsigned form,
                       qn_bytes value) {
    qn_buffer *out = &writer->out;
    qn_diff_enter_section(writer, item);
    if (!qn_buffer_ensure(out, MOST_HEAD)) {
        return false;
    }
    uint8_t *end = put_head(&writer->section, out->data, out->data + out->length, slot, form);
    out->length = (size_t)(end - out->data);
    return qn_put(out, value.data, value.length);
}

static bool write_value(qn_diff_writer *writer, size_t item, uint32_t slot, const void *value) {
    qn_images *images = &qn_sent_item_of(writer, item)->images;
    const qn_wire *wire = &writer->schema->parts[item].wire;
    const uint8_t *before = qn_images_get(images, slot);
    if (value == NULL) {
        qn_images_drop(images, slot);
        return before == NULL || put_record(writer, item, slot, QN_FORM_REMOVED, (qn_bytes){0});
    }
    if (!qn_diff_capture(writer, item, value)) {
        return false;
    }
    if (before != NULL && qn_images_equal(wire, before, writer->image.data)) {
        return true;
    }
    qn_buffer *delta = &writer->delta;
    delta->length = 0;
    qn_image_write(wire, before, writer->image.data, delta);
    size_t masked = before != NULL;
    return qn_buffer_ensure(delta, 0) &&
           put_record(writer, item, slot, masked ? delta->data[0] : QN_FORM_WHOLE,
                      (qn_bytes){delta->data + masked, delta->length - masked}) &&
           qn_images_put(images, slot, &writer->image);
}

size_t qn_diff_count_words(const qn_wire *wire) {
    for (size_t i = 0; i < wire->count; i++) {
        const qn_wire *field = &wire->parts[i];
        if (i == MOST_WORDS || qn_wire_is_composite(field) || field->size != WORD ||
            field->step != 0 || field->offset != i * WORD) {
            return 0;
        }
    }
    return qn_is_little_endian() ? wire->count : 0;
}

// As write_value for many, without capturing, in an open section. Stops at the first entity that
// has no image, and returns how many it has done.
QN_INLINE size_t write_words(qn_diff_writer *writer, const qn_entity *entities, const char *values,
                             size_t count, size_t words) {
    qn_section section = writer->section;
    const qn_images *images = &qn_sent_item_of(writer, section.item)->images;
    const uint32_t *rows = images->rows.items;
    const size_t row_count = images->rows.capacity;
    const size_t stride = writer->schema->parts[section.item].wire.type->size;
    uint8_t *cells = images->cells.data;
    uint8_t *out = writer->out.data;
    uint8_t *at = out + writer->out.length;
    size_t done = 0;
    for (; done < count; done++, values += stride) {
        uint32_t slot = qn_entity_slot(entities[done]);
        if (slot >= row_count || rows[slot] == 0) {
            assert(qn_images_get(images, slot) == NULL);
            break;
        }
        uint8_t *cell = cells + (size_t)(rows[slot] - 1) * words * WORD;
        uint32_t now[MOST_WORDS];
        unsigned mask = 0;
        for (size_t i = 0; i < words; i++) {
            uint32_t before;
            memcpy(&before, cell + i * WORD, WORD);
            memcpy(&now[i], values + i * WORD, WORD);
            mask |= (unsigned)(now[i] != before) << i;
        }
        memcpy(cell, values, words * WORD);
        if (mask == (1U << words) - 1) {
            at = put_head(&section, out, at, slot, mask);
            memcpy(at, values, words * WORD);
            at += words * WORD;
        } else if (mask != 0) {
            at = put_head(&section, out, at, slot, mask);
            for (size_t i = 0; i < words; i++) {
                memcpy(at, &now[i], WORD);
                at += (size_t)WORD * (mask >> i & 1);
            }
        }
    }
    writer->section = section;
    writer->out.length = (size_t)(at - out);
    return done;
}

// The commonest sizes get a loop of their own, which the compiler unrolls.
static size_t write_quickly(qn_diff_writer *writer, const qn_entity *entities, const char *values,
                            size_t count, size_t words) {
    switch (words) {
    case 2:
        return write_words(writer, entities, values, count, 2);
    case 3:
        return write_words(writer, entities, values, count, 3);
    case 4:
        return write_words(writer, entities, values, count, 4);
    default:
        return write_words(writer, entities, values, count, words);
    }
}

bool qn_diff_write_values(size_t item, const qn_entity *entities, const void *values, size_t count,
                          void *context) {
    qn_diff_writer *writer = context;
    size_t words = values == NULL ? 0 : qn_sent_item_of(writer, item)->words;
    size_t stride = writer->schema->parts[item].wire.type->size;
    if (words != 0 && !qn_buffer_ensure(&writer->out, count * (MOST_HEAD + words * WORD) + 32)) {
        return false;
    }
    qn_images_prefetch(&qn_sent_item_of(writer, item)->images, entities, count);
    for (size_t i = 0; i < count; i++) {
        if (words != 0 && writer->section.item == item) {
            i += write_quickly(writer, entities + i, (const char *)values + i * stride, count - i,
                               words);
        }
        if (i < count && !write_value(writer, item, qn_entity_slot(entities[i]),
                                      values == NULL ? NULL : (const char *)values + i * stride)) {
            return false;
        }
    }
    return true;
}
