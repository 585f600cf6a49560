// What a record says of each glTF node, in a form that compares quickly. A node is an entity with
// GltfNode, and a model is all the nodes that hang on one entity that is no node, or on the top.
#ifndef QUOIN_SCENE_MATCH_FEATURES_H
#define QUOIN_SCENE_MATCH_FEATURES_H

#include "scene/record/record.h"

// Each is a digest, which is zero where the node has no such thing.
typedef enum qn_feature {
    QN_FEATURE_NAME, // without the number that sets namesakes apart
    QN_FEATURE_TRANSFORM,
    QN_FEATURE_GEOMETRY,
    QN_FEATURE_MESH_NAME,
    QN_FEATURE_EXTRAS,   // its other components, and its links
    QN_FEATURE_CHILDREN, // all that is below it, in any order
    QN_FEATURE_COUNT,
} qn_feature;

// Indexes are the record's, or QN_NO_INDEX. Only nodes are listed as children.
typedef struct qn_model_node {
    uint64_t digests[QN_FEATURE_COUNT];
    double position[3];
    uint32_t parent; // before this one
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t rank; // among its siblings
    bool is_node;
    bool numbered;       // its key tells only where it stands in the file
    bool holds_namesake; // one of its children has its name
    bool model_matched;  // for a model's first node: qn_match_model has run
} qn_model_node;

typedef struct qn_model_forest {
    qn_model_node *entities; // in the load's scratch memory
    uint32_t first_root;
} qn_model_forest;

// Whether any of its files could have given it a node.
bool qn_record_may_have_nodes(const qn_record *record);

// Whether the record knows its meshes by more than their indexes. An older saved game does not.
bool qn_record_has_fingerprints(const qn_record *record);

// Without `use_fingerprints`, a mesh's index stands for its geometry.
bool qn_model_forest_read(qn_load *load, const qn_record *record, bool use_fingerprints,
                          qn_model_forest *forest);

// The first node under an entity, or at the top for QN_NO_INDEX.
static inline uint32_t qn_first_node_under(const qn_model_forest *forest, uint32_t parent) {
    return parent != QN_NO_INDEX ? forest->entities[parent].first_child : forest->first_root;
}

#endif
