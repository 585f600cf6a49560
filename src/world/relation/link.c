#include "world/relation/link.h"

#include "world/access/get.h"
#include "world/command/loop_queue.h"

QN_INLINE void stamp(const qn_info *info, qn_track_kind kind, qn_entity entity, uint32_t tick) {
    if (QN_UNLIKELY(info->links->tracks[kind] != NULL)) {
        qn_track_mark(info->links->tracks[kind], qn_entity_slot(entity), tick);
    }
}

qn_status qn_link_report_cycle(qn_core *core, const qn_info *info, qn_entity source,
                               qn_entity target) {
    return qn_fail(&core->root, QN_ERROR_CYCLE, "a %s link from %s to %s would close a cycle",
                   info->name, qn_mention_of(&core->root, source).text,
                   qn_mention_of(&core->root, target).text);
}

qn_status qn_link_check_cycle(qn_core *core, const qn_info *info, qn_entity source,
                              qn_entity target) {
    bool closes = info->about.is.acyclic &&
                  (source == target || (qn_ends_of(info->links, source)->source_count > 0 &&
                                        qn_links_is_above(info, source, target)));
    return closes ? qn_link_report_cycle(core, info, source, target) : QN_OK;
}

uint32_t qn_link_commit(qn_store *store, qn_item *item, qn_entity source, qn_entity target) {
    const qn_info *info = item->info;
    uint32_t link = qn_links_insert(store, info, source, target);
    qn_item_store(item, qn_column_at(&info->links->data, link));
    if (QN_UNLIKELY((info->flags & (QN_FLAG_WATCHED | QN_FLAG_LOGGED)) != 0)) {
        stamp(info, QN_TRACK_ADDED, source, store->tick);
        stamp(info, QN_TRACK_CHANGED, source, store->tick);
        stamp(info, QN_TRACK_SOURCES, target, store->tick);
        qn_journal_note(store, QN_LOG_LINK, info, source, target);
    }
    return link;
}

void qn_unlink_commit(qn_store *store, const qn_info *info, uint32_t link) {
    if (QN_UNLIKELY((info->flags & (QN_FLAG_WATCHED | QN_FLAG_LOGGED | QN_FLAG_OWNS)) != 0)) {
        const qn_link *ends = qn_link_at(info->links, link);
        qn_life_end(&store->heap, info->about.type, qn_column_at(&info->links->data, link));
        stamp(info, QN_TRACK_CHANGED, ends->source, store->tick);
        stamp(info, QN_TRACK_SOURCES, ends->target, store->tick);
        qn_journal_note(store, QN_LOG_UNLINK, info, ends->source, ends->target);
    }
    qn_links_erase(store, info, link);
}

void qn_order_commit(qn_store *store, const qn_info *info, qn_entity target,
                     const qn_entity *sources, size_t count, uint32_t before) {
    if (qn_links_order(store, info, target, QN_SOURCES, sources, count, before)) {
        stamp(info, QN_TRACK_SOURCES, target, store->tick);
        qn_journal_note(store, QN_LOG_REORDER, info, target, 0);
    }
}

void qn_target_order_commit(qn_store *store, const qn_info *info, qn_entity source,
                            const qn_entity *targets, size_t count, uint32_t before) {
    if (qn_links_order(store, info, source, QN_TARGETS, targets, count, before)) {
        stamp(info, QN_TRACK_CHANGED, source, store->tick);
    }
}

void qn_link_data_commit(qn_store *store, qn_item *item, uint32_t link) {
    const qn_info *info = item->info;
    void *data = qn_column_at(&info->links->data, link);
    qn_life_end(&store->heap, info->about.type, data);
    qn_item_store(item, data);
    stamp(info, QN_TRACK_CHANGED, qn_link_at(info->links, link)->source, store->tick);
}

