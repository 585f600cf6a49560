// Listing a scene's entities before any value is read, since a reference may lead forwards.
#include "scene/resolve/renames.h"

static void gather_scope(qn_resolver *resolver, qn_scene_file *file, uint32_t mount);

static qn_key *key_at(const qn_resolver *resolver, uint32_t index) {
    return qn_keys_at(&resolver->description->keys, index);
}

static bool has_text(qn_resolver *resolver, const qn_node *node, const char *subject) {
    return node != NULL && node->kind != QN_NODE_NULL &&
           (node->kind == QN_NODE_SCALAR || qn_node_fail(resolver->load, node, subject, "text"));
}

static void keep_id(qn_resolver *resolver, const qn_layer *layer, const qn_node *id) {
    qn_load *load = resolver->load;
    const char *text = qn_scoped_label(load, layer->scope->mount, id->as.text);
    void **owner = text != NULL ? qn_dictionary_put(load, &resolver->ids, text) : NULL;
    if (owner == NULL) {
        return;
    }
    const qn_node *first = *owner;
    if (first == NULL) {
        *owner = (void *)layer->key;
    } else if (first->place.line > 0) {
        qn_load_fail(load, id->place, QN_ERROR_CONFLICT,
                     "repeated id '%.100s'; the entity on line %u has it too", id->as.text,
                     (unsigned)first->place.line);
    } else {
        qn_load_fail(load, id->place, QN_ERROR_CONFLICT,
                     "repeated id '%.100s'; '%.100s' has it too", id->as.text, first->as.text);
    }
    key_at(resolver, layer->entity)->id =
        qn_keys_add_text(load, &resolver->description->keys, text);
}

static uint32_t add_entity(qn_resolver *resolver, const qn_layer *layer, uint32_t parent) {
    qn_load *load = resolver->load;
    const qn_node *key = layer->key;
    qn_description *description = resolver->description;
    uint32_t index = description->keys.entries.count;
    uint32_t text = qn_keys_add_text(load, &description->keys, key->as.text);
    const qn_node *mesh = qn_node_find(layer->body, QN_MESH_KEY);
    if (mesh != NULL && mesh->kind == QN_NODE_SCALAR) {
        qn_keys_add_text(load, &description->keys, mesh->as.text);
    }
    qn_spot *spot = QN_APPEND(load, &description->spots, qn_spot);
    qn_key *entry = QN_APPEND(load, &description->keys.entries, qn_key);
    qn_family *family = QN_APPEND(load, &resolver->families, qn_family);
    if (spot == NULL || entry == NULL || family == NULL) {
        return QN_NO_INDEX;
    }
    *spot = (qn_spot){load->name, key->place};
    *entry = (qn_key){.parent = parent,
                      .key = text,
                      .id = QN_NO_INDEX,
                      .was = QN_NO_INDEX,
                      .namesake = QN_NO_INDEX};
    *family = (qn_family){QN_NO_INDEX, QN_NO_INDEX, QN_NO_INDEX, QN_NO_INDEX, false};
    if (parent != QN_NO_INDEX) {
        family->elder_sibling = qn_family_at(resolver, parent)->last_child;
        qn_family_at(resolver, parent)->last_child = index;
    }
    return index;
}

static bool add_layer(qn_resolver *resolver, qn_layer layer) {
    qn_layer *added =
        layer.entity != QN_NO_INDEX ? QN_APPEND(resolver->load, &resolver->layers, qn_layer) : NULL;
    if (added == NULL) {
        return false;
    }
    *added = layer;
    qn_family *family = qn_family_at(resolver, layer.entity);
    *(family->last_layer == QN_NO_INDEX ? &family->first_layer
                                        : &qn_layer_at(resolver, family->last_layer)->next) =
        resolver->layers.count - 1;
    family->last_layer = resolver->layers.count - 1;

    qn_node_expect_map(resolver->load, layer.body, layer.key->as.text);
    const qn_node *id = qn_node_find(layer.body, "id");
    const qn_node *was = qn_node_find(layer.body, "was");
    if (has_text(resolver, id, "id")) {
        keep_id(resolver, &layer, id);
    }
    const char *label = has_text(resolver, was, "was")
                            ? qn_scoped_label(resolver->load, layer.scope->mount, was->as.text)
                            : NULL;
    if (label != NULL) {
        key_at(resolver, layer.entity)->was =
            qn_keys_add_text(resolver->load, &resolver->description->keys, label);
    }
    return !resolver->load->stopped;
}

