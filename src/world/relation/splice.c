// Replacing and splicing a target's sources.
//
// What is in the new list is told by marks in the entities' ends. Only the links that
// differ go into the transaction, so a mere reordering lists nothing.
#include "world/command/command.h"
#include "world/transaction/transaction.h"

// What an entity's mark says, counted from the call's first mark.
enum {
    KEPT,
    NEW,
    NEW_AS_TOLD,
    DROPPED_AS_TOLD,
    MARKS
};

#define WHOLE_LIST SIZE_MAX

typedef struct splice_command {
    qn_list_command listing; // of `list`
    qn_info *info;
    size_t first;
    size_t length;
    qn_source_list list;
} splice_command;

typedef struct splice {
    qn_core *core;
    qn_info *info;
    qn_entity target;
    const qn_source_list *list;
    uint32_t marks;
    size_t new_count;
    size_t moved_count; // of the new, those that leave another target
    size_t dropped_count;
    bool dropped_as_told; // the caller's `removed` is all of them
    uint32_t start;       // the range's first link
    uint32_t end;         // the first link after the range, or zero
    size_t length;
    qn_link_cut *cuts; // those of the dropped, and then those that the moved leave
    qn_link_change *links;
    qn_item *items; // the data of the new links: one each if it owns memory, or else `defaults`
    qn_item defaults;
    qn_entity *dropped; // if they are to be despawned
} splice;

static uint32_t mark_of(const splice *s, qn_entity entity) {
    return qn_ends_of(s->info->links, entity)->mark - s->marks;
}

static bool is_listed(const splice *s, qn_entity entity) {
    return mark_of(s, entity) <= NEW_AS_TOLD;
}

static bool is_new(const splice *s, qn_entity entity) {
    return mark_of(s, entity) - NEW <= NEW_AS_TOLD - NEW;
}

static qn_status refuse(const splice *s, qn_status status, qn_entity entity, const char *why) {
    const qn_world *world = &s->core->root;
    return qn_fail(world, status, "cannot change the %s sources of %s: %s %s", s->info->name,
                   qn_mention_of(world, s->target).text, qn_mention_of(world, entity).text, why);
}

// The link from a source to its old target, which a new link displaces, or zero.
static uint32_t displaced(const splice *s, qn_entity source) {
    return s->info->about.is.many ? 0 : qn_links_first(s->info->links, source, QN_TARGETS);
}

// Marks the sources from `i` on for as long as they are plainly kept, and returns where it stopped.
static size_t mark_kept(const splice *s, size_t i) {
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
            ends->mark - marks <= NEW_AS_TOLD) {
            break;
        }
        ends->mark = marks + KEPT;
    }
    return i;
}

static qn_status mark_list(splice *s) {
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
        if (is_listed(s, source)) {
            return refuse(s, QN_ERROR_CONFLICT, source, "is listed twice");
        }
        qn_ends *ends = qn_ends_of(s->info->links, source);
        bool kept = qn_links_find(s->info, source, s->target) != 0;
        ends->mark = s->marks + (kept ? KEPT : NEW);
        if (!kept) {
            s->new_count++;
            s->moved_count += displaced(s, source) != 0;
            may_close_cycle |= ends->source_count > 0 || source == s->target;
        }
    }
    if (!may_close_cycle || !s->info->about.is.acyclic) {
        return QN_OK;
    }
    // One walk up from the target finds any of the new sources that stands above it.
    qn_entity above =
        qn_links_find_marked_above(s->info, s->target, s->marks + NEW, s->marks + NEW, s->marks);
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

