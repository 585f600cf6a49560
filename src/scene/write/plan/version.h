// A record as something to compare: with the world, or with the record of another reading of the
// files. Values come out in the layout of the world's present types, and references as handles.
#ifndef QUOIN_SCENE_WRITE_PLAN_VERSION_H
#define QUOIN_SCENE_WRITE_PLAN_VERSION_H

#include "scene/resolve/description.h"

// A value whose type has the fields of a component's, but may lay them out otherwise.
typedef struct qn_typed {
    const qn_type *type; // null for no value
    const char *data;
} qn_typed;

typedef struct qn_version_type {
    const qn_component_info *info; // null if the world lacks it
    bool same;                     // it is encoded as the world's is
    const qn_type *decoded;        // these two are made when first needed
    const qn_type *unhooked;       // the world's, without its hooks
} qn_version_type;

// Arrays lie in the load's scratch memory.
typedef struct qn_version {
    qn_load *load;
    qn_value_pool *pool;
    const qn_record *record;
    const qn_description *description; // that the record was made from, or null
    // By target. What has no handle has a placeholder that is the same in every version, and an
    // unbound name has null.
    qn_entity *handles;
    qn_entity host;
    qn_version_type *types;
    uint32_t *parent_links; // by entity: its ChildOf link
    uint32_t *first_link;   // by entity, and one more: where `links` has its others
    uint32_t *links;
} qn_version;

// Takes a version whose first three members are set. It gives the handles that the record has.
bool qn_version_open(qn_version *version);

static inline uint32_t qn_version_count(const qn_version *version) {
    return version->record->keys.entries.count;
}

// QN_NO_INDEX stands for the resources, here and below.
qn_range qn_version_values(const qn_version *version, uint32_t index);

// The component of the value with that number, or null if the world has no such component.
const qn_component_info *qn_version_component(const qn_version *version, uint32_t number);

// The number of an entity's value, or QN_NO_INDEX.
uint32_t qn_version_find(const qn_version *version, uint32_t index, const qn_component_info *info);

static inline bool qn_version_is_implied(const qn_version *version, uint32_t number) {
    return version->record->values.items[number].data == QN_NO_INDEX;
}

// No value for QN_NO_INDEX, and after a problem.
qn_typed qn_version_value(const qn_version *version, uint32_t number);
qn_typed qn_version_link_data(const qn_version *version, uint32_t link);

qn_entity qn_version_target(const qn_version *version, uint32_t link);
qn_entity qn_version_parent(const qn_version *version, uint32_t index);

// One link of a list, in a version or in the world.
typedef struct qn_listed_link {
    qn_entity target;
    uint32_t link; // in the version
    qn_typed data;
} qn_listed_link;

typedef QN_VECTOR(qn_listed_link) qn_link_listing;

// These replace the listing with an entity's links of a relation other than ChildOf, in order.
bool qn_version_list_links(const qn_version *version, uint32_t index,
                           const qn_component_info *relation, qn_link_listing *listing);
bool qn_world_list_links(qn_load *load, qn_entity source, const qn_component_info *relation,
                         qn_link_listing *listing);

#endif
