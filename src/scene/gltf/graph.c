#include "scene/gltf/graph.h"
#include "scene/gltf/json.h"
#include "scene/parse/node.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// The property, which must be an array if it is there. Jansson takes null for an empty one.
static const json_t *array_in(qn_load *load, const json_t *object, qn_place place,
                              const char *name) {
    const json_t *array = json_object_get(object, name);
    if (array != NULL && !json_is_array(array)) {
        qn_load_fail(load, place, QN_ERROR_INVALID, "%s: expected an array", name);
        return NULL;
    }
    return array;
}

// An index among `count` things, which may be written as 1.0 or 1e2. QN_NO_INDEX after a problem.
static uint32_t read_index(qn_load *load, const json_t *json, qn_place place, const char *subject,
                           const char *thing, size_t count) {
    double number = json_number_value(json);
    if (!json_is_number(json) || number != trunc(number)) {
        qn_load_fail(load, place, QN_ERROR_INVALID, "%s: expected the index of a %s", subject,
                     thing);
        return QN_NO_INDEX;
    }
    if (number < 0 || number >= (double)count) {
        qn_load_fail(load, place, QN_ERROR_NOT_FOUND, "%s: there is no %s %.0f; the file has %zu",
                     subject, thing, number, count);
        return QN_NO_INDEX;
    }
    return (uint32_t)number;
}

static void read_node(qn_load *load, const json_t *meshes, uint32_t index, qn_gltf_node *node) {
    const json_t *name = json_object_get(node->json, "name");
    char label[128];
    if (json_string_length(name) > 0) {
        node->name = qn_load_copy_text(load, &load->scratch, json_string_value(name),
                                       json_string_length(name));
        (void)snprintf(label, sizeof label, "node %" PRIu32 " '%.100s'", index,
                       json_string_value(name));
    } else {
        (void)snprintf(label, sizeof label, "node %" PRIu32, index);
    }
    node->place = qn_load_named_place(load, label);
    if (!json_is_object(node->json)) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID, "expected an object");
    } else if (name != NULL && !json_is_string(name) && !json_is_null(name)) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID, "name: expected a string");
    } else if (json_is_string(name) && !qn_gltf_text_is_readable(name)) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID, "name: " QN_UNREADABLE_TEXT);
    }
    const json_t *mesh = json_object_get(node->json, "mesh");
    if (mesh != NULL) {
        node->mesh = read_index(load, mesh, node->place, "mesh", "mesh", json_array_size(meshes));
    }
}

static void link_children(qn_load *load, const qn_gltf_graph *graph, uint32_t parent) {
    qn_gltf_node *node = &graph->nodes[parent];
    const json_t *children = array_in(load, node->json, node->place, "children");
    uint32_t *last = &node->first_child;
    for (size_t i = 0; i < json_array_size(children); i++) {
        if (load->stopped) {
            return;
        }
        uint32_t index = read_index(load, json_array_get(children, i), node->place, "children",
                                    "node", graph->node_count);
        if (index == QN_NO_INDEX) {
            continue;
        }
        qn_gltf_node *child = &graph->nodes[index];
        if (child->parent == parent) {
            qn_load_fail(load, node->place, QN_ERROR_CONFLICT,
                         "children: node %" PRIu32 " is listed twice", index);
        } else if (child->parent != QN_NO_INDEX) {
            qn_load_fail(load, child->place, QN_ERROR_CONFLICT,
                         "it has two parents, the nodes %" PRIu32 " and %" PRIu32, child->parent,
                         parent);
        } else {
            child->parent = parent;
            *last = index;
            last = &child->next_sibling;
        }
    }
}

// Climbs from each node until it meets one that was seen. If this climb saw it, that is a cycle.
static void check_cycles(qn_load *load, const qn_gltf_graph *graph) {
    uint32_t *seen_from = QN_SCRATCH(load, uint32_t, graph->node_count);
    if (seen_from == NULL) {
        return;
    }
    memset(seen_from, 0xFF, graph->node_count * sizeof *seen_from);
    for (uint32_t start = 0; start < graph->node_count; start++) {
        uint32_t at = start;
        for (; at != QN_NO_INDEX && seen_from[at] == QN_NO_INDEX; at = graph->nodes[at].parent) {
            seen_from[at] = start;
        }
        if (at != QN_NO_INDEX && seen_from[at] == start) {
            qn_load_fail(load, graph->nodes[at].place, QN_ERROR_CYCLE,
                         "it is its own ancestor, through its parent, node %" PRIu32,
                         graph->nodes[at].parent);
        }
    }
}

