// Making, cutting and reading single links.
#include "storage/links.h"
#include "world/access/get.h"
#include "world/command/command.h"
#include "world/command/loop_queue.h"
#include "world/relation/symmetric.h"
#include "world/shard/rules.h"
#include "world/transaction/transaction.h"

static qn_status set_link_data(qn_core *core, qn_item *item, uint32_t link) {
    // Without data, a link that is there keeps its own.
    bool has_data = item->value != NULL && item->info->size > 0;
    if (!has_data && !item->placed) {
        return QN_OK;
    }
    qn_link_change change = {.data = item, .link = link, .exists = true};
    return qn_transaction_run(
        core, &(qn_transaction){.arena = &core->calls.scratch, .links = &change, .link_count = 1});
}

// The shortcuts are for a relation with one target and no data, that nobody follows.
QN_INLINE bool is_bare(const qn_info *info) {
    return info->flags == QN_FLAG_RELATION && info->size == 0 && !info->about.is.many;
}

QN_INLINE bool has_spare_link(const qn_links *links) {
    return links->count + 2 <= links->pool.capacity;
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
    if (QN_UNLIKELY(info->about.is.symmetric)) {
        return qn_symmetric_link(core, source, item, target);
    }
    uint32_t link = qn_links_find(info, source, target);
    if (link != 0) {
        return set_link_data(core, item, link);
    }
    if (!qn_links_cover(store, info, source) || !qn_links_cover(store, info, target)) {
        return qn_fail_memory(&core->root);
    }
    if (qn_link_check_cycle(core, info, source, target) != QN_OK) {
        return QN_ERROR_CYCLE;
    }
    // With one target, a new link ends the old one.
    uint32_t old = info->about.is.many ? 0 : qn_links_first(info->links, source, QN_TARGETS);
    if (old == 0 && source != target && is_bare(info) && has_spare_link(info->links)) {
        qn_links_insert_only(store, info, source, target);
        return QN_OK;
    }
    qn_link_cut cut = {info, old, 1};
    qn_link_change change = {
        .data = item, .source = source, .target = target, .reserved = old != 0};
    qn_transaction transaction = {.arena = &core->calls.scratch,
                                  .cuts = &cut,
                                  .cut_count = old != 0,
                                  .links = &change,
                                  .link_count = 1};
    return qn_transaction_run(core, &transaction);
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

QN_NOINLINE static qn_status submit_link(qn_world *world, qn_entity source, qn_component relation,
                                         qn_entity target, size_t size, const void *data) {
    return submit(world, run_link, source, (qn_value){relation, size, data}, target);
}

QN_NOINLINE static qn_status submit_bare_link(qn_world *world, qn_entity source,
                                              const qn_info *info, qn_entity target) {
    return submit_link(world, source, info->about.component, target, 0, NULL);
}

// The next two are shortcuts, for a link that cannot close a cycle. As in set.c, they leave the
// world just as the command would. Each call in them is their last act, which saves registers.
QN_NOINLINE static qn_status link_first(qn_world *world, qn_entity source, const qn_info *info,
                                        qn_entity target) {
    qn_store *store = qn_store_of(world);
    if (qn_store_record(store, source) == NULL || qn_store_record(store, target) == NULL ||
        !has_spare_link(info->links)) {
        return submit_bare_link(world, source, info, target);
    }
    qn_links_insert_only(store, info, source, target);
    qn_stress(store);
    return QN_OK;
}

QN_NOINLINE static qn_status link_again(qn_world *world, qn_entity source, const qn_info *info,
                                        qn_entity target, uint32_t link) {
    qn_store *store = qn_store_of(world);
    const qn_links *links = info->links;
    // Only the living have links, which are read anyway, so that spares a look at their records.
    uint32_t sibling = qn_ends_of(links, target)->first[QN_SOURCES];
    bool target_lives = sibling != 0 && qn_link_at(links, sibling)->target == target;
    if (QN_UNLIKELY(qn_link_at(links, link)->source != source ||
                    (!target_lives && qn_store_record(store, target) == NULL))) {
        return submit_bare_link(world, source, info, target);
    }
    if (QN_LIKELY(qn_link_at(links, link)->target != target)) {
        qn_links_retarget(store, info, link, target);
    }
    qn_stress(store);
    return QN_OK;
}

qn_status qn_link_id(qn_world *world, qn_entity source, qn_component relation, qn_entity target,
                     size_t size, const void *data) {
    if (world->mode_ != QN_MODE_DIRECT || size != 0) {
        return submit_link(world, source, relation, target, size, data);
    }
    const qn_info *info = qn_store_info_or_none(qn_store_of(world), relation);
    if (!is_bare(info)) {
        return submit_link(world, source, relation, target, size, data);
    }
    const qn_links *links = info->links;
    if (source == target ||
        QN_MAX(qn_entity_slot(source), qn_entity_slot(target)) >= links->ends.capacity ||
        qn_ends_of(links, source)->source_count > 0) {
        return submit_bare_link(world, source, info, target);
    }
    uint32_t link = qn_ends_of(links, source)->first[QN_TARGETS];
    if (link == 0) {
        return link_first(world, source, info, target);
    }
    return link_again(world, source, info, target, link);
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
    if (qn_store_record(&core->store, target) == NULL) {
        return QN_OK;
    }
    if (QN_UNLIKELY(info->about.is.symmetric)) {
        return qn_symmetric_unlink(core, source, info, target);
    }
    qn_link_cut cut = {info, qn_links_find(info, source, target), 1};
    if (cut.link == 0) {
        return QN_OK;
    }
    return qn_transaction_run(core, &(qn_transaction){.cuts = &cut, .cut_count = 1});
}

static qn_status run_unlink_all(qn_core *core, qn_command *command) {
    const qn_info *info = command->items->info;
    if (QN_UNLIKELY(info->about.is.symmetric)) {
        return qn_symmetric_unlink_all(core, command->entity, info);
    }
    qn_link_cut cut = {info, qn_links_first(info->links, command->entity, QN_TARGETS), 0};
    QN_FOR_LINKS(link, info->links, command->entity, QN_TARGETS) {
        cut.count++;
    }
    return qn_transaction_run(core, &(qn_transaction){.cuts = &cut, .cut_count = 1});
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
    if (QN_UNLIKELY(world->core_->shard != NULL) && info != NULL) {
        source =
            qn_shard_admit(world, source, info, stamp_with != 0 ? QN_SHARD_WRITES : QN_SHARD_READS);
        target = source != 0 ? qn_shard_admit(world, target, NULL, QN_SHARD_TESTS) : 0;
        info = target != 0 ? info : NULL;
    }
    if (info == NULL || !qn_need_alive(world, source) || !qn_need_alive(world, target)) {
        return NULL;
    }
    uint32_t link = qn_links_find(info, source, target);
    if (link == 0) {
        return NULL;
    }
    qn_check_access(world, source, info, stamp_with != 0);
    if (stamp_with != 0) {
        if (QN_UNLIKELY(info->about.is.symmetric)) {
            qn_fail(world, QN_ERROR_INVALID,
                    "%s is symmetric, so its data cannot be written in place; link again with the "
                    "new data",
                    info->name);
            return NULL;
        }
        if (!qn_ready_to_write(world, source, info) ||
            !qn_history_keep_value(world->core_, info, source)) {
            return NULL;
        }
        qn_link_stamp(info, QN_TRACK_CHANGED, source, stamp_with);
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
