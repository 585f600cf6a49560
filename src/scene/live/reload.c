#include "scene/live/reload.h"
#include "scene/apply/begin.h"
#include "scene/apply/new_record.h"
#include "scene/apply/prefab.h"
#include "scene/live/catch_up.h"
#include "scene/live/identity.h"
#include "scene/live/in_place.h"
#include "scene/match/records.h"

#include "sdk/restore.h"

#include <xxhash.h>

static bool add_group(qn_live_reload *reload, qn_scene scene) {
    qn_load *load = reload->patch->load;
    const qn_instance_group group = {.scene = scene,
                                     .record = *qn_scene_record(load->world, scene),
                                     .state = *qn_prefab_state_of(load->world, scene.record)};
    if (!qn_record_is_sound(&group.record) ||
        !qn_prefab_state_is_sound(&group.state, &group.record)) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID, "the prefab's record is damaged");
    }
    return qn_load_push(load, &reload->groups, group);
}

static bool list_groups(qn_live_reload *reload) {
    qn_load *load = reload->patch->load;
    const qn_scene own = *reload->scene;
    if (own.record == 0) {
        return true;
    }
    // This puts the tables in the order of iteration, which observers will hear the writes in.
    if (qn_view_slots(load->world, "reload a prefab", &(qn_slot_view){0}) != QN_OK) {
        return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    if (!add_group(reload, own)) {
        return false;
    }
    const qn_instance_group *first = &reload->groups.items[0];
    const qn_prefab_identity identity = qn_identity_of_record(&first->record, &first->state);
    qn_scene twin = qn_prefab_find(load->world, &identity, (qn_scene){0});
    for (; twin.record != 0; twin = qn_prefab_find(load->world, &identity, twin)) {
        if (twin.record != own.record && !add_group(reload, twin)) {
            return false;
        }
    }
    return true;
}

// Whether the description has the record's links, which have been checked before.
static bool has_same_links(const qn_description *description, const qn_record *record) {
    if (description->links.count != record->links.count ||
        description->keys.entries.count != record->keys.entries.count) {
        return false;
    }
    for (uint32_t i = 0; i < record->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(description, i);
        const qn_kept_link *kept = &record->links.items[i];
        const qn_described_type *type = qn_type_at(description, link->value.type);
        if (link->source != kept->source || link->target != kept->target ||
            strcmp(type->type->name, record->types.items[kept->value.type].name) != 0) {
            return false;
        }
    }
    return true;
}

static bool check_new_links(const qn_scene_patch *patch) {
    // Two bindings may have come to mean one entity.
    const bool is_checked = !qn_load_failed(patch->load) &&
                            patch->description->bindings.count == 0 &&
                            has_same_links(patch->description, &patch->old);
    return is_checked || qn_patch_check_links(patch);
}

static bool note_bare(qn_live_reload *reload, const qn_described_value *value, bool is_spawned) {
    const qn_scene_patch *patch = reload->patch;
    const qn_type *type = qn_described_type_of(patch->description, value);
    if (is_spawned && value->data != NULL && (type->traits & QN_TRAIT_UNIQUE) != 0) {
        return qn_load_fail(patch->load, QN_NOWHERE, QN_ERROR_INVALID,
                            "%s has a `free` hook but no `copy` hook, so a prefab can have it only "
                            "with its defaults",
                            type->name);
    }
    reload->state.bare.items[reload->state.bare.count++] = value->data == NULL;
    return true;
}

static bool list_bare(qn_live_reload *reload) {
    const qn_description *description = reload->patch->description;
    reload->state.bare.items = QN_SCRATCH(
        reload->patch->load, bool, (size_t)description->values.count + description->links.count);
    if (reload->state.bare.items == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < description->values.count; i++) {
        if (!note_bare(reload, &description->values.items[i], i < description->first_resource)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < description->links.count; i++) {
        if (!note_bare(reload, &qn_described_link_at(description, i)->value, true)) {
            return false;
        }
    }
    return true;
}

// A new node's number follows from its key, so that the same edit gives the same numbers again.
static bool number_nodes(qn_live_reload *reload) {
    qn_load *load = reload->patch->load;
    const qn_keys *keys = &reload->patch->description->keys;
    const qn_instance_group *own = reload->groups.count > 0 ? &reload->groups.items[0] : NULL;
    const uint32_t old_count = own != NULL ? own->state.nodes.count : 0;
    uint32_t *nodes = QN_SCRATCH(load, uint32_t, keys->entries.count);
    qn_map taken = {0};
    if (nodes == NULL ||
        !qn_load_allocated(load,
                           qn_map_reserve(load->heap, &taken, keys->entries.count + old_count))) {
        return false;
    }
    for (uint32_t i = 0; i < old_count; i++) {
        qn_map_put(&taken, own->state.nodes.items[i], 0);
    }
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        if (own != NULL && own->matching.old_of[i] != QN_NO_INDEX) {
            nodes[i] = own->state.nodes.items[own->matching.old_of[i]];
            continue;
        }
        const qn_key *key = qn_keys_at(keys, i);
        const char *text = qn_keys_text(keys, key->key);
        const uint32_t parent = key->parent != QN_NO_INDEX ? nodes[key->parent] : 0;
        nodes[i] = (uint32_t)XXH3_64bits_withSeed(text, strlen(text), parent);
        while (qn_map_get(&taken, nodes[i]) != QN_NO_INDEX) {
            nodes[i]++;
        }
        qn_map_put(&taken, nodes[i], 0);
    }
    qn_map_free(load->heap, &taken);
    reload->state.nodes.items = nodes;
    reload->state.nodes.count = keys->entries.count;
    return true;
}

// A digest of all that a template is made from, but for handles. It is the same on every platform.
static uint64_t version_of(const qn_record *record, const qn_prefab_state *state) {
    uint64_t hash = qn_hash_step(XXH3_64bits(record->data.items, record->data.count), state->root);
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        const uint32_t first_value = qn_keys_at(&record->keys, i)->first_value;
        hash = qn_hash_step(qn_hash_step(hash, state->nodes.items[i]), first_value);
    }
    for (uint32_t i = 0; i < record->values.count; i++) {
        const qn_kept_value *value = &record->values.items[i];
        hash = qn_hash_step(qn_hash_step(hash, value->type), value->data);
    }
    for (uint32_t i = 0; i < record->links.count; i++) {
        const qn_kept_link *link = &record->links.items[i];
        hash = qn_hash_step(qn_hash_step(hash, link->source), link->target);
        hash = qn_hash_step(qn_hash_step(hash, link->value.type), link->value.data);
    }
    for (uint32_t i = 0; i < state->bare.count; i++) {
        hash = qn_hash_step(hash, state->bare.items[i]);
    }
    return qn_hash_step(qn_hash_step(hash, record->first_resource), record->bindings.count);
}

