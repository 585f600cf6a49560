#include "world/relation/symmetric.h"

#include "world/edit/edit.h"

static qn_status finish(qn_edit *edit, qn_status status) {
    return qn_first_failure(status, qn_edit_close(edit, status == QN_OK));
}

qn_status qn_symmetric_link(qn_core *core, qn_entity source, const qn_item *data,
                            qn_entity target) {
    qn_edit edit = qn_edit_open(core);
    qn_value value = {data->info->about.component, data->info->size, data->value};
    return finish(&edit, qn_edit_link(&edit, source, value, target));
}

qn_status qn_symmetric_unlink(qn_core *core, qn_entity source, const qn_info *info,
                              qn_entity target) {
    qn_edit edit = qn_edit_open(core);
    return finish(&edit, qn_edit_unlink(&edit, source, info->about.component, target));
}

qn_status qn_symmetric_unlink_all(qn_core *core, qn_entity source, const qn_info *info) {
    qn_edit edit = qn_edit_open(core);
    for (qn_entity target; (target = qn_links_target(info->links, source)) != 0;) {
        qn_status status = qn_edit_unlink(&edit, source, info->about.component, target);
        if (status != QN_OK) {
            return finish(&edit, status);
        }
    }
    return finish(&edit, QN_OK);
}

static qn_status check_room(const qn_source_splice *s) {
    size_t count =
        qn_links_source_count(s->info->links, s->target) - s->dropped_count + s->new_count;
    if (s->info->about.is.many || count <= 1) {
        return QN_OK;
    }
    return qn_fail(&s->core->root, QN_ERROR_CONFLICT,
                   "%s is symmetric and allows one partner, but this would give %s %zu",
                   s->info->name, qn_mention_of(&s->core->root, s->target).text, count);
}

qn_status qn_symmetric_splice(qn_edit *edit, const qn_source_splice *s) {
    const qn_links *links = s->info->links;
    const qn_value defaults = {s->info->about.component, s->info->size, NULL};
    if (check_room(s) != QN_OK) {
        return QN_ERROR_CONFLICT;
    }
    qn_order_change order = {.info = s->info,
                             .entity = s->target,
                             .members = s->list->entities,
                             .count = s->list->count,
                             .side = QN_SOURCES};
    uint32_t after = qn_splice_link_after(s);
    if (after != 0) {
        order.neighbour = qn_link_at(links, after)->source;
    }
    for (size_t i = 0; i < s->dropped_count; i++) {
        qn_entity source = qn_link_at(links, links->scratch.departures[i])->source;
        if (qn_edit_unlink(edit, source, defaults.component, s->target) != QN_OK) {
            return qn_failure(&s->core->root);
        }
    }
    for (size_t i = 0; i < s->new_count; i++) {
        qn_entity source = s->list->entities[links->scratch.arrivals[i]];
        if (qn_edit_link(edit, source, defaults, s->target) != QN_OK) {
            return qn_failure(&s->core->root);
        }
    }
    return qn_push(&s->core->store.heap, &edit->orders, order) ? QN_OK
                                                               : qn_fail_memory(&s->core->root);
}
