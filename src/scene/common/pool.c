#include "scene/common/pool.h"

typedef struct kept_value {
    const qn_type *type;
    void *value;
    bool for_world;
} kept_value;

const qn_type *qn_keeper_type(qn_load *load, qn_keeper *keeper, qn_place place,
                              const qn_type *description) {
    return qn_keeper_adopt_type(load, keeper, place, qn_type_create(load->world, description));
}

const qn_type *qn_keeper_adopt_type(qn_load *load, qn_keeper *keeper, qn_place place,
                                    const qn_type *type) {
    if (type == NULL) {
        qn_load_blame(load, place, NULL);
        return NULL;
    }
    const qn_type **slot = QN_APPEND(load, &keeper->types, const qn_type *);
    if (slot == NULL) {
        qn_type_destroy(load->world, type);
        return NULL;
    }
    *slot = type;
    return qn_load_charge(load, place, 1, type->size) ? type : NULL;
}

static void *reserve(qn_load *load, qn_keeper *keeper, qn_place place, const qn_type *type) {
    if (!qn_load_charge(load, place, 1, type->size)) {
        return NULL;
    }
    return qn_region_take(load, &keeper->memory, type->size, type->align);
}

static void *adopt(qn_load *load, qn_keeper *keeper, const qn_type *type, void *value) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return value;
    }
    kept_value *kept = QN_APPEND(load, &keeper->values, kept_value);
    if (kept == NULL) {
        qn_value_free(load->world, type, value);
        return NULL;
    }
    *kept = (kept_value){type, value, false};
    return value;
}

void *qn_keeper_default(qn_load *load, qn_keeper *keeper, qn_place place, const qn_type *type) {
    void *value = reserve(load, keeper, place, type);
    if (value == NULL) {
        return NULL;
    }
    if (qn_value_init(load->world, type, value) != QN_OK) {
        qn_load_blame(load, place, type->name);
        return NULL;
    }
    return adopt(load, keeper, type, value);
}

void *qn_keeper_convert(qn_load *load, qn_keeper *keeper, qn_place place, const qn_type *to_type,
                        const qn_type *from_type, const void *from) {
    void *value = reserve(load, keeper, place, to_type);
    if (value == NULL) {
        return NULL;
    }
    qn_status status = qn_value_convert(load->world, to_type, value, from_type, from);
    if (status == QN_ERROR_MEMORY) {
        qn_load_fail_memory(load);
    }
    return status == QN_OK ? adopt(load, keeper, to_type, value) : NULL;
}

uint32_t qn_keeper_newest(const qn_keeper *keeper, const qn_type *type) {
    return (type->traits & QN_TRAIT_OWNS) != 0 ? keeper->values.count - 1 : QN_NO_INDEX;
}

void qn_keeper_promise(qn_keeper *keeper, uint32_t number) {
    if (number != QN_NO_INDEX) {
        ((kept_value *)keeper->values.items)[number].for_world = true;
    }
}

void qn_keeper_free(const qn_world *world, qn_keeper *keeper) {
    const kept_value *values = keeper->values.items;
    for (size_t i = 0; i < keeper->values.count; i++) {
        if (keeper->delivered && values[i].for_world) {
            qn_value_free_after_set(world, values[i].type, values[i].value);
        } else {
            qn_value_free(world, values[i].type, values[i].value);
        }
    }
    const qn_type *const *types = keeper->types.items;
    for (size_t i = 0; i < keeper->types.count; i++) {
        qn_type_destroy(world, types[i]);
    }
    qn_load_free(world, keeper->values.items);
    qn_load_free(world, keeper->types.items);
    qn_region_free(world, &keeper->memory);
    *keeper = (qn_keeper){0};
}
