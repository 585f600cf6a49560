// An edit's calls for links, and their checks.
#include "world/edit/edit.h"
#include "world/edit/link_trial.h"
#include "world/edit/symmetry.h"

// Whether the entity will be alive after the commit. Reports it if not.
static bool need_lasting(const qn_edit *edit, qn_entity entity) {
    if (qn_edit_find(edit, entity) != NULL) {
        return true;
    }
    if (qn_store_record(&edit->core->store, entity) != NULL && !qn_edit_despawns(edit, entity)) {
        return true;
    }
    qn_report_dead(&edit->core->root, entity);
    return false;
}

static qn_status check_cycle(qn_edit *edit, const qn_info *info, const qn_link_change *change,
                             bool in_bulk) {
    const qn_links *links = info->links;
    if (in_bulk && info->about.is.many && info->about.is.acyclic &&
        edit->searched > links->pool.count) {
        edit->unchecked |= info->member_bit;
        return QN_OK;
    }
    uint64_t searched = links->searched;
    qn_status status = qn_link_check_cycle(edit->core, info, change->source, change->target);
    edit->searched += links->searched - searched;
    return status;
}

static qn_status add_link(qn_edit *edit, qn_entity source, qn_value data, qn_entity target,
                          bool in_bulk) {
    const qn_world *world = &edit->core->root;
    qn_store *store = &edit->core->store;
    qn_info *info = qn_need_relation(world, data.component, data.size);
    if (info == NULL || !need_lasting(edit, source) || !need_lasting(edit, target)) {
        return qn_failure(world);
    }
    qn_link_change change = {
        .source = source, .target = target, .link = qn_links_find(info, source, target)};
    if (change.link != 0) {
        if (qn_trial_has_touched(edit, info, change.link)) {
            return info->about.is.symmetric ? QN_OK : qn_trial_fail_touched(edit, info);
        }
        // Without data, a link that is there keeps its own.
        if (data.data == NULL || info->size == 0) {
            return QN_OK;
        }
        change.exists = true;
        return qn_trial_link(edit, info, change, data.data);
    }
    qn_store_begin_claims(store);
    if (!qn_links_cover(store, info, source) || !qn_links_cover(store, info, target) ||
        !qn_links_claim(store, info, 1)) {
        return qn_fail_memory(world);
    }
    if (info->about.is.symmetric && qn_symmetry_make_way(edit, info, source, target) != QN_OK) {
        return qn_failure(world);
    }
    uint32_t old = info->about.is.many ? 0 : qn_links_first(info->links, source, QN_TARGETS);
    if (old != 0 && qn_trial_has_touched(edit, info, old)) {
        return qn_fail(world, QN_ERROR_CONFLICT, "%s allows an entity only one target", info->name);
    }
    if (check_cycle(edit, info, &change, in_bulk) != QN_OK ||
        (old != 0 && qn_trial_cut(edit, info, old) != QN_OK)) {
        return qn_failure(world);
    }
    return qn_trial_link(edit, info, change, data.data);
}

qn_status qn_edit_link(qn_edit *edit, qn_entity source, qn_value data, qn_entity target) {
    return add_link(edit, source, data, target, false);
}

qn_status qn_edit_link_in_bulk(qn_edit *edit, qn_entity source, qn_value data, qn_entity target) {
    return add_link(edit, source, data, target, true);
}

// Any link between two entities of a cycle lies on a cycle itself, and one of them is the edit's.
static const qn_link_change *newest_between(const qn_edit *edit, const qn_info *info,
                                            uint32_t mark) {
    const qn_link_change *change = edit->links.items + edit->links.count;
    for (;;) {
        assert(change > edit->links.items);
        change--;
        if (change->data->info == info && !change->exists &&
            qn_ends_of(info->links, change->source)->mark == mark &&
            qn_ends_of(info->links, change->target)->mark == mark) {
            return change;
        }
    }
}

static qn_status check_relation(qn_edit *edit, const qn_info *info, qn_edit_cycle *cycle) {
    const qn_heap *heap = &edit->core->store.heap;
    uint32_t *path = qn_heap_resize(heap, NULL, info->links->count, sizeof *path);
    if (path == NULL) {
        return qn_fail_memory(&edit->core->root);
    }
    uint32_t mark = qn_links_mark_cycle(info, path);
    qn_heap_free(heap, path);
    if (mark == 0) {
        return QN_OK;
    }
    const qn_link_change *change = newest_between(edit, info, mark);
    *cycle = (qn_edit_cycle){info->about.component, change->source, change->target};
    return qn_link_report_cycle(edit->core, info, change->source, change->target);
}

