#include "scene/apply/order.h"

typedef struct link_sorter {
    qn_scene_patch *patch;
    const qn_scene_link_plan *plans;
    bool of_sources;
    qn_sorted_list lists; // the links, sorted by relation and by the entity whose list they are in
    QN_VECTOR(qn_entity) members; // one list, as the edit has left it
    qn_sorted_list in_file;       // its links, sorted by their other end
    qn_sorted_list places;        // its members' positions, sorted by where they belong
    uint32_t *ranks; // by link: one more than its position, if it was in the list before
} link_sorter;

// Whether links that were in the old file too have changed their order. The range is of `lists` or,
// before those are made, of all the links.
static bool is_reordered(const link_sorter *o, qn_range range, bool *any_made) {
    bool reordered = o->patch->desc->reset;
    uint32_t last = 0;
    for (uint32_t i = range.first; i < range.end; i++) {
        const uint32_t link = o->lists.count > 0 ? o->lists.items[i].index : i;
        const qn_scene_link_plan *plan = &o->plans[link];
        *any_made |= plan->made;
        if (plan->former != QN_NO_INDEX) {
            reordered |= plan->former < last;
            last = plan->former;
        }
    }
    return reordered;
}

static qn_entity end_of(const link_sorter *o, uint32_t index, bool source) {
    const qn_described_link *link = qn_described_link_at(o->patch->description, index);
    return source ? o->patch->targets[link->source]
                  : qn_patch_target(o->patch, qn_patch_link_target(o->patch, link));
}

static bool read_list(link_sorter *o, qn_link_list list, qn_range range) {
    qn_load *load = o->patch->load;
    size_t count = qn_edit_list(o->patch->edit, list, NULL, 0);
    o->members.count = 0;
    o->in_file.count = 0;
    o->places.count = 0;
    // The second half is for the same members in their new order.
    if (count < 2 || !qn_load_reserve(load, &o->members, 2 * count)) {
        return false;
    }
    o->members.count = (uint32_t)qn_edit_list(o->patch->edit, list, o->members.items, count);
    for (uint32_t i = range.first; i < range.end; i++) {
        uint32_t link = o->lists.items[i].index;
        o->ranks[link] = 0;
        qn_sorted_add(load, &o->in_file, end_of(o, link, o->of_sources), 0, 0, link);
    }
    qn_sorted_sort(&o->in_file);
    return !load->stopped;
}

static uint32_t link_of(const link_sorter *o, uint32_t position) {
    return qn_sorted_find(&o->in_file, o->members.items[position], 0, 0);
}

// Ranks the file's links by the file's order if that has changed, and otherwise by where they
// stand.
static void rank(const link_sorter *o, qn_range range, bool reordered) {
    for (uint32_t position = 0; position < o->members.count; position++) {
        uint32_t link = link_of(o, position);
        if (link != QN_NO_INDEX && (reordered || !o->plans[link].made)) {
            o->ranks[link] = 1 + (reordered ? link : position);
        }
    }
    // A link that has no rank yet takes that of the one before it in the file.
    uint32_t last = 0;
    for (uint32_t i = range.first; i < range.end; i++) {
        uint32_t *own = &o->ranks[o->lists.items[i].index];
        if (*own == 0) {
            *own = last;
        }
        last = *own;
    }
}

