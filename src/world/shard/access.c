// Which reads and writes in place give the same wherever the borders lie.
#include "world/shard/rules.h"

static qn_entity find_named(const qn_world *world, qn_entity name) {
    qn_shard *shard = world->core_->shard;
    qn_mutex_lock(&shard->lock);
    qn_entity found = shard->calls->find(shard, name & QN_KEY_BITS);
    qn_mutex_unlock(&shard->lock);
    return found;
}

static qn_entity refuse_far(const qn_world *world, const qn_info *info) {
    qn_shard_refuse(
        world,
        "cannot reach %s%san entity that lies beyond the halo, has died or is yet to be "
        "born",
        info != NULL ? info->name : "", info != NULL ? " of " : "");
    return 0;
}

static qn_entity resolve(const qn_world *world, qn_entity entity, const qn_info *info) {
    if (entity == 0 || (entity & QN_NAME_DEAD) != 0) {
        qn_report_dead(world, entity);
        return 0;
    }
    if ((entity & QN_NAME) == 0) {
        if (qn_store_record(qn_store_of(world), entity) != NULL) {
            return entity;
        }
        qn_shard_refuse(world, "in a cluster, a handle from a loop ends when its entity dies or "
                               "moves to another rank; keep it in a component instead");
        return 0;
    }
    if (!qn_shard_is_local(world)) {
        qn_shard_refuse(
            world,
            "cannot reach %s of one entity outside a loop, since only some ranks of the "
            "cluster have it; use a query's summary",
            info != NULL ? info->name : "the state");
        return 0;
    }
    qn_entity found = find_named(world, entity);
    return found != 0 ? found : refuse_far(world, info);
}

static bool refuse_mixed_use(const qn_world *world, const qn_info *info) {
    qn_shard_refuse(world,
                    "in a cluster, a loop cannot both change %s and read it of other entities; use "
                    "an update, or write the results to another component",
                    info->name);
    return false;
}

bool qn_shard_note_write(const qn_world *world, const qn_info *info) {
    // The threads of a parallel system only read the marks. Its queries have set them.
    if (world->core_->shard->is_divided) {
        return true;
    }
    uint8_t *marks = qn_shard_marks(world->core_->shard, info);
    *marks |= QN_SHARD_WRITTEN;
    return (*marks & QN_SHARD_READ) == 0 || refuse_mixed_use(world, info);
}

static bool admit_resource(const qn_world *world, const qn_info *info, qn_shard_use use) {
    // An update's run takes from a stream, and does so in every shard.
    if (use != QN_SHARD_WRITES || !qn_shard_is_local(world) || world->core_->shard->is_compiled) {
        return true;
    }
    qn_shard_refuse(
        world,
        "in a cluster, a loop cannot write the resource %s; use a summary, or an update "
        "that adds to it",
        info->name);
    return false;
}

// Ghosts have every tag, and all their links.
static bool is_shared(qn_shard *shard, const qn_info *info) {
    return info->size == 0 || info->links != NULL || info->about.is.hides ||
           (*qn_shard_marks(shard, info) & QN_SHARD_SHARED) != 0;
}

static bool admit_other(const qn_world *world, const qn_info *info, qn_shard_use use) {
    qn_shard *shard = world->core_->shard;
    if (use == QN_SHARD_WRITES) {
        qn_shard_refuse(world,
                        "in a cluster, a loop cannot write another entity's %s in place; set it "
                        "instead",
                        info->name);
        return false;
    }
    if (!is_shared(shard, info)) {
        qn_shard_refuse(world,
                        "cannot read %s of another entity, since no query of the cluster does; "
                        "share it, as with --share %s",
                        info->name, info->name);
        return false;
    }
    if (shard->needs_ghosts || !qn_shard_is_local(world)) {
        qn_shard_refuse(world,
                        "cannot read %s of another entity here, since the cluster's ghosts "
                        "may be out of date",
                        info->name);
        return false;
    }
    uint8_t *marks = qn_shard_marks(shard, info);
    if (use == QN_SHARD_READS && (*marks & QN_SHARD_WRITTEN) != 0) {
        return refuse_mixed_use(world, info);
    }
    if (use == QN_SHARD_READS && !shard->is_divided) {
        *marks |= QN_SHARD_READ;
    }
    return true;
}

static bool admit_own(const qn_world *world, const qn_info *info, qn_shard_use use) {
    // Where changes are queued, an ordinary world would not show them either.
    if (qn_is_at_rest(world) && !qn_shard_is_local(world) && world->core_->shard->has_posts) {
        qn_shard_refuse(world,
                        "cannot reach %s outside a loop while changes wait for the other "
                        "ranks of the cluster",
                        info->name);
        return false;
    }
    return use != QN_SHARD_WRITES || qn_shard_note_write(world, info);
}

qn_entity qn_shard_admit(const qn_world *world, qn_entity entity, const qn_info *info,
                         qn_shard_use use) {
    const qn_core *core = world->core_;
    entity = resolve(world, entity, info);
    if (entity == 0) {
        return 0;
    }
    const QuoinGhost *ghost = qn_ghost_of(core, entity);
    if (ghost != NULL && ghost->is_stub) {
        return refuse_far(world, info);
    }
    if (info == NULL) {
        return entity;
    }
    if (qn_is_resource_entity(core, entity)) {
        return admit_resource(world, info, use) ? entity : 0;
    }
    // Where the actor is known, a neighbour counts as another's whoever owns it. So a mistake shows
    // on one rank as it does on many.
    qn_entity actor = qn_acting_scope(world)->actor;
    bool is_other = ghost != NULL || (actor != 0 && actor != entity);
    bool admitted = is_other ? admit_other(world, info, use) : admit_own(world, info, use);
    return admitted ? entity : 0;
}

bool qn_shard_admit_walk(const qn_world *world, qn_entity entity, const qn_info *relation,
                         bool backwards, bool transitive) {
    qn_shard *shard = world->core_->shard;
    const uint8_t marks = *qn_shard_marks(shard, relation);
    const bool crosses = (marks & QN_SHARD_CROSSES) != 0;
    bool is_partial = crosses && transitive;
    if (backwards) {
        is_partial |= (marks & QN_SHARD_TO_PLACELESS) != 0 || shard->needs_ghosts;
        is_partial |= crosses && qn_ghost_of(world->core_, entity) != NULL;
    }
    if (is_partial) {
        qn_shard_refuse(world, "this walk along %s could lead beyond the cluster's halo",
                        relation->name);
    }
    return !is_partial;
}

bool qn_shard_is_alive(const qn_world *world, qn_entity entity) {
    if (entity == 0 || (entity & QN_NAME_DEAD) != 0) {
        return false;
    }
    // Every shard hears of a death, and marks the references to that entity.
    const qn_shard *shard = world->core_->shard;
    if ((entity & QN_NAME) != 0 && qn_map_get(&shard->far, entity & QN_KEY_BITS) != QN_NO_INDEX) {
        return true;
    }
    return resolve(world, entity, NULL) != 0;
}
