#include "index/space/shard.h"

#include "index/space/space.h"
#include "world/shard/rules.h"

qn_status qn_view_space(const qn_world *world, qn_component space, qn_space_view *view) {
    const qn_info *info = qn_need_component(world, space, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_space *found = qn_space_of(world->core_, info);
    if (found == NULL) {
        return qn_fail(world, QN_ERROR_NOT_FOUND, "%s has not been declared a space", info->name);
    }
    if (!qn_space_has_fields(found, qn_error_of(world))) {
        return qn_report(world);
    }
    if (!qn_space_update(found)) {
        return qn_fail_memory(world);
    }
    *view = (qn_space_view){found->geometry, found->points.items, found->placed.items,
                            found->placed.capacity, found->count};
    return QN_OK;
}

// How far a point lies from the entity for which the loop acts; infinite if that is not known.
static double distance_from_actor(const qn_space *space, qn_entity actor, const double *point) {
    const qn_point *from = actor != 0 ? qn_space_point(space, actor) : NULL;
    qn_point to = {0};
    if (from == NULL || !qn_point_place(&space->geometry, point, &to)) {
        return HUGE_VAL;
    }
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = qn_gap(from->at[axis], to.at[axis], space->geometry.lengths[axis]);
    }
    return sqrt(qn_square_of(gaps, 1));
}

bool qn_shard_admit_search(const qn_world *world, const qn_space *space, const double *point,
                           double radius, qn_entity centre) {
    qn_shard *shard = world->core_->shard;
    const qn_info *info = space->follower.info;
    if (info->id != shard->space.id || !qn_shard_is_local(world)) {
        qn_shard_refuse(world,
                        "cannot search %s here: a cluster searches only the space that it is "
                        "partitioned by, and only within a loop",
                        info->name);
        return false;
    }
    const qn_entity actor = qn_acting_scope(world)->actor;
    const bool is_own =
        actor != 0 ? centre == actor : centre != 0 && qn_ghost_of(world->core_, centre) == NULL;
    const double reach = is_own ? radius : radius + distance_from_actor(space, actor, point);
    if (reach > shard->halo) {
        qn_shard_refuse(world,
                        "a search of %s reaches as far as %g from its loop's entity, but the "
                        "cluster's halo is %g",
                        info->name, reach, shard->halo);
        return false;
    }
    // A system that is not exclusive searches the positions as they were when it began.
    if (world->mode_ == QN_MODE_SYSTEM) {
        return true;
    }
    uint8_t *marks = qn_shard_marks(shard, info);
    if (shard->needs_ghosts || (*marks & QN_SHARD_WRITTEN) != 0) {
        qn_shard_refuse(
            world,
            "in a cluster, a loop cannot both change %s and search it; move in the next "
            "loop",
            info->name);
        return false;
    }
    *marks |= QN_SHARD_READ;
    return true;
}