static void order_list(link_sorter *o, qn_range range) {
    qn_scene_patch *patch = o->patch;
    const qn_sorted_entry *first = &o->lists.items[range.first];
    qn_link_list list = {qn_type_at(patch->description, (uint32_t)first->key[0])->component,
                         first->key[1], o->of_sources};
    bool any_made = false;
    bool reordered = is_reordered(o, range, &any_made);
    if ((!reordered && !any_made) || !read_list(o, list, range)) {
        return;
    }
    rank(o, range, reordered);
    uint32_t followed = 0;
    for (uint32_t position = 0; position < o->members.count; position++) {
        uint32_t link = link_of(o, position);
        if (link != QN_NO_INDEX && o->plans[link].made) {
            // After all that shares its rank, and among other new links in the file's order.
            qn_sorted_add(patch->load, &o->places, o->ranks[link], 1 + (uint64_t)link, 0, position);
            continue;
        }
        // A member of the game's shares the rank of the file's member before it, and so moves
        // along.
        if (link != QN_NO_INDEX) {
            followed = o->ranks[link];
        }
        qn_sorted_add(patch->load, &o->places, followed, 0, 0, position);
    }
    qn_sorted_sort(&o->places);
    const qn_entity *members = o->members.items;
    qn_entity *ordered = o->members.items + o->members.count;
    bool moves = false;
    for (uint32_t i = 0; i < o->places.count; i++) {
        ordered[i] = members[o->places.items[i].index];
        moves |= ordered[i] != members[i];
    }
    if (moves && qn_edit_order(patch->edit, list, ordered, o->places.count) != QN_OK) {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    if (moves && reordered) {
        const qn_described_link *link = qn_described_link_at(patch->description, first->index);
        uint32_t owner = o->of_sources ? qn_patch_link_target(patch, link) : link->source;
        qn_patch_add_change(patch,
                            (qn_scene_change){.kind = QN_SCENE_REORDER,
                                              .entity = list.entity,
                                              .component = list.relation},
                            owner < patch->description->keys.entries.count ? owner : QN_NO_INDEX);
    }
}

// The sources of a symmetric relation follow its targets.
static bool has_own_order(const link_sorter *o, const qn_described_link *link) {
    const qn_description *description = o->patch->description;
    const qn_component_options is = qn_type_at(description, link->value.type)->is;
    if (!o->of_sources) {
        return is.many;
    }
    // A prefab says nothing of the order in which its instances stand in an outsider's list.
    const bool is_shared = o->patch->roots != NULL &&
                           qn_patch_link_target(o->patch, link) >= description->keys.entries.count;
    return !is.symmetric && !is_shared;
}

static void order_side(link_sorter *o) {
    qn_scene_patch *patch = o->patch;
    o->lists.count = 0;
    for (uint32_t i = 0; i < patch->description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(patch->description, i);
        if (qn_outcome_is_alive(patch->outcomes[link->source]) && end_of(o, i, false) != 0 &&
            !qn_patch_is_gone(patch, qn_patch_link_target(patch, link)) && has_own_order(o, link)) {
            qn_sorted_add(patch->load, &o->lists, link->value.type, end_of(o, i, !o->of_sources), 0,
                          i);
        }
    }
    qn_sorted_sort(&o->lists);
    for (qn_range range = {0, 0}; range.first < o->lists.count; range.first = range.end) {
        if (qn_load_failed(patch->load)) {
            return;
        }
        const qn_sorted_entry *first = &o->lists.items[range.first];
        while (range.end < o->lists.count &&
               memcmp(o->lists.items[range.end].key, first->key, sizeof first->key) == 0) {
            range.end++;
        }
        order_list(o, range);
    }
}

bool qn_patch_link_order(qn_scene_patch *patch, const qn_scene_link_plan *plans) {
    qn_load *load = patch->load;
    const uint32_t count = patch->description->links.count;
    link_sorter o = {.patch = patch, .plans = plans};
    bool any_made = false;
    // Links that are all new have been made in order.
    if (patch->old.links.count == 0 ||
        (!is_reordered(&o, (qn_range){0, count}, &any_made) && !any_made)) {
        return true;
    }
    o.ranks = QN_SCRATCH(load, uint32_t, count);
    if (o.ranks == NULL) {
        return false;
    }
    // A link is in two lists: its target's list of sources, and its source's list of targets.
    o.of_sources = true;
    order_side(&o);
    o.of_sources = false;
    order_side(&o);
    qn_heap_free(load->heap, o.lists.items);
    qn_heap_free(load->heap, o.members.items);
    qn_heap_free(load->heap, o.in_file.items);
    qn_heap_free(load->heap, o.places.items);
    return !qn_load_failed(load);
}
