// What a scene and the files nested in it say, with every name resolved and every value typed, but
// no handle in it. References are placeholders for targets; see record/record.h.
#ifndef QUOIN_SCENE_RESOLVE_DESCRIPTION_H
#define QUOIN_SCENE_RESOLVE_DESCRIPTION_H

#include "scene/common/pool.h"
#include "scene/record/record.h"

typedef struct qn_described_type {
    const qn_type *type;
    qn_component component;
    qn_component_options is;
    qn_file_place where;
    bool is_new;          // to the world
    bool is_own_encoding; // a value is encoded as it lies; set when the new record is made
    bool defined;         // the world's type is, or is to become, the one that the scene describes
} qn_described_type;

typedef struct qn_described_value {
    void *data; // null for the defaults
    uint32_t type;
    uint32_t number;         // the pool's, or QN_NO_INDEX
    uint32_t encoded_length; // once the new record has it
    bool implied;            // it is there only because another requires it
    bool overridden;         // more than one node has spoken of it
    bool cached;             // `data` is the cache's, and must not be written
} qn_described_value;

typedef QN_VECTOR(qn_described_value) qn_described_values;

typedef struct qn_described_link {
    uint32_t source;
    uint32_t target;
    qn_described_value value;
    qn_file_place where;
} qn_described_link;

typedef QN_VECTOR(qn_described_link) qn_described_links;

typedef struct qn_described_binding {
    const char *name;
    qn_file_place where; // of its first use
} qn_described_binding;

typedef struct qn_description {
    qn_value_pool pool;
    qn_keys keys;                           // the entities, parents before their children
    QN_VECTOR(qn_file_place) entity_places; // one an entity
    qn_kept_files files;                    // also those that could not be read, whose hash is zero
    QN_VECTOR(qn_described_type) types;
    qn_index_list redefined;    // the types to migrate to, each after those within it
    qn_described_values values; // entity by entity, and then the resources
    uint32_t first_resource;
    qn_described_links links; // the ChildOf links that nesting implies, then the written
    QN_VECTOR(qn_described_binding) bindings;
} qn_description;

void qn_description_free(const qn_world *world, qn_description *description);

static inline const qn_described_type *qn_type_at(const qn_description *description,
                                                  uint32_t index) {
    assert(index < description->types.count);
    return &description->types.items[index];
}

static inline qn_described_link *qn_described_link_at(const qn_description *description,
                                                      size_t index) {
    assert(index < description->links.count);
    return &description->links.items[index];
}

static inline const qn_type *qn_described_type_of(const qn_description *description,
                                                  const qn_described_value *value) {
    return qn_type_at(description, value->type)->type;
}

// Among the values from `first` on, the one of this type, or null.
static inline qn_described_value *qn_description_find_value(const qn_description *description,
                                                            uint32_t first, uint32_t type) {
    for (uint32_t i = first; i < description->values.count; i++) {
        if (description->values.items[i].type == type) {
            return &description->values.items[i];
        }
    }
    return NULL;
}

// The value's bytes, which are its type's defaults if it has none of its own.
static inline const void *qn_described_data(const qn_description *description,
                                            const qn_described_value *value) {
    return value->data != NULL ? value->data : qn_described_type_of(description, value)->defaults;
}

#endif
