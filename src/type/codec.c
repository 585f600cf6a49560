#include "type/codec.h"
#include "base/bytes.h"

#include "base/arena.h"
#include "type/build.h"
#include "type/life.h"
#include "type/packed.h"
#include "type/shape.h"

enum {
    SHORT_TEXT = 16,         // bytes
    LEAST_PACKED_ITEMS = 64, // of a value whose strings are worth packing
};

typedef struct encoder {
    uint8_t *buffer;
    size_t capacity;
    size_t length;
} encoder;

typedef struct decoder {
    const qn_heap *heap;
    qn_bytes left;
    qn_error *error;
    qn_arena arena; // for a type's description
    size_t entries; // its fields and enumerators so far
    bool packs;     // short strings
    qn_packer packer;
} decoder;

// Whether it is an array or a list whose items, as they lie, are their encoding.
QN_INLINE bool holds_numbers(const qn_type *type) {
    return type->element != NULL && qn_kind_is_number(type->element->kind) && qn_is_little_endian();
}

// Whether a value is one string of the library's own and nothing else, as a name is.
static bool is_lone_string(const qn_type *type) {
    if (type->kind == QN_KIND_STRUCT) {
        return type->count == 1 && type->fields[0].offset == 0 &&
               is_lone_string(type->fields[0].type);
    }
    return type->kind == QN_KIND_STRING && type->foreign == NULL;
}

// Where to write, or null if the bytes do not fit.
QN_INLINE uint8_t *claim(encoder *out, size_t size) {
    out->length += size;
    return size > 0 && out->length <= out->capacity ? out->buffer + out->length - size : NULL;
}

QN_INLINE void put_number(encoder *out, const void *value, size_t size) {
    uint8_t *place = claim(out, size);
    if (place != NULL) {
        qn_copy_number(place, value, size);
    }
}

QN_INLINE void put_count(encoder *out, size_t count) {
    do {
        uint8_t byte = (uint8_t)((count & 0x7F) | (count > 0x7F ? 0x80 : 0));
        put_number(out, &byte, 1);
        count >>= 7;
    } while (count > 0);
}

// Most texts are so short that one loop is quicker than calling strlen and memcpy. False if this
// one is not, and then nothing counts as written.
QN_INLINE bool put_short_text(encoder *out, const char *text) {
    if (out->length + 1 + SHORT_TEXT > out->capacity) {
        return false;
    }
    uint8_t *place = out->buffer + out->length;
    for (size_t length = 0; length < SHORT_TEXT; length++) {
        if (text[length] == '\0') {
            place[0] = (uint8_t)length;
            out->length += 1 + length;
            return true;
        }
        place[1 + length] = (uint8_t)text[length];
    }
    return false;
}

QN_INLINE void put_text(encoder *out, const char *text) {
    if (text != NULL && put_short_text(out, text)) {
        return;
    }
    size_t length = text == NULL ? 0 : strlen(text);
    put_count(out, length);
    uint8_t *place = claim(out, length);
    if (place != NULL && length > 0) {
        memcpy(place, text, length); // NOLINT(bugprone-not-null-terminated-result)
    }
}

// A byte that is written could be any part of `*out`, but not of a copy whose address is not known.
static void put_lone_strings(encoder *out, const char *items, size_t stride, size_t count) {
    encoder own = *out;
    for (size_t i = 0; i < count; i++) {
        put_text(&own, qn_string_read(NULL, items + i * stride));
    }
    *out = own;
}

static void put_subvalues(encoder *out, const qn_type *type, const void *value);

QN_INLINE void put_value(encoder *out, const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_STRING) {
        put_text(out, qn_string_read(type->foreign, value));
    } else if (qn_kind_is_composite(type->kind)) {
        put_subvalues(out, type, value);
    } else {
        put_number(out, value, type->size);
    }
}

QN_INLINE void put_fields(encoder *out, const qn_type *type, const char *value) {
    for (size_t i = 0; i < type->count; i++) {
        put_value(out, type->fields[i].type, value + type->fields[i].offset);
    }
}

