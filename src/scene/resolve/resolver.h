// What the steps of turning files into a description share.
#ifndef QUOIN_SCENE_RESOLVE_RESOLVER_H
#define QUOIN_SCENE_RESOLVE_RESOLVER_H

#include "scene/common/dictionary.h"
#include "scene/resolve/cache/cache.h"
#include "scene/resolve/description.h"
#include "scene/resolve/hooks.h"
#include "scene/resolve/type/catalog.h"

typedef struct qn_scene_file {
    const char *name;
    qn_file_content content;
    qn_doc_node root;
    qn_text_profile profile; // unless it is unchanged
    qn_cached_file *cached;  // what the root has all or some of its nodes from, or null
    const qn_catalog_entry **checked_types; // by the cached file's type; null until it is used
    const struct qn_file_scope *first_use;
    const qn_doc_node *resources; // either may be null
    const qn_doc_node *entities;
    qn_catalog catalog;
    qn_dictionary nested; // the usable files, by what `from` says
    size_t entity_count;  // with those of nested files
    size_t own_values;    // in its entities and resources, if it is nested
    size_t nested_values; // that its uses of other files stand for
    size_t depth;         // how many files deep it reaches
    bool is_model;
    bool unchanged; // its root is the cached one
    bool usable;
    bool open; // it is being read, and so nests the one that is being read
} qn_scene_file;

// One use of a file. References in it begin at the entity that it is nested in.
typedef struct qn_file_scope {
    qn_scene_file *file;
    uint32_t mount;     // that entity, or QN_NO_INDEX
    qn_range layers;    // its own and those of nested files
    qn_dictionary bare; // made when first needed; see references.c
} qn_file_scope;

// What one file says about one entity. Each of an entity's layers overrides those before it.
typedef struct qn_layer {
    const qn_doc_node *key;
    const qn_doc_node *body;
    qn_file_scope *scope;
    uint32_t entity;
    uint32_t next;
    uint32_t outer; // the layer under whose `children` it stands, or QN_NO_INDEX
} qn_layer;

// Where an entity stands among the others, and which layers speak of it.
typedef struct qn_entity_tree {
    uint32_t first_layer;
    uint32_t last_layer;
    uint32_t last_child;
    uint32_t previous_sibling;
    bool has_own_parent; // through a ChildOf key
} qn_entity_tree;

typedef struct qn_resolver {
    qn_load *load;
    qn_description *description;
    const qn_scene_desc *desc;
    qn_cache_session *cache; // or null
    qn_resolve_hooks hooks;
    qn_type_table types;
    const char *root;      // absolute; made when first needed
    qn_dictionary by_path; // to the files, by absolute path
    QN_VECTOR(qn_scene_file *) files;
    size_t bytes;                      // in all of them
    QN_VECTOR(qn_file_scope *) scopes; // each after those nested in it
    QN_VECTOR(qn_layer) layers;
    QN_VECTOR(qn_entity_tree) trees; // one an entity
    qn_file_scope *scope;            // of what is being read
    bool is_overriding;              // that is a value which another layer has begun
    qn_dictionary ids;
    qn_dictionary steps;      // see renames.c
    qn_dictionary bindings;   // to a uint32_t target
    uint64_t suggestion_work; // see references.c
} qn_resolver;

static inline qn_layer *qn_layer_at(const qn_resolver *resolver, uint32_t index) {
    assert(index < resolver->layers.count);
    return &resolver->layers.items[index];
}

static inline qn_entity_tree *qn_tree_at(const qn_resolver *resolver, uint32_t index) {
    assert(index < resolver->trees.count);
    return &resolver->trees.items[index];
}

// The former key or path that a layer gives its entity, or null.
static inline const char *qn_layer_was(const qn_layer *layer) {
    const qn_doc_node *was = qn_doc_find(layer->body, "was");
    return was != NULL && was->kind == QN_DOC_SCALAR ? was->as.text : NULL;
}

#endif
