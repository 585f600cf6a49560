#include "type/convert.h"

#include "type/build.h"
#include "type/scalar.h"
#include "type/shape.h"

typedef struct converter {
    const qn_heap *heap;
    qn_birth birth;
    qn_error *error;
} converter;

static qn_status overwrite(const converter *c, qn_part to, qn_part from);

static bool has_trait(const qn_type *type, qn_trait trait) {
    return (type->traits & (uint32_t)trait) != 0;
}

static qn_status refuse_hooks(const converter *c, const qn_type *type) {
    return qn_error_set(c->error, QN_ERROR_INVALID,
                        "%s has hooks, and what they look after cannot be carried over",
                        qn_type_label(type));
}

static const qn_field *counterpart(const qn_field *field, const qn_type *from_type) {
    const qn_field *found = qn_type_field(from_type, field->name, strlen(field->name));
    return found != NULL || field->was == NULL
               ? found
               : qn_type_field(from_type, field->was, strlen(field->was));
}

// A part with hooks can live on in place of the old one, but cannot come, go or be doubled.
static qn_status check_hooked_fields(const converter *c, const qn_type *to, const qn_type *from) {
    if (qn_hooks_any(&from->hooks) && (qn_type_hides_bytes(from) || qn_type_hides_bytes(to))) {
        return refuse_hooks(c, from);
    }
    for (size_t i = 0; i < to->count; i++) {
        if (has_trait(to->fields[i].type, QN_TRAIT_HOOKS) && !counterpart(&to->fields[i], from)) {
            return refuse_hooks(c, to->fields[i].type);
        }
    }
    for (size_t i = 0; i < from->count; i++) {
        size_t heirs = 0;
        for (size_t j = 0; has_trait(from->fields[i].type, QN_TRAIT_HOOKS) && j < to->count; j++) {
            heirs += counterpart(&to->fields[j], from) == &from->fields[i];
        }
        if (has_trait(from->fields[i].type, QN_TRAIT_HOOKS) && heirs != 1) {
            return refuse_hooks(c, from->fields[i].type);
        }
    }
    return QN_OK;
}

static qn_status overwrite_struct(const converter *c, qn_part to, qn_part from) {
    if ((to.type->count == 0 && to.type->size != 0) ||
        (from.type->count == 0 && from.type->size != 0)) {
        return qn_error_set(c->error, QN_ERROR_INVALID, "%s is opaque: its fields are not listed",
                            qn_type_label(to.type));
    }
    if (c->birth == QN_BIRTH_RAW && check_hooked_fields(c, to.type, from.type) != QN_OK) {
        return c->error->status;
    }
    for (size_t i = 0; i < to.type->count; i++) {
        const qn_field *source = counterpart(&to.type->fields[i], from.type);
        qn_status status = source == NULL
                               ? QN_OK
                               : overwrite(c, qn_part_at(to.type, to.value, i),
                                           (qn_part){source->type, from.value + source->offset});
        if (status != QN_OK) {
            return qn_error_set(c->error, status, "field '%s': %s", to.type->fields[i].name,
                                c->error->message);
        }
    }
    return QN_OK;
}

static qn_status overwrite_sequence(const converter *c, qn_part to, qn_part from) {
    size_t count = qn_part_count(from.type, from.value);
    if (to.type->kind == QN_KIND_LIST) {
        if (!qn_life_resize_list(c->heap, to.type, to.value, count, c->birth)) {
            return qn_error_memory(c->error);
        }
    } else if (count > to.type->count) {
        return qn_error_set(c->error, QN_ERROR_INVALID, "%zu elements do not fit an array of %zu",
                            count, to.type->count);
    } else if (count < to.type->count && c->birth == QN_BIRTH_RAW &&
               has_trait(to.type->element, QN_TRAIT_HOOKS)) {
        return refuse_hooks(c, to.type->element);
    }
    qn_status status = QN_OK;
    for (size_t i = 0; i < count && status == QN_OK; i++) {
        status =
            overwrite(c, qn_part_at(to.type, to.value, i), qn_part_at(from.type, from.value, i));
    }
    return status;
}

// `to` holds a value of its type before and after, failure or not.
static qn_status overwrite(const converter *c, qn_part to, qn_part from) {
    if (c->birth == QN_BIRTH_RAW && has_trait(from.type, QN_TRAIT_MOVES)) {
        return refuse_hooks(c, from.type);
    }
    if ((c->birth == QN_BIRTH_RAW || !has_trait(to.type, QN_TRAIT_HOOKS)) &&
        qn_type_same_layout(to.type, from.type)) {
        qn_life_unmake(c->heap, to.type, to.value, QN_BIRTH_RAW);
        if (qn_life_copy(c->heap, to.type, to.value, from.value, QN_BIRTH_RAW) == QN_OK) {
            return QN_OK;
        }
        memset(to.value, 0, to.type->size);
        return qn_error_memory(c->error);
    }
    qn_kind kind = to.type->kind;
    if (qn_kind_has_parts(kind) != qn_kind_has_parts(from.type->kind) ||
        (kind == QN_KIND_STRUCT) != (from.type->kind == QN_KIND_STRUCT)) {
        return qn_error_set(c->error, QN_ERROR_INVALID, "%s does not convert to %s",
                            qn_type_label(from.type), qn_type_label(to.type));
    }
    if (qn_kind_has_parts(kind)) {
        return kind == QN_KIND_STRUCT ? overwrite_struct(c, to, from)
                                      : overwrite_sequence(c, to, from);
    }
    qn_scalar scalar = qn_kind_is_number(kind) ? qn_scalar_load(from.type, from.value)
                                               : qn_scalar_read(from.type, from.value);
    return qn_scalar_store(c->heap, to.type, to.value, scalar, c->error);
}

qn_status qn_convert(const qn_heap *heap, const qn_type *to_type, void *to,
                     const qn_type *from_type, const void *from, qn_birth birth, qn_error *error) {
    if (qn_life_copy(heap, to_type, to, to_type->defaults, birth) != QN_OK) {
        return qn_error_memory(error);
    }
    converter c = {heap, birth, error};
    qn_status status = overwrite(&c, (qn_part){to_type, to}, (qn_part){from_type, (char *)from});
    if (status != QN_OK) {
        qn_life_unmake(heap, to_type, to, birth);
    }
    return status;
}
