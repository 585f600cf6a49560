// Replacing and splicing a target's sources: checking the new list, and marking how it differs.
#include "world/command/command.h"
#include "world/transaction/transaction.h"

#define WHOLE_LIST SIZE_MAX

typedef struct splice_command {
    qn_list_command listing; // of `list`
    qn_info *info;
    size_t first;
    size_t length;
    qn_source_list list;
} splice_command;

static qn_status refuse(const qn_source_splice *s, qn_status status, qn_entity entity,
                        const char *why) {
    const qn_world *world = &s->core->root;
    return qn_fail(world, status, "cannot change the %s sources of %s: %s %s", s->info->name,
                   qn_mention_of(world, s->target).text, qn_mention_of(world, entity).text, why);
}

// Marks the sources from `i` on for as long as they are plainly kept, and returns where it stopped.
static size_t mark_kept(const qn_source_splice *s, size_t i) {
    const qn_links *links = s->info->links;
    const qn_link *pool = links->pool.items;
    const qn_entity *sources = s->list->entities;
    const qn_entity target = s->target;
    const uint32_t marks = s->marks;
    const uint32_t capacity = links->ends.capacity;
    qn_ends *all = links->ends.items;
    for (size_t count = s->list->count; i < count && qn_entity_slot(sources[i]) < capacity; i++) {
        qn_ends *ends = &all[qn_entity_slot(sources[i])];
        uint32_t link = ends->first[QN_TARGETS];
        // Only the living have links.
        if (link == 0 || pool[link].source != sources[i] || pool[link].target != target ||
            ends->mark - marks <= QN_SPLICE_NEW_AS_TOLD) {
            break;
        }
        ends->mark = marks + QN_SPLICE_KEPT;
    }
    return i;
}

static qn_status mark_list(qn_source_splice *s) {
    qn_store *store = &s->core->store;
    bool may_close_cycle = false;
    for (size_t i = 0; (i = mark_kept(s, i)) < s->list->count; i++) {
        qn_entity source = s->list->entities[i];
        if (qn_store_record(store, source) == NULL) {
            return refuse(s, QN_ERROR_DEAD, source, "is not alive");
        }
        if (!qn_links_cover(store, s->info, source)) {
            return qn_fail_memory(&s->core->root);
        }
        if (qn_splice_is_listed(s, source)) {
            return refuse(s, QN_ERROR_CONFLICT, source, "is listed twice");
        }
        qn_ends *ends = qn_ends_of(s->info->links, source);
        bool kept = qn_links_find(s->info, source, s->target) != 0;
        ends->mark = s->marks + (kept ? QN_SPLICE_KEPT : QN_SPLICE_NEW);
        if (!kept) {
            s->new_count++;
            s->moved_count += qn_splice_displaced(s, source) != 0;
            may_close_cycle |= ends->source_count > 0 || source == s->target;
        }
    }
    if (!may_close_cycle || !s->info->about.is.acyclic) {
        return QN_OK;
    }
    // One walk up from the target finds any of the new sources that stands above it.
    qn_entity above = qn_links_find_marked_above(s->info, s->target, s->marks + QN_SPLICE_NEW,
                                                 s->marks + QN_SPLICE_NEW, s->marks);
    return above == 0 ? QN_OK : qn_link_report_cycle(s->core, s->info, above, s->target);
}

// Walks from the nearer end of the list.
static uint32_t link_at(const qn_links *links, qn_entity target, size_t position) {
    const qn_ends *ends = qn_ends_of(links, target);
    uint32_t link = position == ends->source_count ? 0 : ends->first[QN_SOURCES];
    if (position <= ends->source_count / 2) {
        for (size_t i = 0; i < position; i++) {
            link = qn_link_at(links, link)->next[QN_SOURCES];
        }
        return link;
    }
    for (size_t i = position; i < ends->source_count; i++) {
        link = qn_link_at(links, link)->previous[QN_SOURCES];
    }
    return link;
}