static void put_subvalues(encoder *out, const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_STRUCT) {
        put_fields(out, type, value);
        return;
    }
    size_t count = qn_subvalue_count(type, value);
    if (type->kind == QN_KIND_LIST) {
        put_count(out, count);
    }
    if (count == 0) {
        return;
    }
    const qn_type *element = type->element;
    const char *items = qn_subvalue_at(type, value, 0).value;
    if (holds_numbers(type)) {
        put_number(out, items, count * element->size);
    } else if (is_lone_string(element)) {
        put_lone_strings(out, items, element->size, count);
    } else if (element->kind == QN_KIND_STRUCT) {
        // A snapshot's columns come this way, so an item takes no call of its own.
        for (size_t i = 0; i < count; i++) {
            put_fields(out, element, items + i * element->size);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            put_value(out, element, items + i * element->size);
        }
    }
}

size_t qn_value_encode(const qn_type *type, const void *value, void *buffer, size_t capacity) {
    encoder out = {buffer, capacity, 0};
    put_value(&out, type, value);
    return out.length;
}

// The code of an integer with enumerators is this much more than its kind.
#define NARROW_ENUM_CODES 64U

static void put_type(encoder *out, const qn_type *type) {
    bool is_narrow_enum = qn_kind_is_integer(type->kind) && type->enumerators != NULL;
    put_count(out, (size_t)type->kind + (is_narrow_enum ? NARROW_ENUM_CODES : 0U));
    if (type->kind == QN_KIND_STRUCT || type->enumerators != NULL) {
        put_text(out, type->name);
        put_count(out, type->count);
    }
    for (size_t i = 0; i < qn_field_count(type); i++) {
        put_text(out, type->fields[i].name);
        put_type(out, type->fields[i].type);
    }
    if (type->enumerators != NULL) {
        for (size_t i = 0; i < type->count; i++) {
            put_text(out, type->enumerators[i].name);
            put_number(out, &type->enumerators[i].value, sizeof(int32_t));
        }
    }
    if (type->kind == QN_KIND_ARRAY) {
        put_count(out, type->count);
    }
    if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        put_type(out, type->element);
    }
}

size_t qn_type_encode(const qn_type *type, void *buffer, size_t capacity) {
    encoder out = {buffer, capacity, 0};
    put_type(&out, type);
    return out.length;
}

static bool refuse(const decoder *in, const char *why) {
    qn_error_set(in->error, QN_ERROR_INVALID, "the encoded data is damaged: %s", why);
    return false;
}

static bool lack_memory(const decoder *in) {
    qn_error_memory(in->error);
    return false;
}

QN_INLINE const uint8_t *take(decoder *in, size_t size) {
    const uint8_t *bytes = qn_bytes_take(&in->left, size);
    if (bytes == NULL) {
        refuse(in, "it ends too soon");
    }
    return bytes;
}

QN_INLINE bool get_number(decoder *in, void *value, size_t size) {
    const uint8_t *bytes = take(in, size);
    if (bytes != NULL) {
        qn_copy_number(value, bytes, size);
    }
    return bytes != NULL;
}

static bool get_long_count(decoder *in, size_t *count) {
    uint64_t number = 0;
    qn_varint_result result = qn_bytes_take_varint(&in->left, 5, &number);
    if (result == QN_VARINT_CUT_SHORT) {
        return refuse(in, "it ends too soon");
    }
    if (result == QN_VARINT_TOO_LONG || number > UINT32_MAX) {
        return refuse(in, "a count is too large");
    }
    *count = (size_t)number;
    return true;
}

QN_INLINE bool get_count(decoder *in, size_t *count) {
    if (in->left.length == 0 || in->left.data[0] >= 0x80) {
        return get_long_count(in, count);
    }
    *count = *in->left.data++;
    in->left.length--;
    return true;
}

QN_INLINE const char *get_text(decoder *in, size_t *length) {
    if (!get_count(in, length)) {
        return NULL;
    }
    const char *text = (const char *)take(in, *length);
    if (text != NULL && memchr(text, 0, *length) != NULL) {
        refuse(in, "a text holds a zero byte");
        return NULL;
    }
    return text;
}

// The fewest bytes that a value of the type is written as.
static size_t least_length(const qn_type *type) {
    size_t length = 0;
    switch (type->kind) {
    case QN_KIND_STRUCT:
        for (size_t i = 0; i < type->count; i++) {
            length += least_length(type->fields[i].type);
        }
        return length;
    case QN_KIND_ARRAY:
        return type->count * least_length(type->element);
    case QN_KIND_STRING:
    case QN_KIND_LIST:
        return 1;
    default:
        return type->size;
    }
}

