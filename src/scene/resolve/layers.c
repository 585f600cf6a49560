#include "scene/resolve/layers.h"
#include "scene/resolve/renames.h"

static void gather_scope(qn_resolver *resolver, qn_scene_file *file, uint32_t mount);

static qn_key *key_at(const qn_resolver *resolver, uint32_t index) {
    return qn_keys_at(&resolver->description->keys, index);
}

// A node that is absent or null has none, and anything else but text is a problem.
static bool has_text(qn_resolver *resolver, const qn_doc_node *node, const char *subject) {
    if (node == NULL || node->kind == QN_DOC_NULL) {
        return false;
    }
    if (node->kind == QN_DOC_SCALAR) {
        return true;
    }
    return qn_doc_fail(resolver->load, node, subject, "text");
}

static void keep_id(qn_resolver *resolver, const qn_layer *layer, const qn_doc_node *id) {
    qn_load *load = resolver->load;
    const char *text = qn_scoped_label(load, layer->scope->mount, id->as.text);
    void **owner = text != NULL ? qn_dictionary_put(load, &resolver->ids, text) : NULL;
    if (owner == NULL) {
        return;
    }
    const qn_doc_node *first = *owner;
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
    const qn_doc_node *key = layer->key;
    qn_description *description = resolver->description;
    uint32_t index = description->keys.entries.count;
    assert(parent < index || parent == QN_NO_INDEX);
    uint32_t text = qn_keys_add_text(load, &description->keys, key->as.text);
    const qn_doc_node *mesh = qn_doc_find(layer->body, QN_MESH_KEY);
    if (mesh != NULL && mesh->kind == QN_DOC_SCALAR) {
        qn_keys_add_text(load, &description->keys, mesh->as.text);
    }
    qn_file_place *where = QN_APPEND(load, &description->entity_places);
    qn_key *entry = QN_APPEND(load, &description->keys.entries);
    qn_entity_tree *tree_entry = QN_APPEND(load, &resolver->trees);
    if (where == NULL || entry == NULL || tree_entry == NULL) {
        return QN_NO_INDEX;
    }
    *where = (qn_file_place){load->name, key->place};
    *entry = (qn_key){.parent = parent,
                      .key = text,
                      .id = QN_NO_INDEX,
                      .was = QN_NO_INDEX,
                      .namesake = QN_NO_INDEX};
    *tree_entry = (qn_entity_tree){QN_NO_INDEX, QN_NO_INDEX, QN_NO_INDEX, QN_NO_INDEX, false};
    if (parent != QN_NO_INDEX) {
        tree_entry->previous_sibling = qn_tree_at(resolver, parent)->last_child;
        qn_tree_at(resolver, parent)->last_child = index;
    }
    return index;
}

static bool add_layer(qn_resolver *resolver, qn_layer layer) {
    const uint32_t index = resolver->layers.count;
    if (layer.entity == QN_NO_INDEX || !qn_load_push(resolver->load, &resolver->layers, layer)) {
        return false;
    }
    qn_entity_tree *tree_entry = qn_tree_at(resolver, layer.entity);
    if (tree_entry->last_layer == QN_NO_INDEX) {
        tree_entry->first_layer = index;
    } else {
        qn_layer_at(resolver, tree_entry->last_layer)->next = index;
    }
    tree_entry->last_layer = index;

    qn_doc_expect_map(resolver->load, layer.body, layer.key->as.text);
    const qn_doc_node *id = qn_doc_find(layer.body, "id");
    const qn_doc_node *was = qn_doc_find(layer.body, "was");
    if (has_text(resolver, id, "id")) {
        keep_id(resolver, &layer, id);
    }
    if (has_text(resolver, was, "was")) {
        const char *label = qn_scoped_label(resolver->load, layer.scope->mount, was->as.text);
        if (label == NULL) {
            return false;
        }
        key_at(resolver, layer.entity)->was =
            qn_keys_add_text(resolver->load, &resolver->description->keys, label);
    }
    return !resolver->load->stopped;
}

// By key, the children that nested files have given an entity so far.
static void list_children(qn_resolver *resolver, uint32_t parent, qn_dictionary *children) {
    uint32_t child = parent != QN_NO_INDEX ? qn_tree_at(resolver, parent)->last_child : QN_NO_INDEX;
    for (; child != QN_NO_INDEX; child = qn_tree_at(resolver, child)->previous_sibling) {
        const qn_layer *layer = qn_layer_at(resolver, qn_tree_at(resolver, child)->first_layer);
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

// The usable file that an entity's `from` names, or null.
static qn_scene_file *nested_file(const qn_scene_file *outer, const qn_doc_node *body) {
    if (outer->nested.entries.count == 0) {
        return NULL;
    }
    const qn_doc_node *from = qn_doc_find(body, "from");
    if (from == NULL || from->kind != QN_DOC_SCALAR) {
        return NULL;
    }
    return qn_dictionary_get(&outer->nested, from->as.text);
}

// The limits on depth and nesting bound the recursion.
static void gather_map(qn_resolver *resolver, qn_file_scope *scope, const qn_doc_node *map,
                       qn_path_end parent, uint32_t outer) {
    qn_load *load = resolver->load;
    qn_dictionary known = {0};
    list_children(resolver, parent.entity, &known);
    for (size_t i = 0; i < qn_doc_pairs(map); i++) {
        if (load->stopped) {
            break;
        }
        qn_layer layer = {qn_doc_key(map, i), qn_doc_value(map, i), scope, 0, QN_NO_INDEX, outer};
        const uint32_t index = resolver->layers.count;
        const qn_path_end here = place_layer(resolver, &layer, parent, &known);
        layer.entity = here.entity;
        if (!add_layer(resolver, layer)) {
            break;
        }
        // The nested file comes before `children`, whose keys can then override its entities.
        qn_scene_file *file = nested_file(scope->file, layer.body);
        if (file != NULL) {
            gather_scope(resolver, file, layer.entity);
            load->name = scope->file->name;
        }
        const qn_doc_node *children = qn_doc_find(layer.body, "children");
        if (children != NULL && !load->stopped && qn_doc_expect_map(load, children, "children")) {
            gather_map(resolver, scope, children, here, index);
        }
    }
    qn_dictionary_free(load->heap, &known);
}

static void gather_scope(qn_resolver *resolver, qn_scene_file *file, uint32_t mount) {
    qn_file_scope *scope = QN_SCRATCH(resolver->load, qn_file_scope, 1);
    if (scope == NULL) {
        return;
    }
    *scope = (qn_file_scope){.file = file, .mount = mount, .layers.first = resolver->layers.count};
    if (file->first_use == NULL) {
        file->first_use = scope;
    }
    resolver->load->name = file->name;
    gather_map(resolver, scope, file->entities, qn_path_end_at(mount), QN_NO_INDEX);
    scope->layers.end = resolver->layers.count;
    if (mount != QN_NO_INDEX && !resolver->load->stopped) {
        qn_renames_note(resolver, scope);
    }
    qn_load_push(resolver->load, &resolver->scopes, scope);
}

void qn_layers_gather(qn_resolver *resolver, qn_scene_file *top) {
    // Each entity that a file lists is one layer, and at most one of the scene's entities.
    qn_load *load = resolver->load;
    const size_t count = top->entity_count;
    if (qn_load_reserve(load, &resolver->layers, count) &&
        qn_load_reserve(load, &resolver->trees, count) &&
        qn_load_reserve(load, &resolver->description->entity_places, count) &&
        qn_load_reserve(load, &resolver->description->keys.entries, count)) {
        gather_scope(resolver, top, QN_NO_INDEX);
    }
}
