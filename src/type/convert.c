#include "type/convert.h"

#include "type/scalar.h"
#include "type/shape.h"

typedef struct value_converter {
    const qn_heap *heap;
    qn_birth birth;
    qn_error *error;
} value_converter;

static qn_status overwrite(const value_converter *converter, qn_subvalue to, qn_subvalue from);

static bool has_trait(const qn_type *type, qn_trait trait) {
    return (type->traits & (uint32_t)trait) != 0;
}

static qn_status refuse_hooks(const value_converter *converter, const qn_type *type) {
    return qn_error_set(converter->error, QN_ERROR_INVALID,
                        "%s has hooks, and what they look after cannot be carried over",
                        qn_type_label(type));
}

static const qn_field *counterpart(const qn_field *field, const qn_type *from_type) {
    const qn_field *found = qn_type_field(from_type, field->name, strlen(field->name));
    if (found != NULL || field->was == NULL) {
        return found;
    }
    return qn_type_field(from_type, field->was, strlen(field->was));
}

// A field with hooks can live on in place of the old one, but cannot come, go or be doubled.
static qn_status check_hooked_fields(const value_converter *converter, const qn_type *to,
                                     const qn_type *from) {
    if (qn_hooks_any(&from->hooks) && (qn_type_hides_bytes(from) || qn_type_hides_bytes(to))) {
        return refuse_hooks(converter, from);
    }
    for (size_t i = 0; i < to->count; i++) {
        if (has_trait(to->fields[i].type, QN_TRAIT_HOOKS) && !counterpart(&to->fields[i], from)) {
            return refuse_hooks(converter, to->fields[i].type);
        }
    }
    for (size_t i = 0; i < from->count; i++) {
        if (!has_trait(from->fields[i].type, QN_TRAIT_HOOKS)) {
            continue;
        }
        size_t heirs = 0;
        for (size_t j = 0; j < to->count; j++) {
            heirs += counterpart(&to->fields[j], from) == &from->fields[i];
        }
        if (heirs != 1) {
            return refuse_hooks(converter, from->fields[i].type);
        }
    }
    return QN_OK;
}

static qn_status overwrite_struct(const value_converter *converter, qn_subvalue to,
                                  qn_subvalue from) {
    if ((to.type->count == 0 && to.type->size != 0) ||
        (from.type->count == 0 && from.type->size != 0)) {
        return qn_error_set(converter->error, QN_ERROR_INVALID,
                            "%s is opaque: its fields are not listed", qn_type_label(to.type));
    }
    if (converter->birth == QN_BIRTH_RAW &&
        check_hooked_fields(converter, to.type, from.type) != QN_OK) {
        return converter->error->status;
    }
    for (size_t i = 0; i < to.type->count; i++) {
        const qn_field *source = counterpart(&to.type->fields[i], from.type);
        if (source == NULL) {
            continue;
        }
        qn_subvalue old = {source->type, from.value + source->offset};
        qn_status status = overwrite(converter, qn_subvalue_at(to.type, to.value, i), old);
        if (status != QN_OK) {
            return qn_error_set(converter->error, status, "field '%s': %s", to.type->fields[i].name,
                                converter->error->message);
        }
    }
    return QN_OK;
}

