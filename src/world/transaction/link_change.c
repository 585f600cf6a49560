#include "world/transaction/link_change.h"

qn_status qn_link_report_cycle(qn_core *core, const qn_info *info, qn_entity source,
                               qn_entity target) {
    return qn_fail(&core->root, QN_ERROR_CYCLE, "a %s link from %s to %s would close a cycle",
                   info->name, qn_mention_of(&core->root, source).text,
                   qn_mention_of(&core->root, target).text);
}

// The link before which the members go, or zero for the end of the list.
static uint32_t link_after(const qn_order_change *order) {
    if (order->neighbour == 0) {
        return 0;
    }
    const qn_info *info = order->info;
    uint32_t link = qn_links_find_in(info, order->entity, order->side, order->neighbour);
    assert(link != 0);
    if (!order->after) {
        return link;
    }
    link = qn_link_at(info->links, link)->next[order->side];
    // The member may stand there already.
    if (link == qn_links_find_in(info, order->entity, order->side, order->members[0])) {
        link = qn_link_at(info->links, link)->next[order->side];
    }
    return link;
}

static void order_list(qn_store *store, const qn_order_change *order, qn_side side,
                       uint32_t before) {
    const qn_info *info = order->info;
    if (!qn_links_order(store, info, order->entity, side, order->members, order->count, before)) {
        return;
    }
    if (side == QN_SOURCES) {
        qn_link_stamp(info, QN_TRACK_SOURCES, order->entity, store->tick);
        qn_journal_note(store, QN_LOG_REORDER, info, order->entity, 0);
    } else {
        // The order of a source's targets is part of its value of the relation.
        qn_link_stamp(info, QN_TRACK_CHANGED, order->entity, store->tick);
    }
}

// The other direction of a symmetric link, or zero for no link.
static uint32_t way_back(const qn_info *info, uint32_t link) {
    if (link == 0) {
        return 0;
    }
    const qn_link *ends = qn_link_at(info->links, link);
    uint32_t back = qn_links_find(info, ends->target, ends->source);
    assert(back != 0);
    return back;
}

void qn_order_commit_before(qn_store *store, const qn_order_change *order, uint32_t before) {
    order_list(store, order, order->side, before);
    if (order->info->about.is.symmetric) {
        qn_side other_side = order->side == QN_SOURCES ? QN_TARGETS : QN_SOURCES;
        order_list(store, order, other_side, way_back(order->info, before));
    }
}

void qn_link_changes_align(qn_store *store, const qn_link_change *changes, size_t count) {
    // From the back, so that each goes before one that is in its place already.
    for (size_t i = count; i-- > 0;) {
        const qn_link_change *change = &changes[i];
        const qn_info *info = change->data->info;
        if (!info->about.is.symmetric || change->exists) {
            continue;
        }
        assert(way_back(info, change->link) != 0);
        qn_order_change order = {
            .info = info, .entity = change->source, .members = &change->target, .count = 1};
        uint32_t next = qn_link_at(info->links, change->link)->next[QN_TARGETS];
        order_list(store, &order, QN_SOURCES, way_back(info, next));
    }
}

void qn_link_data_commit(qn_store *store, qn_item *item, uint32_t link, void *old) {
    const qn_info *info = item->info;
    void *data = qn_column_at(&info->links->data, link);
    qn_value_give_way(&store->heap, info, data, old);
    qn_item_store(item, data);
    qn_link_stamp(info, QN_TRACK_CHANGED, qn_link_at(info->links, link)->source, store->tick);
}

void qn_order_commit(qn_store *store, const qn_order_change *order) {
    qn_order_commit_before(store, order, link_after(order));
}
