#include "scene/common/pool.h"
#include "sdk/core.h"

const qn_type *qn_value_pool_create_type(qn_load *load, qn_value_pool *pool, qn_place place,
                                         const qn_type *description) {
    return qn_value_pool_adopt_type(load, pool, place, qn_type_create(load->world, description));
}

const qn_type *qn_value_pool_adopt_type(qn_load *load, qn_value_pool *pool, qn_place place,
                                        const qn_type *type) {
    if (type == NULL) {
        qn_load_fail_from_core(load, place, NULL);
        return NULL;
    }
    const qn_type **slot = QN_APPEND(load, &pool->types);
    if (slot == NULL) {
        qn_type_destroy(load->world, type);
        return NULL;
    }
    *slot = type;
    return qn_load_count_bytes(load, place, 1, type->size) ? type : NULL;
}

static void *reserve(qn_load *load, qn_value_pool *pool, qn_place place, const qn_type *type) {
    if (!qn_load_count_bytes(load, place, 1, type->size)) {
        return NULL;
    }
    return qn_load_take(load, &pool->memory, type->size, type->align);
}

static void *adopt(qn_load *load, qn_value_pool *pool, const qn_type *type, void *value) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return value;
    }
    qn_pooled_value *pooled = QN_APPEND(load, &pool->values);
    if (pooled == NULL) {
        qn_value_free(load->world, type, value);
        return NULL;
    }
    *pooled = (qn_pooled_value){type, value, false};
    return value;
}

void *qn_value_pool_default(qn_load *load, qn_value_pool *pool, qn_place place,
                            const qn_type *type) {
    void *value = reserve(load, pool, place, type);
    if (value == NULL) {
        return NULL;
    }
    if (qn_value_init(load->world, type, value) != QN_OK) {
        qn_load_fail_from_core(load, place, type->name);
        return NULL;
    }
    return adopt(load, pool, type, value);
}

void *qn_value_pool_decode(qn_load *load, qn_value_pool *pool, const qn_type *type,
                           qn_bytes bytes) {
    void *value = qn_value_pool_default(load, pool, QN_NOWHERE, type);
    if (value != NULL && qn_value_decode(load->world, type, value, &bytes) != QN_OK) {
        qn_load_fail_from_core(load, QN_NOWHERE, "the scene's record");
        return NULL;
    }
    return value;
}

void *qn_value_pool_copy(qn_load *load, qn_value_pool *pool, const qn_type *type,
                         const void *from) {
    void *value = reserve(load, pool, QN_NOWHERE, type);
    if (value == NULL) {
        return NULL;
    }
    if (qn_value_copy(load->world, type, value, from) != QN_OK) {
        qn_load_fail_from_core(load, QN_NOWHERE, type->name);
        return NULL;
    }
    return adopt(load, pool, type, value);
}

void *qn_value_pool_imitate(qn_load *load, qn_value_pool *pool, const qn_type *type,
                            const void *from) {
    if ((type->traits & QN_TRAIT_UNIQUE) == 0) {
        return qn_value_pool_copy(load, pool, type, from);
    }
    void *value = qn_value_pool_convert(load, pool, QN_NOWHERE, type, type, from);
    if (value == NULL && !qn_load_failed(load)) {
        qn_load_fail_from_core(load, QN_NOWHERE, type->name);
    }
    return value;
}

bool qn_overlay_part(qn_load *load, const qn_type *type, void *to, const void *from) {
    if (type->foreign == NULL) {
        memcpy(to, from, type->size);
        return true;
    }
    return qn_value_overwrite(load->world, type, to, type, from) == QN_OK ||
           qn_load_fail_from_core(load, QN_NOWHERE, type->name);
}

void *qn_value_pool_convert(qn_load *load, qn_value_pool *pool, qn_place place,
                            const qn_type *to_type, const qn_type *from_type, const void *from) {
    void *value = reserve(load, pool, place, to_type);
    if (value == NULL) {
        return NULL;
    }
    qn_status status = qn_value_convert(load->world, to_type, value, from_type, from);
    if (status == QN_ERROR_MEMORY) {
        qn_load_fail_memory(load);
    }
    return status == QN_OK ? adopt(load, pool, to_type, value) : NULL;
}

uint32_t qn_value_pool_newest(const qn_value_pool *pool, const qn_type *type) {
    return (type->traits & QN_TRAIT_OWNS) != 0 ? pool->values.count - 1 : QN_NO_INDEX;
}

void qn_value_pool_mark_for_world(qn_value_pool *pool, uint32_t number) {
    if (number != QN_NO_INDEX) {
        assert(number < pool->values.count);
        pool->values.items[number].for_world = true;
    }
}

void qn_value_pool_free(const qn_world *world, qn_value_pool *pool) {
    const qn_pooled_value *values = pool->values.items;
    for (size_t i = 0; i < pool->values.count; i++) {
        if (pool->delivered && values[i].for_world) {
            qn_value_free_after_set(world, values[i].type, values[i].value);
        } else {
            qn_value_free(world, values[i].type, values[i].value);
        }
    }
    const qn_type *const *types = pool->types.items;
    for (size_t i = 0; i < pool->types.count; i++) {
        qn_type_destroy(world, types[i]);
    }
    qn_heap_free(qn_world_heap(world), pool->values.items);
    qn_heap_free(qn_world_heap(world), pool->types.items);
    qn_arena_free(qn_world_heap(world), &pool->memory);
    *pool = (qn_value_pool){0};
}
