#include "history/replay/replay_links.h"

typedef struct link_replay {
    qn_replay *replay;
    qn_fact_index index;
    bool *waiting;   // by fact: its link has yet to be placed in the list at hand
    uint32_t *chain; // with room for every fact
} link_replay;

// The link as the edit has made it so far, or zero.
static uint32_t find_replayed_link(const qn_replay *replay, const qn_fact *fact) {
    qn_entity source = qn_replay_handle(replay, fact->entity);
    qn_entity target = qn_replay_handle(replay, fact->target);
    const qn_info *info = qn_fact_info(&replay->core->store, fact);
    return source != 0 && target != 0 && info != NULL ? qn_links_find(info, source, target) : 0;
}

static bool cut_replayed_link(qn_replay *replay, const qn_fact *fact) {
    if (qn_replay_to(replay, fact)->present || find_replayed_link(replay, fact) == 0) {
        return true;
    }
    return qn_edit_unlink(&replay->edit, fact->entity, (qn_component){.id = fact->component},
                          fact->target) == QN_OK;
}

static bool is_revived(const qn_replay *replay, qn_entity entity) {
    return qn_handle_map_get(&replay->revived, entity) != 0;
}

// An entity comes back without its links to those that have died meanwhile, as it would have lost
// them anyway. Without its owner it would have died too.
static bool pass_over_link(qn_replay *replay, const qn_fact *fact, const qn_info *info) {
    if (is_revived(replay, fact->target) ||
        (is_revived(replay, fact->entity) && !info->about.is.owned)) {
        return true;
    }
    qn_entity dead = qn_replay_handle(replay, fact->entity) == 0 ? fact->entity : fact->target;
    // Play made the link between two parts of a merged edit.
    return qn_edit_despawns(&replay->edit, dead) || qn_replay_lacks_entity(replay, dead, info);
}

static bool make_replayed_link(qn_replay *replay, const qn_fact *fact) {
    bool was_there = qn_replay_from(replay, fact)->present;
    if (!qn_replay_to(replay, fact)->present || (was_there && !qn_fact_values_differ(fact))) {
        return true;
    }
    const qn_world *world = &replay->core->root;
    const qn_info *info = qn_fact_info(qn_store_of(world), fact);
    qn_entity source = qn_replay_handle(replay, fact->entity);
    qn_entity target = qn_replay_handle(replay, fact->target);
    if (source == 0 || target == 0) {
        return pass_over_link(replay, fact, info);
    }
    uint32_t link = qn_links_find(info, source, target);
    if (link == 0 && was_there) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "the %s link from %s to %s has been removed since",
                info->name, qn_mention_of(world, source).text, qn_mention_of(world, target).text);
        return qn_replay_leave_out(replay);
    }
    const void *live = link != 0 ? qn_column_at(&info->links->data, link) : NULL;
    qn_value data = {info->about.component, info->size, NULL};
    bool left_out = false;
    if (!qn_replay_make_value(replay, fact, live, &data.data, &left_out)) {
        return false;
    }
    if (left_out) {
        return true;
    }
    // A cycle that is found only at the end could no longer be left out.
    qn_status status = replay->partly ? qn_edit_link(&replay->edit, source, data, target)
                                      : qn_edit_link_in_bulk(&replay->edit, source, data, target);
    qn_replay_drop_values(replay);
    return status == QN_OK || qn_replay_leave_out(replay);
}