static uint64_t source_of(const qn_live_reload *reload) {
    if (reload->groups.count > 0) {
        return reload->groups.items[0].state.source;
    }
    if (reload->copies.former != NULL) {
        return reload->copies.former->state.source;
    }
    return qn_identity_of_desc(reload->patch->desc).source;
}

static bool make_state(qn_live_reload *reload) {
    const qn_scene_patch *patch = reload->patch;
    qn_prefab_state *state = &reload->state;
    *state = (qn_prefab_state){
        .source = source_of(reload), .host = patch->desc->under, .root = qn_patch_find_root(patch)};
    if (state->root == QN_NO_INDEX) {
        return false;
    }
    for (uint32_t i = 0; i < reload->groups.count; i++) {
        qn_instance_group *group = &reload->groups.items[i];
        if (!qn_match_prefabs(patch->load, &group->record, &patch->made,
                              (qn_root_pair){group->state.root, state->root}, &group->matching)) {
            return false;
        }
    }
    if (!list_bare(reload) || !number_nodes(reload)) {
        return false;
    }
    state->version = version_of(&patch->made, state);
    return true;
}

static bool choose_edition(qn_live_reload *reload) {
    qn_prefab_state *state = &reload->state;
    if (reload->groups.count == 0) {
        state->edition = state->version;
        return true;
    }
    const qn_instance_group *own = &reload->groups.items[0];
    state->edition = own->state.edition;
    return own->state.version == state->version ||
           qn_remember_reload(reload->patch->load, own, &reload->patch->made, state);
}