static void list_node(qn_load *load, qn_gltf_graph *graph, uint32_t index) {
    qn_gltf_node *node = &graph->nodes[index];
    qn_outline_item item = {.key = node->name, .stand_in = node->name == NULL};
    item.parent = node->parent != QN_NO_INDEX ? graph->nodes[node->parent].item : QN_NO_INDEX;
    if (item.stand_in) {
        char key[sizeof "node4294967295"];
        (void)snprintf(key, sizeof key, "node%" PRIu32, index);
        item.key = qn_load_copy_text(load, &load->scratch, key, strlen(key));
    }
    assert(node->item == QN_NO_INDEX && graph->count < graph->node_count);
    node->item = graph->count++;
    graph->items[node->item] = item;
    graph->indexes[node->item] = index;
}

// Depth first, without a stack. No cycle can be reached from a root, as a node has one parent.
static void list_tree(qn_load *load, qn_gltf_graph *graph, uint32_t root) {
    const qn_gltf_node *nodes = graph->nodes;
    for (uint32_t at = root; at != QN_NO_INDEX;) {
        list_node(load, graph, at);
        uint32_t next = nodes[at].first_child;
        for (; next == QN_NO_INDEX && at != root; at = nodes[at].parent) {
            next = nodes[at].next_sibling;
        }
        at = next;
    }
}

static void list_scene(qn_load *load, qn_gltf_graph *graph, const json_t *scene) {
    if (!json_is_object(scene)) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID, "scenes: expected objects");
    }
    const json_t *roots = array_in(load, scene, QN_NOWHERE, "nodes");
    for (size_t i = 0; i < json_array_size(roots); i++) {
        if (load->stopped) {
            return;
        }
        uint32_t index = read_index(load, json_array_get(roots, i), QN_NOWHERE, "the scene's nodes",
                                    "node", graph->node_count);
        if (index == QN_NO_INDEX) {
            continue;
        }
        const qn_gltf_node *node = &graph->nodes[index];
        if (node->parent != QN_NO_INDEX) {
            qn_load_fail(load, node->place, QN_ERROR_CONFLICT,
                         "the scene lists it as a root, but it is a child of node %" PRIu32,
                         node->parent);
        } else if (node->item != QN_NO_INDEX) {
            qn_load_fail(load, node->place, QN_ERROR_CONFLICT, "the scene lists it twice");
        } else {
            list_tree(load, graph, index);
        }
    }
}

// A file need not say which scene to show, nor have any.
static void list_default_scene(qn_load *load, const json_t *file, qn_gltf_graph *graph) {
    const json_t *scenes = array_in(load, file, QN_NOWHERE, "scenes");
    const json_t *chosen = json_object_get(file, "scene");
    size_t count = json_array_size(scenes);
    if (chosen == NULL && count == 0) {
        for (uint32_t i = 0; i < graph->node_count; i++) {
            if (graph->nodes[i].parent == QN_NO_INDEX) {
                list_tree(load, graph, i);
            }
        }
        return;
    }
    uint32_t index = chosen ? read_index(load, chosen, QN_NOWHERE, "scene", "scene", count) : 0;
    if (index != QN_NO_INDEX) {
        list_scene(load, graph, json_array_get(scenes, index));
    }
}

bool qn_gltf_read_graph(qn_load *load, const json_t *file, qn_gltf_graph *graph) {
    const json_t *nodes = array_in(load, file, QN_NOWHERE, "nodes");
    const json_t *meshes = array_in(load, file, QN_NOWHERE, "meshes");
    uint32_t count = (uint32_t)json_array_size(nodes);
    *graph = (qn_gltf_graph){.node_count = count};
    graph->nodes = QN_SCRATCH(load, qn_gltf_node, count);
    graph->items = QN_SCRATCH(load, qn_outline_item, count);
    graph->indexes = QN_SCRATCH(load, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        if (load->stopped) {
            break;
        }
        graph->nodes[i] = (qn_gltf_node){.json = json_array_get(nodes, i),
                                         .mesh = QN_NO_INDEX,
                                         .parent = QN_NO_INDEX,
                                         .first_child = QN_NO_INDEX,
                                         .next_sibling = QN_NO_INDEX,
                                         .item = QN_NO_INDEX};
        read_node(load, meshes, i, &graph->nodes[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (load->stopped) {
            break;
        }
        link_children(load, graph, i);
    }
    if (load->stopped) {
        return false;
    }
    check_cycles(load, graph);
    list_default_scene(load, file, graph);
    return !load->stopped && qn_outline_arrange(load, graph->items, graph->count);
}
