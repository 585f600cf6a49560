#include "scene/live/catch_up.h"
#include "scene/live/crowd.h"
#include "scene/live/describe.h"
#include "scene/live/past.h"

// The instances of one prefab that are of one other version.
typedef struct stragglers {
    qn_live_past *past;
    qn_instance_group group; // has that version, and the roots
} stragglers;

// The index of the instance's version if that is kept and is not its prefab's, or else QN_NO_INDEX.
static uint32_t stale_version(const qn_world *world, const qn_live_past *past,
                              const qn_instance_state *instance) {
    const qn_prefab_state *prefab = qn_prefab_state_of(world, instance->prefab);
    if (prefab == NULL || prefab->edition == instance->edition) {
        return QN_NO_INDEX;
    }
    return qn_live_past_find(past, prefab->source, instance->edition);
}

static bool find_straggler(const qn_world *world, stragglers *found) {
    for (qn_holders roots = {world, .component = qn_instance_component()};
         qn_holders_next(&roots);) {
        const qn_instance_state *states = qn_instance_state_of(world, roots.entities[0]);
        for (uint32_t i = 0; i < roots.count; i++) {
            const uint32_t version = stale_version(world, found->past, &states[i]);
            qn_instance instance;
            if (version != QN_NO_INDEX && qn_instance_find(world, roots.entities[i], &instance)) {
                const qn_prefab_copy *copy = &found->past->versions.items[version];
                found->group = (qn_instance_group){
                    .scene = {states[i].prefab}, .record = copy->record, .state = copy->state};
                return true;
            }
        }
    }
    return false;
}

// A node keeps its number through the versions, and the root is the root whatever its number.
static bool match_nodes(qn_load *load, qn_instance_group *group, const qn_prefab_state *now) {
    const qn_prefab_state *old = &group->state;
    qn_matching *matching = &group->matching;
    *matching = (qn_matching){QN_SCRATCH(load, uint32_t, now->nodes.count),
                              QN_SCRATCH(load, uint32_t, old->nodes.count), now->nodes.count};
    qn_map by_node = {0};
    if (matching->old_of == NULL || matching->new_of == NULL ||
        !qn_load_allocated(load, qn_map_reserve(load->heap, &by_node, old->nodes.count))) {
        return false;
    }
    for (uint32_t i = 0; i < old->nodes.count; i++) {
        matching->new_of[i] = QN_NO_INDEX;
        qn_map_put(&by_node, old->nodes.items[i], i);
    }
    memset(matching->old_of, 0xFF, now->nodes.count * sizeof(uint32_t)); // QN_NO_INDEX throughout
    qn_matching_pair(matching, now->root, old->root);
    for (uint32_t i = 0; i < now->nodes.count; i++) {
        const uint32_t former = qn_map_get(&by_node, now->nodes.items[i]);
        if (former != QN_NO_INDEX) {
            qn_matching_pair(matching, i, former);
        }
    }
    qn_map_free(load->heap, &by_node);
    return true;
}

// ---- Members that go and come again ----
//
// An undo of a reload takes a member from an instance that the edit does not know, and the redo
// gives it a new one. Later edits may know the old, so they are told of its successor.

static bool note_lost_members(qn_load *load, const stragglers *s) {
    const qn_instance_group *group = &s->group;
    for (uint32_t i = 0; i < group->roots.count; i++) {
        const qn_entity root = group->roots.items[i];
        const qn_instance instance = {root, &group->record, &group->state,
                                      qn_instance_state_of(load->world, root)};
        for (uint32_t j = 0; j < group->state.nodes.count; j++) {
            qn_lost_member lost = {root, {.node = group->state.nodes.items[j]}};
            if (group->matching.new_of[j] == QN_NO_INDEX &&
                qn_instance_entity(&instance, j, &lost.member.entity) &&
                !qn_load_push(load, &s->past->lost, lost)) {
                return false;
            }
        }
    }
    return true;
}

static qn_entity member_of(const qn_instance_state *instance, uint32_t node) {
    for (uint32_t i = 0; i < instance->members.count; i++) {
        if (instance->members.items[i].node == node) {
            return instance->members.items[i].entity;
        }
    }
    return 0;
}

// It forgets those whose root is gone too, so the list is never longer than all members.
static qn_status tell_of_successors(qn_world *world, qn_live_past *past) {
    if (past->lost.count == 0) {
        return QN_OK;
    }
    qn_succession *pairs = qn_memory_resize(world, NULL, past->lost.count * sizeof *pairs);
    if (pairs == NULL) {
        return QN_ERROR_MEMORY;
    }
    size_t count = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < past->lost.count; i++) {
        const qn_lost_member lost = past->lost.items[i];
        const qn_instance_state *instance =
            qn_instance_state_of(world, qn_history_resolve(world, lost.root));
        // It is alive if the edit that was to take it has failed.
        if (instance == NULL || qn_alive(world, lost.member.entity)) {
            continue;
        }
        const qn_entity successor = member_of(instance, lost.member.node);
        if (successor == 0) {
            past->lost.items[kept++] = lost;
        } else if (qn_alive(world, successor) &&
                   qn_history_resolve(world, lost.member.entity) == lost.member.entity) {
            pairs[count++] = (qn_succession){lost.member.entity, successor};
        }
    }
    past->lost.count = kept;
    const qn_status status = qn_history_succeed(world, pairs, count);
    qn_heap_free(qn_world_heap(world), pairs);
    return status;
}

// ---- Reloading ----

