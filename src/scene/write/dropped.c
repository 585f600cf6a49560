#include "scene/write/dropped.h"

#include <quoin/history.h>

static bool is_list_of(const qn_field *field, qn_kind kind) {
    return field->type->kind == QN_KIND_LIST && field->type->element->kind == kind;
}

// A script may have registered the name as something else.
static bool is_ours(const qn_component_info *info) {
    const qn_type *type = info->type;
    return !info->is.relation && type->size == sizeof(QuoinDropped) && type->count == 2 &&
           is_list_of(&type->fields[0], QN_KIND_ENTITY) &&
           is_list_of(&type->fields[1], QN_KIND_U64);
}

QuoinDropped qn_scene_drops(const qn_write_back *w) {
    const qn_component_info *info = qn_component_get_info(w->world, QN_ID(QuoinDropped));
    if (info == NULL || !is_ours(info) || !qn_has(w->world, w->scene.record, QuoinDropped)) {
        return (QuoinDropped){0};
    }
    return *qn_get(w->world, w->scene.record, QuoinDropped);
}

// Those that this write-back does not put back, and then those that it drops.
static void list_entities(qn_write_back *w, const QuoinDropped *old, QuoinDropped *now) {
    qn_entity *entities =
        QN_SCRATCH(w->load, qn_entity, (size_t)old->entities.count + w->changes.count);
    uint32_t count = 0;
    if (entities == NULL) {
        return;
    }
    for (uint32_t i = 0; i < old->entities.count; i++) {
        if (qn_index_of(w, old->entities.items[i]) == QN_NO_INDEX) {
            entities[count++] = old->entities.items[i];
        }
    }
    const uint32_t kept = count;
    for (uint32_t i = 0; i < w->changes.count; i++) {
        if (w->changes.items[i].kind == QN_SCENE_DESPAWN) {
            entities[count++] = qn_entity_at(w, w->changes.items[i].index)->entity;
        }
    }
    const uint32_t excess = count > QN_REMEMBERED_DROPS ? count - QN_REMEMBERED_DROPS : 0;
    const uint32_t forgotten = QN_MIN(excess, kept);
    now->entities.items = entities + forgotten;
    now->entities.count = count - forgotten;
}

static void list_resources(qn_write_back *w, const QuoinDropped *old, QuoinDropped *now) {
    uint64_t *ids = QN_SCRATCH(w->load, uint64_t, (size_t)old->resources.count + w->changes.count);
    if (ids == NULL) {
        return;
    }
    now->resources.items = ids;
    for (uint32_t i = 0; i < old->resources.count; i++) {
        const qn_component resource = {.id = old->resources.items[i]};
        const qn_component_info *info = qn_component_get_info(w->world, resource);
        if (info != NULL && !qn_is_changed(w, QN_NO_INDEX, info)) {
            ids[now->resources.count++] = resource.id;
        }
    }
    for (uint32_t i = 0; i < w->changes.count; i++) {
        const qn_found_change *change = &w->changes.items[i];
        if (change->kind == QN_SCENE_REMOVE && change->index == QN_NO_INDEX) {
            ids[now->resources.count++] = change->info->component.id;
        }
    }
}

static bool is_empty(const QuoinDropped *dropped) {
    return dropped->entities.count == 0 && dropped->resources.count == 0;
}

bool qn_store_record_and_drops(qn_write_back *w, qn_edit *edit, const qn_record *record) {
    const qn_component_info *info = qn_component_get_info(w->world, QN_ID(QuoinDropped));
    const qn_history_info history = qn_history_get_info(w->world);
    const QuoinDropped old = qn_scene_drops(w);
    QuoinDropped dropped = {0};
    if ((history.count > 0 || history.recording) && (info == NULL || is_ours(info))) {
        list_entities(w, &old, &dropped);
        list_resources(w, &old, &dropped);
    }
    const qn_value values[] = {{qn_record_component(), sizeof *record, record},
                               {QN_ID(QuoinDropped), sizeof dropped, &dropped}};
    const bool has_drops = !is_empty(&old) || !is_empty(&dropped);
    const qn_component_desc desc = {.type = QN_TYPE(QuoinDropped), .is.transient = true};
    if (w->load->stopped) {
        return false;
    }
    if ((has_drops && info == NULL && qn_edit_register(edit, &desc) == NULL) ||
        qn_edit_entity(edit, w->scene.record, values, has_drops ? 2 : 1, NULL, 0) != QN_OK) {
        return qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
    }
    return true;
}
