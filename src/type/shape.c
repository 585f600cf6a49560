#include "type/shape.h"

#include "base/compiler.h"
#include "base/text.h"

#include <quoin/value.h>

static const union {
    uint64_t integer;
    double real;
} zero_value;
static const qn_string empty_string = "";

#define PRIMITIVE(of_kind, text, c_type, more_traits, value) \
    [of_kind] = {.kind = (of_kind),                          \
                 .name = (text),                             \
                 .size = sizeof(c_type),                     \
                 .align = _Alignof(c_type),                  \
                 .traits = QN_TRAIT_BUILT | (more_traits),   \
                 .defaults = &(value)}

static const qn_type primitives[QN_KIND_STRING + 1] = {
    PRIMITIVE(QN_KIND_BOOL, "bool", bool, 0, zero_value),
    PRIMITIVE(QN_KIND_I8, "i8", int8_t, 0, zero_value),
    PRIMITIVE(QN_KIND_I16, "i16", int16_t, 0, zero_value),
    PRIMITIVE(QN_KIND_I32, "i32", int32_t, 0, zero_value),
    PRIMITIVE(QN_KIND_I64, "i64", int64_t, 0, zero_value),
    PRIMITIVE(QN_KIND_U8, "u8", uint8_t, 0, zero_value),
    PRIMITIVE(QN_KIND_U16, "u16", uint16_t, 0, zero_value),
    PRIMITIVE(QN_KIND_U32, "u32", uint32_t, 0, zero_value),
    PRIMITIVE(QN_KIND_U64, "u64", uint64_t, 0, zero_value),
    PRIMITIVE(QN_KIND_F32, "f32", float, 0, zero_value),
    PRIMITIVE(QN_KIND_F64, "f64", double, 0, zero_value),
    PRIMITIVE(QN_KIND_ENTITY, "entity", qn_entity, QN_TRAIT_ENTITIES, zero_value),
    PRIMITIVE(QN_KIND_STRING, "string", qn_string, QN_TRAIT_OWNS, empty_string),
};

const qn_type *qn_type_primitive(qn_kind kind) {
    return (unsigned)kind <= QN_KIND_STRING && primitives[kind].size != 0 ? &primitives[kind]
                                                                          : NULL;
}

const char *qn_type_label(const qn_type *type) {
    if (type->name != NULL) {
        return type->name;
    }
    switch (type->kind) {
    case QN_KIND_ENUM:
        return "enum";
    case QN_KIND_ARRAY:
        return "array";
    case QN_KIND_LIST:
        return "list";
    default:
        return "struct";
    }
}

const qn_field *qn_type_field(const qn_type *type, const char *name, size_t length) {
    for (size_t i = 0; i < qn_field_count(type); i++) {
        if (qn_text_is(name, length, type->fields[i].name)) {
            return &type->fields[i];
        }
    }
    return NULL;
}

const qn_field *qn_type_find_field(const qn_type *type, const char *name, size_t length,
                                   qn_error *error) {
    const qn_field *field = qn_type_field(type, name, length);
    if (field == NULL) {
        qn_suggestion suggestion = {.wanted = name, .length = length};
        for (size_t i = 0; i < qn_field_count(type); i++) {
            qn_suggestion_offer(&suggestion, type->fields[i].name);
        }
        qn_error_unknown(error, "field", &suggestion);
    }
    return field;
}

static bool same_fields(const qn_type *a, const qn_type *b) {
    for (size_t i = 0; i < a->count; i++) {
        const qn_field *x = &a->fields[i];
        const qn_field *y = &b->fields[i];
        if (x->offset != y->offset || strcmp(x->name, y->name) != 0 ||
            !qn_type_same_layout(x->type, y->type)) {
            return false;
        }
    }
    return true;
}

static bool same_enumerators(const qn_type *a, const qn_type *b) {
    for (size_t i = 0; i < a->count; i++) {
        if (a->enumerators[i].value != b->enumerators[i].value ||
            strcmp(a->enumerators[i].name, b->enumerators[i].name) != 0) {
            return false;
        }
    }
    return true;
}

bool qn_type_same_layout(const qn_type *a, const qn_type *b) {
    if (a == b) {
        return true;
    }
    if (a->kind != b->kind || a->size != b->size || a->align != b->align || a->count != b->count) {
        return false;
    }
    if ((a->foreign == NULL) != (b->foreign == NULL)) {
        return false;
    }
    switch (a->kind) {
    case QN_KIND_STRUCT:
        return same_fields(a, b);
    case QN_KIND_ARRAY:
    case QN_KIND_LIST:
        return qn_type_same_layout(a->element, b->element);
    default:
        return a->enumerators == NULL || same_enumerators(a, b);
    }
}

bool qn_type_same_shape(const qn_type *a, const qn_type *b) {
    if (a->kind != b->kind || a->count != b->count) {
        return false;
    }
    if (a->enumerators != NULL) {
        return same_enumerators(a, b);
    }
    for (size_t i = 0; i < qn_field_count(a); i++) {
        if (strcmp(a->fields[i].name, b->fields[i].name) != 0 ||
            !qn_type_same_shape(a->fields[i].type, b->fields[i].type)) {
            return false;
        }
    }
    return a->element == NULL || qn_type_same_shape(a->element, b->element);
}

static bool same_field_options(const qn_field *a, const qn_field *b) {
    return strcmp(a->was == NULL ? "" : a->was, b->was == NULL ? "" : b->was) == 0 &&
           a->step == b->step && a->not_saved == b->not_saved &&
           a->not_replicated == b->not_replicated && qn_type_same_options(a->type, b->type);
}