static qn_status run_link(qn_core *core, qn_command *command) {
    qn_store *store = &core->store;
    qn_item *item = command->items;
    const qn_info *info = item->info;
    qn_entity source = command->entity;
    qn_entity target = ((qn_link_command *)command)->target;
    if (qn_store_record(store, target) == NULL) {
        return QN_OK;
    }
    uint32_t link = qn_links_find(info, source, target);
    if (link != 0) {
        bool has_data = item->value != NULL && info->size > 0;
        if (has_data) {
            qn_link_data_commit(store, item, link);
        }
        if (has_data || item->placed) {
            qn_notify_link(core, QN_ON_SET, info, link);
        }
        return QN_OK;
    }
    uint32_t old = info->about.is.many ? 0 : qn_links_first(info->links, source, QN_TARGETS);
    if (!qn_links_cover(store, info, source) || !qn_links_cover(store, info, target)) {
        return qn_fail_memory(&core->root);
    }
    if (qn_link_check_cycle(core, info, source, target) != QN_OK) {
        return QN_ERROR_CYCLE;
    }
    if (!qn_links_claim(store, info, old == 0) || !qn_journal_claim_for(store, info, 2) ||
        !qn_item_ready(&store->heap, &core->calls.scratch, item)) {
        return qn_fail_memory(&core->root);
    }
    if (old != 0) {
        qn_notify_link(core, QN_ON_UNLINK, info, old);
        qn_unlink_commit(store, info, old);
    }
    qn_notify_link(core, QN_ON_LINK, info, qn_link_commit(store, item, source, target));
    return QN_OK;
}

QN_NOINLINE static qn_status submit(qn_world *world,
                                    qn_status (*run)(qn_core *core, qn_command *command),
                                    qn_entity source, qn_value value, qn_entity target) {
    qn_info *info = qn_need_relation(world, value.component, value.size);
    qn_link_command *c = info == NULL ? NULL : qn_command_begin_on(world, source, sizeof *c, run);
    if (c == NULL) {
        return qn_failure(world);
    }
    bool links = run == run_link;
    if (((links || target != 0) && !qn_need_usable(world, target)) ||
        !qn_command_give_item(world, &c->with_item, info, value.data)) {
        return qn_failure(world);
    }
    c->with_item.command.effect = links ? QN_EFFECT_LINK : QN_EFFECT_REMOVE;
    c->target = target;
    return qn_command_submit(world, &c->with_item.command);
}

// For a bare link that nobody follows and that cannot close a cycle. As in set.c, it leaves the
// world just as the command would, or gives up having changed nothing.
QN_INLINE bool link_quickly(qn_store *store, const qn_info *info, qn_entity source,
                            qn_entity target) {
    const qn_links *links = info->links;
    if (info->flags != QN_FLAG_RELATION || info->size != 0 || info->about.is.many ||
        source == target ||
        QN_MAX(qn_entity_slot(source), qn_entity_slot(target)) >= links->ends.capacity ||
        qn_ends_of(links, source)->source_count > 0) {
        return false;
    }
    // Only the living have links, which are read anyway, so that spares a look at their records.
    uint32_t link = qn_ends_of(links, source)->first[QN_TARGETS];
    uint32_t sibling = qn_ends_of(links, target)->first[QN_SOURCES];
    if ((link != 0 ? qn_link_at(links, link)->source != source
                   : qn_store_record(store, source) == NULL) ||
        (sibling != 0 ? qn_link_at(links, sibling)->target != target
                      : qn_store_record(store, target) == NULL)) {
        return false;
    }
    if (link == 0) {
        return links->count + 2 <= links->pool.capacity &&
               qn_links_insert(store, info, source, target) != 0;
    }
    if (qn_link_at(links, link)->target != target) {
        qn_links_retarget(store, info, link, target);
    }
    return true;
}

QN_NOINLINE static qn_status submit_link(qn_world *world, qn_entity source, qn_component relation,
                                         qn_entity target, size_t size, const void *data) {
    return submit(world, run_link, source, (qn_value){relation, size, data}, target);
}

