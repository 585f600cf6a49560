// The component and relation names that a file may use: its own, other files' and the world's.
#ifndef QUOIN_SCENE_RESOLVE_TYPE_CATALOG_H
#define QUOIN_SCENE_RESOLVE_TYPE_CATALOG_H

#include "scene/common/dictionary.h"
#include "scene/common/pool.h"
#include "scene/parse/node.h"
#include "scene/record/record.h"

typedef enum qn_catalog_state {
    QN_CATALOG_DECLARED,
    QN_CATALOG_BUILDING,
    QN_CATALOG_READY,
    QN_CATALOG_BROKEN, // its problem is recorded, and its uses add no more
} qn_catalog_state;

typedef struct qn_catalog_entry {
    const char *name;
    qn_file_place where;
    const qn_doc_node *fields;           // the file's description, or null
    const qn_component_info *registered; // or null
    qn_component component;
    qn_component_options is;
    const qn_type *written; // see qn_type_pair
    const qn_type *actual;
    bool defines;   // `actual` comes from `fields`
    uint32_t index; // in the type table
    qn_catalog_state state;
} qn_catalog_entry;

// The first entry for each name, among all the files of a scene.
typedef struct qn_type_table {
    const qn_record *previous; // null, or what says which types the scene may define anew
    bool top_is_text;
    qn_dictionary by_name;
    QN_VECTOR(qn_catalog_entry *) entries;
    QN_VECTOR(qn_catalog_entry *)
    built; // those of them that define a type, each after those within it
} qn_type_table;

typedef struct qn_catalog {
    qn_load *load;
    qn_value_pool *pool; // of the types
    qn_type_table *shared;
    qn_dictionary by_name;
    QN_VECTOR(qn_catalog_entry *) declared; // in the file's order
    size_t depth;                           // of entries being built for one another
} qn_catalog;

// Takes a scene's `types` and `relations`, either of which may be null, and builds them all.
void qn_catalog_read(qn_catalog *catalog, const qn_doc_node *types, const qn_doc_node *relations);
void qn_catalog_free(qn_catalog *catalog);
void qn_type_table_free(const qn_world *world, qn_type_table *shared);

// The ready entry that a scalar names. Null if it is broken or unknown; an unknown one is recorded
// as an unknown `what`, with `others`, which ends in null, among the names to suggest.
const qn_catalog_entry *qn_catalog_find(qn_catalog *catalog, const qn_doc_node *name,
                                        const char *what, const char *const *others);

// The same for a name that is registered.
const qn_catalog_entry *qn_catalog_find_registered(qn_catalog *catalog, const char *name);

// The world's component of that name or former name, or null.
const qn_component_info *qn_find_registered(const qn_world *world, const char *name);

// The name that older files have for it, or null. An off tag's follows from its component's.
const char *qn_former_name(qn_load *load, const qn_component_info *info);

// A scene may change a type while it is the one that the scene described, and no program's.
bool qn_catalog_may_define(const qn_catalog *catalog, const qn_component_info *registered);

// Builds `written` from the entry's fields, and `actual` too if the entry defines it.
bool qn_catalog_build(qn_catalog *catalog, qn_catalog_entry *entry);

#endif
