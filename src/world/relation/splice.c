// Replacing and splicing a target's sources: checking the new list, and marking how it differs.
#include "world/command/command.h"
#include "world/edit/edit.h"
#include "world/relation/symmetric.h"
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

enum {
    CHUNK = 64
};

// Which of up to 64 entities have this target as their first. Only the living have links, so that
// also says that they are alive.
static uint64_t find_linked(const qn_links *links, const qn_entity *sources, size_t count,
                            qn_entity target) {
    uint64_t linked = 0;
    for (size_t i = 0; i < count; i++) {
        const qn_link *link = qn_link_at(links, qn_links_first(links, sources[i], QN_TARGETS));
        uint64_t differs = (link->source ^ sources[i]) | (link->target ^ target);
        linked |= (uint64_t)(differs == 0) << i;
    }
    return linked;
}

// Marks the sources that are plainly kept, and lists the positions of all others in `arrivals`.
// Which is which cannot be guessed, so they are told apart by bits and not by branches.
static size_t mark_kept(const qn_source_splice *s) {
    const qn_links *links = s->info->links;
    const uint32_t marks = s->marks;
    qn_ends *ends = links->ends.items;
    size_t other_count = 0;
    for (size_t done = 0; done < s->list->count; done += CHUNK) {
        const qn_entity *sources = s->list->entities + done;
        size_t count = QN_MIN(s->list->count - done, (size_t)CHUNK);
        // The list is read in bursts, which the processor does not follow by itself.
        size_t coming = QN_MIN(s->list->count - done, (size_t)3 * CHUNK);
        for (size_t i = (size_t)2 * CHUNK; i < coming; i += 8) {
            QN_PREFETCH(&sources[i]);
        }
        uint64_t linked = find_linked(links, sources, count, s->target);
        uint64_t others = qn_bit_range(0, (uint32_t)count) & ~linked;
        QN_FOR_BITS(bit, linked) {
            uint32_t *mark = &ends[qn_entity_slot(sources[bit])].mark;
            if (QN_UNLIKELY(*mark == marks + QN_SPLICE_KEPT)) {
                others |= UINT64_C(1) << bit; // it is listed twice
            }
            *mark = marks + QN_SPLICE_KEPT;
        }
        QN_FOR_BITS(bit, others) {
            links->scratch.arrivals[other_count++] = (uint32_t)(done + bit);
        }
    }
    return other_count;
}

