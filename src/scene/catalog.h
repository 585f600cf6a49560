// The component and relation names that a scene may use: its own and the world's.
#ifndef QUOIN_SCENE_CATALOG_H
#define QUOIN_SCENE_CATALOG_H

#include "document.h"
#include "keeper.h"

typedef enum qn_catalog_state {
    QN_CATALOG_DECLARED,
    QN_CATALOG_BUILDING,
    QN_CATALOG_READY,
    QN_CATALOG_BROKEN, // its problem is recorded, and its uses add no more
} qn_catalog_state;

typedef struct qn_catalog_entry {
    const char *name;
    qn_place place;
    const qn_node *fields;               // the file's description, or null
    const qn_component_info *registered; // or null
    qn_component component;
    qn_component_options is;
    // Values are read as `written` and kept as `actual`. The two differ where the world has a
    // type of its own for this name, or for a struct within it.
    const qn_type *written;
    const qn_type *actual;
    qn_catalog_state state;
} qn_catalog_entry;

typedef struct qn_catalog {
    qn_load *load;
    qn_keeper *keeper; // of the types
    qn_dictionary by_name;
    qn_list declared; // qn_catalog_entry *, in the file's order
    size_t depth;     // of entries being built for one another
} qn_catalog;

// Takes a scene's `types` and `relations`, either of which may be null, and builds them all.
void qn_catalog_read(qn_catalog *catalog, const qn_node *types, const qn_node *relations);
void qn_catalog_free(qn_catalog *catalog);

// The ready entry that a scalar names. Null if it is broken or unknown; an unknown one is recorded
// as an unknown `what`, with `others`, which ends in null, among the names to suggest.
const qn_catalog_entry *qn_catalog_find(qn_catalog *catalog, const qn_node *name, const char *what,
                                        const char *const *others);

// Builds `written` and `actual` from the entry's fields.
bool qn_catalog_build(qn_catalog *catalog, qn_catalog_entry *entry);

#endif
