// What a scene says, with every name resolved and every value typed, but no handle in it.
//
// A target is an index among the entities or, past them, among the bindings.
#ifndef QUOIN_SCENE_DESCRIPTION_H
#define QUOIN_SCENE_DESCRIPTION_H

#include "document.h"
#include "keeper.h"
#include "keys.h"

// A type or relation that the world has yet to register.
typedef struct qn_described_type {
    const qn_type *type;
    qn_component_options is;
    qn_place place;
} qn_described_type;

typedef struct qn_described_entity {
    uint32_t first_value;
    uint32_t value_count;
    qn_place place;
    bool named_by_key;   // it has no `Name` key
    bool has_own_parent; // through a ChildOf key, in place of the host
} qn_described_entity;

typedef struct qn_described_resource {
    qn_value value;
    qn_place place;
} qn_described_resource;

typedef struct qn_described_link {
    uint32_t source;
    uint32_t target;
    qn_value data;
    qn_place place;
} qn_described_link;

// A place inside one of the values that refers to a target. Applying writes the handle there.
typedef struct qn_described_reference {
    qn_entity *at;
    uint32_t target;
} qn_described_reference;

typedef struct qn_described_binding {
    const char *name;
    qn_place place; // of its first use
} qn_described_binding;

typedef struct qn_description {
    const char *path; // of its file, borrowed; null for a text
    qn_keeper keeper;
    qn_keys keys;       // one for each of `entities`
    qn_list types;      // qn_described_type
    qn_list entities;   // qn_described_entity, parents before their children
    qn_list values;     // qn_value, of the entities
    qn_list resources;  // qn_described_resource
    qn_list links;      // qn_described_link, besides those from `children`
    qn_list references; // qn_described_reference
    qn_list bindings;   // qn_described_binding
} qn_description;

// Reads the world's registered types and changes nothing. The description outlives the document.
// Free it even after a problem.
void qn_description_read(qn_load *load, const qn_node *root, qn_description *description);
void qn_description_free(const qn_world *world, qn_description *description);

#endif
