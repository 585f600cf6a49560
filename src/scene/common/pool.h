// Owns the types and values made while reading, so that no step has to release its own.
#ifndef QUOIN_SCENE_COMMON_POOL_H
#define QUOIN_SCENE_COMMON_POOL_H

#include "scene/common/load.h"

typedef struct qn_pooled_value {
    const qn_type *type;
    void *value;
    bool for_world; // see qn_value_pool_mark_for_world
} qn_pooled_value;

typedef struct qn_value_pool {
    qn_arena memory;
    QN_VECTOR(const qn_type *) types;
    QN_VECTOR(qn_pooled_value) values; // those that hold more than their bytes
    bool delivered;                    // the world has taken the values that are marked for it
} qn_value_pool;

// Each returns null after recording a problem at `place`.
const qn_type *qn_value_pool_create_type(qn_load *load, qn_value_pool *pool, qn_place place,
                                         const qn_type *description);
// Takes over what qn_type_create or qn_type_decode has just returned.
const qn_type *qn_value_pool_adopt_type(qn_load *load, qn_value_pool *pool, qn_place place,
                                        const qn_type *type);
void *qn_value_pool_default(qn_load *load, qn_value_pool *pool, qn_place place,
                            const qn_type *type);

// A value from a record, whose references are still placeholders.
void *qn_value_pool_decode(qn_load *load, qn_value_pool *pool, const qn_type *type, qn_bytes bytes);

void *qn_value_pool_copy(qn_load *load, qn_value_pool *pool, const qn_type *type, const void *from);

// The value as another type. Null if it does not convert: the caller may take the core's error for
// that.
void *qn_value_pool_convert(qn_load *load, qn_value_pool *pool, qn_place place,
                            const qn_type *to_type, const qn_type *from_type, const void *from);

// A number for the newest value, which is of this type.
uint32_t qn_value_pool_newest(const qn_value_pool *pool, const qn_type *type);

// Notes that the value of that number is for the world to take. What the world cannot copy of it is
// then the world's to free.
void qn_value_pool_mark_for_world(qn_value_pool *pool, uint32_t number);

void qn_value_pool_free(const qn_world *world, qn_value_pool *pool);

// A foreign value cannot borrow, so one that is put together from two starts as this: a copy, or if
// it cannot be copied, a new value with the same fields. Null after a problem.
void *qn_value_pool_imitate(qn_load *load, qn_value_pool *pool, const qn_type *type,
                            const void *from);

// Puts a part into such a value. In any other, strings and lists are only borrowed.
bool qn_overlay_part(qn_load *load, const qn_type *type, void *to, const void *from);

#endif
