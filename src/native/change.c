// Changes from C++, whose components may not be registered yet.
//
// A system cannot register one, since other threads are reading the registry. So on a world that
// queues, such a change keeps its values in a block of its own, and is made by a deferred call.
#include "native/state.h"
#include "world/command/command.h"

typedef struct native_change {
    qn_native_verb_ verb;
    qn_entity entity;
    qn_entity target;
    const qn_native_value_ *values;
    size_t count;
} native_change;

static qn_status call_verb(qn_world *world, native_change *change, const qn_value *values) {
    qn_entity entity = change->entity;
    qn_value first = values[0];
    switch (change->verb) {
    case QN_NATIVE_SPAWN_:
        change->entity = qn_spawn_inline_(world, values, change->count);
        return change->entity != 0 ? QN_OK : qn_failure(world);
    case QN_NATIVE_SET_:
        if (change->count > 1) {
            return qn_modify(world, entity, values, change->count, NULL, 0);
        }
        return qn_set_id(world, entity, first.component, first.size, first.data);
    case QN_NATIVE_ADD_:
        return qn_add_id(world, entity, first.component);
    case QN_NATIVE_REMOVE_:
        return qn_remove_id(world, entity, first.component);
    case QN_NATIVE_SWITCH_ON_:
        return qn_toggle_id(world, entity, first.component, true);
    case QN_NATIVE_SWITCH_OFF_:
        return qn_toggle_id(world, entity, first.component, false);
    case QN_NATIVE_SET_RESOURCE_:
        return qn_set_resource_id(world, first.component, first.size, first.data);
    case QN_NATIVE_REMOVE_RESOURCE_:
        return qn_remove_resource_id(world, first.component);
    case QN_NATIVE_EMIT_:
        return qn_emit_id(world, entity, first.component, first.size, first.data);
    case QN_NATIVE_BUBBLE_:
        return qn_bubble_id(world, entity, values[1].component, first.component, first.size,
                            first.data);
    case QN_NATIVE_LINK_:
        return qn_link_id(world, entity, first.component, change->target, first.size, first.data);
    case QN_NATIVE_UNLINK_:
        return qn_unlink_id(world, entity, first.component, change->target);
    default:
        assert(change->verb == QN_NATIVE_UNLINK_ALL_);
        return qn_unlink_all_id(world, entity, first.component);
    }
}

// The components must have been claimed.
static qn_status make_native_change(qn_world *world, native_change *change) {
    qn_value values[QN_NATIVE_MOST_VALUES_];
    values[0] = (qn_value){0};
    for (size_t i = 0; i < change->count; i++) {
        const qn_native_value_ *value = &change->values[i];
        const void *data = value->make != NULL ? value : value->data;
        values[i] = (qn_value){{value->type->id, NULL}, value->type->size, data};
    }
    // A constructor or an observer may make a change of its own.
    qn_scope *scope = world->scope_;
    const qn_native_value_ *outer = scope->makers;
    size_t outer_count = scope->maker_count;
    scope->makers = change->values;
    scope->maker_count = change->count;
    qn_status status = call_verb(world, change, values);
    scope->makers = outer;
    scope->maker_count = outer_count;
    return status;
}

static qn_status claim_and_make(qn_world *world, native_change *change) {
    for (size_t i = 0; i < change->count; i++) {
        bool is_relation = change->verb >= QN_NATIVE_BUBBLE_ && i + 1 == change->count;
        const qn_native_type_ *type = change->values[i].type;
        if (qn_native_claim_(world, type, is_relation ? QN_IS_RELATION_ : 0) != QN_OK) {
            return qn_failure(world);
        }
    }
    return make_native_change(world, change);
}

// A value that waits for its component to be registered.
typedef struct waiting_value {
    const qn_native_type_ *type;
    void *value; // null if there is none, or none any more
} waiting_value;

// The values themselves follow it in its block.
typedef struct waiting_change {
    native_change change;
    waiting_value values[];
} waiting_change;

static void drop_waiting_change(const qn_world *world, void *context) {
    waiting_change *waiting = context;
    for (size_t i = 0; i < waiting->change.count; i++) {
        const waiting_value *left = &waiting->values[i];
        if (left->value != NULL && left->type->hooks.free != NULL) {
            left->type->hooks.free(left->value, left->type->hooks.context);
        }
    }
    qn_heap_free(qn_heap_of(world), waiting);
}

static bool take_waiting_value(const qn_world *world, void *to, const void *data) {
    (void)world;
    waiting_value *from = (waiting_value *)data;
    from->type->hooks.move(to, from->value, from->type->hooks.context);
    from->value = NULL;
    return true;
}