static qn_status find_range(splice *s, size_t first, size_t length) {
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
static qn_status mark_hints(const splice *s) {
    const qn_store *store = &s->core->store;
    const qn_links *links = s->info->links;
    for (size_t i = 0; i < s->list->added_count; i++) {
        qn_entity source = s->list->added[i];
        if (qn_store_record(store, source) == NULL ||
            qn_entity_slot(source) >= links->ends.capacity || mark_of(s, source) != NEW) {
            return refuse(s, QN_ERROR_INVALID, source, "is in `added`, but is not added");
        }
        qn_ends_of(links, source)->mark = s->marks + NEW_AS_TOLD;
    }
    for (size_t i = 0; i < s->list->removed_count; i++) {
        qn_entity source = s->list->removed[i];
        if (qn_store_record(store, source) == NULL ||
            qn_links_find(s->info, source, s->target) == 0 || mark_of(s, source) < MARKS) {
            return refuse(s, QN_ERROR_INVALID, source, "is in `removed`, but is not removed");
        }
        qn_ends_of(links, source)->mark = s->marks + DROPPED_AS_TOLD;
    }
    return QN_OK;
}

static qn_status count_dropped(splice *s) {
    const qn_links *links = s->info->links;
    if (s->length == qn_links_source_count(links, s->target)) {
        s->dropped_count = s->length - (s->list->count - s->new_count);
        s->dropped_as_told = s->dropped_count == s->list->removed_count;
        return QN_OK;
    }
    for (uint32_t link = s->start; link != s->end;
         link = qn_link_at(links, link)->next[QN_SOURCES]) {
        qn_entity source = qn_link_at(links, link)->source;
        s->dropped_count += !is_listed(s, source);
        if (mark_of(s, source) == DROPPED_AS_TOLD) {
            qn_ends_of(links, source)->mark = 0;
        }
    }
    for (size_t i = 0; i < s->list->removed_count; i++) {
        if (mark_of(s, s->list->removed[i]) == DROPPED_AS_TOLD) {
            return refuse(s, QN_ERROR_INVALID, s->list->removed[i],
                          "is in `removed`, but is not removed: it lies outside the range");
        }
    }
    return QN_OK;
}

static void list_dropped(const splice *s) {
    const qn_links *links = s->info->links;
    uint32_t link = s->start;
    for (size_t i = 0; i < s->dropped_count; i++) {
        // If the caller has named them all, the range need not be walked.
        if (s->dropped_as_told) {
            link = qn_links_find(s->info, s->list->removed[i], s->target);
        }
        while (is_listed(s, qn_link_at(links, link)->source)) {
            link = qn_link_at(links, link)->next[QN_SOURCES];
        }
        s->cuts[i] = (qn_link_cut){s->info, link};
        link = qn_link_at(links, link)->next[QN_SOURCES];
    }
}

static bool owns_data(const splice *s) {
    return (s->info->flags & QN_FLAG_OWNS) != 0;
}

static void list_new(const splice *s) {
    qn_link_cut *next_cut = s->cuts + s->dropped_count;
    const qn_link_cut *cuts_end = next_cut + s->moved_count;
    const qn_entity *source = s->list->entities;
    qn_link_change change = {.data = s->items, .target = s->target, .reserved = true};
    size_t item_step = owns_data(s) ? 1 : 0;
    for (size_t i = 0; i < s->new_count; i++, source++) {
        while (!is_new(s, *source)) {
            source++;
        }
        if (next_cut < cuts_end && displaced(s, *source) != 0) {
            *next_cut++ = (qn_link_cut){s->info, displaced(s, *source)};
        }
        change.source = *source;
        s->links[i] = change;
        change.data += item_step;
    }
    assert(next_cut == cuts_end);
}

static bool list_items(splice *s) {
    s->defaults.info = s->info;
    s->items = &s->defaults;
    if (!owns_data(s)) {
        return true;
    }
    s->items = qn_scratch_array(s->core, s->new_count, sizeof *s->items);
    if (s->items == NULL) {
        return false;
    }
    for (size_t i = 0; i < s->new_count; i++) {
        s->items[i] = s->defaults;
    }
    return true;
}

static bool list_links(splice *s) {
    qn_store *store = &s->core->store;
    size_t cut_count = s->dropped_count + s->moved_count;
    // Each link that is cut makes way for a new one. For the rest the index grows in one go.
    qn_store_begin_claims(store);
    if (s->new_count > cut_count && !qn_links_claim(store, s->info, s->new_count - cut_count)) {
        return false;
    }
    s->cuts = qn_scratch_array(s->core, cut_count, sizeof *s->cuts);
    s->links = qn_scratch_array(s->core, s->new_count, sizeof *s->links);
    if (s->cuts == NULL || s->links == NULL || !list_items(s)) {
        return false;
    }
    list_dropped(s);
    list_new(s);
    return true;
}

// The source before which the list goes, or null for the end. Those that are listed move into the
// range, so it is the first after the range that is not.
static qn_entity source_after_range(const splice *s) {
    const qn_links *links = s->info->links;
    for (uint32_t link = s->end; link != 0; link = qn_link_at(links, link)->next[QN_SOURCES]) {
        if (!is_listed(s, qn_link_at(links, link)->source)) {
            return qn_link_at(links, link)->source;
        }
    }
    return 0;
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
static bool try_despawn(const splice *s) {
    qn_core *core = s->core;
    qn_store *store = &core->store;
    if (!gather_each(core, s->dropped, s->dropped_count)) {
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
// reserved now, with a trial on the links as they are.
static bool reserve_despawn(splice *s) {
    s->dropped = qn_scratch_array(s->core, s->dropped_count, sizeof *s->dropped);
    if (s->dropped == NULL) {
        return false;
    }
    for (size_t i = 0; i < s->dropped_count; i++) {
        s->dropped[i] = qn_link_at(s->info->links, s->cuts[i].link)->source;
    }
    bool reserved = try_despawn(s);
    qn_gather_end(s->core);
    return reserved;
}

static qn_status apply(splice *s) {
    qn_core *core = s->core;
    qn_order_change order = {.info = s->info,
                             .entity = s->target,
                             .members = s->list->entities,
                             .count = s->list->count,
                             .side = QN_SOURCES,
                             .neighbour = source_after_range(s)};
    qn_transaction transaction = {.arena = &core->calls.scratch,
                                  .cuts = s->cuts,
                                  .cut_count = s->dropped_count + s->moved_count,
                                  .links = s->links,
                                  .link_count = s->new_count,
                                  .orders = &order,
                                  .order_count = 1};
    bool despawns = s->list->despawn_dropped && s->dropped_count > 0;
    qn_status status = qn_transaction_reserve(core, &transaction);
    if (status == QN_OK && despawns && !reserve_despawn(s)) {
        status = qn_fail_memory(&core->root);
    }
    if (status != QN_OK) {
        qn_items_drop(&core->store.heap, s->items, owns_data(s) ? s->new_count : 0, true);
        return status;
    }
    qn_transaction_finish(core, &transaction);
    if (despawns) {
        gather_each(core, s->dropped, s->dropped_count);
        qn_transaction_finish(core, &(qn_transaction){.despawns = true});
    }
    return QN_OK;
}

static qn_status run_splice(qn_core *core, qn_command *command) {
    const splice_command *c = (splice_command *)command;
    splice s = {.core = core, .info = c->info, .target = command->entity, .list = &c->list};
    if (!qn_links_cover(&core->store, s.info, s.target)) {
        return qn_fail_memory(&core->root);
    }
    s.marks = qn_links_take_marks(s.info->links, MARKS);
    if (find_range(&s, c->first, c->length) != QN_OK || mark_list(&s) != QN_OK ||
        mark_hints(&s) != QN_OK || count_dropped(&s) != QN_OK) {
        return qn_failure(&core->root);
    }
    if (!list_links(&s)) {
        return qn_fail_memory(&core->root);
    }
    return apply(&s);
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