static qn_status mark_list(qn_source_splice *s) {
    qn_store *store = &s->core->store;
    qn_links *links = s->info->links;
    // The relation will have at least as many links as are listed.
    if (s->list->count > 0 && s->list->count >= links->pool.capacity &&
        !qn_links_grow_pool(store, s->info, s->list->count + 1)) {
        return qn_fail_memory(&s->core->root);
    }
    bool may_close_cycle = false;
    size_t other_count = mark_kept(s);
    for (size_t i = 0; i < other_count; i++) {
        uint32_t position = links->scratch.arrivals[i];
        qn_entity source = s->list->entities[position];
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
            links->scratch.arrivals[s->new_count++] = position;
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

// Lists the links of the range whose sources are not listed, in `departures`, and counts them. Each
// step along a list waits for the one before, so it goes from both ends at once.
static size_t find_unlisted(const qn_source_splice *s) {
    const qn_links *links = s->info->links;
    const qn_link *pool = links->pool.items;
    uint32_t *found = links->scratch.departures;
    uint32_t after = s->end != 0 ? s->end : qn_links_first(links, s->target, QN_SOURCES);
    uint32_t front = s->start;
    uint32_t back = pool[after].previous[QN_SOURCES];
    // What the walk from the back finds is kept at the end, until it is known where it belongs.
    size_t count = 0;
    size_t tail = s->length;
    for (size_t left = s->length / 2; left > 0;) {
        uint32_t fronts[CHUNK];
        uint32_t backs[CHUNK];
        uint64_t front_bits = 0;
        uint64_t back_bits = 0;
        size_t steps = QN_MIN(left, (size_t)CHUNK);
        for (size_t i = 0; i < steps; i++) {
            fronts[i] = front;
            backs[i] = back;
            front_bits |= (uint64_t)!qn_splice_is_listed(s, pool[front].source) << i;
            back_bits |= (uint64_t)!qn_splice_is_listed(s, pool[back].source) << i;
            front = pool[front].next[QN_SOURCES];
            back = pool[back].previous[QN_SOURCES];
        }
        QN_FOR_BITS(bit, front_bits) {
            found[count++] = fronts[bit];
        }
        QN_FOR_BITS(bit, back_bits) {
            found[--tail] = backs[bit];
        }
        left -= steps;
    }
    if (s->length % 2 != 0 && !qn_splice_is_listed(s, pool[front].source)) {
        found[count++] = front;
    }
    memmove(found + count, found + tail, (s->length - tail) * sizeof *found);
    return count + s->length - tail;
}

// Whether the caller's `removed` is known to be all that is dropped.
static bool is_all_told(const qn_source_splice *s) {
    size_t kept = s->list->count - s->new_count;
    return s->length == qn_links_source_count(s->info->links, s->target) &&
           s->length - kept == s->list->removed_count;
}

static qn_status list_dropped(qn_source_splice *s) {
    const qn_links *links = s->info->links;
    if (is_all_told(s)) {
        s->dropped_count = s->list->removed_count;
        for (size_t i = 0; i < s->dropped_count; i++) {
            links->scratch.departures[i] = qn_links_find(s->info, s->list->removed[i], s->target);
        }
        return QN_OK;
    }
    s->dropped_count = s->length > 0 ? find_unlisted(s) : 0;
    if (s->list->removed_count == 0) {
        return QN_OK;
    }
    for (size_t i = 0; i < s->dropped_count; i++) {
        qn_ends_of(links, qn_link_at(links, links->scratch.departures[i])->source)->mark = 0;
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
    size_t new_links = s->new_count * (s->info->about.is.symmetric ? 2 : 1);
    size_t most = 2 * (size_t)core->gathering.entities.count + 2;
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        if (info->about.is.owned && info->about.is.many) {
            most += info->links->count + new_links;
        }
    }
    return qn_despawn_reserve(core) && qn_journal_claim_for(store, s->info, new_links) &&
           qn_reserve(&store->heap, &core->gathering.stack, 2 * most) &&
           qn_reserve(&store->heap, &core->gathering.entities,
                      (size_t)core->gathering.entities.count + 1);
}

// The dropped are despawned after the splice, with what they own then. That must not fail, so it is
// reserved now, with a trial on the links as they are. Returns them, or null after reporting why
// not.
static qn_entity *reserve_despawn(const qn_source_splice *s) {
    qn_entity *dropped = qn_scratch_array(s->core, s->dropped_count, sizeof *dropped);
    if (dropped == NULL) {
        qn_report_memory(&s->core->root);
        return NULL;
    }
    qn_splice_list_dropped(s, dropped);
    bool reserved = try_despawn(s, dropped);
    if (!reserved) {
        qn_report_memory(&s->core->root);
    } else if (s->core->store.recording) {
        const qn_transaction despawn = {.despawns = true};
        reserved = s->core->undo.hooks->keep_transaction(s->core, &despawn);
    }
    qn_gather_end(s->core);
    return reserved ? dropped : NULL;
}

static void despawn_reserved(const qn_source_splice *s, const qn_entity *dropped) {
    gather_each(s->core, dropped, s->dropped_count);
    qn_transaction_finish(s->core, &(qn_transaction){.despawns = true});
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
        return qn_failure(&core->root);
    }
    qn_transaction_finish(core, &transaction);
    despawn_reserved(s, dropped);
    return QN_OK;
}

static qn_status splice_symmetric(const qn_source_splice *s) {
    qn_edit edit = qn_edit_open(s->core);
    if (qn_symmetric_splice(&edit, s) != QN_OK || qn_edit_reserve(&edit) != QN_OK) {
        qn_edit_close(&edit, false);
        return qn_failure(&s->core->root);
    }
    if (!s->list->despawn_dropped || s->dropped_count == 0) {
        return qn_edit_close(&edit, true);
    }
    const qn_entity *dropped = reserve_despawn(s);
    if (dropped == NULL) {
        // An edit of links alone has reserved nothing but space, so it can still be given up.
        edit.reserved = false;
        qn_edit_close(&edit, false);
        return qn_failure(&s->core->root);
    }
    qn_edit_close(&edit, true);
    despawn_reserved(s, dropped);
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
        mark_hints(&s) != QN_OK || list_dropped(&s) != QN_OK) {
        return qn_failure(&core->root);
    }
    s.info->links->scratch.arrival_count = (uint32_t)s.new_count;
    s.info->links->scratch.departure_count = (uint32_t)s.dropped_count;
    if (s.info->about.is.symmetric) {
        return splice_symmetric(&s);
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
