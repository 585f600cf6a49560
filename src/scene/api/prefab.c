// A prefab is a template in the core, and a record for what its reloads must remember.
#include "scene/api/request.h"
#include "scene/apply/begin.h"
#include "scene/apply/components.h"
#include "scene/apply/entities.h"
#include "scene/apply/links.h"
#include "scene/apply/new_record.h"
#include "scene/apply/values.h"
#include "scene/resolve/resolve.h"

#include <quoin/prefab.h>

struct qn_prefab {
    qn_world *world;
    const qn_type *record_type;
    qn_template *compiled; // null until the first load has succeeded
    qn_record record;
    qn_entity host;
};

typedef QN_VECTOR(qn_template_value) template_values;

// The template wants the root first, so that changes places with the first entity.
static uint32_t renumbered(uint32_t index, uint32_t root) {
    if (index == root) {
        return 0;
    }
    return index == 0 ? root : index;
}

static uint32_t find_root(const qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_description *description = patch->description;
    const uint32_t count = description->keys.entries.count;
    uint32_t root = QN_NO_INDEX;
    for (uint32_t i = 0; i < count; i++) {
        if (qn_patch_link_target(patch, qn_described_link_at(description, patch->parent_links[i])) <
            count) {
            continue;
        }
        if (root != QN_NO_INDEX) {
            qn_load_fail(load, qn_load_enter_file(load, description->entity_places.items[i]),
                         QN_ERROR_INVALID,
                         "a prefab has one top-level entity, and '%.100s' is a second",
                         qn_keys_text(&description->keys, qn_keys_at(&description->keys, i)->key));
            return QN_NO_INDEX;
        }
        root = i;
    }
    if (root == QN_NO_INDEX) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                     "a prefab has one top-level entity, and this has none");
    }
    return root;
}

// Links can be checked only by making them, in an edit that is then cancelled.
static bool check_links(const qn_scene_patch *patch) {
    qn_scene_patch trial = {.load = patch->load,
                            .description = patch->description,
                            .desc = patch->desc,
                            .old.bindings = patch->old.bindings};
    bool sound = qn_patch_begin(&trial) && qn_patch_entities(&trial) && qn_patch_links(&trial);
    qn_patch_free(&trial);
    return sound;
}

static void add_value(const qn_scene_patch *patch, template_values *values, uint32_t owner,
                      qn_entity target, const qn_described_value *value) {
    const qn_described_type *type = qn_type_at(patch->description, value->type);
    qn_load_push(
        patch->load, values,
        (qn_template_value){owner, target, {type->component, type->type->size, value->data}});
}

