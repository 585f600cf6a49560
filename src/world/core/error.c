// Reporting failures.
#include "world/binding.h"
#include "world/core/core.h"

#include <inttypes.h>

const qn_error *qn_last_error(const qn_world *world) {
    return qn_error_of(world);
}

void qn_forget_last_error(qn_world *world) {
    qn_error *error = qn_error_of(world);
    error->status = QN_OK;
    error->message[0] = '\0';
}

// Makes the error that stands in qn_error_of the failure of the system, and of its step.
static void record(const qn_world *world) {
    static const char label[] = "in system";
    qn_scope *scope = world->scope_;
    qn_error *error = &scope->error;
    if (world->mode_ == QN_MODE_LOCKED) {
        qn_atomic_store(&world->core_->errors.misused, 1);
        return;
    }
    scope->failures++;
    if (scope->system != NULL) {
        scope->status = scope->status != QN_OK ? scope->status : error->status;
        // A caller may be passing on the message of a failure that it met.
        if (strncmp(error->message, label, sizeof label - 1) != 0) {
            qn_error_set(error, error->status, "%s '%s': %s", label, scope->system, error->message);
        }
    }
}

// Whether the place is new. Without the memory to remember it, it is new the next time too.
static bool remember(const qn_world *world, uint64_t place) {
    qn_map *reported = world->scope_->reported;
    if (qn_map_get(reported, place) != QN_NO_INDEX) {
        return false;
    }
    // The caller holds the heap's lock.
    qn_heap unlocked = qn_heap_make(qn_heap_of(world)->allocator);
    if (qn_map_reserve(&unlocked, reported, (size_t)reported->count + 1)) {
        qn_map_put(reported, place, 0);
    }
    return true;
}

// With a `place`, the handler hears only of the first failure there.
static qn_status report(const qn_world *world, const uint64_t *place) {
    const qn_core *core = world->core_;
    record(world);
    if (core->errors.handler.report != NULL) {
        qn_mutex *lock = core->store.heap.lock;
        if (lock != NULL) {
            qn_mutex_lock(lock);
        }
        if (place == NULL || remember(world, *place)) {
            core->errors.handler.report(qn_error_of(world), core->errors.handler.context);
        }
        if (lock != NULL) {
            qn_mutex_unlock(lock);
        }
    }
    return qn_error_of(world)->status;
}

qn_status qn_report(const qn_world *world) {
    return report(world, NULL);
}

QN_PRINTF(4, 0)
static qn_status fail(const qn_world *world, const uint64_t *place, qn_status status,
                      const char *format, va_list arguments) {
    // Several threads may be misusing the root at once, so each gets a message of its own.
    qn_scope scope;
    qn_world stand_in = *world;
    if (world->mode_ == QN_MODE_LOCKED) {
        scope.reported = &world->core_->errors.reported;
        stand_in.scope_ = &scope;
    }
    qn_error_set_list(qn_error_of(&stand_in), status, format, arguments);
    return report(&stand_in, place);
}

qn_status qn_fail(const qn_world *world, qn_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    status = fail(world, NULL, status, format, arguments);
    va_end(arguments);
    return status;
}

qn_status qn_fail_once(const qn_world *world, uint64_t place, qn_status status, const char *format,
                       ...) {
    va_list arguments;
    va_start(arguments, format);
    status = fail(world, &place, status, format, arguments);
    va_end(arguments);
    return status;
}

qn_status qn_report_memory(const qn_world *world) {
    return qn_fail(world, QN_ERROR_MEMORY, "out of memory");
}

qn_status qn_report_dead(const qn_world *world, qn_entity entity) {
    if (entity == 0) {
        return qn_fail(world, QN_ERROR_DEAD, "the entity is null");
    }
    return qn_fail(world, QN_ERROR_DEAD, "entity %s is not alive", qn_entity_label(entity).text);
}

void qn_report_component(const qn_world *world, qn_component component, size_t size,
                         bool relation) {
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    const char *what = relation ? "relation" : "component";
    if (component.id == 0) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "the %s is null, and so not registered", what);
    } else if (info == NULL && component.name != NULL) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "the %s %s is not registered", what, component.name);
    } else if (info == NULL) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "the %s with the id %016" PRIx64 " is not registered",
                what, component.id);
    } else if (relation && info->links == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "%s is not a relation", info->name);
    } else if (!relation && info->links != NULL) {
        qn_fail(world, QN_ERROR_INVALID, "%s is a relation; use the calls for links", info->name);
    } else {
        qn_fail(world, QN_ERROR_INVALID, "%s has the size %" PRIu32 " in this world, not %zu",
                info->name, info->size, size);
    }
}

qn_info *qn_need_registered(const qn_world *world, qn_component component) {
    qn_info *info = qn_store_info(qn_store_of(world), component);
    if (info == NULL) {
        qn_report_component(world, component, 0, false);
    }
    return info;
}

qn_status qn_need_stepping_thread(const qn_world *world, const char *what) {
    if (world->core_->root.mode_ != QN_MODE_LOCKED) {
        return QN_OK;
    }
    return qn_fail(world, QN_ERROR_STATE, "cannot %s in a system that is not exclusive", what);
}

qn_mention qn_mention_of(const qn_world *world, qn_entity entity) {
    qn_mention mention;
    qn_writer writer = qn_writer_make(mention.text, sizeof mention.text);
    qn_write_entity(&writer, entity);
    const qn_store *store = qn_store_of(world);
    // Another system may be writing the name.
    bool readable = world->core_->root.mode_ != QN_MODE_LOCKED && qn_store_record(store, entity);
    const qn_name *name = readable ? qn_value_of(store, world->core_->built_in.name, entity) : NULL;
    if (name != NULL && name->value != NULL) {
        qn_write_format(&writer, " (%.*s)", qn_quoted_length(name->value, strlen(name->value)),
                        name->value);
    }
    return mention;
}

qn_entity qn_cell_owner(const qn_world *world, qn_cell cell) {
    const qn_info *info = cell.column->info;
    if (info->links != NULL) {
        return qn_link_at(info->links, cell.row)->source;
    }
    const qn_entity *entities =
        info->sparse != NULL ? info->sparse->set.entities
                             : qn_store_of(world)->tables.items[cell.column->table]->entities;
    return entities[cell.row];
}

qn_mention qn_mention_owner(const qn_world *world, qn_cell cell) {
    return qn_mention_of(world, qn_cell_owner(world, cell));
}
