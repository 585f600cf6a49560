// Deciding which links to cut and to make. All cuts come first, so that no cycle is a passing one.
#include "scene/apply/drop.h"
#include "scene/common/sorted.h"

typedef struct linker {
    qn_stage *stage;
    qn_dropping dropping;
    qn_link_plan *plans;
    qn_list old_links; // sorted by source, relation and, where there may be many, target
    bool *still_said;  // by old link
    qn_list pending;   // uint32_t: links that have been found wanted late
} linker;

static const qn_kept_link *old_link_at(const qn_stage *stage, uint32_t index) {
    return (const qn_kept_link *)stage->old.links.items + index;
}

static qn_entity first_target(const qn_stage *stage, qn_entity source, qn_component relation) {
    qn_entity target = 0;
    qn_edit_list(stage->edit, (qn_link_list){relation, source, false}, &target, 1);
    return target;
}

// Null unless the two are alive and linked.
static const void *live_data(const qn_stage *stage, qn_entity source, qn_component relation,
                             qn_entity target) {
    const qn_world *world = stage->load->world;
    return qn_alive(world, target)
               ? qn_get_link_id(world, source, relation, target,
                                qn_component_get_info(world, relation)->type->size)
               : NULL;
}

static void cut(qn_stage *stage, uint32_t source, qn_component relation, qn_entity target) {
    if (live_data(stage, stage->targets[source], relation, target) == NULL) {
        return;
    }
    if (qn_edit_unlink(stage->edit, stage->targets[source], relation, target) != QN_OK) {
        qn_load_blame(stage->load, QN_NOWHERE, NULL);
    }
    qn_stage_note(
        stage, (qn_scene_change){.kind = QN_SCENE_UNLINK, .component = relation, .target = target},
        source);
}

static bool list_old_links(linker *l) {
    const qn_stage *stage = l->stage;
    for (uint32_t i = 0; i < stage->old.links.count && !stage->load->stopped; i++) {
        const qn_kept_link *link = old_link_at(stage, i);
        const qn_old_type *type = &stage->old_types[link->value.type];
        l->still_said[i] = false;
        if (type->now != QN_NO_INDEX) {
            qn_sorted_add(stage->load, &l->old_links, link->source, type->now,
                          type->info->is.many ? qn_stage_old_target(stage, link->target) : 0, i);
        }
    }
    qn_sorted_sort(&l->old_links);
    return !stage->load->stopped;
}

// For a link that is there: gives it the file's news of its data.
static void update_data(qn_stage *stage, const qn_described_link *link, qn_entity target,
                        qn_comparison news, const void *live) {
    qn_value merged;
    if (!qn_stage_merge(stage, &link->value, news, live, &merged)) {
        return;
    }
    if (qn_edit_link(stage->edit, stage->targets[link->source], merged, target) != QN_OK) {
        qn_load_blame(stage->load, qn_load_turn_to(stage->load, link->spot), NULL);
    }
    qn_stage_note(
        stage,
        (qn_scene_change){.kind = QN_SCENE_SET, .component = merged.component, .target = target},
        link->source);
}

// What was never spawned has no handle to tell it from another, or from no target at all.
static bool is_same_target(const qn_stage *stage, uint32_t old, uint32_t now) {
    qn_entity handle = qn_stage_target(stage, now);
    if (handle != qn_stage_old_target(stage, old)) {
        return false;
    }
    bool was_listed = old < stage->old.keys.entries.count;
    return handle != 0 || (was_listed ? stage->matching.heir[old] == now
                                      : now >= stage->description->keys.entries.count);
}