static qn_status overwrite_sequence(const value_converter *converter, qn_subvalue to,
                                    qn_subvalue from) {
    size_t count = qn_subvalue_count(from.type, from.value);
    if (to.type->kind == QN_KIND_LIST) {
        if (!qn_life_resize_list(converter->heap, to.type, to.value, count, converter->birth)) {
            return qn_error_memory(converter->error);
        }
    } else if (count > to.type->count) {
        return qn_error_set(converter->error, QN_ERROR_INVALID,
                            "%zu elements do not fit an array of %zu", count, to.type->count);
    } else if (count < to.type->count && converter->birth == QN_BIRTH_RAW &&
               has_trait(to.type->element, QN_TRAIT_HOOKS)) {
        return refuse_hooks(converter, to.type->element);
    }
    const qn_type *element = to.type->element;
    if (count > 0 && !has_trait(element, QN_TRAIT_OWNS) &&
        !has_trait(from.type->element, QN_TRAIT_OWNS) &&
        qn_type_same_layout(element, from.type->element)) {
        memcpy(qn_subvalue_at(to.type, to.value, 0).value,
               qn_subvalue_at(from.type, from.value, 0).value, count * element->size);
        return QN_OK;
    }
    for (size_t i = 0; i < count; i++) {
        qn_status status = overwrite(converter, qn_subvalue_at(to.type, to.value, i),
                                     qn_subvalue_at(from.type, from.value, i));
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

// `to` holds a value of its type before and after, failure or not.
static qn_status overwrite(const value_converter *converter, qn_subvalue to, qn_subvalue from) {
    if (converter->birth == QN_BIRTH_RAW && has_trait(from.type, QN_TRAIT_MOVES)) {
        return refuse_hooks(converter, from.type);
    }
    if ((converter->birth == QN_BIRTH_RAW || !has_trait(to.type, QN_TRAIT_HOOKS)) &&
        qn_type_same_layout(to.type, from.type)) {
        qn_life_unmake(converter->heap, to.type, to.value, QN_BIRTH_RAW);
        if (qn_life_copy(converter->heap, to.type, to.value, from.value, QN_BIRTH_RAW) == QN_OK) {
            return QN_OK;
        }
        // The old value is gone, and zeros are one that can be unmade.
        memset(to.value, 0, to.type->size);
        return qn_error_memory(converter->error);
    }
    qn_kind kind = to.type->kind;
    if (qn_kind_is_composite(kind) != qn_kind_is_composite(from.type->kind) ||
        (kind == QN_KIND_STRUCT) != (from.type->kind == QN_KIND_STRUCT)) {
        return qn_error_set(converter->error, QN_ERROR_INVALID, "%s does not convert to %s",
                            qn_type_label(from.type), qn_type_label(to.type));
    }
    if (qn_kind_is_composite(kind)) {
        return kind == QN_KIND_STRUCT ? overwrite_struct(converter, to, from)
                                      : overwrite_sequence(converter, to, from);
    }
    // A scalar would end at a zero byte, which these two can hold.
    if (to.type->foreign != NULL && from.type->foreign != NULL) {
        qn_list text = from.type->foreign->view(from.value);
        return to.type->foreign->assign(to.value, text.items, text.count)
                   ? QN_OK
                   : qn_error_memory(converter->error);
    }
    // An enum goes to a number by its value, and to anything else by its name.
    bool by_value = qn_kind_is_number(kind) && to.type->enumerators == NULL;
    qn_scalar scalar =
        by_value ? qn_scalar_load(from.type, from.value) : qn_scalar_read(from.type, from.value);
    return qn_scalar_store(converter->heap, to.type, to.value, scalar, converter->error);
}

qn_status qn_convert(const qn_heap *heap, const qn_type *to_type, void *to,
                     const qn_type *from_type, const void *from, qn_birth birth, qn_error *error) {
    value_converter converter = {heap, birth, error};
    // A foreign value has to be constructed. Its functions are the new ones, so they may run.
    if (birth == QN_BIRTH_RAW && to_type->foreign != NULL) {
        if (has_trait(from_type, QN_TRAIT_HOOKS)) {
            return refuse_hooks(&converter, from_type);
        }
        converter.birth = birth = QN_BIRTH_INIT;
    }
    if (qn_life_copy(heap, to_type, to, to_type->defaults, birth) != QN_OK) {
        return qn_error_memory(error);
    }
    qn_status status =
        overwrite(&converter, (qn_subvalue){to_type, to}, (qn_subvalue){from_type, (char *)from});
    if (status != QN_OK) {
        qn_life_unmake(heap, to_type, to, birth);
    }
    return status;
}

qn_status qn_convert_over(const qn_heap *heap, const qn_type *to_type, void *to,
                          const qn_type *from_type, const void *from, qn_error *error) {
    if (to == from) {
        return QN_OK;
    }
    value_converter converter = {heap, QN_BIRTH_INIT, error};
    return overwrite(&converter, (qn_subvalue){to_type, to},
                     (qn_subvalue){from_type, (char *)from});
}
