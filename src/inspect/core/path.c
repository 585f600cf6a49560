#include "inspect/core/path.h"

#include <string.h>

static qn_value_at field_of(qn_call *call, qn_value_at whole, const char *name) {
    const qn_field *field =
        whole.type->kind == QN_KIND_STRUCT ? qn_type_field(whole.type, name, strlen(name)) : NULL;
    if (field == NULL) {
        qn_fail(call->world, QN_ERROR_NOT_FOUND, "%s has no field '%.64s'",
                whole.type->name != NULL ? whole.type->name : "the value", name);
        return (qn_value_at){0};
    }
    return (qn_value_at){field->type,
                         whole.value != NULL ? (char *)whole.value + field->offset : NULL};
}

static qn_value_at item_of(qn_call *call, qn_value_at whole, uint64_t index) {
    const qn_type *element = whole.type->element;
    if (element == NULL || (whole.type->kind == QN_KIND_ARRAY && index >= whole.type->count)) {
        qn_fail(call->world, QN_ERROR_NOT_FOUND, "the value has no item %lld", (long long)index);
        return (qn_value_at){0};
    }
    char *items = whole.value;
    if (items != NULL && whole.type->kind == QN_KIND_LIST) {
        const qn_list list = qn_list_view(whole.type, whole.value);
        items = index < list.count ? list.items : NULL;
    }
    return (qn_value_at){element, items != NULL ? items + index * element->size : NULL};
}

static qn_value_at refuse_path(qn_call *call) {
    qn_fail(call->world, QN_ERROR_INVALID, "a path must be an array of names and indexes");
    return (qn_value_at){0};
}

qn_value_at qn_follow_path(qn_call *call, qn_value_at whole, const json_t *path, size_t first) {
    if (path != NULL && !json_is_array(path)) {
        return refuse_path(call);
    }
    for (size_t i = first; i < json_array_size(path); i++) {
        const json_t *step = json_array_get(path, i);
        if (json_is_string(step)) {
            whole = field_of(call, whole, json_string_value(step));
        } else if (json_is_integer(step)) {
            whole = item_of(call, whole, (uint64_t)json_integer_value(step));
        } else {
            return refuse_path(call);
        }
        if (whole.type == NULL) {
            break;
        }
    }
    return whole;
}

static void refuse(qn_call *call, const qn_type *type) {
    char expected[200];
    qn_type_format(type, expected, sizeof expected);
    qn_fail(call->world, QN_ERROR_INVALID, "expected %s", expected);
}

static void write_fields(qn_call *call, qn_value_at place, json_t *given) {
    if (!json_is_object(given)) {
        refuse(call, place.type);
    }
    for (void *member = json_object_iter(given); member != NULL;
         member = json_object_iter_next(given, member)) {
        if (qn_call_failed(call)) {
            return;
        }
        qn_write_json(call, field_of(call, place, json_object_iter_key(member)),
                      json_object_iter_value(member));
    }
}

static void write_items(qn_call *call, qn_value_at place, const json_t *given) {
    size_t count = json_array_size(given);
    if (!json_is_array(given) ||
        (place.type->kind == QN_KIND_ARRAY && count != place.type->count)) {
        refuse(call, place.type);
    } else if (place.type->kind == QN_KIND_LIST) {
        qn_list_resize(call->world, place.type, place.value, count);
    }
    for (size_t i = 0; i < count; i++) {
        if (qn_call_failed(call)) {
            return;
        }
        qn_write_json(call, item_of(call, place, i), json_array_get(given, i));
    }
}

static void write_scalar(qn_call *call, qn_value_at place, const json_t *given) {
    const qn_world *world = call->world;
    if (place.type->kind == QN_KIND_ENTITY) {
        *(qn_entity *)place.value =
            json_is_null(given) ? 0 : qn_call_entity(call, given, "an entity");
    } else if (json_is_string(given)) {
        qn_scalar_parse(world, place.type, place.value, json_string_value(given),
                        json_string_length(given));
    } else if (json_is_integer(given)) {
        qn_scalar_write(world, place.type, place.value, qn_scalar_int(json_integer_value(given)));
    } else if (json_is_real(given)) {
        qn_scalar_write(world, place.type, place.value, qn_scalar_real(json_real_value(given)));
    } else if (json_is_boolean(given)) {
        qn_scalar_write(world, place.type, place.value, qn_scalar_bool(json_is_true(given)));
    } else {
        refuse(call, place.type);
    }
}

void qn_write_json(qn_call *call, qn_value_at place, json_t *given) {
    if (place.type == NULL || place.value == NULL || given == NULL) {
        return;
    }
    if (place.type->kind == QN_KIND_STRUCT) {
        write_fields(call, place, given);
    } else if (place.type->element != NULL) {
        write_items(call, place, given);
    } else {
        write_scalar(call, place, given);
    }
}
