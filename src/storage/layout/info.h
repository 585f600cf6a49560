// What a world knows of one component or relation.
#ifndef QUOIN_STORAGE_LAYOUT_INFO_H
#define QUOIN_STORAGE_LAYOUT_INFO_H

#include "storage/stamps/track.h"

#include <quoin/component.h>
#include <quoin/detail/inline.h>
#include <quoin/observer.h>

// What takes a component off the shortest paths. A table has the flags of all its columns.
enum {
    QN_FLAG_OWNS = 1 << 0,
    QN_FLAG_MOVES = 1 << 1,
    QN_FLAG_WATCHED = 1 << 2,
    QN_FLAG_LOGGED = 1 << 3,
    QN_FLAG_REQUIRES = 1 << 4,
    QN_FLAG_SPARSE = 1 << 5,
    QN_FLAG_RELATION = 1 << 6,
    QN_FLAG_RESOURCE_TAG = 1 << 7,
    QN_FLAG_KEEPS_OLD = 1 << (8 + QN_ON_EMIT), // a set observer wants the old value
    QN_FLAG_SYMMETRIC = QN_FLAG_KEEPS_OLD << 1,
    QN_FLAG_TOGGLED = QN_FLAG_KEEPS_OLD << 2, // it has an `off_tag`
    QN_FLAG_OFF_TAG = QN_FLAG_KEEPS_OLD << 3, // it is one
    // See world/core/history_hooks.h. It comes and goes with each edit, so no table takes it on.
    QN_FLAG_RECORDED = 1 << 24,
};

// The flag for having observers of a qn_event_kind.
#define QN_FLAG_OBSERVED(kind) (1U << (7 + (kind)))

// The observers of one kind of event on one component; see world/observer/observer_list.h.
typedef struct qn_listeners {
    struct qn_observer *first; // a list of those that are aimed at no entity, in order
    struct qn_observer *last;
    struct qn_observer *sole; // the one of them that hears the event, if no other observer does
    uint32_t count;           // of all that hear it
} qn_listeners;

typedef struct qn_info {
    qn_info_head_ head;
    uint64_t id;
    uint32_t size;
    uint32_t flags;

    // Its directory, if it has one; see directory.h.
    uint32_t table_count;               // the length of `columns`; zero without a directory
    struct qn_column **columns;         // by table; null where the table lacks the component
    QN_VECTOR(char *) arrays;           // those columns' values, or else the store's `no_arrays`
    QN_VECTOR(struct qn_table *) edges; // by table; see qn_table_toggled

    const struct qn_store *store;
    struct qn_column *first_column; // a list of those in the tables, by number
    struct qn_column *last_column;
    uint64_t weight;      // of those columns; see QN_COLUMN_WEIGHT
    uint64_t relocations; // rises when a column's values move in memory
    qn_entity resource;
    uint32_t position;   // in the order registered
    uint32_t serial;     // never given twice in a world
    uint32_t member_bit; // if it is kept outside the tables; see qn_slots.members
    struct qn_sparse *sparse;
    struct qn_links *links;
    qn_component_info about;
    qn_component direct[QN_MAX_REQUIRED]; // what `about.required` follows from
    uint32_t watchers[QN_TRACK_KINDS];
    uint32_t loggers;
    uint32_t observed;                      // QN_FLAG_OBSERVED bits, and QN_FLAG_KEEPS_OLD
    uint32_t old_listeners;                 // how many of its set observers want the old value
    qn_listeners listeners[QN_ON_EMIT + 1]; // by qn_event_kind
    uint64_t mark;     // for finding a component twice in one list; see qn_infos.marks
    uint64_t revision; // the store's, when it last got a type
    uint8_t assumed;   // scratch for reasoning about filters, on the stepping thread
    bool lent_widely;  // pointers to its values are handed out without being listed; see loans.h
    bool provisional;  // it was registered from a file, and the program has not registered it since
    uint64_t lent_to_run;   // the number of the newest run that may write it; see loans.h
    uint64_t noted_round;   // above the loans' `round` while any of its values is noted
    uint32_t newest_change; // of the columns that an index or a space has met; see follower.h
    uint32_t former_size;   // while a migration can be undone, its columns keep room for this
    struct qn_info *next_forgotten;
    struct qn_info *off_tag; // or null, like the next; see storage/off_tag.h
    struct qn_info *off_tag_of;
    char name[QN_MAX_NAME + 1];
    char was[QN_MAX_NAME + 1];
    // The C++ type that stands for it, or all zero; see detail/native.h.
    struct {
        uint64_t identity;
        uint64_t signature;   // zero again after a migration
        const void *provider; // the library that its hooks lie in
        char spelling[128];
    } claim;
} qn_info;

#endif
