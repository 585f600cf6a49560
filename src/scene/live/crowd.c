#include "scene/live/crowd.h"
#include "scene/apply/begin.h"
#include "scene/apply/components.h"
#include "scene/apply/entities.h"
#include "scene/apply/links.h"
#include "scene/apply/new_record.h"
#include "scene/apply/overrides.h"
#include "scene/apply/values.h"
#include "scene/live/repeat.h"

bool qn_group_list_roots(qn_load *load, qn_instance_group *group, bool of_its_edition) {
    for (qn_holders roots = {load->world, .component = qn_instance_component()};
         qn_holders_next(&roots);) {
        const qn_instance_state *states = qn_instance_state_of(load->world, roots.entities[0]);
        for (uint32_t i = 0; i < roots.count; i++) {
            if (states[i].prefab == group->scene.record &&
                (!of_its_edition || states[i].edition == group->state.edition) &&
                !qn_load_push(load, &group->roots, roots.entities[i])) {
                return false;
            }
        }
    }
    return true;
}

static int compare_roots(const void *a, const void *b, void *context) {
    (void)context;
    const uint32_t x = qn_entity_slot(*(const qn_entity *)a);
    const uint32_t y = qn_entity_slot(*(const qn_entity *)b);
    return (x > y) - (x < y);
}

// New entities' handles follow this order. That of the tables would let a client tell from them
// which components the roots have, even ones that it is not sent.
bool qn_group_sort_roots(qn_load *load, const qn_instance_group *group) {
    const qn_entity_list *roots = &group->roots;
    qn_entity *scratch = QN_SCRATCH(load, qn_entity, roots->count);
    if (scratch != NULL && roots->count > 1) {
        const qn_sorter sorter = {sizeof *scratch, compare_roots, NULL, scratch};
        qn_sort(&sorter, roots->items, roots->count);
    }
    return scratch != NULL;
}

typedef struct crowd_maker {
    qn_load *load;
    qn_scene_patch *patch;
    const qn_prefab_state *state;
    const qn_instance_groups *groups;
    uint32_t instance_count;
    uint32_t old_count; // of entities
    qn_map claimed;     // the handles that some instance has
} crowd_maker;

static bool count_entities(crowd_maker *m) {
    uint64_t instances = 0;
    uint64_t old = 0;
    for (uint32_t i = 0; i < m->groups->count; i++) {
        const qn_instance_group *group = &m->groups->items[i];
        instances += group->roots.count;
        old += (uint64_t)group->roots.count * group->state.nodes.count;
    }
    if (QN_MAX(old, instances * m->state->nodes.count) > QN_MAX_SCENE_ENTITIES) {
        return qn_load_fail(m->load, QN_NOWHERE, QN_ERROR_LIMIT,
                            "this edit can reach at most %d entities in a prefab's instances",
                            QN_MAX_SCENE_ENTITIES);
    }
    m->instance_count = (uint32_t)instances;
    m->old_count = (uint32_t)old;
    return true;
}

static bool take_memory_for_crowd(crowd_maker *m) {
    qn_load *load = m->load;
    qn_scene_patch *patch = m->patch;
    const uint32_t count = patch->description->keys.entries.count;
    patch->matching = (qn_matching){QN_SCRATCH(load, uint32_t, count),
                                    QN_SCRATCH(load, uint32_t, m->old_count), count};
    patch->roots = QN_SCRATCH(load, qn_patched_root, m->instance_count);
    if (patch->matching.old_of == NULL || patch->matching.new_of == NULL || patch->roots == NULL) {
        return false;
    }
    memset(patch->matching.old_of, 0xFF, count * sizeof(uint32_t)); // QN_NO_INDEX throughout
    memset(patch->matching.new_of, 0xFF, m->old_count * sizeof(uint32_t));
    return qn_load_allocated(load, qn_map_reserve(load->heap, &m->claimed, m->old_count));
}

// The clone of a root lists the same entity as its original where the game had taken that out of
// the tree. Only the first to ask gets it, and to the other it is as if dead.
static qn_entity claim_member(crowd_maker *m, qn_entity entity) {
    if (qn_map_get(&m->claimed, entity) != QN_NO_INDEX) {
        return 0;
    }
    qn_map_put(&m->claimed, entity, 0);
    return entity;
}

static void claim_roots(crowd_maker *m) {
    for (uint32_t i = 0; i < m->groups->count; i++) {
        const qn_entity_list *roots = &m->groups->items[i].roots;
        for (uint32_t j = 0; j < roots->count; j++) {
            claim_member(m, roots->items[j]);
        }
    }
}

// Gives the old keys from `first_old` on their handles, and matches them with the instance's new.
static void match_instance(crowd_maker *m, const qn_instance_group *group, qn_entity root,
                           uint32_t first_old, uint32_t number) {
    qn_scene_patch *patch = m->patch;
    const uint32_t first = number * patch->instance_size;
    const qn_instance instance = {root, &group->record, &group->state,
                                  qn_instance_state_of(m->load->world, root)};
    patch->roots[number] = (qn_patched_root){.state = *instance.state};
    for (uint32_t i = 0; i < group->state.nodes.count; i++) {
        qn_key *key = qn_keys_at(&patch->old.keys, first_old + i);
        key->unborn = !qn_instance_entity(&instance, i, &key->entity);
        if (i != group->state.root) {
            key->entity = claim_member(m, key->entity);
        }
        if (group->matching.new_of[i] != QN_NO_INDEX) {
            qn_matching_pair(&patch->matching, first + group->matching.new_of[i], first_old + i);
        }
    }
    for (uint32_t i = 0; i < patch->instance_size; i++) {
        patch->targets[first + i] = 0;
    }
}

