#include "world/transaction/splice_change.h"

#include "world/observer/observer.h"
#include "world/transaction/link_change.h"

static qn_entity new_source(const qn_source_splice *s, size_t number) {
    return s->list->entities[s->info->links->scratch.arrivals[number]];
}

static uint32_t dropped_link(const qn_source_splice *s, size_t number) {
    return s->info->links->scratch.departures[number];
}

void qn_splice_list_dropped(const qn_source_splice *s, qn_entity *dropped) {
    for (size_t i = 0; i < s->dropped_count; i++) {
        dropped[i] = qn_link_at(s->info->links, dropped_link(s, i))->source;
    }
}

bool qn_splice_reserve(qn_source_splice *s, qn_arena *arena) {
    qn_store *store = &s->core->store;
    // Each link that is cut makes way for a new one. The last entry is for the new order.
    size_t cut = s->dropped_count + s->moved_count;
    if (!qn_links_claim(store, s->info, s->new_count - QN_MIN(cut, s->new_count)) ||
        !qn_journal_claim_for(store, s->info, cut + s->new_count + 1)) {
        return false;
    }
    if ((s->info->flags & QN_FLAG_OWNS) == 0) {
        return true;
    }
    s->items = qn_arena_zeroed(&store->heap, arena, s->new_count, sizeof *s->items);
    if (s->items == NULL) {
        return false;
    }
    for (size_t i = 0; i < s->new_count; i++) {
        s->items[i].info = s->info;
        if (!qn_item_ready(&store->heap, arena, &s->items[i])) {
            return false;
        }
    }
    return true;
}

void qn_splice_cancel(const qn_source_splice *s) {
    if (s->items != NULL) {
        qn_items_drop(&s->core->store.heap, s->items, s->new_count, true);
    }
}

void qn_splice_notify(const qn_source_splice *s) {
    if ((s->info->flags & QN_FLAG_OBSERVED(QN_ON_UNLINK)) == 0) {
        return;
    }
    for (size_t i = 0; i < s->dropped_count; i++) {
        qn_notify_link(s->core, QN_ON_UNLINK, s->info, dropped_link(s, i));
    }
    for (size_t i = 0; i < s->new_count; i++) {
        uint32_t displaced = qn_splice_displaced(s, new_source(s, i));
        if (displaced != 0) {
            qn_notify_link(s->core, QN_ON_UNLINK, s->info, displaced);
        }
    }
}

uint32_t qn_splice_link_after(const qn_source_splice *s) {
    const qn_links *links = s->info->links;
    uint32_t link = s->end;
    while (link != 0 && qn_splice_is_listed(s, qn_link_at(links, link)->source)) {
        link = qn_link_at(links, link)->next[QN_SOURCES];
    }
    return link;
}

void qn_splice_commit(const qn_source_splice *s) {
    qn_store *store = &s->core->store;
    uint32_t before = qn_splice_link_after(s);
    // All cuts come first, since the new links count on their places in the index.
    for (size_t i = 0; i < s->dropped_count; i++) {
        qn_unlink_commit(store, s->info, dropped_link(s, i));
    }
    for (size_t i = 0; s->moved_count > 0 && i < s->new_count; i++) {
        uint32_t displaced = qn_splice_displaced(s, new_source(s, i));
        if (displaced != 0) {
            qn_unlink_commit(store, s->info, displaced);
        }
    }
    for (size_t i = 0; i < s->new_count; i++) {
        qn_item defaults = {.info = s->info};
        qn_link_commit(store, s->items != NULL ? &s->items[i] : &defaults, new_source(s, i),
                       s->target);
    }
    qn_order_commit_before(store,
                           &(qn_order_change){.info = s->info,
                                              .entity = s->target,
                                              .members = s->list->entities,
                                              .count = s->list->count,
                                              .side = QN_SOURCES},
                           before);
}

void qn_splice_announce(const qn_source_splice *s) {
    if ((s->info->flags & QN_FLAG_OBSERVED(QN_ON_LINK)) == 0) {
        return;
    }
    for (size_t i = 0; i < s->new_count; i++) {
        uint32_t link = qn_links_find(s->info, new_source(s, i), s->target);
        qn_notify_link(s->core, QN_ON_LINK, s->info, link);
    }
}
