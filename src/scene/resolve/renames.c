// `resolver->steps` leads from a parent's number and a key to a qn_path_end. It has the present
// keys of each nested file that renames anything, since those cannot yet be looked up in another
// way. They go in first, so a key that is in use again is not taken for a former one.
#include "scene/resolve/renames.h"

// The numbers of parents that are gone begin here.
#define FIRST_GONE ((uint32_t)QN_MAX_SCENE_ENTITIES + 1)

const qn_path_end *qn_renames_step(qn_resolver *resolver, qn_path_end from, const char *key) {
    if (resolver->steps.entries.count == 0) {
        return NULL;
    }
    const char *label = qn_scoped_label(resolver->load, from.number, key);
    return label != NULL ? qn_dictionary_get(&resolver->steps, label) : NULL;
}

// Returns where the step leads: to `to`, unless it leads somewhere already. Null on failure.
static const qn_path_end *add_step(qn_resolver *resolver, uint32_t from, const char *key,
                                   qn_path_end to) {
    qn_load *load = resolver->load;
    const char *label = qn_scoped_label(load, from, key);
    void **slot = label != NULL ? qn_dictionary_put(load, &resolver->steps, label) : NULL;
    if (slot == NULL) {
        return NULL;
    }
    if (*slot == NULL) {
        qn_path_end *added = QN_SCRATCH(load, qn_path_end, 1);
        if (added != NULL) {
            *added = to;
        }
        *slot = added;
    }
    return *slot;
}

static void add_former_path(qn_resolver *resolver, uint32_t mount, const char *path,
                            uint32_t entity) {
    uint32_t from = mount;
    while (path != NULL) {
        const char *key = qn_keys_take_step(resolver->load, &path);
        if (key == NULL) {
            return;
        }
        qn_path_end gone = {QN_NO_INDEX, FIRST_GONE + (uint32_t)resolver->steps.entries.count};
        const qn_path_end *end =
            add_step(resolver, from, key, path != NULL ? gone : qn_path_end_at(entity));
        if (end == NULL) {
            return;
        }
        from = end->number;
    }
}

static uint32_t parent_of(const qn_resolver *resolver, uint32_t entity) {
    return qn_keys_at(&resolver->description->keys, entity)->parent;
}

// The layer's `was`, if the scope's own file gives it. Deeper files have been noted already.
static const char *own_was(const qn_file_scope *scope, const qn_layer *layer) {
    return layer->scope == scope ? qn_layer_was(layer) : NULL;
}

static bool renames_any(const qn_resolver *resolver, const qn_file_scope *scope) {
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        if (own_was(scope, qn_layer_at(resolver, i)) != NULL) {
            return true;
        }
    }
    return false;
}

// As for a reload, a `was` is a former sibling's key, or else a path from the top of its file.
void qn_renames_note(qn_resolver *resolver, const qn_file_scope *scope) {
    if (!renames_any(resolver, scope)) {
        return;
    }
    // A step keeps its first meaning, so the passes go by priority. First come the present keys,
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        if (qn_tree_at(resolver, layer->entity)->first_layer == i) {
            add_step(resolver, parent_of(resolver, layer->entity), layer->key->as.text,
                     qn_path_end_at(layer->entity));
        }
    }
    // then each `was` as a sibling's key,
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        const char *was = own_was(scope, layer);
        if (was != NULL) {
            add_step(resolver, parent_of(resolver, layer->entity), was,
                     qn_path_end_at(layer->entity));
        }
    }
    // and last each `was` as a path.
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        add_former_path(resolver, scope->mount, own_was(scope, layer), layer->entity);
    }
}

uint32_t qn_renames_follow(qn_resolver *resolver, const char *path) {
    const qn_keys *keys = &resolver->description->keys;
    qn_path_end at = qn_path_end_at(resolver->scope->mount);
    bool in_tree = true; // `at` is the top or an entity, and so may have children
    while (path != NULL) {
        const char *key = qn_keys_take_step(resolver->load, &path);
        if (key == NULL) {
            return QN_NO_INDEX;
        }
        uint32_t child = in_tree ? qn_keys_child(keys, at.entity, key) : QN_NO_INDEX;
        const qn_path_end *former = qn_renames_step(resolver, at, key);
        if (child != QN_NO_INDEX) {
            // An override of a parent that is gone has made an entity in its place.
            bool replaces_gone = former != NULL && former->entity == QN_NO_INDEX;
            at = (qn_path_end){child, replaces_gone ? former->number : child};
        } else if (former != NULL) {
            at = *former;
        } else {
            return QN_NO_INDEX;
        }
        in_tree = at.entity != QN_NO_INDEX;
    }
    return at.entity;
}
