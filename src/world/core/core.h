// A world's state beyond its storage, and the checks that begin every call.
//
// A qn_world is a way into a qn_core. The core's own `root` makes changes at once; the others,
// which systems and loops are handed, queue them.
#ifndef QUOIN_WORLD_CORE_CORE_H
#define QUOIN_WORLD_CORE_CORE_H

#include "base/arena.h"
#include "base/map.h"
#include "base/writer.h"
#include "storage/index/places.h"
#include "storage/links.h"
#include "storage/links_search.h"
#include "storage/store.h"
#include "storage/stress.h"
#include "storage/table/move.h"
#include "storage/tracking/journal.h"
#include "world/core/built_ins.h"
#include "world/core/call_state.h"
#include "world/core/change_state.h"
#include "world/core/error_state.h"
#include "world/core/index_state.h"
#include "world/core/lifetime.h"
#include "world/core/module_state.h"
#include "world/core/observer_state.h"
#include "world/core/query_state.h"
#include "world/core/random_state.h"
#include "world/core/schedule_state.h"
#include "world/core/scope.h"
#include "world/core/undo_state.h"

#include <quoin/quoin.h>

#include <assert.h>

// Each member has one owner, which alone changes it.
typedef struct qn_core {
    qn_store store;
    qn_observers observers; // these three stand together, for qn_root_
    qn_world root;
    qn_call_state calls;
    qn_reactions reactions;
    qn_lifetime lifetime;
    qn_built_ins built_in;
    qn_gathering gathering;
    qn_enable_state enable;
    struct qn_name_index *name_index;
    QN_VECTOR(qn_log *) logs;
    struct qn_attachment *attachments; // see origin.h

    // Later layers keep their state here, and leave a way to free it.
    const struct qn_checkpoint_hooks *checkpoint_hooks; // null until a checkpoint is taken
    struct qn_timeline *timeline;                       // the checkpoints
    qn_undo_state undo;
    qn_index_state indexing;
    qn_query_state queries;
    qn_schedule_state schedule;
    qn_module_state modules;
    struct qn_native_state *native; // null until C++ needs it
    struct qn_shard *shard;         // null unless it is part of a larger world; see shard/shard.h

    qn_random_state random;
    qn_error_state errors;
    qn_scope scope; // the stepping thread's
} qn_core;

QN_INLINE qn_store *qn_store_of(const qn_world *world) {
    return &world->core_->store;
}

// The store is the core's first member.
QN_INLINE qn_core *qn_core_of(qn_store *store) {
    return (qn_core *)store;
}

QN_INLINE const qn_heap *qn_heap_of(const qn_world *world) {
    return &world->core_->store.heap;
}

QN_INLINE qn_error *qn_error_of(const qn_world *world) {
    return &world->scope_->error;
}

// Whether changes through this world are made at once.
QN_INLINE bool qn_is_at_rest(const qn_world *world) {
    return world->mode_ <= QN_MODE_BEHIND;
}

// Whether changes wait in the loops' queue. A shard's root has the same mode at all times.
QN_INLINE bool qn_is_behind(const qn_core *core) {
    return QN_UNLIKELY(core->calls.rest_mode == QN_MODE_BEHIND) &&
           (core->shard == NULL || core->calls.loops.queue.first != NULL);
}

// Until qn_call_end the root queues, so observers cannot disturb the change that raised them.
QN_INLINE void qn_call_begin(qn_core *core) {
    core->calls.depth++;
    core->root.mode_ = QN_MODE_QUEUED;
}

// Ends an outermost call that has changed and queued nothing.
QN_INLINE void qn_call_cancel(qn_core *core) {
    assert(core->calls.depth > 0);
    core->calls.depth--;
    core->root.mode_ = core->calls.rest_mode;
}

// Whether a handle has been given to a queued spawn, and may yet come to life.
QN_INLINE bool qn_is_unborn(const qn_store *store, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    if (slot >= store->index.record_count) {
        return slot < store->slots.next && qn_entity_generation(entity) == 1;
    }
    const qn_record_ *record = &store->index.records[slot];
    return record->table == QN_TABLE_DEAD && record->generation == qn_entity_generation(entity);
}