static bool prepare_stragglers(qn_scene_patch *prefab, const qn_prefab_state *state, stragglers *s,
                               qn_crowd *crowd) {
    qn_load *load = prefab->load;
    if (!qn_describe_prefab(load, &prefab->made, state, prefab->description) ||
        !qn_group_list_roots(load, &s->group, true) || !qn_group_sort_roots(load, &s->group) ||
        !match_nodes(load, &s->group, state) || !note_lost_members(load, s)) {
        return false;
    }
    prefab->edit = qn_edit_begin(load->world);
    if (prefab->edit == NULL) {
        return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    return qn_crowd_patch(crowd, prefab, state, &(qn_instance_groups){&s->group, 1, 1});
}

static qn_status reload_stragglers(qn_world *world, stragglers *s) {
    const qn_record *record = qn_scene_record(world, s->group.scene);
    const qn_prefab_state *state = qn_prefab_state_of(world, s->group.scene.record);
    const qn_scene_desc desc = {.under = qn_alive(world, state->host) ? state->host : 0};
    qn_load load;
    qn_load_begin(&load, world, record->path[0] != '\0' ? record->path : "<text>");
    qn_description description = {0};
    qn_scene_patch prefab = {
        .load = &load, .description = &description, .desc = &desc, .made = *record};
    qn_crowd crowd = {0};
    const bool prepared = prepare_stragglers(&prefab, state, s, &crowd) && !qn_load_failed(&load);
    if (!prepared && prefab.edit != NULL) {
        qn_edit_cancel(prefab.edit);
    }
    // The load ends first, so that the world hears of its observers' failures as usual.
    qn_status status = qn_load_end(&load, NULL);
    if (prepared) {
        status = qn_edit_commit(prefab.edit);
    }
    qn_crowd_free(&crowd);
    qn_prefab_description_free(world, &description);
    qn_heap_free(load.heap, s->group.roots.items);
    return status;
}

// ---- Instances that are a scene's ----

// The entity that has the `from` for a saved instance, or null.
static qn_entity holder_of_saved(const qn_world *world, qn_saved_instance saved) {
    if (!qn_alive(world, saved.scene.record) ||
        !qn_has_id(world, saved.scene.record, qn_record_component())) {
        return 0;
    }
    const qn_record *record = qn_scene_record(world, saved.scene);
    for (uint32_t i = 0; record != NULL && i < record->keys.entries.count; i++) {
        const qn_key *key = qn_keys_at(&record->keys, i);
        if (key->entity == saved.root && key->parent < record->keys.entries.count) {
            return qn_keys_at(&record->keys, key->parent)->entity;
        }
    }
    return 0;
}

// Does again what the save did to the instance.
static qn_status hand_back(qn_world *world, qn_entity root, qn_entity holder) {
    const qn_component component = qn_instance_component();
    const qn_entity parent = qn_target(world, root, ChildOf);
    qn_edit *edit = qn_edit_begin(world);
    if (edit == NULL) {
        return qn_last_error(world)->status;
    }
    qn_status status = qn_edit_entity(edit, root, NULL, 0, &component, 1);
    if (status == QN_OK && parent != 0 && parent != holder) {
        status = qn_edit_unlink(edit, root, QN_ID(ChildOf), parent);
    }
    if (status == QN_OK && parent != holder) {
        status = qn_edit_link(edit, root, QN(ChildOf), holder);
    }
    if (status != QN_OK) {
        qn_edit_cancel(edit);
        return status;
    }
    return qn_edit_commit(edit);
}

static qn_status hand_back_saved(qn_world *world, qn_live_past *past) {
    qn_status status = QN_OK;
    for (uint32_t i = 0; i < past->saved.count; i++) {
        qn_saved_instance *saved = &past->saved.items[i];
        saved->scene.record = qn_history_resolve(world, saved->scene.record);
        saved->root = qn_history_resolve(world, saved->root);
        if (status != QN_OK || qn_instance_state_of(world, saved->root) == NULL) {
            continue;
        }
        const qn_entity holder = holder_of_saved(world, *saved);
        if (qn_alive(world, holder)) {
            status = hand_back(world, saved->root, holder);
        }
    }
    return status;
}

// What an observer queues may reload a prefab, so each round looks everything up anew.
qn_status qn_instances_catch_up(qn_world *world) {
    for (;;) {
        stragglers found = {.past = qn_live_past_of(world)};
        if (found.past == NULL || !qn_live_components_fit(world) ||
            !find_straggler(world, &found)) {
            return QN_OK;
        }
        qn_status status = reload_stragglers(world, &found);
        if (status == QN_OK && qn_live_past_of(world) != NULL) {
            status = tell_of_successors(world, qn_live_past_of(world));
        }
        if (status != QN_OK) {
            return status;
        }
    }
}

static qn_status settle_instances(qn_world *world, qn_history_follower *follower) {
    const qn_status status = qn_instances_catch_up(world);
    return status != QN_OK ? status : hand_back_saved(world, (qn_live_past *)follower);
}

bool qn_remember_reload(qn_load *load, const qn_instance_group *old, const qn_record *record,
                        qn_prefab_state *state) {
    qn_live_past *past = qn_live_past_open(load, settle_instances);
    if (past == NULL) {
        return !qn_load_failed(load);
    }
    state->edition = qn_hash_step(old->state.edition, state->version);
    return qn_live_past_keep(load, past, &old->record, &old->state) &&
           qn_live_past_keep(load, past, record, state);
}

bool qn_remember_saved_instance(qn_load *load, qn_scene scene, qn_entity root) {
    qn_live_past *past = qn_live_past_open(load, settle_instances);
    if (past == NULL) {
        return !qn_load_failed(load);
    }
    return qn_load_push(load, &past->saved, (qn_saved_instance){scene, root});
}