static qn_status find_range(qn_source_splice *s, size_t first, size_t length) {
    size_t count = qn_links_source_count(s->info->links, s->target);
    s->length = length == WHOLE_LIST ? count : length;
    if (first > count || s->length > count - first) {
        return qn_fail(
            &s->core->root, QN_ERROR_INVALID,
            "the range of %zu after the first %zu is out of bounds: %s has %zu %s sources",
            s->length, first, qn_mention_of(&s->core->root, s->target).text, count, s->info->name);
    }
    s->start = link_at(s->info->links, s->target, first);
    s->end = link_at(s->info->links, s->target, first + s->length);
    return QN_OK;
}

// Marks those that the caller says are added or removed, as far as can be told without the range.
static qn_status mark_hints(const qn_source_splice *s) {
    const qn_store *store = &s->core->store;
    const qn_links *links = s->info->links;
    for (size_t i = 0; i < s->list->added_count; i++) {
        qn_entity source = s->list->added[i];
        if (qn_store_record(store, source) == NULL ||
            qn_entity_slot(source) >= links->ends.capacity ||
            qn_splice_mark_of(s, source) != QN_SPLICE_NEW) {
            return refuse(s, QN_ERROR_INVALID, source, "is in `added`, but is not added");
        }
        qn_ends_of(links, source)->mark = s->marks + QN_SPLICE_NEW_AS_TOLD;
    }
    for (size_t i = 0; i < s->list->removed_count; i++) {
        qn_entity source = s->list->removed[i];
        if (qn_store_record(store, source) == NULL ||
            qn_links_find(s->info, source, s->target) == 0 ||
            qn_splice_mark_of(s, source) < QN_SPLICE_MARKS) {
            return refuse(s, QN_ERROR_INVALID, source, "is in `removed`, but is not removed");
        }
        qn_ends_of(links, source)->mark = s->marks + QN_SPLICE_DROPPED_AS_TOLD;
    }
    return QN_OK;
}

static qn_status count_dropped(qn_source_splice *s) {
    const qn_links *links = s->info->links;
    if (s->length == qn_links_source_count(links, s->target)) {
        s->dropped_count = s->length - (s->list->count - s->new_count);
        s->dropped_as_told = s->dropped_count == s->list->removed_count;
        return QN_OK;
    }
    for (uint32_t link = s->start; link != s->end;
         link = qn_link_at(links, link)->next[QN_SOURCES]) {
        qn_entity source = qn_link_at(links, link)->source;
        s->dropped_count += !qn_splice_is_listed(s, source);
        if (qn_splice_mark_of(s, source) == QN_SPLICE_DROPPED_AS_TOLD) {
            qn_ends_of(links, source)->mark = 0;
        }
    }
    for (size_t i = 0; i < s->list->removed_count; i++) {
        if (qn_splice_mark_of(s, s->list->removed[i]) == QN_SPLICE_DROPPED_AS_TOLD) {
            return refuse(s, QN_ERROR_INVALID, s->list->removed[i],
                          "is in `removed`, but is not removed: it lies outside the range");
        }
    }
    return QN_OK;
}

static bool gather_each(qn_core *core, const qn_entity *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!qn_gather_owned(core, entities[i], QN_OWNERS_LAST)) {
            return false;
        }
    }
    return true;
}

// Gathers at least those that the dropped will own once the links have changed, and reserves for
// them. The caller ends the gathering.
static bool try_despawn(const qn_source_splice *s, const qn_entity *dropped) {
    qn_core *core = s->core;
    qn_store *store = &core->store;
    if (!gather_each(core, dropped, s->dropped_count)) {
        return false;
    }
    // If a dropped source owns the target, the new sources may go too.
    if (qn_is_gathered(store, s->target) && !gather_each(core, s->list->entities, s->list->count)) {
        return false;
    }
    // The real gathering may take another route. On its stack, each entity takes two places while
    // it is entered, and one for each link by which it is owned.
    size_t most = 2 * (size_t)core->gathering.entities.count + 2;
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        if (info->about.is.owned && info->about.is.many) {
            most += info->links->count + s->new_count;
        }
    }
    return qn_despawn_reserve(core) && qn_journal_claim_for(store, s->info, s->new_count) &&
           qn_reserve(&store->heap, &core->gathering.stack, 2 * most) &&
           qn_reserve(&store->heap, &core->gathering.entities,
                      (size_t)core->gathering.entities.count + 1);
}