// What a write through this world is stamped with. A loop over a query with change terms has a tick
// of its own, so as not to see its own writes, until another reader starts who would miss them.
QN_INLINE uint32_t qn_write_tick(const qn_world *world) {
    const qn_store *store = qn_store_of(world);
    bool own =
        world->mode_ == QN_MODE_SYSTEM ||
        (world->tick_ + 1 == store->tick && world->tick_ != 0 && world->era_ == store->ticks.era);
    return own ? world->tick_ : store->tick;
}

// Tells the error handler of the error that stands in qn_error_of, and returns its status.
QN_COLD qn_status qn_report(const qn_world *world);

// As qn_fail, for a mistake in a program, which it may make for every row of every step. The error
// handler hears only of the first in a system, or outside systems, that has this `place`. That is
// a hash of whatever tells one mistake from another.
QN_COLD qn_status qn_fail_once(const qn_world *world, uint64_t place, qn_status status,
                               const char *format, ...) QN_PRINTF(4, 5);

QN_COLD qn_status qn_report_memory(const qn_world *world);
QN_COLD qn_status qn_report_dead(const qn_world *world, qn_entity entity);
QN_COLD void qn_report_component(const qn_world *world, qn_component component, size_t size,
                                 bool relation);

QN_INLINE qn_status qn_fail_memory(const qn_world *world) {
    qn_report_memory(world);
    return QN_ERROR_MEMORY;
}

// The status of the failure that was just reported. The root keeps none while systems run.
QN_INLINE qn_status qn_failure(const qn_world *world) {
    qn_status status = world->mode_ == QN_MODE_LOCKED ? QN_ERROR_STATE : qn_error_of(world)->status;
    return status == QN_OK ? QN_ERROR_INVALID : status;
}

QN_INLINE qn_status qn_first_failure(qn_status first, qn_status second) {
    return first != QN_OK ? first : second;
}

// For a call that is given no size.
#define QN_ANY_SIZE SIZE_MAX

// Each of these gives null, and reports why, unless all is in order.
QN_INLINE qn_info *qn_need_info(const qn_world *world, qn_component component, size_t size,
                                bool relation) {
    qn_info *info = qn_store_info(qn_store_of(world), component);
    if (QN_LIKELY(info != NULL && (size == QN_ANY_SIZE || size == info->size) &&
                  relation == (info->links != NULL))) {
        return info;
    }
    qn_report_component(world, component, size, relation);
    return NULL;
}

QN_INLINE qn_info *qn_need_component(const qn_world *world, qn_component component, size_t size) {
    return qn_need_info(world, component, size, false);
}

QN_INLINE qn_info *qn_need_relation(const qn_world *world, qn_component relation, size_t size) {
    return qn_need_info(world, relation, size, true);
}

// A component or a relation.
qn_info *qn_need_registered(const qn_world *world, qn_component component);

// A component that users may add and remove.
QN_INLINE qn_info *qn_need_settable(const qn_world *world, qn_component component, size_t size) {
    qn_info *info = qn_need_component(world, component, size);
    if (QN_UNLIKELY(info == world->core_->built_in.is_resource)) {
        qn_fail(world, QN_ERROR_INVALID, "only the world adds and removes IsResource");
        return NULL;
    }
    return info;
}

QN_INLINE qn_record_ *qn_need_alive(const qn_world *world, qn_entity entity) {
    qn_record_ *record = qn_store_record(qn_store_of(world), entity);
    if (QN_UNLIKELY(record == NULL)) {
        qn_report_dead(world, entity);
    }
    return record;
}

// Refuses to do `what` while systems other than exclusive ones run.
qn_status qn_need_stepping_thread(const qn_world *world, const char *what);

QN_INLINE void qn_check_access(const qn_world *world, qn_entity entity, const qn_info *info,
                               bool writes) {
    if (QN_UNLIKELY(world->scope_->check != NULL)) {
        world->scope_->check(world, entity, info, writes);
    }
}

typedef struct qn_mention {
    char text[128];
} qn_mention;

// An entity for a message, with its name if it has one: qn_mention_of(world, entity).text.
qn_mention qn_mention_of(const qn_world *world, qn_entity entity);

// The same for the entity that a value belongs to; of a link's data, the source.
qn_entity qn_cell_owner(const qn_world *world, qn_cell cell);
qn_mention qn_mention_owner(const qn_world *world, qn_cell cell);

#endif
