// Telling whether two worlds are in the same state, and if not, where. Link with quoin-state.
//
// A world's state is what its snapshot holds but for the types: handles, free slots, values,
// iteration order, links and resources. These calls change nothing, and are not for systems other
// than exclusive ones. They fail on an opaque value that is neither transient nor `not_saved`.
#ifndef QUOIN_STATE_H
#define QUOIN_STATE_H

#include "type.h"

QN_BEGIN_DECLARATIONS

// Equal on every platform, whatever the padding, the order of registration or the thread count.
// Floats count by their bits. It reads the whole world.
QN_API qn_status qn_world_hash(const qn_world *world, uint64_t *hash);

typedef struct qn_difference {
    bool found;
    qn_entity entity;       // null if it is no one entity's, as for the order of free slots
    qn_component component; // or null
    char field[256];        // "stops[2].at", or empty
    char message[QN_MAX_ERROR_TEXT]; // "#4.1 (bob): Health.hp is 30 in the first world, 29 in the
                                     // second"
} qn_difference;

// Finds the first difference: by slot, then by component id, then by field; and last in the order
// of iteration and of free slots. A failure is reported to the world that it concerns.
QN_API qn_status qn_world_compare(const qn_world *first, const qn_world *second,
                                  qn_difference *difference);

// A value or a part of one. Without a type it is absent.
typedef struct qn_piece {
    const qn_type *type;
    const void *value;
} qn_piece;

typedef struct qn_piece_pair {
    qn_piece first;
    qn_piece second;
    const char *path; // ".stops[2].at"; empty for the values themselves
} qn_piece_pair;

// Walks two values of any built types side by side, fields by name and items by position. It calls
// `visit` for each pair that cannot be taken further apart, equal or not, until that returns false.
// Returns whether it reached the end.
QN_API bool qn_value_visit_pairs(qn_piece first, qn_piece second,
                                 bool (*visit)(const qn_piece_pair *pair, void *context),
                                 void *context);

QN_END_DECLARATIONS

#endif
