// Looking at built types, and into their values.
#ifndef QUOIN_TYPE_SHAPE_H
#define QUOIN_TYPE_SHAPE_H

#include "base/compiler.h"
#include "base/writer.h"

#include <quoin/type.h>

#include <assert.h>
#include <string.h>

QN_INLINE bool qn_kind_is_integer(qn_kind kind) {
    return kind >= QN_KIND_I8 && kind <= QN_KIND_U64;
}

QN_INLINE bool qn_kind_is_number(qn_kind kind) {
    return kind >= QN_KIND_I8 && kind <= QN_KIND_F64;
}

QN_INLINE bool qn_kind_is_composite(qn_kind kind) {
    return kind == QN_KIND_STRUCT || kind == QN_KIND_ARRAY || kind == QN_KIND_LIST;
}

// Users' structs declare lists with their own item type, so a list is only ever copied in and out.
QN_INLINE qn_list qn_list_load(const void *value) {
    qn_list list;
    memcpy(&list, value, sizeof list);
    return list;
}

QN_INLINE qn_string qn_string_load(const void *value) {
    qn_string string;
    memcpy(&string, value, sizeof string);
    return string == NULL ? "" : string;
}

// These two are for a value of any type, where it may be foreign.
QN_INLINE qn_list qn_list_read(const qn_foreign *foreign, const void *value) {
    return QN_UNLIKELY(foreign != NULL) ? foreign->view(value) : qn_list_load(value);
}

QN_INLINE qn_string qn_string_read(const qn_foreign *foreign, const void *value) {
    return QN_UNLIKELY(foreign != NULL) ? foreign->view(value).items : qn_string_load(value);
}

QN_INLINE bool qn_hooks_any(const qn_hooks *hooks) {
    return hooks->init != NULL || hooks->copy != NULL || hooks->move != NULL || hooks->free != NULL;
}

// Zero for any kind but a struct.
QN_INLINE size_t qn_field_count(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT ? type->count : 0;
}

// A value, usually one that lies within another, with its type.
typedef struct qn_subvalue {
    const qn_type *type;
    char *value;
} qn_subvalue;

// A struct's fields, an array's elements and a list's items are all its subvalues.
QN_INLINE size_t qn_subvalue_count(const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_LIST) {
        return qn_list_read(type->foreign, value).count;
    }
    return qn_kind_is_composite(type->kind) ? type->count : 0;
}

QN_INLINE qn_subvalue qn_subvalue_at(const qn_type *type, const void *value, size_t index) {
    assert(qn_kind_is_composite(type->kind));
    if (type->kind == QN_KIND_STRUCT) {
        return (qn_subvalue){type->fields[index].type, (char *)value + type->fields[index].offset};
    }
    assert(type->element != NULL);
    char *items =
        type->kind == QN_KIND_LIST ? qn_list_read(type->foreign, value).items : (char *)value;
    return (qn_subvalue){type->element, items + index * type->element->size};
}

// Whether a foreign string in the value holds a zero byte, at which every format would cut it.
QN_API bool qn_value_has_cut_string(const qn_type *type, const void *value);
#define QN_CUT_STRING "a string holds a zero byte, which cannot be saved; use a list of bytes"

// As qn_type_field, but leaves a message with the nearest name.
const qn_field *qn_type_find_field(const qn_type *type, const char *name, size_t length,
                                   qn_error *error);

// Whether two types have the same fields and enumerators, and so the same encoding, however they
// lie in memory.
QN_API bool qn_type_same_shape(const qn_type *a, const qn_type *b);

// Whether two types of the same layout also agree in hooks, defaults and field options.
QN_API bool qn_type_same_options(const qn_type *a, const qn_type *b);

// Whether they have the same foreign functions and defaults. It reads neither, since those of one
// may have gone with their library.
bool qn_type_same_binding(const qn_type *a, const qn_type *b);

// Whether a struct has bytes that are neither fields nor their padding.
bool qn_type_hides_bytes(const qn_type *type);

// A word for a message: the type's name, or else its kind.
const char *qn_type_label(const qn_type *type);

#endif