static qn_status run_waiting_change(qn_world *world, void *context) {
    waiting_change *waiting = context;
    native_change change = waiting->change;
    qn_native_value_ values[QN_NATIVE_MOST_VALUES_];
    for (size_t i = 0; i < change.count; i++) {
        waiting_value *value = &waiting->values[i];
        values[i] = (qn_native_value_){value->type, value->value, NULL};
        if (value->value != NULL && value->type->hooks.move != NULL) {
            values[i] = (qn_native_value_){value->type, value, take_waiting_value};
        }
    }
    change.values = values;
    bool spawns = change.verb == QN_NATIVE_SPAWN_;
    if (spawns) {
        change.verb = QN_NATIVE_SET_;
    }
    // Like any queued change, it is dropped if an entity that it is aimed at has died.
    bool is_aimed_at_dead = (change.entity != 0 && !qn_alive(world, change.entity)) ||
                            (change.target != 0 && !qn_alive(world, change.target));
    qn_status status = is_aimed_at_dead ? QN_OK : claim_and_make(world, &change);
    // A spawn that fails leaves no entity. One whose observers fail has its values, and stands.
    if (status != QN_OK && spawns && qn_components_of(world, change.entity, NULL, 0) == 0) {
        qn_despawn(world, change.entity);
    }
    drop_waiting_change(world, waiting);
    return status;
}

// Null after reporting why not.
static waiting_change *keep_change(const qn_world *world, const native_change *change) {
    size_t head = sizeof(waiting_change) + change->count * sizeof(waiting_value);
    size_t size = head;
    for (size_t i = 0; i < change->count; i++) {
        size += change->values[i].type->size + change->values[i].type->align;
    }
    waiting_change *waiting = qn_heap_zeroed(qn_heap_of(world), 1, size);
    if (waiting == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    waiting->change = *change;
    char *space = (char *)waiting + head;
    for (size_t i = 0; i < change->count; i++) {
        const qn_native_value_ *given = &change->values[i];
        waiting->values[i].type = given->type;
        if (given->data == NULL) {
            continue;
        }
        space += (0 - (uintptr_t)space) & (given->type->align - 1);
        if (given->make == NULL) {
            memcpy(space, given->data, given->type->size);
        } else if (!given->make(world, space, given->data)) {
            drop_waiting_change(world, waiting);
            return NULL;
        }
        waiting->values[i].value = space;
        space += given->type->size;
    }
    return waiting;
}

static qn_status defer_native_change(qn_world *world, native_change *change) {
    waiting_change *waiting = keep_change(world, change);
    if (waiting == NULL) {
        return qn_failure(world);
    }
    if (qn_defer(world, run_waiting_change, drop_waiting_change, waiting) != QN_OK) {
        drop_waiting_change(world, waiting);
        return qn_failure(world);
    }
    return QN_OK;
}

// The caller needs the handle now, so the entity is spawned bare, and gets its values after that.
static qn_status defer_native_spawn(qn_world *world, native_change *change) {
    change->entity = qn_spawn_values(world, NULL, 0);
    if (change->entity == 0) {
        return qn_failure(world);
    }
    qn_status status = defer_native_change(world, change);
    if (status != QN_OK) {
        qn_despawn(world, change->entity);
        change->entity = 0;
    }
    return status;
}

static bool are_all_claimed(const qn_world *world, const native_change *change) {
    for (size_t i = 0; i < change->count; i++) {
        const qn_native_type_ *type = change->values[i].type;
        const qn_info *info = qn_store_info(qn_store_of(world), (qn_component){type->id, NULL});
        if (info == NULL || info->claim.signature != type->signature) {
            return false;
        }
        // Only for a type with hooks does the world look for a maker.
        assert(change->values[i].make == NULL || (info->about.type->traits & QN_TRAIT_HOOKS) != 0);
    }
    return true;
}

static qn_status route_native_change(qn_world *world, native_change *change) {
    // The root's scope is not this thread's to write, and the change will be refused anyway.
    if (world->mode_ == QN_MODE_LOCKED) {
        qn_queue_of(world);
        return QN_ERROR_STATE;
    }
    // It will carry a constructor's exception. For a system, adding that has made it.
    if (world->core_->native == NULL && !qn_native_is_locked_(world) &&
        qn_native_state_of(world) == NULL) {
        return qn_failure(world);
    }
    if (are_all_claimed(world, change)) {
        return make_native_change(world, change);
    }
    if (qn_is_at_rest(world)) {
        return claim_and_make(world, change);
    }
    if (change->verb == QN_NATIVE_SPAWN_) {
        return defer_native_spawn(world, change);
    }
    return defer_native_change(world, change);
}

qn_status qn_native_change_(qn_world *world, qn_native_verb_ verb, qn_entity *entity,
                            qn_entity target, const qn_native_value_ *values, size_t count) {
    assert(count <= QN_NATIVE_MOST_VALUES_);
    native_change change = {verb, *entity, target, values, count};
    qn_status status = route_native_change(world, &change);
    *entity = change.entity;
    return status;
}