// By key, the children that nested files have given an entity so far.
static void list_children(qn_resolver *resolver, uint32_t parent, qn_dictionary *children) {
    uint32_t child =
        parent != QN_NO_INDEX ? qn_family_at(resolver, parent)->last_child : QN_NO_INDEX;
    for (; child != QN_NO_INDEX; child = qn_family_at(resolver, child)->elder_sibling) {
        const qn_layer *layer = qn_layer_at(resolver, qn_family_at(resolver, child)->first_layer);
        uint32_t *index = QN_SCRATCH(resolver->load, uint32_t, 1);
        if (index != NULL) {
            *index = child;
            qn_dictionary_set(resolver->load, children, layer->key->as.text, index);
        }
    }
}

// Finds the entity that a layer overrides, by its present key or a former one, or else adds one.
static qn_path_end place_layer(qn_resolver *resolver, const qn_layer *layer, qn_path_end parent,
                               const qn_dictionary *known) {
    const uint32_t *present = qn_dictionary_get(known, layer->key->as.text);
    if (present != NULL) {
        return qn_path_end_at(*present);
    }
    const qn_path_end *former = qn_renames_step(resolver, parent, layer->key->as.text);
    if (former != NULL && former->entity != QN_NO_INDEX) {
        return *former;
    }
    uint32_t added = add_entity(resolver, layer, parent.entity);
    // Where the nested file has dropped a parent, overrides below it still reach what moved out.
    return (qn_path_end){added, former != NULL ? former->number : added};
}

// The limits on depth and nesting bound the recursion.
static void gather_map(qn_resolver *resolver, qn_scope *scope, const qn_node *map,
                       qn_path_end parent) {
    qn_load *load = resolver->load;
    qn_dictionary known = {0};
    list_children(resolver, parent.entity, &known);
    for (size_t i = 0; i < qn_node_pairs(map) && !load->stopped; i++) {
        qn_layer layer = {qn_node_key(map, i), qn_node_value(map, i), scope, 0, QN_NO_INDEX};
        const qn_path_end here = place_layer(resolver, &layer, parent, &known);
        layer.entity = here.entity;
        if (!add_layer(resolver, layer)) {
            break;
        }
        const qn_node *from =
            scope->file->nested.count > 0 ? qn_node_find(layer.body, "from") : NULL;
        qn_scene_file *file = from != NULL && from->kind == QN_NODE_SCALAR
                                  ? qn_dictionary_get(&scope->file->nested, from->as.text)
                                  : NULL;
        if (file != NULL) {
            gather_scope(resolver, file, layer.entity);
            load->name = scope->file->name;
        }
        const qn_node *children = qn_node_find(layer.body, "children");
        if (children != NULL && !load->stopped && qn_node_expect_map(load, children, "children")) {
            gather_map(resolver, scope, children, here);
        }
    }
    qn_dictionary_free(load->world, &known);
}

static void gather_scope(qn_resolver *resolver, qn_scene_file *file, uint32_t mount) {
    qn_scope *scope = QN_SCRATCH(resolver->load, qn_scope, 1);
    if (scope == NULL) {
        return;
    }
    *scope = (qn_scope){.file = file, .mount = mount, .layers.first = resolver->layers.count};
    resolver->load->name = file->name;
    gather_map(resolver, scope, file->entities, qn_path_end_at(mount));
    scope->layers.end = resolver->layers.count;
    if (mount != QN_NO_INDEX && !resolver->load->stopped) {
        qn_renames_note(resolver, scope);
    }
    qn_scope **listed = QN_APPEND(resolver->load, &resolver->scopes, qn_scope *);
    if (listed != NULL) {
        *listed = scope;
    }
}

void qn_layers_gather(qn_resolver *resolver, qn_scene_file *top) {
    gather_scope(resolver, top, QN_NO_INDEX);
}
