// Putting lists of links in order after a reload.
//
// The file's members of a list take the file's order if the file has changed it, and otherwise keep
// theirs, with new ones after the member that they follow in the file. Every other member keeps its
// place after the file's member that it followed.
#include "scene/apply/patch.h"
#include "scene/common/sorted.h"

typedef struct orderer {
    qn_stage *stage;
    const qn_link_plan *plans;
    bool of_sources;
    qn_list lists;   // the links, sorted by relation and by the entity whose list they are in
    qn_list members; // qn_entity: one list, as the edit has left it
    qn_list in_file; // its links, sorted by their other end
    qn_list places;  // its members' positions, sorted by where they belong
    uint32_t *ranks; // by link: one more than its position, if it was in the list before
} orderer;

static bool is_reordered(const orderer *o, qn_range range, bool *any_made) {
    bool reordered = o->stage->desc->reset;
    uint32_t last = 0;
    for (uint32_t i = range.first; i < range.end; i++) {
        const qn_link_plan *plan =
            &o->plans[o->lists.count > 0 ? qn_sorted_at(&o->lists, i)->index : i];
        *any_made |= plan->made;
        reordered |= plan->former < last;
        last = plan->former != QN_NO_INDEX ? plan->former : last;
    }
    return reordered;
}

static qn_entity end_of(const orderer *o, uint32_t index, bool source) {
    const qn_described_link *link = qn_described_link_at(o->stage->description, index);
    return source ? o->stage->targets[link->source]
                  : qn_stage_target(o->stage, qn_link_target(o->stage, link));
}

static bool read_list(orderer *o, qn_link_list list, qn_range range) {
    qn_load *load = o->stage->load;
    size_t count = qn_edit_list(o->stage->edit, list, NULL, 0);
    o->members.count = 0;
    o->in_file.count = 0;
    o->places.count = 0;
    qn_entity *members =
        count > 1 ? qn_load_append(load, &o->members, 2 * count, sizeof *members) : NULL;
    if (members == NULL) {
        return false;
    }
    o->members.count = (uint32_t)qn_edit_list(o->stage->edit, list, members, count);
    for (uint32_t i = range.first; i < range.end; i++) {
        uint32_t link = qn_sorted_at(&o->lists, i)->index;
        o->ranks[link] = 0;
        qn_sorted_add(load, &o->in_file, end_of(o, link, o->of_sources), 0, 0, link);
    }
    qn_sorted_sort(&o->in_file);
    return !load->stopped;
}

static uint32_t link_of(const orderer *o, uint32_t position) {
    return qn_sorted_find(&o->in_file, ((const qn_entity *)o->members.items)[position], 0, 0);
}

static void rank(const orderer *o, qn_range range, bool reordered) {
    for (uint32_t position = 0; position < o->members.count; position++) {
        uint32_t link = link_of(o, position);
        if (link != QN_NO_INDEX && (reordered || !o->plans[link].made)) {
            o->ranks[link] = 1 + (reordered ? link : position);
        }
    }
    uint32_t last = 0;
    for (uint32_t i = range.first; i < range.end; i++) {
        uint32_t *own = &o->ranks[qn_sorted_at(&o->lists, i)->index];
        last = *own != 0 ? *own : last;
        *own = last;
    }
}

static void order_list(orderer *o, qn_range range) {
    qn_stage *stage = o->stage;
    const qn_sorted_entry *first = qn_sorted_at(&o->lists, range.first);
    qn_link_list list = {qn_type_at(stage->description, (uint32_t)first->key[0])->component,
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
        bool made = link != QN_NO_INDEX && o->plans[link].made;
        followed = link != QN_NO_INDEX && !made ? o->ranks[link] : followed;
        qn_sorted_add(stage->load, &o->places, made ? o->ranks[link] : followed,
                      made ? 1 + (uint64_t)link : 0, 0, position);
    }
    qn_sorted_sort(&o->places);
    const qn_entity *members = o->members.items;
    qn_entity *ordered = (qn_entity *)o->members.items + o->members.count;
    bool moves = false;
    for (uint32_t i = 0; i < o->places.count; i++) {
        ordered[i] = members[qn_sorted_at(&o->places, i)->index];
        moves |= ordered[i] != members[i];
    }
    if (moves && qn_edit_order(stage->edit, list, ordered, o->places.count) != QN_OK) {
        qn_load_blame(stage->load, QN_NOWHERE, NULL);
    }
    if (moves && reordered) {
        const qn_described_link *link = qn_described_link_at(stage->description, first->index);
        uint32_t owner = o->of_sources ? qn_link_target(stage, link) : link->source;
        qn_stage_note(stage,
                      (qn_scene_change){.kind = QN_SCENE_REORDER,
                                        .entity = list.entity,
                                        .component = list.relation},
                      owner < stage->description->keys.entries.count ? owner : QN_NO_INDEX);
    }
}

static void order_side(orderer *o) {
    qn_stage *stage = o->stage;
    o->lists.count = 0;
    for (uint32_t i = 0; i < stage->description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(stage->description, i);
        if (qn_is_there(stage->fates[link->source]) && end_of(o, i, false) != 0 &&
            !qn_stage_is_gone(stage, qn_link_target(stage, link)) &&
            (o->of_sources || qn_type_at(stage->description, link->value.type)->is.many)) {
            qn_sorted_add(stage->load, &o->lists, link->value.type, end_of(o, i, !o->of_sources), 0,
                          i);
        }
    }
    qn_sorted_sort(&o->lists);
    for (qn_range range = {0, 0}; range.first < o->lists.count && !qn_load_failed(stage->load);
         range.first = range.end) {
        const qn_sorted_entry *first = qn_sorted_at(&o->lists, range.first);
        while (range.end < o->lists.count && memcmp(qn_sorted_at(&o->lists, range.end)->key,
                                                    first->key, sizeof first->key) == 0) {
            range.end++;
        }
        order_list(o, range);
    }
}

bool qn_stage_order(qn_stage *stage, const qn_link_plan *plans) {
    qn_load *load = stage->load;
    const uint32_t count = stage->description->links.count;
    orderer o = {.stage = stage, .plans = plans};
    bool any_made = false;
    // Links that are all new have been made in order.
    if (stage->old.links.count == 0 ||
        (!is_reordered(&o, (qn_range){0, count}, &any_made) && !any_made)) {
        return true;
    }
    o.ranks = QN_SCRATCH(load, uint32_t, count);
    for (int side = 0; side < 2 && o.ranks != NULL; side++) {
        o.of_sources = side == 0;
        order_side(&o);
    }
    qn_load_free(load->world, o.lists.items);
    qn_load_free(load->world, o.members.items);
    qn_load_free(load->world, o.in_file.items);
    qn_load_free(load->world, o.places.items);
    return !qn_load_failed(load);
}
