// One component's values in one array, with their change stamps.
#ifndef QUOIN_STORAGE_LAYOUT_COLUMN_H
#define QUOIN_STORAGE_LAYOUT_COLUMN_H

#include "storage/layout/info.h"

enum {
    QN_COLUMN_TRACKS = QN_TRACK_ADDED + 1
};

typedef struct qn_column {
    char *data; // never null, not even for a tag
    uint32_t size;
    uint32_t capacity;
    uint64_t id;
    qn_info *info;
    qn_track *tracks[QN_COLUMN_TRACKS]; // null unless watched
    char *block;                        // the allocation that the values lie in
    uint32_t table;                     // its number; zero outside the tables
    uint32_t stagger;                   // where in a page a large column begins
    struct qn_column *next;             // the component's column in a later table
} qn_column;

#endif
