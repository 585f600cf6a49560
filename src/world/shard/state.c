// A shard's keys and actors, and its refusals.
#include "base/text.h"
#include "storage/cell.h"
#include "world/shard/rules.h"

#include <stdarg.h>
#include <stdio.h>

qn_shard *qn_shard_of(const qn_world *world) {
    return world->core_->shard;
}

qn_status qn_shard_refuse(const qn_world *world, const char *format, ...) {
    qn_error error = {.status = QN_ERROR_STATE};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    qn_fail(world, error.status, "%s", error.message);

    qn_shard *shard = world->core_->shard;
    qn_mutex_lock(&shard->lock);
    if (shard->failure.status == QN_OK) {
        shard->failure = error;
    }
    qn_mutex_unlock(&shard->lock);
    return error.status;
}

qn_status qn_need_whole(const qn_world *world, const char *what) {
    if (QN_LIKELY(world->core_->shard == NULL)) {
        return QN_OK;
    }
    return qn_shard_refuse(world, "cannot %s in a world that is spread over a cluster", what);
}

bool qn_shard_is_local(const qn_world *world) {
    const qn_shard *shard = world->core_->shard;
    return shard->loop != NULL || shard->is_divided;
}

void qn_shard_act_for(const qn_world *world, qn_entity entity) {
    qn_scope *scope = qn_acting_scope(world);
    // The rows of one match in a join follow each other, and go on counting.
    if (scope->actor != entity) {
        scope->actor = entity;
        scope->acts = 0;
    }
}

uint64_t qn_shard_key(const qn_world *world, qn_entity entity) {
    if ((entity & QN_NAME) != 0) {
        return entity & QN_KEY_BITS;
    }
    const qn_shard *shard = world->core_->shard;
    uint32_t slot = qn_entity_slot(entity);
    bool has_key =
        qn_store_record(qn_store_of(world), entity) != NULL && slot < shard->keys.capacity;
    return has_key ? shard->keys.items[slot] : 0;
}

const QuoinGhost *qn_ghost_of(const qn_core *core, qn_entity entity) {
    return qn_value_of(&core->store, qn_store_info(&core->store, QN_ID(QuoinGhost)), entity);
}

bool qn_is_resource_entity(const qn_core *core, qn_entity entity) {
    return qn_value_of(&core->store, core->built_in.is_resource, entity) != NULL;
}

bool qn_shard_next_act(const qn_world *world, const char *what, uint64_t *number) {
    qn_scope *scope = qn_acting_scope(world);
    if (scope->actor == 0) {
        qn_shard_refuse(world,
                        "in a cluster, a loop cannot %s until it has said for which entity, with "
                        "qn_cluster_act_for",
                        what);
        return false;
    }
    *number = qn_shard_mix(qn_shard_key(world, scope->actor), world->core_->shard->occasion);
    *number = qn_shard_mix(*number, scope->acts++);
    return true;
}

void qn_shard_note_scalar(const qn_world *world, qn_scalar value) {
    uint64_t bits = 0;
    if (value.kind == QN_SCALAR_STRING) {
        bits = qn_hash_text(value.as.string, strlen(value.as.string));
    } else if (value.kind == QN_SCALAR_BOOL) {
        bits = value.as.boolean;
    } else if (value.kind == QN_SCALAR_ENTITY) {
        bits = qn_shard_key(world, value.as.entity);
    } else if (value.kind != QN_SCALAR_NULL) {
        bits = value.as.natural;
    }
    qn_shard *shard = world->core_->shard;
    shard->digest = qn_shard_mix(shard->digest, bits);
}
