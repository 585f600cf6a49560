// Writes that wait for the end of a run.
//
// A join finds its results as it goes, from the values that the world holds. If an update wrote
// those, each match would see what the ones before it had done. So such a field is written to a
// stand-in, and the world keeps the old value until the join is over. There is one stand-in for
// each field, however many results write it.
#ifndef QUOIN_UPDATE_RUN_STAGING_H
#define QUOIN_UPDATE_RUN_STAGING_H

#include "base/map.h"
#include "world/core/core.h"

// Where a field lies in the world, and what to mark for it.
typedef struct qn_staged_field {
    char *place;
    const qn_type *type;
    const qn_info *info;
    qn_entity entity;
    union {
        uint64_t bytes; // large enough for any field in C; it owns its string
        char *foreign;  // a foreign string, in a block of its own that never moves
    } stand_in;
} qn_staged_field;

// It keeps its memory from run to run.
typedef struct qn_staging {
    QN_VECTOR(qn_staged_field) fields;
    qn_map by_place;
} qn_staging;

QN_INLINE char *qn_stand_in_of(qn_staged_field *field) {
    return field->type->foreign != NULL ? field->stand_in.foreign : (char *)&field->stand_in;
}

// The field's stand-in, or the field itself if it has none. It lasts until the next is added.
QN_INLINE char *qn_staging_find(const qn_staging *staging, char *place) {
    uint32_t index = qn_map_get(&staging->by_place, (uintptr_t)place);
    return index == QN_NO_INDEX ? place : qn_stand_in_of(&staging->fields.items[index]);
}

// The field's stand-in, which begins as a copy of it. Null if memory runs out.
char *qn_staging_open(qn_staging *staging, const qn_heap *heap, qn_staged_field field);

// Moves the stand-ins into the world and marks them as changed, which leaves it empty.
void qn_staging_commit(qn_staging *staging, const qn_world *world);

void qn_staging_free(qn_staging *staging, const qn_heap *heap);

#endif
