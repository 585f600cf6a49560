// Where something stands in a scene's files. The parser gives a place to every node, and each later
// step hands it on, so that any of them can point to the line that it is about.
#ifndef QUOIN_SCENE_COMMON_PLACE_H
#define QUOIN_SCENE_COMMON_PLACE_H

#include <stdint.h>

// Both count from 1. Line zero is nowhere or, with a column, a place that the load has
// named; see qn_load_named_place.
typedef struct qn_place {
    uint32_t line;
    uint32_t column;
} qn_place;

#define QN_NOWHERE ((qn_place){0, 0})

// A place in one of several files.
typedef struct qn_file_place {
    const char *file;
    qn_place place;
} qn_file_place;

#endif
