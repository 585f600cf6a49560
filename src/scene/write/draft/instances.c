#include "scene/write/draft/instances.h"
#include "scene/file/paths.h"
#include "scene/file/same_file.h"
#include "scene/record/instance.h"

// Whether a load of the scene would be allowed to read the prefab's files.
static bool can_nest(qn_write_back *w, const qn_record *prefab) {
    qn_load *load = w->load;
    if (!prefab->from_file || !w->recorded.record->from_file) {
        return false;
    }
    const char *root = w->source.root;
    if (root == NULL) {
        root = qn_path_beside(load, &load->scratch, w->source.path, ".");
    }
    root = root != NULL ? qn_path_absolute(load, root, QN_NOWHERE) : NULL;
    for (uint32_t i = 0; i < prefab->files.count; i++) {
        const char *file = qn_path_absolute(load, prefab->files.items[i].path, QN_NOWHERE);
        if (root == NULL || file == NULL || !qn_path_is_under(file, root) ||
            qn_is_same_file(file, w->source.path)) {
            return false;
        }
    }
    return true;
}

static bool has_same_bindings(const qn_write_back *w, const qn_record *prefab) {
    const qn_record *scene = w->recorded.record;
    for (uint32_t i = 0; i < prefab->bindings.count; i++) {
        const qn_kept_binding *needed = &prefab->bindings.items[i];
        bool is_same = needed->entity == 0 && scene->allow_unbound;
        for (uint32_t j = 0; j < scene->bindings.count; j++) {
            if (strcmp(scene->bindings.items[j].name, needed->name) == 0) {
                is_same = scene->bindings.items[j].entity == needed->entity;
            }
        }
        if (!is_same) {
            return false;
        }
    }
    return true;
}

// An override can take a tag away, but no other component.
static bool has_its_components(const qn_write_back *w, const qn_version *prefab, uint32_t index) {
    const qn_range values = qn_version_values(prefab, index);
    for (uint32_t i = values.first; i < values.end; i++) {
        const qn_component_info *info = qn_version_component(prefab, i);
        if (info != NULL && info != w->name && info->type->size > 0 &&
            !qn_has_id(w->world, prefab->handles[index], info->component)) {
            return false;
        }
    }
    return true;
}

// The file's children must come first under each parent, and in its order. Links are in that order.
static bool has_its_tree(qn_write_back *w, const qn_version *prefab, uint32_t root) {
    const uint32_t count = qn_version_count(prefab);
    qn_walk *children = QN_SCRATCH(w->load, qn_walk, count);
    if (children == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        children[i] = qn_sources(w->world, prefab->handles[i], ChildOf);
    }
    for (uint32_t i = 0; i < prefab->record->links.count; i++) {
        const qn_kept_link *link = &prefab->record->links.items[i];
        if (prefab->parent_links[link->source] != i) {
            continue;
        }
        if (link->source == root) {
            if (link->target != QN_TARGET_HOST) {
                return false;
            }
        } else if (link->target >= count || !qn_walk_next(&children[link->target]) ||
                   children[link->target].entity != prefab->handles[link->source]) {
            return false;
        }
    }
    return true;
}

static bool is_intact(qn_write_back *w, const qn_instance *instance, qn_version *prefab) {
    for (uint32_t i = 0; i < qn_version_count(prefab); i++) {
        qn_entity *part = &prefab->handles[i];
        if (!qn_instance_entity(instance, i, part) || !qn_alive(w->world, *part) ||
            qn_index_of(w, *part) != QN_NO_INDEX || !has_its_components(w, prefab, i)) {
            return false;
        }
    }
    return has_its_tree(w, prefab, instance->prefab->root);
}

static void add_parts(qn_write_back *w, const qn_version *prefab, uint32_t holder) {
    const qn_keys *keys = &prefab->record->keys;
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        const uint32_t index = qn_write_back_add(w, prefab->handles[i]);
        if (index == QN_NO_INDEX) {
            return;
        }
        const qn_key *key = qn_keys_at(keys, i);
        const uint32_t link = prefab->parent_links[i];
        const uint32_t parent =
            link != QN_NO_INDEX ? prefab->record->links.items[link].target : QN_TARGET_HOST;
        qn_scene_entity *part = qn_entity_at(w, index);
        part->base = prefab;
        part->recorded = i;
        part->key = qn_keys_text(keys, key->key);
        part->holder = key->parent != QN_NO_INDEX ? holder + 1 + key->parent : holder;
        part->parent = parent != QN_TARGET_HOST ? holder + 1 + parent : holder;
        part->is_flat = part->parent != part->holder;
        part->is_new = true;
        part->is_part = true;
    }
}

bool qn_add_instance(qn_write_back *w, qn_entity root) {
    qn_instance instance;
    if (!qn_instance_find(w->world, root, &instance) || !can_nest(w, instance.record) ||
        !has_same_bindings(w, instance.record)) {
        return false;
    }
    qn_version *prefab = QN_SCRATCH(w->load, qn_version, 1);
    if (prefab == NULL) {
        return false;
    }
    *prefab = (qn_version){.load = w->load, .pool = &w->pool, .record = instance.record};
    if (!qn_version_open(prefab) || !is_intact(w, &instance, prefab)) {
        return false;
    }
    const uint32_t index = qn_write_back_add(w, 0);
    if (index == QN_NO_INDEX) {
        return false;
    }
    qn_scene_entity *holder = qn_entity_at(w, index);
    holder->is_new = true;
    holder->from = instance.record->path;
    prefab->host = holder->entity;
    w->adds_instances = true;
    add_parts(w, prefab, index);
    return true;
}

bool qn_is_instance_root(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    return entity->is_part && qn_entity_at(w, entity->parent)->from != NULL;
}

uint32_t qn_instance_root(qn_write_back *w, uint32_t holder) {
    // The parts follow their holder.
    uint32_t index = holder + 1;
    while (!qn_is_instance_root(w, index)) {
        index++;
    }
    return index;
}

uint32_t qn_outermost(qn_write_back *w, uint32_t index) {
    return qn_is_instance_root(w, index) ? qn_entity_at(w, index)->parent : index;
}
