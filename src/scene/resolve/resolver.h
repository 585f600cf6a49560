// The state of turning files into a description, and the steps of that.
#ifndef QUOIN_SCENE_RESOLVE_RESOLVER_H
#define QUOIN_SCENE_RESOLVE_RESOLVER_H

#include "scene/resolve/description.h"
#include "scene/resolve/type/catalog.h"

typedef struct qn_scene_file {
    const char *name;
    const qn_node *resources; // either may be null
    const qn_node *entities;
    qn_catalog catalog;
    qn_dictionary nested; // the usable files, by what `from` says
    size_t weight;        // how many entities it gives, with those of nested files
    size_t own_values;    // in its entities and resources, if it is nested
    size_t nested_values; // that its uses of other files stand for
    size_t depth;         // how many files deep it reaches
    bool usable;
    bool open; // it is being read, and so nests the one that is being read
} qn_scene_file;

// One use of a file. References in it begin at the entity that it is nested in.
typedef struct qn_scope {
    qn_scene_file *file;
    uint32_t mount;     // that entity, or QN_NO_INDEX
    qn_range layers;    // its own and those of nested files
    qn_dictionary bare; // made when first needed; see references.c
} qn_scope;

// What one file says about one entity. Each of an entity's layers overrides those before it.
typedef struct qn_layer {
    const qn_node *key;
    const qn_node *body;
    qn_scope *scope;
    uint32_t entity;
    uint32_t next;
} qn_layer;

typedef struct qn_family {
    uint32_t first_layer;
    uint32_t last_layer;
    uint32_t last_child;
    uint32_t elder_sibling;
    bool has_own_parent; // through a ChildOf key
} qn_family;

typedef struct qn_resolver {
    qn_load *load;
    qn_description *description;
    const qn_scene_desc *desc;
    qn_type_register types;
    const char *root;      // absolute; made when first needed
    qn_dictionary by_path; // to the files, by absolute path
    qn_list files;         // qn_scene_file *
    size_t bytes;          // in all of them
    qn_list scopes;        // qn_scope *, each after those nested in it
    qn_list layers;        // qn_layer
    qn_list families;      // qn_family, one an entity
    qn_scope *scope;       // of what is being read
    qn_dictionary ids;
    qn_dictionary steps;    // see renames.c
    qn_dictionary bindings; // to a uint32_t target
} qn_resolver;

static inline qn_layer *qn_layer_at(const qn_resolver *resolver, uint32_t index) {
    return (qn_layer *)resolver->layers.items + index;
}

static inline qn_family *qn_family_at(const qn_resolver *resolver, uint32_t index) {
    return (qn_family *)resolver->families.items + index;
}

// The former key or path that a layer gives its entity, or null.
static inline const char *qn_layer_was(const qn_layer *layer) {
    const qn_node *was = qn_node_find(layer->body, "was");
    return was != NULL && was->kind == QN_NODE_SCALAR ? was->as.text : NULL;
}

// Parses the top file and all that it nests, and builds their types. Null if the top one is no use.
qn_scene_file *qn_files_read(qn_resolver *resolver);

// Lists the entities, with their keys and layers.
void qn_layers_gather(qn_resolver *resolver, qn_scene_file *top);

// The target that a scalar refers to, or QN_NO_INDEX after a problem.
uint32_t qn_resolve_target(qn_resolver *resolver, const qn_node *node);

// Reads a component's node, or a link's, into its value. A `fresh` one begins as the defaults; in
// another, the node overrides only what it gives.
bool qn_resolve_value(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_node *node,
                      bool fresh, qn_described_value *value);

#endif
