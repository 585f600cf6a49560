// Following links. A walk keeps no stack: it finds its way back up through the links themselves.
#include "world/core/core.h"
#include "world/shard/rules.h"

// A walk's `way_`.
enum {
    OVER,
    SOURCES,
    TARGETS,
    ANCESTORS,
    DESCENDANTS
};

// In a shard, `*entity` may be a name, and becomes its handle.
static const qn_info *find_relation(const qn_world *world, qn_entity *entity, qn_component relation,
                                    uint32_t way) {
    const qn_info *info = qn_need_relation(world, relation, QN_ANY_SIZE);
    if (QN_UNLIKELY(world->core_->shard != NULL) && info != NULL) {
        *entity = qn_shard_admit(world, *entity, info, QN_SHARD_READS);
        bool is_whole = *entity != 0 &&
                        qn_shard_admit_walk(world, *entity, info,
                                            way == SOURCES || way == DESCENDANTS, way >= ANCESTORS);
        return is_whole ? info : NULL;
    }
    return info != NULL && qn_need_alive(world, *entity) != NULL ? info : NULL;
}

qn_entity qn_target_id(const qn_world *world, qn_entity source, qn_component relation) {
    const qn_info *info = find_relation(world, &source, relation, TARGETS);
    return info == NULL ? 0 : qn_links_target(info->links, source);
}

size_t qn_source_count_id(const qn_world *world, qn_entity target, qn_component relation) {
    const qn_info *info = find_relation(world, &target, relation, SOURCES);
    return info == NULL ? 0 : qn_links_source_count(info->links, target);
}

// Where going up from `start` would begin to repeat itself, or null if it never does. This is
// Floyd's search, which needs no memory: in a loop, one who goes twice as fast meets the other.
static qn_entity find_loop(const qn_links *links, qn_entity start) {
    qn_entity slow = start;
    qn_entity fast = start;
    do {
        fast = qn_links_target(links, fast);
        if (fast != 0) {
            fast = qn_links_target(links, fast);
        }
        if (fast == 0) {
            return 0;
        }
        slow = qn_links_target(links, slow);
    } while (fast != slow);
    // They met a whole number of rounds from the start, so at one pace they meet where it begins.
    slow = start;
    while (slow != fast) {
        slow = qn_links_target(links, slow);
        fast = qn_links_target(links, fast);
    }
    return fast;
}

static qn_walk begin(const qn_world *world, qn_entity start, qn_component relation, uint32_t way) {
    const qn_info *info = find_relation(world, &start, relation, way);
    if (info == NULL) {
        return (qn_walk){.status = qn_failure(world)};
    }
    bool transitive = way == ANCESTORS || way == DESCENDANTS;
    if (transitive && info->about.is.many) {
        return (qn_walk){.status = qn_fail(world, QN_ERROR_INVALID,
                                           "%s has many targets; query for %s+[$target] instead",
                                           info->name, info->name)};
    }
    bool may_loop = way == ANCESTORS && !info->about.is.acyclic;
    return (qn_walk){.world_ = world,
                     .relation_ = info,
                     .version_ = info->links->version,
                     .start_ = start,
                     .landmark_ = may_loop ? find_loop(info->links, start) : 0,
                     .way_ = way};
}

qn_walk qn_sources_id(const qn_world *world, qn_entity target, qn_component relation) {
    return begin(world, target, relation, SOURCES);
}

qn_walk qn_targets_id(const qn_world *world, qn_entity source, qn_component relation) {
    return begin(world, source, relation, TARGETS);
}

qn_walk qn_ancestors_id(const qn_world *world, qn_entity entity, qn_component relation) {
    return begin(world, entity, relation, ANCESTORS);
}

qn_walk qn_descendants_id(const qn_world *world, qn_entity entity, qn_component relation) {
    return begin(world, entity, relation, DESCENDANTS);
}

static qn_entity position_of(const qn_walk *walk) {
    return walk->depth == 0 ? walk->start_ : walk->entity;
}

// Each step returns the link that leads to the next entity, or zero at the end.
static uint32_t step_up(qn_walk *walk, const qn_links *links) {
    uint32_t link = qn_links_first(links, position_of(walk), QN_TARGETS);
    if (link == 0) {
        return 0;
    }
    qn_entity target = qn_link_at(links, link)->target;
    if (target == walk->start_) {
        return 0;
    }
    if (target == walk->landmark_) {
        // The loop begins here, so the walk ends when it comes round to here.
        walk->start_ = target;
    }
    walk->depth++;
    return link;
}

// In a cycle the start is among its own descendants, and is passed over.
static uint32_t unless_start(const qn_walk *walk, const qn_links *links, uint32_t link) {
    bool is_start = link != 0 && qn_link_at(links, link)->source == walk->start_;
    return is_start ? qn_link_at(links, link)->next[QN_SOURCES] : link;
}

static uint32_t step_down(qn_walk *walk, const qn_links *links) {
    qn_entity at = position_of(walk);
    uint32_t next = unless_start(walk, links, qn_links_first(links, at, QN_SOURCES));
    if (next != 0) {
        walk->depth++;
        return next;
    }
    // From a leaf, the walk goes on at the next sibling of the nearest entity that has one.
    for (; walk->depth > 0; walk->depth--) {
        const qn_link *up = qn_link_at(links, qn_links_first(links, at, QN_TARGETS));
        next = unless_start(walk, links, up->next[QN_SOURCES]);
        if (next != 0) {
            return next;
        }
        at = up->target;
    }
    return 0;
}

static uint32_t step(qn_walk *walk, const qn_links *links) {
    assert(walk->way_ != OVER);
    if (walk->way_ == ANCESTORS) {
        return step_up(walk, links);
    }
    if (walk->way_ == DESCENDANTS) {
        return step_down(walk, links);
    }
    qn_side side = walk->way_ == SOURCES ? QN_SOURCES : QN_TARGETS;
    walk->depth = 1;
    if (walk->link_ == 0) {
        return qn_links_first(links, walk->start_, side);
    }
    return qn_link_at(links, walk->link_)->next[side];
}

bool qn_walk_next(qn_walk *walk) {
    if (walk->way_ == OVER) {
        return false;
    }
    const qn_links *links = walk->relation_->links;
    if (walk->version_ != links->version) {
        walk->status = qn_fail(walk->world_, QN_ERROR_STATE,
                               "the links of %s were changed during a walk along them; queue such "
                               "changes, as with qn_defer_begin",
                               walk->relation_->name);
    }
    walk->link_ = walk->status == QN_OK ? step(walk, links) : 0;
    if (walk->link_ == 0) {
        *walk = (qn_walk){.status = walk->status};
        return false;
    }
    const qn_link *link = qn_link_at(links, walk->link_);
    walk->entity = walk->way_ == SOURCES || walk->way_ == DESCENDANTS ? link->source : link->target;
    walk->data = qn_column_at(&links->data, walk->link_);
    return true;
}