static void weigh_kept_source(linker *l, uint32_t index, uint32_t to) {
    qn_stage *stage = l->stage;
    const qn_described_link *link = qn_described_link_at(stage->description, index);
    const qn_described_type *type = qn_type_at(stage->description, link->value.type);
    const qn_entity target = qn_stage_target(stage, to);
    const bool is_parent = index == stage->parent_links[link->source];
    qn_link_plan *plan = &l->plans[index];

    uint32_t old = qn_sorted_find(&l->old_links, stage->matching.former[link->source],
                                  link->value.type, type->is.many ? target : 0);
    if (old != QN_NO_INDEX) {
        l->still_said[old] = true;
        plan->former =
            is_same_target(stage, old_link_at(stage, old)->target, to) ? old : QN_NO_INDEX;
    }
    qn_comparison news = {0};
    bool changed =
        plan->former == QN_NO_INDEX ||
        qn_stage_compare(stage, old_link_at(stage, old)->value, &link->value,
                         ((const qn_kept_link *)stage->made.links.items)[index].value.data, &news);
    bool gone = qn_stage_is_gone(stage, to);
    if ((!changed && !stage->desc->reset) || (gone && is_parent)) {
        return;
    }
    const void *live = live_data(stage, stage->targets[link->source], type->component, target);
    if (live != NULL) {
        update_data(stage, link, target, news, live);
        return;
    }
    plan->wanted = target != 0 && !gone;
    plan->loosed = !plan->wanted;
    if (!type->is.many &&
        (plan->wanted || is_parent || (old != QN_NO_INDEX && plan->former == QN_NO_INDEX))) {
        cut(stage, link->source, type->component,
            first_target(stage, stage->targets[link->source], type->component));
    }
}

static void cut_dropped_links(const linker *l) {
    qn_stage *stage = l->stage;
    for (uint32_t i = 0; i < stage->old.links.count && !qn_load_failed(stage->load); i++) {
        const qn_kept_link *link = old_link_at(stage, i);
        const qn_component_info *info = stage->old_types[link->value.type].info;
        uint32_t source = stage->matching.heir[link->source];
        if (!l->still_said[i] && info != NULL && info->is.relation && source != QN_NO_INDEX &&
            stage->fates[source] == QN_FATE_KEPT) {
            cut(stage, source, info->component,
                info->is.many ? qn_stage_old_target(stage, link->target)
                              : first_target(stage, stage->targets[source], info->component));
        }
    }
}

// Takes back one of the game's moves on the way up from `target` to `source`. False if there is
// none.
static bool break_cycle(linker *l, qn_entity source, qn_entity target) {
    qn_stage *stage = l->stage;
    for (qn_entity parent = 0; target != source && target != 0; target = parent) {
        parent = first_target(stage, target, QN_ID(ChildOf));
        uint32_t index = qn_index_of_survivor(&l->dropping, target);
        uint32_t link = index != QN_NO_INDEX ? stage->parent_links[index] : QN_NO_INDEX;
        uint32_t to = link != QN_NO_INDEX
                          ? qn_link_target(stage, qn_described_link_at(stage->description, link))
                          : 0;
        if (link == QN_NO_INDEX || qn_stage_target(stage, to) == parent || l->plans[link].made) {
            continue;
        }
        cut(stage, index, QN_ID(ChildOf), parent);
        uint32_t *pending = QN_APPEND(stage->load, &l->pending, uint32_t);
        if (pending != NULL) {
            *pending = link;
        }
        return !qn_load_failed(stage->load);
    }
    return false;
}

static qn_status link_up(linker *l, qn_entity source, qn_value data, qn_entity target) {
    qn_status status = QN_OK;
    do {
        status = qn_edit_link(l->stage->edit, source, data, target);
    } while (status == QN_ERROR_CYCLE && data.component.id == QN_ID(ChildOf).id &&
             break_cycle(l, source, target));
    return status;
}

// The core's message would name handles, which mean nothing to the file's writer.
static void fail_link(const qn_stage *stage, const qn_described_link *link, qn_status status) {
    qn_load *load = stage->load;
    const qn_keys *keys = &stage->description->keys;
    qn_place place = qn_load_turn_to(load, link->spot);
    if (status != QN_ERROR_CYCLE && status != QN_ERROR_CONFLICT) {
        qn_load_blame(load, place, NULL);
        return;
    }
    qn_load_fail(load, place, status, "%s: this link from '%.100s' %s",
                 qn_type_at(stage->description, link->value.type)->type->name,
                 qn_keys_text(keys, qn_keys_at(keys, link->source)->key),
                 status == QN_ERROR_CYCLE ? "closes a cycle" : "repeats an earlier one");
}

