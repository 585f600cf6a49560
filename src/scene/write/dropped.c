#include "scene/write/dropped.h"

#include <quoin/history.h>

QN_COMPONENT(QuoinDropped, (qn_entity, entities, QN_LIST));

// A script may have registered the name as something else.
static bool is_ours(const qn_component_info *info) {
    const qn_type *type = info->type;
    return !info->is.relation && type->size == sizeof(QuoinDropped) && type->count == 1 &&
           type->fields[0].type->kind == QN_KIND_LIST &&
           type->fields[0].type->element->kind == QN_KIND_ENTITY;
}

qn_list qn_dropped_entities(const qn_write_back *w) {
    const qn_component_info *info = qn_component_get_info(w->world, QN_ID(QuoinDropped));
    if (info == NULL || !is_ours(info) || !qn_has(w->world, w->scene.record, QuoinDropped)) {
        return (qn_list){0};
    }
    const QuoinDropped *dropped = qn_get(w->world, w->scene.record, QuoinDropped);
    return (qn_list){dropped->entities.items, dropped->entities.count, 0};
}

// Those that this write-back does not put back, and then those that it drops.
static qn_list list_drops(qn_write_back *w, qn_list old) {
    const qn_entity *earlier = old.items;
    qn_entity *entities = QN_SCRATCH(w->load, qn_entity, (size_t)old.count + w->changes.count);
    uint32_t count = 0;
    if (entities == NULL) {
        return (qn_list){0};
    }
    for (uint32_t i = 0; i < old.count; i++) {
        if (qn_index_of(w, earlier[i]) == QN_NO_INDEX) {
            entities[count++] = earlier[i];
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
    return (qn_list){entities + forgotten, count - forgotten, 0};
}

bool qn_store_record_and_drops(qn_write_back *w, qn_edit *edit, const qn_record *record) {
    const qn_component_info *info = qn_component_get_info(w->world, QN_ID(QuoinDropped));
    const qn_history_info history = qn_history_get_info(w->world);
    const qn_list old = qn_dropped_entities(w);
    QuoinDropped dropped = {{0}};
    if ((history.count > 0 || history.recording) && (info == NULL || is_ours(info))) {
        const qn_list now = list_drops(w, old);
        dropped.entities.items = now.items;
        dropped.entities.count = now.count;
    }
    const qn_value values[] = {{qn_record_component(), sizeof *record, record},
                               {QN_ID(QuoinDropped), sizeof dropped, &dropped}};
    const bool has_drops = old.count > 0 || dropped.entities.count > 0;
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
