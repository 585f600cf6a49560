// The public searches of a space: their checks, and the order of what they find.
#include "index/found.h"
#include "index/space/pairs.h"
#include "index/space/search.h"
#include "index/space/shard.h"
#include "index/space/watch.h"
#include "world/shard/rules.h"

// The space, up to date as far as this world may see; or null, after reporting why not.
static qn_space *need_space(const qn_world *world, qn_component component) {
    const qn_info *info = qn_need_component(world, component, QN_ANY_SIZE);
    if (info == NULL) {
        return NULL;
    }
    if (!qn_may_catch_up(world) && qn_need_declared_search(world, info) != QN_OK) {
        return NULL;
    }
    qn_space *space = qn_space_of(world->core_, info);
    if (space == NULL) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "%s has not been declared a space", info->name);
        return NULL;
    }
    if (!qn_space_has_fields(space, qn_error_of(world))) {
        qn_report(world);
        return NULL;
    }
    if (qn_may_catch_up(world) && !qn_space_update(space)) {
        qn_report_memory(world);
        return NULL;
    }
    return space;
}

static qn_space *need_space_and_radius(const qn_world *world, qn_component component,
                                       double radius) {
    if (!(radius >= 0)) {
        qn_fail(world, QN_ERROR_INVALID, "a radius must not be negative or NaN");
        return NULL;
    }
    return need_space(world, component);
}

static qn_space *need_whole_space(const qn_world *world, qn_component component, const char *what) {
    return qn_need_whole(world, what) == QN_OK ? need_space(world, component) : NULL;
}

// The live handle of an entity whose place is asked for; or null, after reporting why not.
static qn_entity need_entity(const qn_world *world, qn_entity entity) {
    if (QN_UNLIKELY(world->core_->shard != NULL)) {
        return qn_shard_admit(world, entity, NULL, QN_SHARD_READS);
    }
    return qn_need_alive(world, entity) != NULL ? entity : 0;
}

static bool may_search(const qn_world *world, const qn_space *space, const double *point,
                       double radius, qn_entity centre) {
    return QN_LIKELY(world->core_->shard == NULL) ||
           qn_shard_admit_search(world, space, point, radius, centre);
}

static const double *position_of_entity(const qn_space *space, qn_entity entity) {
    static const double nowhere[QN_MAX_AXES] = {(double)NAN, (double)NAN, (double)NAN};
    const qn_point *point = qn_space_point(space, entity);
    return point == NULL ? nowhere : point->at;
}

static qn_status end_search(const qn_world *world, bool searched, qn_found *found) {
    if (!searched) {
        found->count = 0;
        return qn_fail_memory(world);
    }
    return QN_OK;
}

static qn_status end_in_order(const qn_world *world, bool searched, qn_found *found) {
    return end_search(world, searched && qn_found_order(world->core_, found), found);
}

qn_status qn_space_within(const qn_world *world, qn_component space, const double *point,
                          double radius, qn_found *found) {
    found->count = 0;
    qn_space *in = need_space_and_radius(world, space, radius);
    if (in == NULL || !may_search(world, in, point, radius, 0)) {
        return qn_failure(world);
    }
    bool searched = qn_search_within(in, point, radius, qn_search_visible(in, 0), found);
    return end_in_order(world, searched, found);
}

qn_status qn_space_within_of(const qn_world *world, qn_component space, qn_entity entity,
                             double radius, qn_found *found) {
    found->count = 0;
    qn_space *in = need_space_and_radius(world, space, radius);
    entity = in != NULL ? need_entity(world, entity) : 0;
    if (entity == 0) {
        return qn_failure(world);
    }
    const double *point = position_of_entity(in, entity);
    if (!may_search(world, in, point, radius, entity)) {
        return qn_failure(world);
    }
    bool searched = qn_search_within(in, point, radius, qn_search_visible(in, entity), found);
    return end_in_order(world, searched, found);
}

