// What a scene and the files nested in it say, with every name resolved and every value typed, but
// no handle in it. References are placeholders for targets; see instance.h.
#ifndef QUOIN_SCENE_RESOLVE_DESCRIPTION_H
#define QUOIN_SCENE_RESOLVE_DESCRIPTION_H

#include "scene/common/pool.h"
#include "scene/record/record.h"

typedef struct qn_described_type {
    const qn_type *type;
    qn_component component;
    qn_component_options is;
    qn_spot spot;
    bool is_new;  // to the world
    bool defined; // the world's type is, or is to become, the one that the scene describes
} qn_described_type;

typedef struct qn_described_value {
    void *data; // null for the defaults
    uint32_t type;
    uint32_t number; // the keeper's, or QN_NO_INDEX
    bool implied;    // it is there only because another requires it
} qn_described_value;

typedef struct qn_described_link {
    uint32_t source;
    uint32_t target;
    qn_described_value value;
    qn_spot spot;
} qn_described_link;

typedef struct qn_described_binding {
    const char *name;
    qn_spot spot; // of its first use
} qn_described_binding;

typedef struct qn_description {
    qn_keeper keeper;
    qn_keys keys;      // the entities, parents before their children
    qn_list spots;     // qn_spot, one an entity
    qn_list files;     // qn_kept_file, also those that could not be read, whose hash is zero
    qn_list types;     // qn_described_type
    qn_list redefined; // uint32_t: the types to migrate to, each after those within it
    qn_list values;    // qn_described_value, entity by entity, and then the resources
    uint32_t first_resource;
    qn_list links;    // qn_described_link: the ChildOf links that nesting implies, then the written
    qn_list bindings; // qn_described_binding
} qn_description;

// Reads the scene and the world's registered types, and changes nothing. `previous` may be null.
// Returns whether it got far enough to be worth checking against the world. Free it in any case,
// but only after the load has ended.
bool qn_description_read(qn_load *load, const qn_scene_desc *desc, const qn_record *previous,
                         qn_description *description);
void qn_description_free(const qn_world *world, qn_description *description);

static inline const qn_described_type *qn_type_at(const qn_description *description,
                                                  uint32_t index) {
    return (const qn_described_type *)description->types.items + index;
}

static inline qn_described_link *qn_described_link_at(const qn_description *description,
                                                      size_t index) {
    return (qn_described_link *)description->links.items + index;
}

#endif
