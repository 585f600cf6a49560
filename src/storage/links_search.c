// Searching from both ends at once, so that building a deep hierarchy is never quadratic.
#include "storage/links.h"

enum {
    // Most hierarchies are shallower, and need no look below.
    HEAD_START = 32
};

// The link after this one in a depth-first walk of all that is below `root`, or zero.
static uint32_t next_below(const qn_links *links, qn_entity root, uint32_t link) {
    uint32_t next = qn_links_first(links, qn_link_at(links, link)->source, QN_SOURCES);
    while (next == 0 && link != 0) {
        const qn_link *at = qn_link_at(links, link);
        next = at->next[QN_SOURCES];
        link = at->target == root ? 0 : qn_links_first(links, at->target, QN_TARGETS);
    }
    return next;
}

// A descendant is no more steps away than there are descendants.
static bool is_ancestor(const qn_links *links, qn_entity upper, qn_entity lower) {
    uint32_t below = qn_links_first(links, upper, QN_SOURCES);
    for (size_t steps = 0; lower != 0 && lower != upper && below != 0; steps++) {
        lower = qn_links_target(links, lower);
        below = steps < HEAD_START ? below : next_below(links, upper, below);
    }
    return lower == upper;
}

// The entities that it has yet to look past form a stack that runs through their visits.
typedef struct search {
    qn_side side;
    uint32_t mark;
    uint32_t top;
    uint32_t link;
} search;

static search begin(const qn_links *links, qn_entity start, qn_side side, uint32_t mark) {
    links->visits.items[qn_entity_slot(start)] = (qn_visit){mark, QN_NO_INDEX};
    return (search){side, mark, qn_entity_slot(start), 0};
}

static bool is_over(const search *s) {
    return s->link == 0 && s->top == QN_NO_INDEX;
}

// Takes one step, and returns whether that met the other search.
static bool advance(const qn_links *links, search *s, const search *other) {
    if (s->link == 0) {
        s->link = qn_links_first(links, s->top, s->side);
        s->top = links->visits.items[s->top].next;
        return false;
    }
    const qn_link *link = qn_link_at(links, s->link);
    uint32_t slot = qn_entity_slot(s->side == QN_TARGETS ? link->target : link->source);
    qn_visit *visit = &links->visits.items[slot];
    s->link = link->next[s->side];
    if (visit->mark != s->mark && visit->mark != other->mark) {
        *visit = (qn_visit){s->mark, s->top};
        s->top = slot;
    }
    return visit->mark == other->mark;
}

bool qn_links_is_above(const qn_info *info, qn_entity upper, qn_entity lower) {
    qn_links *links = info->links;
    if (!info->about.is.many) {
        return is_ancestor(links, upper, lower);
    }
    uint32_t mark = qn_links_take_marks(links, 2);
    search up = begin(links, lower, QN_TARGETS, mark);
    search down = begin(links, upper, QN_SOURCES, mark + 1);
    while (!is_over(&up) && !is_over(&down)) {
        if (advance(links, &up, &down) || advance(links, &down, &up)) {
            return true;
        }
    }
    return false;
}