qn_status qn_space_nearest(const qn_world *world, qn_component space, const double *point,
                           size_t count, qn_found *found) {
    found->count = 0;
    qn_space *in = need_whole_space(world, space, "find the nearest entities");
    if (in == NULL) {
        return qn_failure(world);
    }
    bool searched = qn_search_nearest(in, point, count, qn_search_visible(in, 0), found);
    return end_search(world, searched, found);
}

qn_status qn_space_nearest_of(const qn_world *world, qn_component space, qn_entity entity,
                              size_t count, qn_found *found) {
    found->count = 0;
    qn_space *in = need_whole_space(world, space, "find the nearest entities");
    if (in == NULL || qn_need_alive(world, entity) == NULL) {
        return qn_failure(world);
    }
    const double *point = position_of_entity(in, entity);
    bool searched = qn_search_nearest(in, point, count, qn_search_visible(in, entity), found);
    return end_search(world, searched, found);
}

qn_status qn_space_inside(const qn_world *world, qn_component space, const double *low,
                          const double *high, qn_found *found) {
    found->count = 0;
    qn_space *in = need_whole_space(world, space, "search a box");
    if (in == NULL) {
        return qn_failure(world);
    }
    bool searched = qn_search_inside(in, low, high, qn_search_visible(in, 0), found);
    return end_in_order(world, searched, found);
}

qn_status qn_space_offset(const qn_world *world, qn_component space, qn_entity from, qn_entity to,
                          double *offset) {
    const qn_space *in = need_space(world, space);
    from = in != NULL ? need_entity(world, from) : 0;
    to = from != 0 ? need_entity(world, to) : 0;
    if (to == 0 || !may_search(world, in, position_of_entity(in, from), 0, from)) {
        return qn_failure(world);
    }
    const double *start = position_of_entity(in, from);
    const double *end = position_of_entity(in, to);
    assert(in->geometry.axes <= QN_MAX_AXES);
    for (uint32_t axis = 0; axis < in->geometry.axes; axis++) {
        offset[axis] = qn_offset_along(start[axis], end[axis], in->geometry.lengths[axis]);
    }
    return QN_OK;
}

qn_status qn_space_pairs(const qn_world *world, qn_component space, double radius,
                         qn_pairs *pairs) {
    static const uint32_t no_starts[1] = {0};
    *pairs = (qn_pairs){.starts = no_starts, .memory_ = pairs->memory_};
    qn_space *in = need_space_and_radius(world, space, radius);
    if (in == NULL || qn_need_whole(world, "list all pairs") != QN_OK) {
        return qn_failure(world);
    }
    return qn_pairs_list(in, radius, pairs) ? QN_OK : qn_fail_memory(world);
}

// With more changes than points, it is no dearer to look at every point.
qn_space *qn_space_watch(const qn_world *world, qn_component component) {
    qn_space *space = need_space(world, component);
    if (space == NULL || space->changes.count > space->count) {
        return space;
    }
    size_t count = 64;
    while (count <= space->count) {
        count *= 2;
    }
    if (!qn_reserve(qn_heap_of(world), &space->changes, count)) {
        qn_report_memory(world);
        return NULL;
    }
    space->changes.count = (uint32_t)count;
    space->listed_from = space->edition;
    return space;
}

const qn_component_info *qn_space_watched_at(const qn_world *world, size_t index) {
    const qn_core *core = world->core_;
    size_t found = 0;
    for (uint32_t i = 0; i < core->indexing.spaces.count; i++) {
        const qn_space *space = core->indexing.spaces.items[i];
        found += space->changes.count > 0;
        if (found > index) {
            return &space->follower.info->about;
        }
    }
    return NULL;
}

bool qn_space_all_within(const qn_world *world, qn_space *space, const double *point, double radius,
                         qn_found *found) {
    bool searched = qn_search_within(space, point, radius, (qn_search_filter){0}, found);
    return end_search(world, searched, found) == QN_OK;
}
