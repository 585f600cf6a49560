#include "history/fields.h"

#include "type/convert.h"
#include "type/life.h"
#include "type/shape.h"

#include <quoin/value.h>

static bool is_one_field(const qn_type *type) {
    if (type->kind == QN_KIND_STRUCT) {
        return type->count == 0 || qn_hooks_any(&type->hooks);
    }
    return type->kind != QN_KIND_ARRAY;
}

typedef struct byte_gap {
    size_t offset;
    size_t size;
} byte_gap;

// The unlisted bytes before a struct's field, or with `index` past the last, at its end.
static byte_gap gap_before(const qn_type *type, size_t index) {
    size_t end = index < type->count ? type->fields[index].offset : type->size;
    size_t start = 0;
    for (size_t i = 0; i < type->count; i++) {
        if (type->fields[i].offset < end) {
            start = QN_MAX(start, type->fields[i].offset + type->fields[i].type->size);
        }
    }
    return (byte_gap){start, end > start ? end - start : 0};
}

static size_t count_gaps(const qn_type *type) {
    // What a foreign struct does not list is not bytes that could be compared or copied.
    bool has_bytes = type->kind == QN_KIND_STRUCT && type->foreign == NULL;
    return has_bytes && qn_type_hides_bytes(type) ? type->count + 1 : 0;
}

static bool gap_differs(byte_gap gap, const char *a, const char *b) {
    return memcmp(a + gap.offset, b + gap.offset, gap.size) != 0;
}

bool qn_fields_differ(const qn_type *type, const void *a, const void *b) {
    if (type->kind == QN_KIND_STRING) {
        return !qn_value_equal(type, a, b);
    }
    if (!qn_kind_is_composite(type->kind)) {
        return memcmp(a, b, type->size) != 0;
    }
    size_t count = qn_subvalue_count(type, a);
    if (count != qn_subvalue_count(type, b)) {
        return true;
    }
    if (count > 0 && type->kind != QN_KIND_STRUCT && qn_kind_is_number(type->element->kind)) {
        return memcmp(qn_subvalue_at(type, a, 0).value, qn_subvalue_at(type, b, 0).value,
                      count * type->element->size) != 0;
    }
    for (size_t i = 0; i < count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, a, i);
        if (qn_fields_differ(inner.type, inner.value, qn_subvalue_at(type, b, i).value)) {
            return true;
        }
    }
    size_t gap_count = count_gaps(type);
    for (size_t i = 0; i < gap_count; i++) {
        if (gap_differs(gap_before(type, i), a, b)) {
            return true;
        }
    }
    return false;
}

static void unmake_first(const qn_heap *heap, const qn_type *type, void *value, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, value, i);
        qn_life_end(heap, inner.type, inner.value);
    }
}

// A foreign value cannot be put together from its parts, so they are replaced in a live one.
static bool replace_changed(const qn_heap *heap, const qn_type *type, void *value,
                            qn_field_change change) {
    if (!qn_fields_differ(type, change.from, change.to)) {
        return true;
    }
    if (is_one_field(type)) {
        qn_error unused;
        return qn_convert_over(heap, type, value, type, change.to, &unused) == QN_OK;
    }
    for (size_t i = 0; i < type->count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, value, i);
        qn_field_change inner_change = {qn_subvalue_at(type, change.from, i).value,
                                        qn_subvalue_at(type, change.to, i).value};
        if (!replace_changed(heap, inner.type, inner.value, inner_change)) {
            return false;
        }
    }
    return true;
}

static bool apply_to_foreign(const qn_heap *heap, const qn_type *type, void *result,
                             const void *base, qn_field_change change) {
    if (qn_life_copy(heap, type, result, base, QN_BIRTH_KEEP) != QN_OK) {
        return false;
    }
    if (!replace_changed(heap, type, result, change)) {
        qn_life_end(heap, type, result);
        return false;
    }
    return true;
}

bool qn_fields_apply(const qn_heap *heap, const qn_type *type, void *result, const void *base,
                     qn_field_change change) {
    if (!qn_fields_differ(type, change.from, change.to)) {
        return qn_life_copy(heap, type, result, base, QN_BIRTH_KEEP) == QN_OK;
    }
    if (is_one_field(type)) {
        return qn_life_copy(heap, type, result, change.to, QN_BIRTH_KEEP) == QN_OK;
    }
    if (type->foreign != NULL) {
        return apply_to_foreign(heap, type, result, base, change);
    }
    memcpy(result, base, type->size);
    size_t gap_count = count_gaps(type);
    for (size_t i = 0; i < gap_count; i++) {
        byte_gap gap = gap_before(type, i);
        if (gap_differs(gap, change.from, change.to)) {
            memcpy((char *)result + gap.offset, (const char *)change.to + gap.offset, gap.size);
        }
    }
    for (size_t i = 0; i < type->count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, result, i);
        qn_field_change inner_change = {qn_subvalue_at(type, change.from, i).value,
                                        qn_subvalue_at(type, change.to, i).value};
        if (!qn_fields_apply(heap, inner.type, inner.value, qn_subvalue_at(type, base, i).value,
                             inner_change)) {
            unmake_first(heap, type, result, i);
            return false;
        }
    }
    return true;
}

size_t qn_fields_weigh(const qn_type *type, const void *value) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return 0;
    }
    if (type->kind == QN_KIND_STRING) {
        return strlen(qn_string_read(type->foreign, value)) + 1;
    }
    size_t count = qn_subvalue_count(type, value);
    size_t bytes = type->kind == QN_KIND_LIST ? count * type->element->size : 0;
    if (type->kind != QN_KIND_STRUCT && (type->element->traits & QN_TRAIT_OWNS) == 0) {
        return bytes;
    }
    for (size_t i = 0; i < count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, value, i);
        bytes += qn_fields_weigh(inner.type, inner.value);
    }
    return bytes;
}
