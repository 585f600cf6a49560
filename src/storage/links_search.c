#include "storage/links_search.h"

enum {
    // Most hierarchies are shallower, and need no look below.
    HEAD_START = 32
};

uint32_t qn_links_next_below(const qn_links *links, qn_entity root, uint32_t link) {
    uint32_t next = qn_links_first(links, qn_link_at(links, link)->source, QN_SOURCES);
    while (next == 0 && link != 0) {
        const qn_link *at = qn_link_at(links, link);
        next = at->next[QN_SOURCES];
        link = at->target == root ? 0 : qn_links_first(links, at->target, QN_TARGETS);
    }
    return next;
}

// Climbs from `lower`, and meanwhile counts off what is below `upper`. A descendant is no more
// steps away than there are descendants, so whichever runs out first settles it.
static bool is_ancestor(const qn_links *links, qn_entity upper, qn_entity lower) {
    uint32_t below = qn_links_first(links, upper, QN_SOURCES);
    size_t steps = 0;
    while (lower != 0 && lower != upper && below != 0) {
        lower = qn_links_target(links, lower);
        if (steps >= HEAD_START) {
            below = qn_links_next_below(links, upper, below);
        }
        steps++;
    }
    return lower == upper;
}

// The entities that it has yet to look past form a stack that runs through their visits.
typedef struct link_search {
    qn_side side;
    uint32_t mark;
    uint32_t top;
    uint32_t link;
} link_search;

static link_search begin(const qn_links *links, qn_entity start, qn_side side, uint32_t mark) {
    links->visits.items[qn_entity_slot(start)] = (qn_visit){mark, QN_NO_INDEX};
    return (link_search){side, mark, qn_entity_slot(start), 0};
}

static bool is_over(const link_search *search) {
    return search->link == 0 && search->top == QN_NO_INDEX;
}

// Takes one step, and returns whether that met the other search.
static bool advance(const qn_links *links, link_search *search, const link_search *other) {
    if (search->link == 0) {
        search->link = qn_links_first(links, search->top, search->side);
        search->top = links->visits.items[search->top].next;
        return false;
    }
    const qn_link *link = qn_link_at(links, search->link);
    uint32_t slot = qn_entity_slot(search->side == QN_TARGETS ? link->target : link->source);
    qn_visit *visit = &links->visits.items[slot];
    search->link = link->next[search->side];
    if (visit->mark != search->mark && visit->mark != other->mark) {
        *visit = (qn_visit){search->mark, search->top};
        search->top = slot;
    }
    return visit->mark == other->mark;
}

bool qn_links_is_above(const qn_info *info, qn_entity upper, qn_entity lower) {
    qn_links *links = info->links;
    if (!info->about.is.many) {
        return is_ancestor(links, upper, lower);
    }
    // Two searches take steps in turn, one up and one down, so building a deep hierarchy from
    // either end is never quadratic. If one ends without meeting the other, there is no path.
    uint32_t mark = qn_links_take_marks(links, 2);
    link_search up = begin(links, lower, QN_TARGETS, mark);
    link_search down = begin(links, upper, QN_SOURCES, mark + 1);
    while (!is_over(&up) && !is_over(&down)) {
        links->searched++;
        if (advance(links, &up, &down) || advance(links, &down, &up)) {
            return true;
        }
    }
    return false;
}

static bool is_marked(const qn_links *links, qn_entity entity, uint32_t first, uint32_t last) {
    return qn_ends_of(links, entity)->mark - first <= last - first;
}

qn_entity qn_links_find_marked_above(const qn_info *info, qn_entity start, uint32_t first_mark,
                                     uint32_t last_mark, uint32_t visit_mark) {
    const qn_links *links = info->links;
    if (!info->about.is.many) {
        while (start != 0 && !is_marked(links, start, first_mark, last_mark)) {
            start = qn_links_target(links, start);
        }
        return start;
    }
    if (is_marked(links, start, first_mark, last_mark)) {
        return start;
    }
    // The entities yet to be looked above form a stack that runs through their visits.
    qn_visit *visits = links->visits.items;
    uint32_t top = qn_entity_slot(start);
    visits[top] = (qn_visit){visit_mark, QN_NO_INDEX};
    while (top != QN_NO_INDEX) {
        qn_entity in_slot = top; // a list is found by the slot alone
        top = visits[top].next;
        QN_FOR_LINKS(link, links, in_slot, QN_TARGETS) {
            qn_entity target = qn_link_at(links, link)->target;
            if (is_marked(links, target, first_mark, last_mark)) {
                return target;
            }
            if (visits[qn_entity_slot(target)].mark != visit_mark) {
                visits[qn_entity_slot(target)] = (qn_visit){visit_mark, top};
                top = qn_entity_slot(target);
            }
        }
    }
    return 0;
}

// A depth-first search from one entity, with the links that led to where it stands in `path`. An
// entity bears `mark` while it is on the path, and the next mark once all above it has been seen.
// Returns the length of the path if its last link leads back onto it, and otherwise zero.
static uint32_t climb(qn_links *links, qn_entity start, uint32_t mark, uint32_t *path) {
    qn_visit *visits = links->visits.items;
    uint32_t length = 0;
    qn_entity at = start;
    uint32_t link = qn_links_first(links, at, QN_TARGETS);
    visits[qn_entity_slot(at)].mark = mark;
    for (;;) {
        links->searched++;
        if (link == 0) {
            visits[qn_entity_slot(at)].mark = mark + 1;
            if (length == 0) {
                return 0;
            }
            const qn_link *back = qn_link_at(links, path[--length]);
            at = back->source;
            link = back->next[QN_TARGETS];
            continue;
        }
        qn_entity target = qn_link_at(links, link)->target;
        qn_visit *visit = &visits[qn_entity_slot(target)];
        if (visit->mark == mark + 1) {
            link = qn_link_at(links, link)->next[QN_TARGETS];
            continue;
        }
        path[length++] = link;
        if (visit->mark == mark) {
            return length;
        }
        visit->mark = mark;
        at = target;
        link = qn_links_first(links, at, QN_TARGETS);
    }
}

uint32_t qn_links_mark_cycle(const qn_info *info, uint32_t *path) {
    assert(info->about.is.many && info->about.is.acyclic);
    qn_links *links = info->links;
    uint32_t mark = qn_links_take_marks(links, 3);
    uint32_t length = 0;
    for (uint32_t link = 1; length == 0 && link < links->pool.count; link++) {
        qn_entity source = qn_link_at(links, link)->source;
        if (source != 0 && links->visits.items[qn_entity_slot(source)].mark != mark + 1) {
            length = climb(links, source, mark, path);
        }
    }
    if (length == 0) {
        return 0;
    }
    // The cycle is the end of the path, from where the last link leads.
    qn_entity first = qn_link_at(links, path[length - 1])->target;
    qn_entity source;
    do {
        source = qn_link_at(links, path[--length])->source;
        qn_ends_of(links, source)->mark = mark + 2;
    } while (source != first);
    return mark + 2;
}
