// What the calls on entities ask a shard. Each function here is only for a world that is one.
#ifndef QUOIN_WORLD_SHARD_RULES_H
#define QUOIN_WORLD_SHARD_RULES_H

#include "world/core/core.h"
#include "world/shard/shard.h"

QN_INLINE bool qn_is_ghost_tag(const qn_info *info) {
    return info->id == QN_ID(QuoinGhost).id;
}

QN_INLINE uint8_t *qn_shard_marks(qn_shard *shard, const qn_info *info) {
    // A catching up refuses a world with more components.
    return &shard->marks[info->position % QN_SHARD_COMPONENTS];
}

// Where the running loop's actor is noted.
QN_INLINE qn_scope *qn_acting_scope(const qn_world *world) {
    return world->mode_ == QN_MODE_SYSTEM ? world->scope_ : &world->core_->scope;
}

// Null for an entity of this shard's own. It must be alive.
const QuoinGhost *qn_ghost_of(const qn_core *core, qn_entity entity);

// Whether a live entity is a resource's.
bool qn_is_resource_entity(const qn_core *core, qn_entity entity);

// A number for the next thing that the loop's actor spawns or draws, which follows from that actor,
// the loop and how many it has had. Without an actor it refuses to do `what`.
bool qn_shard_next_act(const qn_world *world, const char *what, uint64_t *number);

// Makes the shards compare a value that common code has given to a query or an update.
void qn_shard_note_scalar(const qn_world *world, qn_scalar value);

typedef enum qn_shard_use {
    QN_SHARD_TESTS, // whether the entity has it
    QN_SHARD_READS,
    QN_SHARD_WRITES,
} qn_shard_use;

// The live handle through which this use of a component or a relation gives what it would in the
// whole world. Null after reporting why there is none. Null `info` asks for the entity alone.
qn_entity qn_shard_admit(const qn_world *world, qn_entity entity, const qn_info *info,
                         qn_shard_use use);

// Notes that the open loop changes values of a component, unless it reads them of others too.
bool qn_shard_note_write(const qn_world *world, const qn_info *info);

// Whether the shard has all the links that a walk from an admitted entity would take.
bool qn_shard_admit_walk(const qn_world *world, qn_entity entity, const qn_info *relation,
                         bool backwards, bool transitive);

bool qn_shard_is_alive(const qn_world *world, qn_entity entity);

#endif
