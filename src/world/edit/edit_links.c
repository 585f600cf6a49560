// The links of an edit.
#include "world/edit/edit_state.h"
#include "world/relation/link.h"

static bool is_new(const qn_edit *edit, qn_entity entity) {
    const qn_edit_change *entry = qn_edit_find(edit, entity);
    return entry != NULL && entry->change.spawns;
}

static bool is_doomed(const qn_edit *edit, qn_entity entity) {
    const qn_edit_change *entry = qn_edit_find(edit, entity);
    return entry != NULL && entry->doomed;
}

// Whether the entity will be alive after the commit. Reports it if not.
static bool need_lasting(const qn_edit *edit, qn_entity entity) {
    const qn_edit_change *entry = qn_edit_find(edit, entity);
    if (entry != NULL ? !entry->doomed : qn_store_record(&edit->core->store, entity) != NULL) {
        return true;
    }
    qn_report_dead(&edit->core->root, entity);
    return false;
}

static bool is_touched(const qn_edit *edit, const qn_info *info, uint32_t link) {
    return is_new(edit, qn_link_at(info->links, link)->source) ||
           qn_map_get(&edit->touched, qn_pair(info->serial, link)) != QN_NO_INDEX;
}

static qn_status fail_touched(const qn_edit *edit, const qn_info *info) {
    return qn_fail(&edit->core->root, QN_ERROR_CONFLICT, "this %s link is given twice", info->name);
}

static qn_status lift(qn_edit *edit, qn_info *info, uint32_t link) {
    qn_store *store = &edit->core->store;
    if (is_touched(edit, info, link) || edit->orders.count > 0) {
        return fail_touched(edit, info);
    }
    const qn_link *ends = qn_link_at(info->links, link);
    qn_link_step step = {.item.info = info,
                         .source = ends->source,
                         .target = ends->target,
                         .link = link,
                         .kind = QN_STEP_UNLINK};
    if (!qn_push(&store->heap, &edit->links, step)) {
        return qn_fail_memory(&edit->core->root);
    }
    qn_links_lift(store, info, link);
    return QN_OK;
}

// Adds the step that makes a link, or that gives an existing one data.
static qn_status add_step(qn_edit *edit, qn_link_step step, const void *data) {
    qn_store *store = &edit->core->store;
    const qn_info *info = step.item.info;
    bool older = !is_new(edit, step.source);
    if (!qn_reserve(&store->heap, &edit->links, (size_t)edit->links.count + 1) ||
        (older && !qn_map_reserve(&store->heap, &edit->touched, (size_t)edit->touched.count + 1)) ||
        !qn_item_fill(&store->heap, &edit->arena, &step.item, data)) {
        return qn_fail_memory(&edit->core->root);
    }
    qn_edit_translate(edit, &step.item);
    if (step.kind == QN_STEP_LINK) {
        step.parked = step.item.value;
        step.link = qn_links_insert(store, info, step.source, step.target);
        qn_item_store(&step.item, qn_column_at(&info->links->data, step.link));
    }
    if (older) {
        qn_map_put(&edit->touched, qn_pair(info->serial, step.link), 0);
    }
    edit->links.items[edit->links.count++] = step;
    return QN_OK;
}

qn_status qn_edit_link(qn_edit *edit, qn_entity source, qn_value data, qn_entity target) {
    const qn_world *world = &edit->core->root;
    qn_store *store = &edit->core->store;
    qn_info *info = qn_need_relation(world, data.component, data.size);
    if (info == NULL || !need_lasting(edit, source) || !need_lasting(edit, target)) {
        return qn_failure(world);
    }
    qn_link_step step = {.item.info = info, .source = source, .target = target};
    step.link = qn_links_find(info, source, target);
    if (step.link != 0) {
        step.kind = QN_STEP_DATA;
        return is_touched(edit, info, step.link)     ? fail_touched(edit, info)
               : data.data != NULL && info->size > 0 ? add_step(edit, step, data.data)
                                                     : QN_OK;
    }
    qn_store_begin_claims(store);
    if (!qn_links_cover(store, info, source) || !qn_links_cover(store, info, target) ||
        !qn_links_claim(store, info, 1)) {
        return qn_fail_memory(world);
    }
    uint32_t old = info->about.is.many ? 0 : qn_links_first(info->links, source, QN_TARGETS);
    if (old != 0 && is_touched(edit, info, old)) {
        return qn_fail(world, QN_ERROR_CONFLICT, "%s allows an entity only one target", info->name);
    }
    if (qn_link_check_cycle(edit->core, info, source, target) != QN_OK ||
        (old != 0 && lift(edit, info, old) != QN_OK)) {
        return qn_failure(world);
    }
    return add_step(edit, step, data.data);
}

qn_status qn_edit_unlink(qn_edit *edit, qn_entity source, qn_component relation, qn_entity target) {
    qn_info *info = qn_need_relation(&edit->core->root, relation, QN_ANY_SIZE);
    if (info == NULL || !need_lasting(edit, source) || !need_lasting(edit, target)) {
        return qn_failure(&edit->core->root);
    }
    uint32_t link = qn_links_find(info, source, target);
    return link == 0 ? QN_OK : lift(edit, info, link);
}

qn_status qn_edit_cut_links(qn_edit *edit, qn_entity entity) {
    const qn_store *store = &edit->core->store;
    qn_status status = QN_OK;
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        qn_info *info = store->infos.outsiders.items[i];
        for (int side = QN_SOURCES; info->links != NULL && side <= QN_TARGETS; side++) {
            uint32_t link = 0;
            while (status == QN_OK &&
                   (link = qn_links_first(info->links, entity, (qn_side)side)) != 0) {
                status = lift(edit, info, link);
            }
        }
    }
    return status;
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

