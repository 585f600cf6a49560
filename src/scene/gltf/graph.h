// Checking a glTF file's node hierarchy, and listing the nodes of its default scene.
#ifndef QUOIN_SCENE_GLTF_GRAPH_H
#define QUOIN_SCENE_GLTF_GRAPH_H

#include "scene/common/outline.h"

#include <jansson.h>

typedef struct qn_gltf_node {
    json_t *json;
    const char *name; // null if it has none, or an empty one; lasts as the load does
    qn_place place;
    uint32_t mesh; // or QN_NO_INDEX, as are the next three
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t item; // where it is in the scene's list, once it is
} qn_gltf_node;

// It lies in the load's scratch memory.
typedef struct qn_gltf_graph {
    qn_gltf_node *nodes; // all of the file's
    uint32_t node_count;
    // The scene, depth first: each one's place in the outline, and its index among `nodes`.
    qn_outline_item *items;
    uint32_t *indexes;
    uint32_t count;
} qn_gltf_graph;

bool qn_gltf_read_graph(qn_load *load, const json_t *file, qn_gltf_graph *graph);

#endif
