#include "inspect/part.h"

#include <string.h>

static qn_value_part field_of(qn_call *call, qn_value_part whole, const char *name) {
    const qn_field *field =
        whole.type->kind == QN_KIND_STRUCT ? qn_type_field(whole.type, name, strlen(name)) : NULL;
    if (field == NULL) {
        qn_fail(call->world, QN_ERROR_NOT_FOUND, "%s has no field '%.64s'",
                whole.type->name != NULL ? whole.type->name : "the value", name);
        return (qn_value_part){0};
    }
    return (qn_value_part){field->type,
                           whole.value != NULL ? (char *)whole.value + field->offset : NULL};
}

static qn_value_part item_of(qn_call *call, qn_value_part whole, uint64_t index) {
    const qn_type *element = whole.type->element;
    if (element == NULL || (whole.type->kind == QN_KIND_ARRAY && index >= whole.type->count)) {
        qn_fail(call->world, QN_ERROR_NOT_FOUND, "the value has no item %lld", (long long)index);
        return (qn_value_part){0};
    }
    char *items = whole.value;
    if (items != NULL && whole.type->kind == QN_KIND_LIST) {
        const qn_list *list = whole.value;
        items = index < list->count ? list->items : NULL;
    }
    return (qn_value_part){element, items != NULL ? items + index * element->size : NULL};
}

qn_value_part qn_part_follow(qn_call *call, qn_value_part whole, const json_t *path, size_t first) {
    bool is_valid = path == NULL || json_is_array(path);
    for (size_t i = first; is_valid && whole.type != NULL && i < json_array_size(path); i++) {
        const json_t *step = json_array_get(path, i);
        if (json_is_string(step)) {
            whole = field_of(call, whole, json_string_value(step));
        } else if (json_is_integer(step)) {
            whole = item_of(call, whole, (uint64_t)json_integer_value(step));
        } else {
            is_valid = false;
        }
    }
    if (!is_valid) {
        qn_fail(call->world, QN_ERROR_INVALID, "a path must be an array of names and indexes");
        return (qn_value_part){0};
    }
    return whole;
}

static void refuse(qn_call *call, const qn_type *type) {
    char expected[200];
    qn_type_format(type, expected, sizeof expected);
    qn_fail(call->world, QN_ERROR_INVALID, "expected %s", expected);
}

static void write_fields(qn_call *call, qn_value_part part, json_t *given) {
    if (!json_is_object(given)) {
        refuse(call, part.type);
    }
    for (void *member = json_object_iter(given); member != NULL && !qn_call_failed(call);
         member = json_object_iter_next(given, member)) {
        qn_part_write(call, field_of(call, part, json_object_iter_key(member)),
                      json_object_iter_value(member));
    }
}

static void write_items(qn_call *call, qn_value_part part, const json_t *given) {
    size_t count = json_array_size(given);
    if (!json_is_array(given) || (part.type->kind == QN_KIND_ARRAY && count != part.type->count)) {
        refuse(call, part.type);
    } else if (part.type->kind == QN_KIND_LIST) {
        qn_list_resize(call->world, part.type, part.value, count);
    }
    for (size_t i = 0; i < count && !qn_call_failed(call); i++) {
        qn_part_write(call, item_of(call, part, i), json_array_get(given, i));
    }
}

static void write_scalar(qn_call *call, qn_value_part part, const json_t *given) {
    const qn_world *world = call->world;
    if (part.type->kind == QN_KIND_ENTITY) {
        *(qn_entity *)part.value =
            json_is_null(given) ? 0 : qn_call_entity(call, given, "an entity");
    } else if (json_is_string(given)) {
        qn_scalar_parse(world, part.type, part.value, json_string_value(given),
                        json_string_length(given));
    } else if (json_is_integer(given)) {
        qn_scalar_write(world, part.type, part.value, qn_scalar_int(json_integer_value(given)));
    } else if (json_is_real(given)) {
        qn_scalar_write(world, part.type, part.value, qn_scalar_real(json_real_value(given)));
    } else if (json_is_boolean(given)) {
        qn_scalar_write(world, part.type, part.value, qn_scalar_bool(json_is_true(given)));
    } else {
        refuse(call, part.type);
    }
}

void qn_part_write(qn_call *call, qn_value_part part, json_t *given) {
    if (part.type == NULL || part.value == NULL || given == NULL) {
        return;
    }
    if (part.type->kind == QN_KIND_STRUCT) {
        write_fields(call, part, given);
    } else if (part.type->element != NULL) {
        write_items(call, part, given);
    } else {
        write_scalar(call, part, given);
    }
}