// `types` are the group's among those of the crowd's old record.
static void follow_renamed_fields(crowd_maker *m, qn_range types, qn_range instances) {
    qn_scene_patch *patch = m->patch;
    qn_path_changes changes = {0};
    for (uint32_t i = types.first; i < types.end; i++) {
        const qn_old_type *old = &patch->old_types[i];
        if (old->now == QN_NO_INDEX || old->same || qn_patch_old_type(patch, i) == NULL) {
            continue;
        }
        const char *name = patch->old.types.items[i].name;
        const qn_described_type *now = qn_type_at(patch->description, old->now);
        qn_path_changes_add(m->load, &changes,
                            (qn_typed_path){old->decoded, qn_component_id(name, strlen(name)).id},
                            (qn_typed_path){now->type, now->component.id});
    }
    qn_sorted_sort(&changes.by_old);
    for (uint32_t i = instances.first; i < instances.end; i++) {
        qn_patched_root *root = &patch->roots[i];
        root->is_changed |= qn_path_changes_apply(m->load, &changes, &root->state.overrides);
    }
    qn_path_changes_free(m->load, &changes);
}

static bool match_instances(crowd_maker *m) {
    claim_roots(m);
    qn_range types = {0, 0};
    qn_range instances = {0, 0};
    uint32_t first_old = 0;
    for (uint32_t i = 0; i < m->groups->count; i++) {
        const qn_instance_group *group = &m->groups->items[i];
        types = (qn_range){types.end, types.end + group->record.types.count};
        instances = (qn_range){instances.end, instances.end + group->roots.count};
        for (uint32_t j = 0; j < group->roots.count; j++) {
            match_instance(m, group, group->roots.items[j], first_old, instances.first + j);
            first_old += group->state.nodes.count;
        }
        follow_renamed_fields(m, types, instances);
    }
    return !qn_load_failed(m->load);
}

static bool are_same_members(const qn_members *a, const qn_members *b) {
    if (a->count != b->count) {
        return false;
    }
    for (uint32_t i = 0; i < a->count; i++) {
        if (a->items[i].entity != b->items[i].entity || a->items[i].node != b->items[i].node) {
            return false;
        }
    }
    return true;
}

// Lists each instance's members anew, now that all have their handles.
static bool renew_members(const crowd_maker *m) {
    const qn_scene_patch *patch = m->patch;
    const qn_entity prefab = m->groups->items[0].scene.record;
    qn_member *room = QN_SCRATCH(m->load, qn_member, patch->description->keys.entries.count);
    if (room == NULL) {
        return false;
    }
    for (uint32_t number = 0; number < m->instance_count; number++) {
        const uint32_t first = number * patch->instance_size;
        qn_members members = {.items = room + first};
        for (uint32_t i = 0; i < patch->instance_size; i++) {
            if (i != patch->root_index && patch->outcomes[first + i] != QN_OUTCOME_UNBORN) {
                members.items[members.count++] =
                    (qn_member){patch->targets[first + i], m->state->nodes.items[i]};
            }
        }
        qn_patched_root *root = &patch->roots[number];
        root->is_changed |= root->state.prefab != prefab ||
                            root->state.edition != m->state->edition ||
                            !are_same_members(&root->state.members, &members);
        root->state.prefab = prefab;
        root->state.edition = m->state->edition;
        root->state.members = members;
    }
    return true;
}

static bool repeat_records(const crowd_maker *m) {
    for (uint32_t i = 0; i < m->groups->count; i++) {
        const qn_instance_group *group = &m->groups->items[i];
        if (!qn_repeat_record(m->load, &group->record, group->roots.count, m->old_count,
                              &m->patch->old)) {
            return false;
        }
    }
    return true;
}

static bool make_crowd(crowd_maker *m, const qn_scene_patch *prefab) {
    qn_scene_patch *patch = m->patch;
    if (!qn_repeat_description(m->load, prefab->description, m->instance_count,
                               patch->description) ||
        !repeat_records(m)) {
        return false;
    }
    return qn_patch_begin_beside(patch, prefab) && take_memory_for_crowd(m) && match_instances(m);
}

bool qn_crowd_patch(qn_crowd *crowd, const qn_scene_patch *prefab, const qn_prefab_state *state,
                    const qn_instance_groups *groups) {
    qn_scene_patch *patch = &crowd->patch;
    crowd_maker m = {.load = prefab->load, .patch = patch, .state = state, .groups = groups};
    if (!count_entities(&m) || m.instance_count == 0) {
        return !qn_load_failed(m.load);
    }
    *patch = (qn_scene_patch){.load = prefab->load,
                              .description = &crowd->description,
                              .desc = prefab->desc,
                              .edit = prefab->edit,
                              .instance_size = state->nodes.count,
                              .root_index = state->root};
    const bool made = make_crowd(&m, prefab);
    qn_map_free(m.load->heap, &m.claimed);
    if (!made || !qn_patch_make_record(patch) || !qn_patch_matched_entities(patch) ||
        !renew_members(&m)) {
        return false;
    }
    qn_patch_translate(patch, (qn_range){0, patch->description->values.count});
    qn_patch_translate_links(patch);
    return qn_patch_components(patch) && qn_patch_links(patch);
}

void qn_crowd_free(qn_crowd *crowd) {
    if (crowd->patch.load == NULL) {
        return;
    }
    const qn_world *world = crowd->patch.load->world;
    crowd->patch.edit = NULL; // it is the prefab's
    qn_patch_free(&crowd->patch);
    qn_repeated_record_free(world, &crowd->patch.old);
    qn_repeated_description_free(world, &crowd->description);
}
