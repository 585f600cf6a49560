#include "scene/apply/types.h"
#include "scene/apply/waiver.h"
#include "scene/resolve/type/catalog.h"

// Notes that the type is to be its file's.
static void claim(qn_scene_patch *patch, const qn_described_type *type) {
    const uint64_t file = qn_owner_of_path(type->where.file);
    qn_claimed_type claimed = {{type->component.id, file}, {type->component.id, file}};
    if (patch->desc->text != NULL && strcmp(type->where.file, patch->load->top_name) == 0) {
        claimed.after.file = patch->description->files.items[0].hash;
        claimed.before.file = claimed.after.file;
        if (patch->old.files.count > 0) {
            claimed.before.file = patch->old.files.items[0].hash;
        }
    }
    qn_load_push(patch->load, &patch->claimed, claimed);
}

static void keep_claims(void *context) {
    const qn_scene_patch *patch = context;
    const qn_world *world = patch->load->world;
    for (uint32_t i = 0; i < patch->claimed.count; i++) {
        const qn_claimed_type *claimed = &patch->claimed.items[i];
        // The type has passed to another file, which had described it alike.
        if (!qn_type_is_owned_by(world, claimed->before)) {
            qn_type_owners_forget(world, claimed->before.component);
        }
        qn_type_owners_add(world, claimed->before);
        qn_type_owners_add(world, claimed->after);
    }
}

bool qn_patch_claim_types(qn_scene_patch *patch) {
    if (patch->claimed.count == 0) {
        return true;
    }
    qn_edit_when_sure(patch->edit, keep_claims, patch);
    return qn_type_owners_reserve(patch->load, 2 * (size_t)patch->claimed.count);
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
        qn_scene_waiver waiver = {.patch = patch, .type = type};
        const qn_status status = qn_edit_migrate(
            patch->edit, type->type, (qn_waiver){qn_scene_waiver_covers, &waiver}, &changed);
        qn_scene_waiver_free(&waiver);
        if (status != QN_OK) {
            return qn_load_fail_from_core(load, qn_load_enter_file(load, type->where), NULL);
        }
        if (changed) {
            claim(patch, type);
            qn_patch_add_change(
                patch, (qn_scene_change){.kind = QN_SCENE_MIGRATE, .component = type->component},
                QN_NO_INDEX);
        }
    }
    // This goes on after earlier problems, to report a type that the world refuses as well.
    for (uint32_t i = 0; i < description->types.count; i++) {
        const qn_described_type *type = qn_type_at(description, i);
        if (!type->is_new) {
            continue;
        }
        claim(patch, type);
        if (qn_edit_register(patch->edit,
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

bool qn_patch_trace_types(qn_scene_patch *patch) {
    for (uint32_t i = 0; i < patch->old.types.count; i++) {
        trace_old_type(patch, i);
    }
    return !qn_load_failed(patch->load);
}

bool qn_patch_types(qn_scene_patch *patch) {
    return edit_types(patch) && qn_patch_trace_types(patch);
}