// The dropped are despawned after the splice, with what they own then. That must not fail, so it is
// reserved now, with a trial on the links as they are. Returns them, or null if memory runs out.
static qn_entity *reserve_despawn(const qn_source_splice *s) {
    qn_entity *dropped = qn_scratch_array(s->core, s->dropped_count, sizeof *dropped);
    if (dropped == NULL) {
        return NULL;
    }
    qn_splice_list_dropped(s, dropped);
    bool reserved = try_despawn(s, dropped);
    qn_gather_end(s->core);
    return reserved ? dropped : NULL;
}

static qn_status splice_and_despawn(qn_source_splice *s) {
    qn_core *core = s->core;
    qn_transaction transaction = {.arena = &core->calls.scratch, .splice = s};
    qn_status status = qn_transaction_reserve(core, &transaction);
    if (status != QN_OK) {
        return status;
    }
    const qn_entity *dropped = reserve_despawn(s);
    if (dropped == NULL) {
        qn_transaction_cancel(core, &transaction);
        return qn_fail_memory(&core->root);
    }
    qn_transaction_finish(core, &transaction);
    gather_each(core, dropped, s->dropped_count);
    qn_transaction_finish(core, &(qn_transaction){.despawns = true});
    return QN_OK;
}

static qn_status run_splice(qn_core *core, qn_command *command) {
    const splice_command *c = (splice_command *)command;
    qn_source_splice s = {
        .core = core, .info = c->info, .target = command->entity, .list = &c->list};
    if (!qn_links_cover(&core->store, s.info, s.target)) {
        return qn_fail_memory(&core->root);
    }
    s.marks = qn_links_take_marks(s.info->links, QN_SPLICE_MARKS);
    if (find_range(&s, c->first, c->length) != QN_OK || mark_list(&s) != QN_OK ||
        mark_hints(&s) != QN_OK || count_dropped(&s) != QN_OK) {
        return qn_failure(&core->root);
    }
    if (c->list.despawn_dropped && s.dropped_count > 0) {
        return splice_and_despawn(&s);
    }
    return qn_transaction_run(core, &(qn_transaction){.arena = &core->calls.scratch, .splice = &s});
}

static qn_status submit_splice(qn_world *world, qn_entity target, qn_component relation,
                               size_t first, size_t length, const qn_source_list *list) {
    qn_info *info = qn_need_relation(world, relation, QN_ANY_SIZE);
    splice_command *c =
        info == NULL ? NULL : qn_command_begin_on(world, target, sizeof *c, run_splice);
    if (c == NULL) {
        return qn_failure(world);
    }
    c->listing.command.effect = QN_EFFECT_SPLICE;
    c->info = info;
    c->first = first;
    c->length = length;
    c->list = list != NULL ? *list : (qn_source_list){0};
    if (!qn_command_keep(world, &c->list.entities, c->list.count) ||
        !qn_command_keep(world, &c->list.added, c->list.added_count) ||
        !qn_command_keep(world, &c->list.removed, c->list.removed_count)) {
        return qn_failure(world);
    }
    c->listing.entities = c->list.entities;
    c->listing.count = c->list.count;
    return qn_command_submit(world, &c->listing.command);
}

qn_status qn_replace_id(qn_world *world, qn_entity target, qn_component relation,
                        const qn_source_list *list) {
    return submit_splice(world, target, relation, 0, WHOLE_LIST, list);
}

qn_status qn_splice_id(qn_world *world, qn_entity target, qn_component relation, size_t first,
                       size_t length, const qn_source_list *list) {
    return submit_splice(world, target, relation, first, QN_MIN(length, WHOLE_LIST - 1), list);
}