// An entity that has to leave its place while its own parent is gone goes under the host.
static void make(linker *l, uint32_t index) {
    qn_stage *stage = l->stage;
    const qn_described_link *link = qn_described_link_at(stage->description, index);
    uint32_t to = qn_link_target(stage, link);
    qn_entity target = qn_stage_target(stage, qn_stage_is_gone(stage, to) ? QN_TARGET_HOST : to);
    l->plans[index].made = true;
    if (target == 0) {
        return;
    }
    qn_value data = qn_stage_give(stage, &link->value);
    qn_status status = link_up(l, stage->targets[link->source], data, target);
    if (status != QN_OK) {
        fail_link(stage, link, status);
    } else if (stage->fates[link->source] == QN_FATE_KEPT) {
        qn_stage_note(
            stage,
            (qn_scene_change){.kind = QN_SCENE_LINK, .component = data.component, .target = target},
            link->source);
    }
}

static void make_pending(linker *l) {
    while (l->pending.count > 0 && !qn_load_failed(l->stage->load)) {
        make(l, ((const uint32_t *)l->pending.items)[--l->pending.count]);
    }
}

static void adopt(linker *l, qn_orphan orphan) {
    qn_stage *stage = l->stage;
    uint32_t index = qn_index_of_survivor(&l->dropping, orphan.entity);
    const qn_link_plan *plan = index != QN_NO_INDEX ? &l->plans[stage->parent_links[index]] : NULL;
    if (orphan.ancestor == 0 || (plan != NULL && (plan->made || plan->loosed))) {
        return;
    }
    qn_status status = qn_edit_link(stage->edit, orphan.entity, QN(ChildOf), orphan.ancestor);
    if (status == QN_ERROR_CYCLE && plan != NULL) {
        make(l, stage->parent_links[index]);
    } else if (status == QN_OK ||
               (status == QN_ERROR_CYCLE &&
                link_up(l, orphan.entity, QN(ChildOf), orphan.ancestor) == QN_OK)) {
        qn_stage_note(
            stage,
            (qn_scene_change){QN_SCENE_LINK, orphan.entity, NULL, QN_ID(ChildOf), orphan.ancestor},
            index);
    } else {
        qn_load_blame(stage->load, QN_NOWHERE, NULL);
    }
    make_pending(l);
}

static void relink(linker *l) {
    qn_stage *stage = l->stage;
    qn_load *load = stage->load;
    const uint32_t count = stage->description->links.count;
    for (uint32_t i = 0; i < count && !qn_load_failed(load); i++) {
        const qn_described_link *link = qn_described_link_at(stage->description, i);
        uint32_t to = qn_link_target(stage, link);
        l->plans[i] = (qn_link_plan){.former = QN_NO_INDEX};
        if (stage->fates[link->source] == QN_FATE_KEPT) {
            weigh_kept_source(l, i, to);
        } else if (stage->fates[link->source] == QN_FATE_SPAWNED) {
            l->plans[i].wanted = qn_stage_target(stage, to) != 0 && !qn_stage_is_gone(stage, to);
        }
    }
    cut_dropped_links(l);
    for (uint32_t i = 0; i < count && !qn_load_failed(load); i++) {
        if (l->plans[i].wanted) {
            make(l, i);
            make_pending(l);
        }
    }
    for (uint32_t i = 0; i < l->dropping.orphans.count && !qn_load_failed(load); i++) {
        adopt(l, ((const qn_orphan *)l->dropping.orphans.items)[i]);
    }
}

bool qn_stage_links(qn_stage *stage) {
    qn_load *load = stage->load;
    linker l = {.stage = stage,
                .dropping.stage = stage,
                .plans = QN_SCRATCH(load, qn_link_plan, stage->description->links.count),
                .still_said = QN_SCRATCH(load, bool, stage->old.links.count)};
    if (l.plans != NULL && l.still_said != NULL && list_old_links(&l) &&
        qn_drop_entities(&l.dropping)) {
        relink(&l);
    }
    qn_dropping_free(&l.dropping);
    qn_load_free(load->world, l.old_links.items);
    qn_load_free(load->world, l.pending.items);
    return !qn_load_failed(load) && qn_stage_order(stage, l.plans);
}