static qn_template *make_template(qn_scene_patch *patch, uint32_t root) {
    const qn_description *description = patch->description;
    const uint32_t count = description->keys.entries.count;
    for (uint32_t i = 0; i < count; i++) {
        patch->targets[i] = qn_placeholder(renumbered(i, root));
    }
    qn_patch_translate(patch, (qn_range){0, description->first_resource});
    qn_patch_translate_links(patch);
    template_values values = {0};
    for (uint32_t owner = 0; owner < count; owner++) {
        qn_range range =
            qn_values_of(&description->keys, description->first_resource, renumbered(owner, root));
        for (uint32_t i = range.first; i < range.end; i++) {
            add_value(patch, &values, owner, 0, description->values.items + i);
        }
    }
    for (uint32_t i = 0; i < description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(description, i);
        qn_entity target = qn_patch_target(patch, qn_patch_link_target(patch, link));
        if (target != 0) {
            add_value(patch, &values, renumbered(link->source, root), target, &link->value);
        }
    }
    qn_template *compiled = NULL;
    if (!qn_load_failed(patch->load)) {
        compiled = qn_template_create(patch->load->world, count, values.items, values.count);
    }
    if (compiled == NULL) {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    qn_heap_free(patch->load->heap, values.items);
    return compiled;
}

// A resource cannot refer to entities that are not there, so those references are null.
static bool prepare_prefab(qn_scene_patch *patch, qn_prefab *next) {
    const qn_description *description = patch->description;
    if (!check_links(patch) || !qn_patch_begin(patch) || !qn_patch_make_record(patch)) {
        return false;
    }
    uint32_t root = find_root(patch);
    for (uint32_t i = 0; i < description->keys.entries.count; i++) {
        patch->targets[i] = 0;
        qn_keys_at(&description->keys, i)->entity = 0;
        qn_keys_at(&description->keys, i)->unborn = false;
    }
    qn_patch_translate(patch, (qn_range){description->first_resource, description->values.count});
    if (root == QN_NO_INDEX || !qn_patch_resources(patch)) {
        return false;
    }
    qn_template *compiled = make_template(patch, root);
    if (compiled != NULL &&
        qn_value_copy(next->world, next->record_type, &next->record, &patch->made) != QN_OK) {
        qn_template_destroy(compiled);
        return qn_load_fail_memory(patch->load);
    }
    next->compiled = compiled;
    return compiled != NULL;
}

static void empty(qn_prefab *prefab) {
    if (prefab->compiled != NULL) {
        qn_template_destroy(prefab->compiled);
        qn_value_free(prefab->world, prefab->record_type, &prefab->record);
    }
}

static qn_status read_prefab(qn_prefab *prefab, const char *call, const qn_scene_desc *given) {
    const qn_record *previous = prefab->compiled != NULL ? &prefab->record : NULL;
    qn_scene_desc desc = given != NULL ? *given : (qn_scene_desc){0};
    if (qn_is_deferred(prefab->world)) {
        return qn_fail(prefab->world, QN_ERROR_STATE,
                       "%s cannot be queued, and needs a world that has not been destroyed", call);
    }
    if (qn_request_check(prefab->world, call, &desc, previous) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    if (previous != NULL) {
        qn_entity host = desc.under != 0 ? desc.under : prefab->host;
        desc = qn_record_complete_desc(desc, previous, host);
    }
    qn_load load;
    qn_load_begin(&load, prefab->world, qn_request_name(&desc));
    qn_description description = {0};
    qn_scene_patch patch = {
        .load = &load, .description = &description, .desc = &desc, .old = prefab->record};
    qn_prefab next = {
        .world = prefab->world, .record_type = prefab->record_type, .host = desc.under};
    bool prepared = qn_description_read(&load, &desc, previous, NULL, &description) &&
                    prepare_prefab(&patch, &next);
    qn_status status = qn_request_finish(&patch, prepared);
    empty(description.pool.delivered ? prefab : &next);
    if (description.pool.delivered) {
        *prefab = next;
    }
    qn_patch_free(&patch);
    qn_description_free(prefab->world, &description);
    return status;
}

qn_prefab *qn_prefab_load(qn_world *world, const qn_scene_desc *desc) {
    qn_prefab *prefab = qn_memory_resize(world, NULL, sizeof *prefab);
    if (prefab == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    *prefab = (qn_prefab){.world = world, .record_type = qn_type_create(world, qn_record_type())};
    if (prefab->record_type != NULL) {
        read_prefab(prefab, "qn_prefab_load", desc);
    }
    if (prefab->compiled == NULL) {
        qn_prefab_destroy(prefab);
        return NULL;
    }
    return prefab;
}

qn_status qn_prefab_reload(qn_prefab *prefab, const qn_scene_desc *desc) {
    return prefab != NULL ? read_prefab(prefab, "qn_prefab_reload", desc) : QN_ERROR_INVALID;
}

void qn_prefab_destroy(qn_prefab *prefab) {
    if (prefab != NULL) {
        const qn_world *world = prefab->world;
        empty(prefab);
        qn_type_destroy(world, prefab->record_type);
        qn_heap_free(qn_world_heap(world), prefab);
        qn_world_release(world);
    }
}

qn_entity qn_prefab_spawn_values(qn_world *world, const qn_prefab *prefab, const qn_value *values,
                                 size_t value_count) {
    if (prefab == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "the prefab is null");
        return 0;
    }
    return qn_template_spawn(world, prefab->compiled, values, value_count);
}

const void *qn_prefab_get_id(const qn_prefab *prefab, qn_component component, size_t size) {
    return prefab != NULL ? qn_template_get(prefab->compiled, component, size) : NULL;
}
