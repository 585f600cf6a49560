// The public face of src/type: the same calls with a world's memory and error handler.
#include "type/build.h"
#include "type/codec.h"
#include "type/convert.h"
#include "type/scalar.h"
#include "type/shape.h"
#include "world/component/component.h"
#include "world/module_calls.h"
#include "world/name/name_index.h"

const qn_type *qn_type_create(const qn_world *world, const qn_type *description) {
    return qn_world_build_type(world, description, NULL);
}

void qn_type_destroy(const qn_world *world, const qn_type *type) {
    qn_type_free(qn_heap_of(world), type);
}

static bool is_built(const qn_world *world, const qn_type *type) {
    if (type != NULL && (type->traits & QN_TRAIT_BUILT) != 0) {
        return true;
    }
    qn_fail(world, QN_ERROR_INVALID,
            "the type is only a description; get the built one from qn_component_get_info or "
            "qn_type_create");
    return false;
}

static qn_status reported(const qn_world *world, qn_status status) {
    return status == QN_OK ? QN_OK : qn_report(world);
}

qn_status qn_value_copy(const qn_world *world, const qn_type *type, void *to, const void *from) {
    if (!is_built(world, type)) {
        return QN_ERROR_INVALID;
    }
    if (from != NULL && (type->traits & QN_TRAIT_UNIQUE) != 0) {
        return qn_fail(world, QN_ERROR_INVALID, "%s has a `free` hook but no `copy` hook",
                       qn_type_label(type));
    }
    return qn_life_make(qn_heap_of(world), type, to, from) == QN_OK ? QN_OK : qn_fail_memory(world);
}

qn_status qn_value_init(const qn_world *world, const qn_type *type, void *value) {
    return qn_value_copy(world, type, value, NULL);
}

void qn_value_free(const qn_world *world, const qn_type *type, void *value) {
    if (is_built(world, type)) {
        qn_life_end(qn_heap_of(world), type, value);
    }
}

void qn_value_free_after_set(const qn_world *world, const qn_type *type, void *value) {
    if (is_built(world, type)) {
        qn_life_unmake(qn_heap_of(world), type, value, QN_BIRTH_COPY);
    }
}

qn_status qn_value_convert(const qn_world *world, const qn_type *to_type, void *to,
                           const qn_type *from_type, const void *from) {
    if (!is_built(world, to_type) || !is_built(world, from_type)) {
        return QN_ERROR_INVALID;
    }
    return reported(world, qn_convert(qn_heap_of(world), to_type, to, from_type, from,
                                      QN_BIRTH_INIT, qn_error_of(world)));
}

qn_status qn_value_overwrite(const qn_world *world, const qn_type *to_type, void *to,
                             const qn_type *from_type, const void *from) {
    if (!is_built(world, to_type) || !is_built(world, from_type)) {
        return QN_ERROR_INVALID;
    }
    return reported(world, qn_convert_over(qn_heap_of(world), to_type, to, from_type, from,
                                           qn_error_of(world)));
}

qn_status qn_string_set(const qn_world *world, qn_string *string, const char *text) {
    text = text == NULL ? "" : text;
    qn_name_index_notice(world, (void *)string);
    return qn_life_set_string(qn_heap_of(world), (void *)string, text, strlen(text))
               ? QN_OK
               : qn_fail_memory(world);
}

qn_status qn_list_resize(const qn_world *world, const qn_type *type, void *list, size_t count) {
    if (!is_built(world, type)) {
        return QN_ERROR_INVALID;
    }
    if (type->kind != QN_KIND_LIST) {
        return qn_fail(world, QN_ERROR_INVALID, "%s is not a list", qn_type_label(type));
    }
    return qn_life_resize_list(qn_heap_of(world), type, list, count, QN_BIRTH_INIT)
               ? QN_OK
               : qn_fail_memory(world);
}

qn_status qn_scalar_write(const qn_world *world, const qn_type *type, void *value,
                          qn_scalar scalar) {
    if (!is_built(world, type)) {
        return QN_ERROR_INVALID;
    }
    if (type->kind == QN_KIND_STRING) {
        qn_name_index_notice(world, value);
    }
    return reported(world,
                    qn_scalar_store(qn_heap_of(world), type, value, scalar, qn_error_of(world)));
}

qn_status qn_scalar_parse(const qn_world *world, const qn_type *type, void *value, const char *text,
                          size_t length) {
    if (!is_built(world, type)) {
        return QN_ERROR_INVALID;
    }
    if (type->kind == QN_KIND_STRING) {
        qn_name_index_notice(world, value);
    }
    return reported(world, qn_scalar_store_text(qn_heap_of(world), type, value, text, length,
                                                qn_error_of(world)));
}

qn_status qn_value_decode(const qn_world *world, const qn_type *type, void *value,
                          qn_bytes *bytes) {
    if (!is_built(world, type)) {
        return QN_ERROR_INVALID;
    }
    return reported(world,
                    qn_decode_value(qn_heap_of(world), type, value, bytes, qn_error_of(world)));
}

const qn_type *qn_type_decode(const qn_world *world, qn_bytes *bytes) {
    const qn_type *type = qn_decode_type(qn_heap_of(world), bytes, qn_error_of(world));
    if (type == NULL) {
        qn_report(world);
    }
    return type;
}
