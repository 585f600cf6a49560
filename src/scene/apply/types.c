#include "scene/apply/types.h"
#include "scene/apply/values.h"
#include "scene/resolve/type/catalog.h"

static const qn_kept_type *type_at(const qn_scene_patch *patch, uint32_t index) {
    return patch->old.types.items + index;
}

// Values are numbered first, and then links.
static qn_kept_value value_at(const qn_record *old, uint32_t number) {
    return number < old->values.count ? old->values.items[number]
                                      : old->links.items[number - old->values.count].value;
}

static qn_component component_of(const qn_scene_patch *patch, uint32_t number) {
    const char *name = type_at(patch, value_at(&patch->old, number).type)->name;
    return qn_component_id(name, strlen(name));
}

static void add_old_value(qn_scene_patch *patch, qn_entity entity, qn_entity target,
                          uint32_t number) {
    qn_sorted_add(patch->load, &patch->old_values, entity, component_of(patch, number).id, target,
                  number);
}

static void list_old_values(qn_scene_patch *patch) {
    const qn_record *old = &patch->old;
    const qn_world *world = patch->load->world;
    for (uint32_t i = 0; i < old->keys.entries.count; i++) {
        qn_range range = qn_values_of(&old->keys, old->first_resource, i);
        for (uint32_t number = range.first; number < range.end; number++) {
            add_old_value(patch, qn_keys_at(&old->keys, i)->entity, 0, number);
        }
    }
    for (uint32_t number = old->first_resource; number < old->values.count; number++) {
        if (qn_component_get_info(world, component_of(patch, number)) != NULL) {
            add_old_value(patch, qn_resource_entity_id(world, component_of(patch, number)), 0,
                          number);
        }
    }
    for (uint32_t i = 0; i < old->links.count; i++) {
        const qn_kept_link *link = old->links.items + i;
        add_old_value(patch, qn_patch_old_target(patch, link->source),
                      qn_patch_old_target(patch, link->target), old->values.count + i);
    }
    qn_sorted_sort(&patch->old_values);
}

// Whether a migration may drop a value that the changed type cannot hold. If the previous file gave
// it, the new file cannot say the same, so the reload will write or remove it and nothing of the
// game's is lost. With `reset` that goes for whatever the game has made of such a value.
static bool is_overwritten(const qn_unfit_value *unfit, void *context) {
    qn_scene_patch *patch = context;
    if (patch->old_values.count == 0) {
        list_old_values(patch);
    }
    uint32_t number =
        qn_sorted_find(&patch->old_values, unfit->entity, unfit->component.id, unfit->target);
    if (number == QN_NO_INDEX || value_at(&patch->old, number).data == QN_NO_INDEX) {
        return false;
    }
    qn_kept_value kept = value_at(&patch->old, number);
    return patch->desc->reset || qn_patch_equals_recorded(patch, kept, unfit->type, unfit->value);
}

static bool edit_types(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_description *description = patch->description;
    for (uint32_t i = 0; i < description->redefined.count; i++) {
        if (qn_load_failed(load)) {
            break;
        }
        const qn_described_type *type = qn_type_at(description, description->redefined.items[i]);
        bool changed = false;
        if (qn_edit_migrate(patch->edit, type->type, (qn_waiver){is_overwritten, patch},
                            &changed) != QN_OK) {
            return qn_load_fail_from_core(load, qn_load_enter_file(load, type->where), NULL);
        }
        if (changed) {
            qn_patch_add_change(
                patch, (qn_scene_change){.kind = QN_SCENE_MIGRATE, .component = type->component},
                QN_NO_INDEX);
        }
    }
    // This goes on after earlier problems, to report a type that the world refuses as well.
    for (uint32_t i = 0; i < description->types.count; i++) {
        const qn_described_type *type = qn_type_at(description, i);
        if (type->is_new &&
            qn_edit_register(patch->edit,
                             &(qn_component_desc){.type = type->type, .is = type->is}) == NULL) {
            return qn_load_fail_from_core(load, qn_load_enter_file(load, type->where), NULL);
        }
    }
    return !qn_load_failed(load);
}

// Finds what each of the old record's types is called now, since it may have been renamed.
static void trace_old_type(qn_scene_patch *patch, uint32_t index) {
    const qn_description *description = patch->description;
    const qn_kept_type *kept = &patch->old.types.items[index];
    qn_old_type *old = &patch->old_types[index];
    old->info = qn_find_registered(patch->load->world, kept->name);
    if (old->info == NULL) {
        return;
    }
    for (uint32_t i = 0; i < description->types.count; i++) {
        const qn_described_type *type = qn_type_at(description, i);
        if (type->component.id == old->info->component.id) {
            old->now = i;
            old->same = qn_record_has_schema(patch->load, &patch->old, kept->schema, type->type);
            return;
        }
    }
}

bool qn_patch_types(qn_scene_patch *patch) {
    if (!edit_types(patch)) {
        return false;
    }
    for (uint32_t i = 0; i < patch->old.types.count; i++) {
        trace_old_type(patch, i);
    }
    return !qn_load_failed(patch->load);
}
