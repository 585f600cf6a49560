#include "scene/apply/links.h"
#include "scene/apply/drop.h"
#include "scene/apply/order.h"
#include "scene/apply/values.h"

typedef struct link_patcher {
    qn_scene_patch *patch;
    qn_dropper dropper;
    qn_scene_link_plan *plans;
    // Sorted by source, relation and, where there may be many, target. Made when first needed.
    qn_sorted_list old_links;
    bool old_links_sorted;
    uint32_t next_old;     // the old link after the one that was last found
    bool *still_listed;    // by old link
    qn_index_list pending; // links that have been found wanted late
} link_patcher;

static const qn_kept_link *old_link_at(const qn_scene_patch *patch, uint32_t index) {
    return patch->old.links.items + index;
}

static qn_entity first_target(const qn_scene_patch *patch, qn_entity source,
                              qn_component relation) {
    qn_entity target = 0;
    qn_edit_list(patch->edit, (qn_link_list){relation, source, false}, &target, 1);
    return target;
}

// Null unless the two are alive and linked.
static const void *live_data(const qn_scene_patch *patch, qn_entity source, qn_component relation,
                             qn_entity target) {
    const qn_world *world = patch->load->world;
    return qn_alive(world, target)
               ? qn_get_link_id(world, source, relation, target,
                                qn_component_get_info(world, relation)->type->size)
               : NULL;
}