// Puts a link after the member that was before it. If play has taken that away, it stays.
static bool place_link(qn_replay *replay, const qn_fact *fact, qn_side side) {
    const qn_info *info = qn_fact_info(&replay->core->store, fact);
    qn_entity source = qn_replay_handle(replay, fact->entity);
    qn_entity target = qn_replay_handle(replay, fact->target);
    bool of_sources = side == QN_SOURCES;
    qn_link_list list = {info->about.component, of_sources ? target : source, of_sources};
    qn_entity member = of_sources ? source : target;
    qn_entity previous = qn_replay_to(replay, fact)->previous[side];
    qn_entity neighbour = 0;
    if (previous != 0) {
        neighbour = qn_replay_handle(replay, previous);
    } else {
        const qn_link *first =
            qn_link_at(info->links, qn_links_first(info->links, list.entity, side));
        neighbour = of_sources ? first->source : first->target;
    }
    if (neighbour == 0 || neighbour == member || !qn_edit_lists(&replay->edit, list, neighbour)) {
        return true;
    }
    return qn_edit_place(&replay->edit, list, member, neighbour, previous != 0) == QN_OK;
}

// The fact about the link that is to stand before this one, or QN_NO_INDEX.
static uint32_t fact_before(const link_replay *links, const qn_fact *fact, qn_side side) {
    qn_fact subject = *fact;
    qn_entity previous = qn_replay_to(links->replay, fact)->previous[side];
    if (side == QN_SOURCES) {
        subject.entity = previous;
    } else {
        subject.target = previous;
    }
    return previous != 0 ? qn_fact_find(&links->index, links->replay->facts, &subject)
                         : QN_NO_INDEX;
}

// A link can follow another only once that is in its own place.
static bool place_chain(link_replay *links, uint32_t position, qn_side side) {
    const qn_fact *facts = links->replay->facts;
    uint32_t length = 0;
    while (position != QN_NO_INDEX && links->waiting[position]) {
        links->waiting[position] = false;
        links->chain[length++] = position;
        position = fact_before(links, &facts[position], side);
    }
    while (length > 0) {
        if (!place_link(links->replay, &facts[links->chain[--length]], side)) {
            return false;
        }
    }
    return true;
}

static bool place_side(link_replay *links, qn_side side) {
    const qn_replay *replay = links->replay;
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        const qn_fact *fact = &replay->facts[i];
        links->waiting[i] = fact->moved[side] && qn_replay_to(replay, fact)->present &&
                            find_replayed_link(replay, fact) != 0;
    }
    // The edit shows no order until it is made. So those that go first are placed first, while it
    // is known which member is first.
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        bool goes_first = qn_replay_to(replay, &replay->facts[i])->previous[side] == 0;
        if (goes_first && !place_chain(links, i, side)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        if (!place_chain(links, i, side)) {
            return false;
        }
    }
    return true;
}

static bool place_links(qn_replay *replay) {
    const qn_heap *heap = &replay->core->store.heap;
    link_replay links = {.replay = replay};
    links.waiting = qn_heap_resize(heap, NULL, replay->fact_count, sizeof *links.waiting);
    links.chain = qn_heap_resize(heap, NULL, replay->fact_count, sizeof *links.chain);
    bool placed = false;
    if (links.waiting == NULL || links.chain == NULL ||
        !qn_fact_index_fill(heap, &links.index, replay->facts, replay->fact_count)) {
        qn_replay_out_of_memory(replay);
    } else {
        placed = place_side(&links, QN_SOURCES) && place_side(&links, QN_TARGETS);
    }
    qn_heap_free(heap, links.waiting);
    qn_heap_free(heap, links.chain);
    qn_map_free(heap, &links.index.positions);
    return placed;
}

static bool for_each_link_fact(qn_replay *replay,
                               bool (*step)(qn_replay *replay, const qn_fact *fact)) {
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        if (replay->facts[i].kind == QN_FACT_LINK && !step(replay, &replay->facts[i])) {
            return false;
        }
    }
    return true;
}

bool qn_replay_links(qn_replay *replay) {
    bool any_moved = false;
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        any_moved |= replay->facts[i].moved[QN_SOURCES] || replay->facts[i].moved[QN_TARGETS];
    }
    // All cuts come first, so that no link closes a cycle with one that is about to go.
    return for_each_link_fact(replay, cut_replayed_link) &&
           for_each_link_fact(replay, make_replayed_link) && (!any_moved || place_links(replay));
}