// The count is checked against what is left before anything is allocated for it.
static bool get_length(decoder *in, const qn_type *type, void *list) {
    size_t count = 0;
    if (!get_count(in, &count)) {
        return false;
    }
    size_t least = least_length(type->element);
    // Items that are written as nothing are bounded by the size of a value instead.
    size_t most =
        least > 0 ? in->left.length / least : QN_MAX_TYPE_SIZE / QN_MAX(type->element->size, 1);
    if (count > most) {
        return refuse(in, "a list is longer than the data");
    }
    return qn_life_resize_list(in->heap, type, list, count, QN_BIRTH_INIT) || lack_memory(in);
}

// Whether a string comes next that is whole, short and not empty.
QN_INLINE bool is_at_short_string(const decoder *in) {
    if (in->left.length == 0) {
        return false;
    }
    size_t length = in->left.data[0];
    return length > 0 && length <= QN_MOST_PACKED_LENGTH && length < in->left.length;
}

QN_INLINE bool get_packed_string(decoder *in, void *value) {
    size_t length = in->left.data[0];
    const uint8_t *text = qn_bytes_take(&in->left, 1 + length) + 1;
    char *copy = qn_packer_take(in->heap, &in->packer, length);
    if (copy == NULL) {
        return lack_memory(in);
    }
    // For so few bytes, one loop is quicker than calling memchr and memcpy.
    for (size_t i = 0; i < length; i++) {
        if (text[i] == 0) {
            qn_packed_free(in->heap, copy);
            return refuse(in, "a text holds a zero byte");
        }
        copy[i] = (char)text[i];
    }
    copy[length] = '\0';
    if (qn_string_load(value)[0] != '\0') {
        qn_life_free_string(in->heap, value);
    }
    memcpy(value, &copy, sizeof copy);
    return true;
}

QN_INLINE bool get_string(decoder *in, const qn_type *type, void *value) {
    if (in->packs && type->foreign == NULL && is_at_short_string(in)) {
        return get_packed_string(in, value);
    }
    size_t length = 0;
    const char *text = get_text(in, &length);
    return text != NULL &&
           (qn_life_write_string(in->heap, type, value, text, length) || lack_memory(in));
}

static bool get_subvalues(decoder *in, const qn_type *type, void *value);

QN_INLINE bool get_value(decoder *in, const qn_type *type, void *value) {
    if (type->kind == QN_KIND_STRING) {
        return get_string(in, type, value);
    }
    if (type->kind == QN_KIND_BOOL && in->left.length > 0 && in->left.data[0] > 1) {
        return refuse(in, "a bool is neither 0 nor 1");
    }
    return qn_kind_is_composite(type->kind) ? get_subvalues(in, type, value)
                                            : get_number(in, value, type->size);
}

QN_INLINE bool get_field_values(decoder *in, const qn_type *type, char *value) {
    for (size_t i = 0; i < type->count; i++) {
        if (!get_value(in, type->fields[i].type, value + type->fields[i].offset)) {
            return false;
        }
    }
    return true;
}

static bool get_subvalues(decoder *in, const qn_type *type, void *value) {
    if (type->kind == QN_KIND_STRUCT) {
        return get_field_values(in, type, value);
    }
    if (type->kind == QN_KIND_LIST && !get_length(in, type, value)) {
        return false;
    }
    size_t count = qn_subvalue_count(type, value);
    if (count == 0) {
        return true;
    }
    const qn_type *element = type->element;
    char *items = qn_subvalue_at(type, value, 0).value;
    if (holds_numbers(type)) {
        return get_number(in, items, count * element->size);
    }
    in->packs |= count >= LEAST_PACKED_ITEMS;
    const bool packs_items = in->packs && is_lone_string(element);
    for (size_t i = 0; i < count; i++) {
        char *item = items + i * element->size;
        bool is_read;
        if (packs_items && is_at_short_string(in)) {
            is_read = get_packed_string(in, item);
        } else if (element->kind == QN_KIND_STRUCT) {
            is_read = get_field_values(in, element, item);
        } else {
            is_read = get_value(in, element, item);
        }
        if (!is_read) {
            return false;
        }
    }
    return true;
}