static bool patch_instances(qn_live_reload *reload) {
    qn_scene_patch *patch = reload->patch;
    for (uint32_t i = 0; i < reload->groups.count; i++) {
        qn_instance_group *group = &reload->groups.items[i];
        const bool is_in_place = i == 0 && qn_patch_in_place(patch, &reload->state, group);
        if (!is_in_place) {
            qn_group_list_roots(patch->load, group, false);
        }
        if (qn_load_failed(patch->load) || !qn_group_sort_roots(patch->load, group)) {
            return false;
        }
    }
    return qn_crowd_patch(&reload->crowd, patch, &reload->state, &reload->groups);
}

// The twins' instances have passed to the record, so those go.
static bool despawn_twins(const qn_live_reload *reload) {
    for (uint32_t i = 1; i < reload->groups.count; i++) {
        if (qn_edit_despawn(reload->patch->edit, reload->groups.items[i].scene.record) != QN_OK) {
            return qn_load_fail_from_core(reload->patch->load, QN_NOWHERE, NULL);
        }
    }
    return true;
}

// False if a call into the core failed.
static bool store_prefab(const qn_live_reload *reload) {
    qn_scene_patch *patch = reload->patch;
    qn_world *world = patch->load->world;
    qn_entity *entity = &reload->scene->record;
    if (reload->copies.next != NULL &&
        !qn_prefab_copy_fill(world, reload->copies.next, &patch->made, &reload->state)) {
        return false;
    }
    if (*entity == 0) {
        *entity = qn_edit_spawn(patch->edit);
    } else if (qn_value_equal(qn_record_registered_type(world), &patch->old, &patch->made) &&
               reload->groups.items[0].state.host == reload->state.host) {
        return true;
    }
    const qn_value values[] = {{qn_record_component(), sizeof patch->made, &patch->made},
                               {qn_prefab_component(), sizeof reload->state, &reload->state}};
    return *entity != 0 &&
           qn_edit_entity(patch->edit, *entity, values, QN_COUNT_OF(values), NULL, 0) == QN_OK;
}

static bool register_live_components(const qn_scene_patch *patch) {
    qn_load *load = patch->load;
    if (!qn_record_register(load->world, patch->edit) ||
        !qn_live_components_register(load->world, patch->edit)) {
        return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    if (!qn_live_components_fit(load->world)) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_CONFLICT,
                            "QuoinPrefab or QuoinInstance is registered with another layout");
    }
    return true;
}

bool qn_live_prepare(qn_live_reload *reload) {
    qn_scene_patch *patch = reload->patch;
    if (!list_groups(reload) || !check_new_links(patch) || !qn_patch_begin(patch)) {
        return false;
    }
    if (!register_live_components(patch) || !qn_patch_make_record(patch) || !make_state(reload) ||
        !choose_edition(reload) || !qn_patch_prefab_resources(patch)) {
        return false;
    }
    // Despawns come before the instances' links, after whose ordering no link may be cut.
    if (!despawn_twins(reload) || !patch_instances(reload)) {
        return false;
    }
    return store_prefab(reload) || qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
}

void qn_live_end(qn_live_reload *reload) {
    const qn_heap *heap = reload->patch->load->heap;
    if (reload->patch->description->pool.delivered) {
        qn_patch_report(&reload->crowd.patch);
    }
    qn_crowd_free(&reload->crowd);
    for (uint32_t i = 0; i < reload->groups.count; i++) {
        qn_heap_free(heap, reload->groups.items[i].roots.items);
    }
    qn_heap_free(heap, reload->groups.items);
}