bool qn_type_same_binding(const qn_type *a, const qn_type *b) {
    if (a->foreign == NULL || b->foreign == NULL) {
        return a->foreign == b->foreign;
    }
    if (a->foreign != b->foreign || a->defaults != b->defaults) {
        return false;
    }
    for (size_t i = 0; i < qn_field_count(a); i++) {
        if (!qn_type_same_binding(a->fields[i].type, b->fields[i].type)) {
            return false;
        }
    }
    return a->element == NULL || qn_type_same_binding(a->element, b->element);
}

bool qn_type_same_options(const qn_type *a, const qn_type *b) {
    if (memcmp(&a->hooks, &b->hooks, sizeof a->hooks) != 0 || !qn_type_same_binding(a, b)) {
        return false;
    }
    if (a->kind == QN_KIND_ARRAY || a->kind == QN_KIND_LIST) {
        return qn_type_same_options(a->element, b->element);
    }
    for (size_t i = 0; i < qn_field_count(a); i++) {
        if (!same_field_options(&a->fields[i], &b->fields[i])) {
            return false;
        }
    }
    return a->foreign != NULL || qn_value_equal(a, a->defaults, b->defaults);
}

qn_list qn_list_view(const qn_type *type, const void *list) {
    assert(type->kind == QN_KIND_LIST);
    return qn_list_read(type->foreign, list);
}

static void write_type(qn_writer *writer, const qn_type *type, bool nested) {
    if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        qn_write_text(writer, "[");
        write_type(writer, type->element, true);
        if (type->kind == QN_KIND_ARRAY) {
            qn_write_format(writer, ", %zu", type->count);
        }
        qn_write_text(writer, "]");
    } else if (type->enumerators != NULL) {
        qn_write_text(writer, "{enum: [");
        for (size_t i = 0; i < type->count; i++) {
            qn_write_format(writer, "%s%s", i > 0 ? ", " : "", type->enumerators[i].name);
        }
        qn_write_text(writer, "]}");
        if (type->kind != QN_KIND_ENUM) {
            qn_write_format(writer, " as %s", qn_type_primitive(type->kind)->name);
        }
    } else if (type->kind != QN_KIND_STRUCT || (nested && type->name != NULL)) {
        qn_write_text(writer, type->name);
    } else {
        qn_write_text(writer, "{");
        for (size_t i = 0; i < type->count; i++) {
            qn_write_format(writer, "%s%s: ", i > 0 ? ", " : "", type->fields[i].name);
            write_type(writer, type->fields[i].type, true);
        }
        qn_write_text(writer, "}");
    }
}

size_t qn_type_format(const qn_type *type, char *buffer, size_t capacity) {
    qn_writer writer = qn_writer_make(buffer, capacity);
    write_type(&writer, type, false);
    return writer.length;
}

bool qn_value_equal(const qn_type *type, const void *a, const void *b) {
    // A foreign string may go on after a zero byte.
    if (type->kind == QN_KIND_STRING && type->foreign != NULL) {
        qn_list x = type->foreign->view(a);
        qn_list y = type->foreign->view(b);
        return x.count == y.count && memcmp(x.items, y.items, x.count) == 0;
    }
    if (type->kind == QN_KIND_STRING) {
        return strcmp(qn_string_load(a), qn_string_load(b)) == 0;
    }
    if (!qn_kind_is_composite(type->kind) || (type->kind == QN_KIND_STRUCT && type->count == 0)) {
        return type->size == 0 || memcmp(a, b, type->size) == 0;
    }
    size_t count = qn_subvalue_count(type, a);
    if (count != qn_subvalue_count(type, b)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, a, i);
        if (!qn_value_equal(inner.type, inner.value, qn_subvalue_at(type, b, i).value)) {
            return false;
        }
    }
    return true;
}

void qn_value_visit_entities(const qn_type *type, void *value,
                             void (*visit)(qn_entity *reference, void *context), void *context) {
    // A description, such as QN_TYPE gives, has no traits to say that it holds no reference.
    bool has_none = (type->traits & (QN_TRAIT_BUILT | QN_TRAIT_ENTITIES)) == QN_TRAIT_BUILT;
    if (type->kind == QN_KIND_ENTITY) {
        visit(value, context);
    } else if (!has_none) {
        for (size_t i = 0, count = qn_subvalue_count(type, value); i < count; i++) {
            qn_subvalue inner = qn_subvalue_at(type, value, i);
            qn_value_visit_entities(inner.type, inner.value, visit, context);
        }
    }
}

bool qn_value_has_cut_string(const qn_type *type, const void *value) {
    const bool has_items = type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST;
    const qn_type *holder = has_items ? type->element : type;
    if (holder->foreign == NULL) {
        return false;
    }
    if (type->kind == QN_KIND_STRING) {
        qn_list text = type->foreign->view(value);
        return strlen(text.items) != text.count;
    }
    for (size_t i = 0, count = qn_subvalue_count(type, value); i < count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, value, i);
        if (qn_value_has_cut_string(inner.type, inner.value)) {
            return true;
        }
    }
    return false;
}

bool qn_type_hides_bytes(const qn_type *type) {
    size_t end = 0;
    for (size_t i = 0; i < type->count; i++) {
        end = qn_round_up(end, type->fields[i].type->align) + type->fields[i].type->size;
    }
    return qn_round_up(end, type->align) < type->size;
}