qn_status qn_decode_value(const qn_heap *heap, const qn_type *type, void *value, qn_bytes *bytes,
                          qn_error *error) {
    decoder in = {.heap = heap, .left = *bytes, .error = error};
    bool is_read = get_value(&in, type, value);
    qn_packer_close(heap, &in.packer);
    if (!is_read) {
        return error->status;
    }
    *bytes = in.left;
    return QN_OK;
}

// An empty name becomes null.
static bool get_name(decoder *in, const char **name) {
    size_t length = 0;
    const char *text = get_text(in, &length);
    *name = NULL;
    if (text == NULL) {
        return false;
    }
    if (length == 0) {
        return true;
    }
    *name = qn_arena_string(in->heap, &in->arena, text, length);
    return *name != NULL || lack_memory(in);
}

// Reads the name and count of a struct or an enum, and returns its fields or enumerators, zeroed.
static void *begin_entries(decoder *in, qn_type *type, size_t size) {
    if (!get_name(in, &type->name) || !get_count(in, &type->count)) {
        return NULL;
    }
    if (type->count > QN_MAX_TYPE_PARTS - in->entries) {
        refuse(in, "a type has too many parts");
        return NULL;
    }
    in->entries += type->count;
    void *entries = qn_arena_zeroed(in->heap, &in->arena, type->count, size);
    if (entries == NULL) {
        lack_memory(in);
    }
    return entries;
}

static bool get_type(decoder *in, const qn_type **result, int depth);

static bool get_fields(decoder *in, qn_type *type, int depth) {
    qn_field *fields = begin_entries(in, type, sizeof *fields);
    if (fields == NULL) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (!get_name(in, &fields[i].name) || !get_type(in, &fields[i].type, depth + 1)) {
            return false;
        }
    }
    type->fields = type->count > 0 ? fields : NULL;
    return true;
}

static bool get_enumerators(decoder *in, qn_type *type) {
    qn_enumerator *enumerators = begin_entries(in, type, sizeof *enumerators);
    if (enumerators == NULL) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (!get_name(in, &enumerators[i].name) ||
            !get_number(in, &enumerators[i].value, sizeof(int32_t))) {
            return false;
        }
    }
    type->enumerators = enumerators;
    return true;
}

static bool get_type(decoder *in, const qn_type **result, int depth) {
    size_t kind = 0;
    if (!get_count(in, &kind)) {
        return false;
    }
    bool is_narrow_enum =
        kind >= NARROW_ENUM_CODES + QN_KIND_I8 && kind <= NARROW_ENUM_CODES + QN_KIND_U16;
    if (is_narrow_enum) {
        kind -= NARROW_ENUM_CODES;
    }
    if (kind > QN_KIND_LIST) {
        return refuse(in, "a type is of no known kind");
    }
    if (depth > QN_MAX_TYPE_DEPTH) {
        return refuse(in, "types are nested too deep");
    }
    *result = qn_type_primitive((qn_kind)kind);
    if (*result != NULL && !is_narrow_enum) {
        return true;
    }
    qn_type *type = qn_arena_zeroed(in->heap, &in->arena, 1, sizeof *type);
    if (type == NULL) {
        return lack_memory(in);
    }
    *result = type;
    type->kind = (qn_kind)kind;
    if (kind == QN_KIND_STRUCT) {
        return get_fields(in, type, depth);
    }
    if (kind == QN_KIND_ENUM || is_narrow_enum) {
        return get_enumerators(in, type);
    }
    if (kind == QN_KIND_ARRAY && !get_count(in, &type->count)) {
        return false;
    }
    return get_type(in, &type->element, depth + 1);
}

const qn_type *qn_decode_type(const qn_heap *heap, qn_bytes *bytes, qn_error *error) {
    decoder in = {.heap = heap, .left = *bytes, .error = error};
    qn_type_source source = {0};
    const qn_type *type =
        get_type(&in, &source.description, 0) ? qn_type_build(heap, &source, error) : NULL;
    qn_arena_free(heap, &in.arena);
    if (type != NULL) {
        *bytes = in.left;
    }
    return type;
}
