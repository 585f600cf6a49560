// A prefab is a template in the core, and a record for what its reloads must remember.
#include "scene/apply/request.h"

#include <quoin/prefab.h>

struct qn_prefab {
    qn_world *world;
    const qn_type *record_type;
    qn_template *mould; // null until the first load has succeeded
    qn_record record;
    qn_entity host;
};

// The template wants the root first, so that changes places with the first entity.
static uint32_t renumbered(uint32_t index, uint32_t root) {
    return index == root ? 0 : index == 0 ? root : index;
}

static uint32_t find_root(const qn_stage *stage) {
    qn_load *load = stage->load;
    const qn_description *description = stage->description;
    const uint32_t count = description->keys.entries.count;
    uint32_t root = QN_NO_INDEX;
    for (uint32_t i = 0; i < count; i++) {
        if (qn_link_target(stage, qn_described_link_at(description, stage->parent_links[i])) <
            count) {
            continue;
        }
        if (root != QN_NO_INDEX) {
            qn_load_fail(
                load, qn_load_turn_to(load, ((const qn_spot *)description->spots.items)[i]),
                QN_ERROR_INVALID, "a prefab has one top-level entity, and '%.100s' is a second",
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
static bool check_links(const qn_stage *stage) {
    qn_stage trial = {.load = stage->load,
                      .description = stage->description,
                      .desc = stage->desc,
                      .old.bindings = stage->old.bindings};
    bool sound = qn_stage_begin(&trial) && qn_stage_entities(&trial) && qn_stage_links(&trial);
    qn_stage_free(&trial);
    return sound;
}

static void add_part(const qn_stage *stage, qn_list *parts, uint32_t owner, qn_entity target,
                     const qn_described_value *value) {
    const qn_described_type *type = qn_type_at(stage->description, value->type);
    qn_template_value *part = QN_APPEND(stage->load, parts, qn_template_value);
    if (part != NULL) {
        *part =
            (qn_template_value){owner, target, {type->component, type->type->size, value->data}};
    }
}

static qn_template *make_template(qn_stage *stage, uint32_t root) {
    const qn_description *description = stage->description;
    const uint32_t count = description->keys.entries.count;
    for (uint32_t i = 0; i < count; i++) {
        stage->targets[i] = qn_placeholder(renumbered(i, root));
    }
    qn_stage_translate(stage, (qn_range){0, description->first_resource});
    qn_stage_translate_links(stage);
    qn_list parts = {0};
    for (uint32_t owner = 0; owner < count; owner++) {
        qn_range range =
            qn_values_of(&description->keys, description->first_resource, renumbered(owner, root));
        for (uint32_t i = range.first; i < range.end; i++) {
            add_part(stage, &parts, owner, 0,
                     (const qn_described_value *)description->values.items + i);
        }
    }
    for (uint32_t i = 0; i < description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(description, i);
        qn_entity target = qn_stage_target(stage, qn_link_target(stage, link));
        if (target != 0) {
            add_part(stage, &parts, renumbered(link->source, root), target, &link->value);
        }
    }
    qn_template *mould = qn_load_failed(stage->load) ? NULL
                                                     : qn_template_create(stage->load->world, count,
                                                                          parts.items, parts.count);
    if (mould == NULL) {
        qn_load_blame(stage->load, QN_NOWHERE, NULL);
    }
    qn_load_free(stage->load->world, parts.items);
    return mould;
}

// A resource cannot refer to entities that are not there, so those references are null.
static bool stage_prefab(qn_stage *stage, qn_prefab *next) {
    const qn_description *description = stage->description;
    if (!check_links(stage) || !qn_stage_begin(stage) || !qn_stage_record(stage)) {
        return false;
    }
    uint32_t root = find_root(stage);
    for (uint32_t i = 0; i < description->keys.entries.count; i++) {
        stage->targets[i] = 0;
        qn_keys_at(&description->keys, i)->entity = 0;
        qn_keys_at(&description->keys, i)->unborn = false;
    }
    qn_stage_translate(stage, (qn_range){description->first_resource, description->values.count});
    if (root == QN_NO_INDEX || !qn_stage_resources(stage)) {
        return false;
    }
    qn_template *mould = make_template(stage, root);
    if (mould != NULL &&
        qn_value_copy(next->world, next->record_type, &next->record, &stage->made) != QN_OK) {
        qn_template_destroy(mould);
        return qn_load_fail_memory(stage->load);
    }
    next->mould = mould;
    return mould != NULL;
}

static void empty(qn_prefab *prefab) {
    if (prefab->mould != NULL) {
        qn_template_destroy(prefab->mould);
        qn_value_free(prefab->world, prefab->record_type, &prefab->record);
    }
}

static qn_status read_prefab(qn_prefab *prefab, const char *call, const qn_scene_desc *given) {
    const qn_record *previous = prefab->mould != NULL ? &prefab->record : NULL;
    qn_scene_desc desc = given != NULL ? *given : (qn_scene_desc){0};
    if (qn_is_deferred(prefab->world)) {
        return qn_fail(prefab->world, QN_ERROR_STATE,
                       "%s cannot be queued, and needs a world that has not been destroyed", call);
    }
    if (qn_request_check(prefab->world, call, &desc, previous) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    desc = previous != NULL
               ? qn_request_complete(desc, previous, desc.under != 0 ? desc.under : prefab->host)
               : desc;
    qn_load load;
    qn_load_begin(&load, prefab->world, qn_request_name(&desc));
    qn_description description = {0};
    qn_stage stage = {
        .load = &load, .description = &description, .desc = &desc, .old = prefab->record};
    qn_prefab next = {
        .world = prefab->world, .record_type = prefab->record_type, .host = desc.under};
    qn_status status =
        qn_request_finish(&stage, qn_description_read(&load, &desc, previous, &description) &&
                                      stage_prefab(&stage, &next));
    empty(description.keeper.delivered ? prefab : &next);
    if (description.keeper.delivered) {
        *prefab = next;
    }
    qn_stage_free(&stage);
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
    if (prefab->mould == NULL) {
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
        qn_load_free(world, prefab);
        qn_world_release(world);
    }
}

qn_entity qn_prefab_spawn_values(qn_world *world, const qn_prefab *prefab, const qn_value *values,
                                 size_t value_count) {
    if (prefab == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "the prefab is null");
        return 0;
    }
    return qn_template_spawn(world, prefab->mould, values, value_count);
}

const void *qn_prefab_get_id(const qn_prefab *prefab, qn_component component, size_t size) {
    return prefab != NULL ? qn_template_get(prefab->mould, component, size) : NULL;
}
