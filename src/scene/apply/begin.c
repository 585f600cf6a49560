#include "scene/apply/begin.h"
#include "scene/apply/types.h"
#include "scene/common/dictionary.h"

// Those that are given now come before those that were given earlier.
static bool binding_at(const qn_scene_patch *patch, size_t index, qn_kept_binding *binding) {
    const qn_scene_desc *desc = patch->desc;
    if (index < desc->binding_count) {
        *binding = (qn_kept_binding){desc->bindings[index].name, desc->bindings[index].entity};
        return true;
    }
    index -= desc->binding_count;
    if (index >= patch->old.bindings.count) {
        return false;
    }
    *binding = patch->old.bindings.items[index];
    return true;
}

static void fail_unbound(const qn_scene_patch *patch, const qn_described_binding *use) {
    qn_suggestion suggestion = {.wanted = use->name, .length = strlen(use->name)};
    qn_kept_binding known;
    for (size_t i = 0; binding_at(patch, i, &known); i++) {
        qn_suggestion_offer(&suggestion, known.name);
    }
    qn_load_fail_unknown(patch->load, qn_load_enter_file(patch->load, use->where), "binding",
                         &suggestion);
}

// Fills the new record's bindings: first one for each use, and then the others, since an edit may
// come to use them. A use that is not bound is left without a name.
static bool collect_bindings(qn_scene_patch *patch, qn_dictionary *by_name) {
    qn_load *load = patch->load;
    const qn_described_binding *uses = patch->description->bindings.items;
    const uint32_t use_count = patch->description->bindings.count;
    // Reserved in full, as the dictionary points into the list.
    size_t most = use_count + patch->desc->binding_count + patch->old.bindings.count;
    if (!qn_load_reserve(load, &patch->made.bindings, most)) {
        return false;
    }
    qn_kept_binding *kept = patch->made.bindings.items;
    for (uint32_t i = 0; i < use_count; i++) {
        kept[patch->made.bindings.count++] = (qn_kept_binding){0};
        if (!qn_dictionary_set(load, by_name, uses[i].name, &kept[i])) {
            return false;
        }
    }
    qn_kept_binding given;
    for (size_t i = 0; binding_at(patch, i, &given); i++) {
        qn_kept_binding *known = qn_dictionary_get(by_name, given.name);
        if (known == NULL) {
            known = &kept[patch->made.bindings.count++];
            *known = given;
            qn_dictionary_set(load, by_name, given.name, known);
        } else if (known->name == NULL) {
            *known = given;
            // An entity that was bound earlier may well have died since. That is no mistake.
            bool is_given_now = i < patch->desc->binding_count;
            if (is_given_now && given.entity != 0 && !qn_alive(load->world, given.entity)) {
                qn_load_fail(load, qn_load_enter_file(load, uses[known - kept].where),
                             QN_ERROR_DEAD, "'@%.100s' is bound to a dead entity", given.name);
            }
        }
        if (load->stopped) {
            return false;
        }
    }
    return true;
}

// Gives each binding that the files use its handle.
static void bind_uses(qn_scene_patch *patch) {
    const qn_description *description = patch->description;
    for (uint32_t i = 0; i < description->bindings.count; i++) {
        const qn_described_binding *use = &description->bindings.items[i];
        qn_kept_binding *kept = &patch->made.bindings.items[i];
        if (kept->name == NULL && !patch->desc->allow_unbound) {
            fail_unbound(patch, use);
        }
        if (patch->load->stopped) {
            return;
        }
        kept->name = use->name;
        patch->targets[description->keys.entries.count + i] = kept->entity;
    }
}

static void look_up_bindings(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    qn_dictionary by_name = {0};
    if (collect_bindings(patch, &by_name)) {
        bind_uses(patch);
    }
    qn_dictionary_free(load->heap, &by_name);
    load->name = load->top_name;
    if (patch->desc->under != 0 && !qn_alive(load->world, patch->desc->under)) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_DEAD, "the host entity is dead");
    }
}

// A sound description has a ChildOf link for every entity.
static void find_parent_links(qn_scene_patch *patch) {
    const qn_description *description = patch->description;
    for (uint32_t i = 0; i < description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(description, i);
        if (qn_type_at(description, link->value.type)->component.id == QN_ID(ChildOf).id) {
            patch->parent_links[link->source] = i;
        }
    }
}

static bool take_memory(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    uint32_t count = patch->description->keys.entries.count;
    patch->made.keys = patch->description->keys;
    patch->targets =
        QN_SCRATCH(load, qn_entity, (size_t)count + patch->description->bindings.count);
    patch->outcomes = QN_SCRATCH(load, uint8_t, count);
    patch->parent_links = QN_SCRATCH(load, uint32_t, count);
    patch->old_types = QN_SCRATCH(load, qn_old_type, patch->old.types.count);
    if (load->stopped) {
        return false;
    }
    for (uint32_t i = 0; i < patch->old.types.count; i++) {
        patch->old_types[i] = (qn_old_type){.now = QN_NO_INDEX};
    }
    return true;
}

bool qn_patch_begin(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    if (!take_memory(patch)) {
        return false;
    }
    look_up_bindings(patch);
    patch->edit = qn_edit_begin(load->world);
    if (patch->edit == NULL) {
        return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    if (!qn_load_failed(load)) {
        find_parent_links(patch);
    }
    return qn_patch_types(patch);
}

bool qn_patch_begin_beside(qn_scene_patch *patch, const qn_scene_patch *first) {
    const qn_description *description = patch->description;
    assert(description->bindings.count == first->description->bindings.count);
    if (!take_memory(patch)) {
        return false;
    }
    for (uint32_t i = 0; i < description->bindings.count; i++) {
        patch->targets[description->keys.entries.count + i] = first->made.bindings.items[i].entity;
    }
    find_parent_links(patch);
    return qn_patch_trace_types(patch);
}
