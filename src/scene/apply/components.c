// Deciding which components and resources to add, write and remove.
#include "scene/apply/audience.h"
#include "scene/apply/drop.h"

// One entity, or all the resources.
typedef struct holder {
    uint32_t index; // QN_NO_INDEX for the resources
    qn_range now;
    qn_range before;
    qn_list values;  // qn_value, to set
    qn_list removed; // qn_component
} holder;

static const qn_described_value *value_at(const qn_stage *stage, uint32_t index) {
    return (const qn_described_value *)stage->description->values.items + index;
}

static qn_kept_value kept_at(const qn_record *record, uint32_t index) {
    return ((const qn_kept_value *)record->values.items)[index];
}

static const void *live_value(const qn_stage *stage, const holder *h, qn_component component,
                              size_t size) {
    const qn_world *world = stage->load->world;
    return h->index == QN_NO_INDEX ? qn_get_resource_id(world, component, size)
           : stage->fates[h->index] == QN_FATE_KEPT
               ? qn_get_id(world, stage->targets[h->index], component, size)
               : NULL;
}

static void set(qn_stage *stage, holder *h, qn_value value, qn_scene_change_kind kind) {
    qn_value *added = QN_APPEND(stage->load, &h->values, qn_value);
    if (added != NULL) {
        *added = value;
    }
    if (h->index == QN_NO_INDEX || stage->fates[h->index] == QN_FATE_KEPT) {
        qn_stage_note(stage, (qn_scene_change){.kind = kind, .component = value.component},
                      h->index);
    }
}

// Whether the file disables the entity in its own right. A saved file gives the tag to all that was
// below an entity that was off, and then says so in QuoinDisabled.
static bool is_own_disabling(const qn_stage *stage, const holder *h, qn_component component) {
    if (component.id != QN_ID(Disabled).id) {
        return false;
    }
    for (uint32_t i = h->now.first; i < h->now.end; i++) {
        const qn_type *type = qn_type_at(stage->description, value_at(stage, i)->type)->type;
        if (strcmp(type->name, "QuoinDisabled") == 0) {
            return false;
        }
    }
    return true;
}

static void weigh_value(qn_stage *stage, holder *h, uint32_t index) {
    const qn_described_value *value = value_at(stage, index);
    const qn_described_type *type = qn_type_at(stage->description, value->type);
    uint32_t old = h->before.first;
    while (old < h->before.end &&
           stage->old_types[kept_at(&stage->old, old).type].now != value->type) {
        old++;
    }
    qn_comparison comparison = {0};
    bool changed =
        old == h->before.end || qn_stage_compare(stage, kept_at(&stage->old, old), value,
                                                 kept_at(&stage->made, index).data, &comparison);
    if (!changed && !stage->desc->reset) {
        return;
    }
    const void *live = live_value(stage, h, type->component, type->type->size);
    // The file has nothing to say of a value that it has never listed.
    bool never_listed =
        value->implied && (old == h->before.end || kept_at(&stage->old, old).data == QN_NO_INDEX);
    qn_value merged;
    if (live == NULL) {
        set(stage, h, qn_stage_give(stage, value), QN_SCENE_ADD);
    } else if (changed && is_own_disabling(stage, h, type->component)) {
        // It may have the tag only from an ancestor. Giving it again makes it the entity's own.
        qn_value *given = QN_APPEND(stage->load, &h->values, qn_value);
        if (given != NULL) {
            *given = qn_stage_give(stage, value);
        }
    } else if (!never_listed && qn_stage_merge(stage, value, comparison, live, &merged)) {
        set(stage, h, merged, QN_SCENE_SET);
    }
}

static bool was_listed(const qn_stage *stage, const holder *h, const qn_component_info *info) {
    for (uint32_t i = h->before.first; i < h->before.end; i++) {
        if (stage->old_types[kept_at(&stage->old, i).type].info == info) {
            return true;
        }
    }
    return false;
}

// Whether a component that the game added requires this one.
static bool game_requires(const qn_stage *stage, const holder *h, qn_component component) {
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(stage->load->world, i)) != NULL; i++) {
        for (size_t j = 0; j < info->required_count; j++) {
            if (info->required[j].id == component.id && !was_listed(stage, h, info) &&
                live_value(stage, h, info->component, info->type->size) != NULL) {
                return true;
            }
        }
    }
    return false;
}

