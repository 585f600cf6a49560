// Owns the types and values made while reading, so that no stage has to release its own.
#ifndef QUOIN_SCENE_COMMON_POOL_H
#define QUOIN_SCENE_COMMON_POOL_H

#include "scene/common/load.h"

typedef struct qn_keeper {
    qn_region memory;
    qn_list types;  // const qn_type *
    qn_list values; // those that hold more than their bytes
    bool delivered; // the world has taken the promised values
} qn_keeper;

// Each returns null after recording a problem at `place`.
const qn_type *qn_keeper_type(qn_load *load, qn_keeper *keeper, qn_place place,
                              const qn_type *description);
// Takes over what qn_type_create or qn_type_decode has just returned.
const qn_type *qn_keeper_adopt_type(qn_load *load, qn_keeper *keeper, qn_place place,
                                    const qn_type *type);
void *qn_keeper_default(qn_load *load, qn_keeper *keeper, qn_place place, const qn_type *type);

// The value as another type. Null if it does not convert: the caller may blame the core for that.
void *qn_keeper_convert(qn_load *load, qn_keeper *keeper, qn_place place, const qn_type *to_type,
                        const qn_type *from_type, const void *from);

// A number for the newest value, which is of this type.
uint32_t qn_keeper_newest(const qn_keeper *keeper, const qn_type *type);

// Notes that the value of that number is for the world to take. What the world cannot copy of it is
// then the world's to free.
void qn_keeper_promise(qn_keeper *keeper, uint32_t number);

void qn_keeper_free(const qn_world *world, qn_keeper *keeper);

#endif