static void cut(qn_scene_patch *patch, uint32_t source, qn_component relation, qn_entity target) {
    if (live_data(patch, patch->targets[source], relation, target) == NULL) {
        return;
    }
    if (qn_edit_unlink(patch->edit, patch->targets[source], relation, target) != QN_OK) {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    qn_patch_add_change(
        patch, (qn_scene_change){.kind = QN_SCENE_UNLINK, .component = relation, .target = target},
        source);
}

// Where there is one target, a link to another is still the same link, changed.
static qn_entity telling_target(const qn_scene_patch *patch, const qn_kept_link *link) {
    const bool many = patch->old_types[link->value.type].info->is.many;
    return many ? qn_patch_old_target(patch, link->target) : 0;
}

static void sort_old_links(link_patcher *l) {
    const qn_scene_patch *patch = l->patch;
    l->old_links_sorted = true;
    for (uint32_t i = 0; i < patch->old.links.count; i++) {
        const qn_kept_link *link = old_link_at(patch, i);
        const uint32_t type = patch->old_types[link->value.type].now;
        if (type != QN_NO_INDEX && !qn_sorted_add(patch->load, &l->old_links, link->source, type,
                                                  telling_target(patch, link), i)) {
            break;
        }
    }
    qn_sorted_sort(&l->old_links);
}

// `target` is null for a relation that allows only one.
static uint32_t find_old_link(link_patcher *l, uint32_t old_source, uint32_t type,
                              qn_entity target) {
    const qn_scene_patch *patch = l->patch;
    // Most edits leave the links in their order, so that no search is needed.
    if (l->next_old < patch->old.links.count) {
        const qn_kept_link *next = old_link_at(patch, l->next_old);
        if (next->source == old_source && patch->old_types[next->value.type].now == type &&
            telling_target(patch, next) == target) {
            return l->next_old++;
        }
    }
    if (!l->old_links_sorted) {
        sort_old_links(l);
    }
    const uint32_t found = qn_sorted_find(&l->old_links, old_source, type, target);
    if (found != QN_NO_INDEX) {
        l->next_old = found + 1;
    }
    return found;
}

// For a link that is there: gives it the file's changes to its data.
static void update_data(qn_scene_patch *patch, const qn_described_link *link, qn_entity target,
                        qn_comparison change, const void *live) {
    qn_value merged;
    if (!qn_patch_merge(patch, &link->value, change, live, &merged)) {
        return;
    }
    const qn_scene_change report = {.kind = QN_SCENE_SET,
                                    .component = merged.component,
                                    .target = target,
                                    .fields = qn_patch_changed_fields(patch, merged, live)};
    if (qn_edit_link(patch->edit, patch->targets[link->source], merged, target) != QN_OK) {
        qn_load_fail_from_core(patch->load, qn_load_enter_file(patch->load, link->where), NULL);
    }
    qn_patch_add_change(patch, report, link->source);
}

// What was never spawned has no handle to tell it from another, or from no target at all.
static bool is_same_target(const qn_scene_patch *patch, uint32_t old, uint32_t now) {
    qn_entity handle = qn_patch_target(patch, now);
    if (handle != qn_patch_old_target(patch, old)) {
        return false;
    }
    if (handle != 0) {
        return true;
    }
    if (old < patch->old.keys.entries.count) {
        return patch->matching.new_of[old] == now;
    }
    return now >= patch->description->keys.entries.count;
}

// Plans a link whose source was there before, and cuts what is in its way.
static void compare_link(link_patcher *l, uint32_t index, uint32_t to) {
    qn_scene_patch *patch = l->patch;
    const qn_described_link *link = qn_described_link_at(patch->description, index);
    const qn_described_type *type = qn_type_at(patch->description, link->value.type);
    const qn_entity target = qn_patch_target(patch, to);
    const bool is_parent = index == patch->parent_links[link->source];
    qn_scene_link_plan *plan = &l->plans[index];

    uint32_t old = find_old_link(l, patch->matching.old_of[link->source], link->value.type,
                                 type->is.many ? target : 0);
    if (old != QN_NO_INDEX) {
        l->still_listed[old] = true;
        if (is_same_target(patch, old_link_at(patch, old)->target, to)) {
            plan->former = old;
        }
    }
    qn_comparison change = {0};
    bool changed = plan->former == QN_NO_INDEX ||
                   qn_patch_compare(patch, old_link_at(patch, old)->value, &link->value,
                                    patch->made.links.items[index].value.data, &change);
    // Unless the file has changed the link, whatever the game has made of it stands. Where an
    // instance hangs is for the game to say even in a reset.
    const bool holds_instance = patch->roots != NULL && to == QN_TARGET_HOST;
    if (!changed && (!patch->desc->reset || holds_instance)) {
        return;
    }
    // A child stays where it is rather than follow the file to a parent that is gone.
    const bool gone = qn_patch_is_gone(patch, to);
    if (gone && is_parent) {
        return;
    }
    const void *live = live_data(patch, patch->targets[link->source], type->component, target);
    if (live != NULL) {
        update_data(patch, link, target, change, live);
        return;
    }
    plan->wanted = target != 0 && !gone;
    plan->detached = !plan->wanted;
    // The one link that the source has must give way, whether the file or the game made it.
    const bool is_retargeted = old != QN_NO_INDEX && plan->former == QN_NO_INDEX;
    if (!type->is.many && (plan->wanted || is_parent || is_retargeted)) {
        cut(patch, link->source, type->component,
            first_target(patch, patch->targets[link->source], type->component));
    }
}

static void cut_dropped_links(const link_patcher *l) {
    qn_scene_patch *patch = l->patch;
    for (uint32_t i = 0; i < patch->old.links.count; i++) {
        if (qn_load_failed(patch->load)) {
            return;
        }
        const qn_kept_link *link = old_link_at(patch, i);
        const qn_component_info *info = patch->old_types[link->value.type].info;
        if (l->still_listed[i] || info == NULL || !info->is.relation) {
            continue;
        }
        // The links of a source that is despawned go with it.
        uint32_t source = patch->matching.new_of[link->source];
        if (source == QN_NO_INDEX || patch->outcomes[source] != QN_OUTCOME_KEPT) {
            continue;
        }
        qn_entity target = info->is.many
                               ? qn_patch_old_target(patch, link->target)
                               : first_target(patch, patch->targets[source], info->component);
        cut(patch, source, info->component, target);
    }
}

// Takes back one of the game's moves on the way up from `target` to `source`. False if there is
// none.
static bool break_cycle(link_patcher *l, qn_entity source, qn_entity target) {
    qn_scene_patch *patch = l->patch;
    for (qn_entity parent = 0; target != source && target != 0; target = parent) {
        parent = first_target(patch, target, QN_ID(ChildOf));
        uint32_t index = qn_index_of_survivor(&l->dropper, target);
        if (index == QN_NO_INDEX) {
            continue; // the file has no other place for an entity of the game's
        }
        uint32_t link = patch->parent_links[index];
        uint32_t to = qn_patch_link_target(patch, qn_described_link_at(patch->description, link));
        // Each link is made once at most, so the retries come to an end.
        if (qn_patch_target(patch, to) == parent || l->plans[link].made) {
            continue;
        }
        cut(patch, index, QN_ID(ChildOf), parent);
        qn_load_push(patch->load, &l->pending, link);
        return !qn_load_failed(patch->load);
    }
    return false;
}

// The file's hierarchy has no cycle, so one that appears runs through a move of the game's.
static qn_status link_up(link_patcher *l, qn_entity source, qn_value data, qn_entity target) {
    qn_status status = QN_OK;
    do {
        status = qn_edit_link_in_bulk(l->patch->edit, source, data, target);
    } while (status == QN_ERROR_CYCLE && data.component.id == QN_ID(ChildOf).id &&
             break_cycle(l, source, target));
    return status;
}

// The core's message would name handles, which mean nothing to the file's writer.
static void fail_link(const qn_scene_patch *patch, const qn_described_link *link,
                      qn_status status) {
    qn_load *load = patch->load;
    const qn_keys *keys = &patch->description->keys;
    qn_place place = qn_load_enter_file(load, link->where);
    if (status != QN_ERROR_CYCLE && status != QN_ERROR_CONFLICT) {
        qn_load_fail_from_core(load, place, NULL);
        return;
    }
    qn_load_fail(load, place, status, "%s: this link from '%.100s' %s",
                 qn_type_at(patch->description, link->value.type)->type->name,
                 qn_keys_text(keys, qn_keys_at(keys, link->source)->key),
                 status == QN_ERROR_CYCLE ? "closes a cycle" : "repeats an earlier one");
}

// An entity that has to leave its place while its own parent is gone goes under the host.
static void make(link_patcher *l, uint32_t index) {
    qn_scene_patch *patch = l->patch;
    const qn_described_link *link = qn_described_link_at(patch->description, index);
    uint32_t to = qn_patch_link_target(patch, link);
    qn_entity target = qn_patch_target(patch, qn_patch_is_gone(patch, to) ? QN_TARGET_HOST : to);
    assert(qn_outcome_is_alive(patch->outcomes[link->source]));
    l->plans[index].made = true;
    if (target == 0) {
        return;
    }
    qn_value data = qn_patch_file_value(patch, &link->value);
    qn_status status = link_up(l, patch->targets[link->source], data, target);
    if (status != QN_OK) {
        fail_link(patch, link, status);
    } else if (patch->outcomes[link->source] == QN_OUTCOME_KEPT) {
        qn_patch_add_change(
            patch,
            (qn_scene_change){.kind = QN_SCENE_LINK, .component = data.component, .target = target},
            link->source);
    }
}

static void make_pending(link_patcher *l) {
    while (l->pending.count > 0) {
        if (qn_load_failed(l->patch->load)) {
            return;
        }
        make(l, l->pending.items[--l->pending.count]);
    }
}

// Hangs a child of a dropped entity on its nearest surviving ancestor, unless the file has placed
// it.
static void adopt(link_patcher *l, qn_orphan orphan) {
    qn_scene_patch *patch = l->patch;
    uint32_t index = qn_index_of_survivor(&l->dropper, orphan.entity);
    const qn_scene_link_plan *plan =
        index != QN_NO_INDEX ? &l->plans[patch->parent_links[index]] : NULL;
    if (orphan.ancestor == 0 || (plan != NULL && (plan->made || plan->detached))) {
        return;
    }
    qn_status status = qn_edit_link(patch->edit, orphan.entity, QN(ChildOf), orphan.ancestor);
    // The file may have put the ancestor below the orphan. One of the scene's then goes where the
    // file
    // has it. The game's own has no such place, so a move on the way up is taken back.
    if (status == QN_ERROR_CYCLE && plan == NULL) {
        status = link_up(l, orphan.entity, QN(ChildOf), orphan.ancestor);
    }
    if (status == QN_ERROR_CYCLE && plan != NULL) {
        make(l, patch->parent_links[index]);
    } else if (status == QN_OK) {
        qn_patch_add_change(patch,
                            (qn_scene_change){QN_SCENE_LINK, orphan.entity, NULL, QN_ID(ChildOf),
                                              orphan.ancestor, 0},
                            index);
    } else {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    make_pending(l);
}

static void check_cycles(const qn_scene_patch *patch) {
    qn_edit_cycle cycle = {0};
    qn_status status = qn_edit_check_cycles(patch->edit, &cycle);
    if (status == QN_OK) {
        return;
    }
    for (uint32_t i = 0; i < patch->description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(patch->description, i);
        if (qn_type_at(patch->description, link->value.type)->component.id == cycle.relation.id &&
            patch->targets[link->source] == cycle.source &&
            qn_patch_target(patch, qn_patch_link_target(patch, link)) == cycle.target) {
            fail_link(patch, link, status);
            return;
        }
    }
    qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
}

static void relink(link_patcher *l) {
    qn_scene_patch *patch = l->patch;
    qn_load *load = patch->load;
    const uint32_t count = patch->description->links.count;
    // All cuts come first, so that no new link closes a cycle with one that is about to go.
    for (uint32_t i = 0; i < count; i++) {
        if (qn_load_failed(load)) {
            break;
        }
        const qn_described_link *link = qn_described_link_at(patch->description, i);
        uint32_t to = qn_patch_link_target(patch, link);
        l->plans[i] = (qn_scene_link_plan){.former = QN_NO_INDEX};
        if (patch->outcomes[link->source] == QN_OUTCOME_KEPT) {
            compare_link(l, i, to);
        } else if (patch->outcomes[link->source] == QN_OUTCOME_SPAWNED) {
            l->plans[i].wanted = qn_patch_target(patch, to) != 0 && !qn_patch_is_gone(patch, to);
        }
    }
    cut_dropped_links(l);
    // In the file's order, which leaves a list of new links in order.
    for (uint32_t i = 0; i < count; i++) {
        if (qn_load_failed(load)) {
            break;
        }
        if (l->plans[i].wanted) {
            make(l, i);
            make_pending(l);
        }
    }
    if (!qn_load_failed(load)) {
        check_cycles(patch);
    }
    // Only now is it known which orphans the file has given no parent.
    for (uint32_t i = 0; i < l->dropper.orphans.count; i++) {
        if (qn_load_failed(load)) {
            return;
        }
        adopt(l, l->dropper.orphans.items[i]);
    }
}

bool qn_patch_links(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    link_patcher l = {.patch = patch,
                      .dropper.patch = patch,
                      .plans =
                          QN_SCRATCH(load, qn_scene_link_plan, patch->description->links.count),
                      .still_listed = QN_SCRATCH(load, bool, patch->old.links.count)};
    if (l.plans == NULL || l.still_listed == NULL) {
        return false;
    }
    memset(l.still_listed, 0, patch->old.links.count * sizeof *l.still_listed);
    if (qn_drop_entities(&l.dropper)) {
        relink(&l);
    }
    qn_dropper_free(&l.dropper);
    qn_heap_free(load->heap, l.old_links.items);
    qn_heap_free(load->heap, l.pending.items);
    return !qn_load_failed(load) && qn_patch_link_order(patch, l.plans);
}