qn_status qn_link_id(qn_world *world, qn_entity source, qn_component relation, qn_entity target,
                     size_t size, const void *data) {
    qn_store *store = qn_store_of(world);
    if (world->mode_ == QN_MODE_DIRECT && size == 0 &&
        link_quickly(store, qn_store_info_or_none(store, relation), source, target)) {
        qn_stress(store);
        return QN_OK;
    }
    return submit_link(world, source, relation, target, size, data);
}

// Cuts `count` of a source's links, from `first` on.
static qn_status cut_links(qn_core *core, const qn_info *info, uint32_t first, size_t count) {
    qn_store *store = &core->store;
    if (!qn_journal_claim_for(store, info, count)) {
        return qn_fail_memory(&core->root);
    }
    for (uint32_t link = first, i = 0; i < count; i++) {
        qn_notify_link(core, QN_ON_UNLINK, info, link);
        link = qn_link_at(info->links, link)->next[QN_TARGETS];
    }
    for (uint32_t link = first, i = 0; i < count; i++) {
        uint32_t next = qn_link_at(info->links, link)->next[QN_TARGETS];
        qn_unlink_commit(store, info, link);
        link = next;
    }
    return QN_OK;
}

static qn_status run_unlink(qn_core *core, qn_command *command) {
    const qn_info *info = command->items->info;
    qn_entity source = command->entity;
    qn_entity target = ((qn_link_command *)command)->target;
    // A null target mostly comes from a lookup that failed. From qn_target it means that there is
    // nothing to do.
    if (target == 0 && qn_links_first(info->links, source, QN_TARGETS) != 0) {
        return qn_fail(&core->root, QN_ERROR_DEAD,
                       "the target to unlink %s from is null; to remove all its %s links, use "
                       "unlink_all",
                       qn_mention_of(&core->root, source).text, info->name);
    }
    uint32_t link = 0;
    if (qn_store_record(&core->store, target) != NULL) {
        link = qn_links_find(info, source, target);
    }
    return cut_links(core, info, link, link != 0);
}

static qn_status run_unlink_all(qn_core *core, qn_command *command) {
    const qn_info *info = command->items->info;
    size_t count = 0;
    QN_FOR_LINKS(link, info->links, command->entity, QN_TARGETS) {
        count++;
    }
    return cut_links(core, info, qn_links_first(info->links, command->entity, QN_TARGETS), count);
}

qn_status qn_unlink_all_id(qn_world *world, qn_entity source, qn_component relation) {
    return submit(world, run_unlink_all, source, (qn_value){relation, QN_ANY_SIZE, NULL}, 0);
}

qn_status qn_unlink_id(qn_world *world, qn_entity source, qn_component relation, qn_entity target) {
    return submit(world, run_unlink, source, (qn_value){relation, QN_ANY_SIZE, NULL}, target);
}

// `stamp_with` is zero for a read.
static void *find_data(const qn_world *world, qn_entity source, qn_component relation,
                       qn_entity target, size_t size, uint32_t stamp_with) {
    const qn_info *info = qn_need_relation(world, relation, size);
    if (info == NULL || !qn_need_alive(world, source) || !qn_need_alive(world, target)) {
        return NULL;
    }
    uint32_t link = qn_links_find(info, source, target);
    if (link == 0) {
        return NULL;
    }
    qn_check_access(world, source, info, stamp_with != 0);
    if (stamp_with != 0) {
        if (!qn_ready_to_write(world, source, info)) {
            return NULL;
        }
        stamp(info, QN_TRACK_CHANGED, source, stamp_with);
        qn_lend(world, info->links->data.info, source);
    }
    return qn_column_at(&info->links->data, link);
}

const void *qn_get_link_id(const qn_world *world, qn_entity source, qn_component relation,
                           qn_entity target, size_t size) {
    return find_data(world, source, relation, target, size, 0);
}

void *qn_get_link_mut_id(qn_world *world, qn_entity source, qn_component relation, qn_entity target,
                         size_t size) {
    return find_data(world, source, relation, target, size, qn_write_tick(world));
}