qn_status qn_edit_check_cycles(qn_edit *edit, qn_edit_cycle *cycle) {
    const qn_store *store = &edit->core->store;
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        // Member bits are shared, so the bit alone does not say what kind it is.
        bool due = (edit->unchecked & info->member_bit) != 0 && info->about.is.many &&
                   info->about.is.acyclic;
        qn_status status = due ? check_relation(edit, info, cycle) : QN_OK;
        if (status != QN_OK) {
            return status;
        }
    }
    edit->unchecked = 0;
    return QN_OK;
}

qn_status qn_edit_unlink(qn_edit *edit, qn_entity source, qn_component relation, qn_entity target) {
    qn_info *info = qn_need_relation(&edit->core->root, relation, QN_ANY_SIZE);
    if (info == NULL || !need_lasting(edit, source) || !need_lasting(edit, target)) {
        return qn_failure(&edit->core->root);
    }
    uint32_t link = qn_links_find(info, source, target);
    if (link == 0) {
        return QN_OK;
    }
    return info->about.is.symmetric ? qn_symmetry_cut(edit, info, link)
                                    : qn_trial_cut(edit, info, link);
}

size_t qn_edit_list(const qn_edit *edit, qn_link_list list, qn_entity *entities, size_t capacity) {
    const qn_info *info = qn_need_relation(&edit->core->root, list.relation, QN_ANY_SIZE);
    if (info == NULL) {
        return 0;
    }
    size_t count = 0;
    QN_FOR_LINKS(link, info->links, list.entity, list.of_sources ? QN_SOURCES : QN_TARGETS) {
        const qn_link *ends = qn_link_at(info->links, link);
        if (count < capacity) {
            entities[count] = list.of_sources ? ends->source : ends->target;
        }
        count++;
    }
    return count;
}

bool qn_edit_lists(const qn_edit *edit, qn_link_list list, qn_entity other) {
    const qn_info *info = qn_need_relation(&edit->core->root, list.relation, QN_ANY_SIZE);
    qn_side side = list.of_sources ? QN_SOURCES : QN_TARGETS;
    return info != NULL && qn_links_find_in(info, list.entity, side, other) != 0;
}

static bool follows_targets(const qn_edit *edit, qn_link_list list) {
    const qn_info *info = qn_store_info(&edit->core->store, list.relation);
    return list.of_sources && info != NULL && info->about.is.symmetric;
}

qn_status qn_edit_order(qn_edit *edit, qn_link_list list, const qn_entity *entities, size_t count) {
    const qn_world *world = &edit->core->root;
    const qn_info *info = qn_need_relation(world, list.relation, QN_ANY_SIZE);
    if (info == NULL || !need_lasting(edit, list.entity)) {
        return qn_failure(world);
    }
    if (follows_targets(edit, list)) {
        return QN_OK;
    }
    qn_entity *members = qn_arena_zeroed(qn_heap_of(world), &edit->arena, count, sizeof *members);
    if (members == NULL) {
        return qn_fail_memory(world);
    }
    qn_order_change order = {.info = info,
                             .entity = list.entity,
                             .members = members,
                             .count = count,
                             .side = list.of_sources ? QN_SOURCES : QN_TARGETS};
    uint32_t mark = qn_links_take_marks(info->links, 1);
    for (size_t i = 0; i < count; i++) {
        members[i] = entities[i];
        if (!need_lasting(edit, members[i]) ||
            qn_links_find_in(info, list.entity, order.side, members[i]) == 0 ||
            qn_ends_of(info->links, members[i])->mark == mark) {
            return qn_fail(world, QN_ERROR_INVALID, "%s is not once in this list of %s links",
                           qn_mention_of(world, members[i]).text, info->name);
        }
        qn_ends_of(info->links, members[i])->mark = mark;
    }
    return qn_push(qn_heap_of(world), &edit->orders, order) ? QN_OK : qn_fail_memory(world);
}

qn_status qn_edit_place(qn_edit *edit, qn_link_list list, qn_entity member, qn_entity neighbour,
                        bool after) {
    const qn_world *world = &edit->core->root;
    if (follows_targets(edit, list)) {
        return QN_OK;
    }
    if (neighbour == member || !qn_edit_lists(edit, list, neighbour)) {
        return qn_fail(world, QN_ERROR_INVALID, "%s is no other member of this list of links",
                       qn_mention_of(world, neighbour).text);
    }
    qn_status status = qn_edit_order(edit, list, &member, 1);
    if (status == QN_OK) {
        edit->orders.items[edit->orders.count - 1].neighbour = neighbour;
        edit->orders.items[edit->orders.count - 1].after = after;
    }
    return status;
}