static void weigh_old_value(qn_stage *stage, holder *h, uint32_t index) {
    const qn_old_type *old = &stage->old_types[kept_at(&stage->old, index).type];
    for (uint32_t i = h->now.first; i < h->now.end; i++) {
        if (value_at(stage, i)->type == old->now) {
            return;
        }
    }
    bool present = old->info != NULL && !old->info->is.relation &&
                   live_value(stage, h, old->info->component, old->info->type->size) != NULL;
    bool implied = kept_at(&stage->old, index).data == QN_NO_INDEX;
    qn_component *removed = present && !(implied && game_requires(stage, h, old->info->component))
                                ? QN_APPEND(stage->load, &h->removed, qn_component)
                                : NULL;
    if (removed != NULL) {
        *removed = old->info->component;
        qn_stage_note(stage, (qn_scene_change){.kind = QN_SCENE_REMOVE, .component = *removed},
                      h->index);
    }
}

static bool weigh(qn_stage *stage, holder *h) {
    h->values.count = 0;
    h->removed.count = 0;
    for (uint32_t i = h->now.first; i < h->now.end; i++) {
        weigh_value(stage, h, i);
    }
    for (uint32_t i = h->before.first; i < h->before.end; i++) {
        weigh_old_value(stage, h, i);
    }
    return !qn_load_failed(stage->load);
}

static bool finish(const qn_stage *stage, const holder *h) {
    qn_load_free(stage->load->world, h->values.items);
    qn_load_free(stage->load->world, h->removed.items);
    return !qn_load_failed(stage->load);
}

bool qn_stage_components(qn_stage *stage) {
    qn_load *load = stage->load;
    const qn_description *description = stage->description;
    qn_dropping dropping = {.stage = stage};
    bool has_audiences = qn_world_has_audiences(load->world);
    holder h = {0};
    for (; h.index < description->keys.entries.count && !qn_load_failed(load); h.index++) {
        qn_fate fate = stage->fates[h.index];
        h.now = qn_values_of(&description->keys, description->first_resource, h.index);
        uint32_t former = stage->matching.former[h.index];
        h.before = (qn_range){0, 0};
        if (fate == QN_FATE_KEPT && former != QN_NO_INDEX) {
            h.before = qn_values_of(&stage->old.keys, stage->old.first_resource, former);
        }
        if (!qn_is_there(fate) || !weigh(stage, &h)) {
            continue;
        }
        if (has_audiences && fate == QN_FATE_KEPT &&
            !qn_keep_survivors_audience(&dropping, h.index, &h.values)) {
            break;
        }
        if (h.values.count + h.removed.count > 0 &&
            qn_edit_entity(stage->edit, stage->targets[h.index], h.values.items, h.values.count,
                           h.removed.items, h.removed.count) != QN_OK) {
            qn_load_blame(
                load, qn_load_turn_to(load, ((const qn_spot *)description->spots.items)[h.index]),
                NULL);
        }
    }
    qn_dropping_free(&dropping);
    return finish(stage, &h);
}

bool qn_stage_resources(qn_stage *stage) {
    qn_load *load = stage->load;
    holder h = {.index = QN_NO_INDEX,
                .now = {stage->description->first_resource, stage->description->values.count},
                .before = {stage->old.first_resource, stage->old.values.count}};
    qn_status status = QN_OK;
    bool weighed = weigh(stage, &h);
    for (uint32_t i = 0; weighed && status == QN_OK && i < h.values.count; i++) {
        status = qn_edit_resource(stage->edit, ((const qn_value *)h.values.items)[i]);
    }
    for (uint32_t i = 0; weighed && status == QN_OK && i < h.removed.count; i++) {
        const qn_component *removed = (const qn_component *)h.removed.items + i;
        status = qn_edit_entity(stage->edit, qn_resource_entity_id(load->world, *removed), NULL, 0,
                                removed, 1);
    }
    if (status != QN_OK) {
        qn_load_blame(load, QN_NOWHERE, NULL);
    }
    return finish(stage, &h);
}