qn_status qn_edit_order(qn_edit *edit, qn_link_list list, const qn_entity *entities, size_t count) {
    const qn_world *world = &edit->core->root;
    const qn_info *info = qn_need_relation(world, list.relation, QN_ANY_SIZE);
    if (info == NULL || !need_lasting(edit, list.entity)) {
        return qn_failure(world);
    }
    qn_entity *others = qn_arena_zeroed(qn_heap_of(world), &edit->arena, count, sizeof *others);
    if (others == NULL) {
        return qn_fail_memory(world);
    }
    qn_order_step step = {.info = info,
                          .entity = list.entity,
                          .others = others,
                          .count = count,
                          .side = list.of_sources ? QN_SOURCES : QN_TARGETS};
    uint32_t mark = qn_links_take_marks(info->links, 1);
    for (size_t i = 0; i < count; i++) {
        others[i] = entities[i];
        if (!need_lasting(edit, others[i]) ||
            qn_links_find_in(info, list.entity, step.side, others[i]) == 0 ||
            qn_ends_of(info->links, others[i])->mark == mark) {
            return qn_fail(world, QN_ERROR_INVALID, "%s is not once in this list of %s links",
                           qn_mention_of(world, others[i]).text, info->name);
        }
        qn_ends_of(info->links, others[i])->mark = mark;
    }
    return qn_push(qn_heap_of(world), &edit->orders, step) ? QN_OK : qn_fail_memory(world);
}

qn_status qn_edit_place(qn_edit *edit, qn_link_list list, qn_entity member, qn_entity neighbour,
                        bool after) {
    const qn_world *world = &edit->core->root;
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

// The room that the links took stays, so making them again cannot fail.
void qn_edit_withdraw_links(qn_edit *edit) {
    qn_store *store = &edit->core->store;
    for (uint32_t i = edit->links.count; i-- > 0;) {
        qn_link_step *step = &edit->links.items[i];
        const qn_info *info = step->item.info;
        if (step->kind == QN_STEP_UNLINK) {
            qn_links_lower(store, info, step->link);
        } else if (step->kind == QN_STEP_LINK) {
            qn_life_move(info->about.type, step->parked,
                         qn_column_at(&info->links->data, step->link));
            step->item.value = step->parked;
            qn_links_erase(store, info, step->link);
        }
    }
}

bool qn_edit_reserve_links(qn_edit *edit) {
    qn_store *store = &edit->core->store;
    bool reserved = true;
    for (uint32_t i = 0; reserved && i < edit->links.count; i++) {
        reserved = qn_journal_claim_for(store, edit->links.items[i].item.info, 1);
    }
    for (uint32_t i = 0; reserved && i < edit->orders.count; i++) {
        reserved = qn_journal_claim_for(store, edit->orders.items[i].info, 1);
    }
    return reserved;
}

// The links of what is despawned have been reported with it.
void qn_edit_farewell_links(qn_edit *edit) {
    for (uint32_t i = 0; i < edit->links.count; i++) {
        const qn_link_step *step = &edit->links.items[i];
        if (step->kind == QN_STEP_UNLINK && !is_doomed(edit, step->source) &&
            !is_doomed(edit, step->target)) {
            qn_notify_link(edit->core, QN_ON_UNLINK, step->item.info, step->link);
        }
    }
}

void qn_edit_commit_unlinks(qn_edit *edit) {
    for (uint32_t i = 0; i < edit->links.count; i++) {
        const qn_link_step *step = &edit->links.items[i];
        if (step->kind == QN_STEP_UNLINK) {
            qn_unlink_commit(&edit->core->store, step->item.info, step->link);
        }
    }
}

// The link before which the step's members go, or zero for the end of the list.
static uint32_t link_after(const qn_order_step *order) {
    if (order->neighbour == 0) {
        return 0;
    }
    const qn_info *info = order->info;
    uint32_t link = qn_links_find_in(info, order->entity, order->side, order->neighbour);
    if (!order->after) {
        return link;
    }
    link = qn_link_at(info->links, link)->next[order->side];
    // The member may stand there already.
    if (link == qn_links_find_in(info, order->entity, order->side, order->others[0])) {
        link = qn_link_at(info->links, link)->next[order->side];
    }
    return link;
}

void qn_edit_commit_links(qn_edit *edit) {
    qn_store *store = &edit->core->store;
    for (uint32_t i = 0; i < edit->links.count; i++) {
        qn_link_step *step = &edit->links.items[i];
        if (step->kind == QN_STEP_LINK) {
            step->link = qn_link_commit(store, &step->item, step->source, step->target);
        } else if (step->kind == QN_STEP_DATA) {
            qn_link_data_commit(store, &step->item, step->link);
        }
    }
    for (uint32_t i = 0; i < edit->orders.count; i++) {
        const qn_order_step *order = &edit->orders.items[i];
        if (order->side == QN_SOURCES) {
            qn_order_commit(store, order->info, order->entity, order->others, order->count,
                            link_after(order));
        } else {
            qn_target_order_commit(store, order->info, order->entity, order->others, order->count,
                                   link_after(order));
        }
    }
}

void qn_edit_announce_links(qn_edit *edit) {
    for (uint32_t i = 0; i < edit->links.count; i++) {
        const qn_link_step *step = &edit->links.items[i];
        if (step->kind != QN_STEP_UNLINK) {
            qn_notify_link(edit->core, step->kind == QN_STEP_LINK ? QN_ON_LINK : QN_ON_SET,
                           step->item.info, step->link);
        }
    }
}
