// Carrying an exception from a callback to the call that fails for it.
//
// The library passes on only a status and a message. So each cause is kept with its message, and
// the caller gets the one whose message the call has left.
#include "native/state.h"

static void lock_causes(const qn_world *world) {
    if (qn_heap_of(world)->lock != NULL) {
        qn_mutex_lock(qn_heap_of(world)->lock);
    }
}

static void unlock_causes(const qn_world *world) {
    if (qn_heap_of(world)->lock != NULL) {
        qn_mutex_unlock(qn_heap_of(world)->lock);
    }
}

// Joins the cause to the world's last error. Without the memory, the caller gets that error alone.
static qn_kept_cause *wrap_cause(const qn_world *world, qn_native_cause_ cause, uint32_t part) {
    qn_kept_cause *kept = qn_heap_resize(qn_heap_of(world), NULL, 1, sizeof *kept);
    if (kept != NULL) {
        *kept = (qn_kept_cause){.cause = cause, .part = part, .error = *qn_error_of(world)};
    } else if (cause.thrown != NULL) {
        cause.release(cause.thrown);
    }
    return kept;
}

static void keep_cause(const qn_world *world, qn_kept_cause *kept) {
    qn_native_state *state = world->core_->native;
    if (state == NULL) {
        qn_kept_causes_free(world, kept);
        return;
    }
    lock_causes(world);
    // A caller in C takes none, so they must not pile up.
    qn_kept_cause *stale = state->awaiters == 0 ? state->causes : NULL;
    kept->next = state->awaiters == 0 ? NULL : state->causes;
    state->causes = kept;
    unlock_causes(world);
    qn_kept_causes_free(world, stale);
}

// An exception may only be passing on what a call in this system has reported.
static bool is_reported_already(const qn_world *world, const char *message) {
    return world->scope_->system != NULL && world->scope_->status != QN_OK &&
           strcmp(qn_error_of(world)->message, message) == 0;
}

qn_status qn_native_fail_(const qn_world *world, qn_status status, const char *message,
                          qn_native_cause_ cause, uint32_t part) {
    if (!is_reported_already(world, message)) {
        qn_fail(world, status, "%s", message);
    }
    qn_kept_cause *kept = wrap_cause(world, cause, part);
    if (kept != NULL) {
        keep_cause(world, kept);
    }
    return status;
}

static qn_status raise_event_failure(qn_world *world, void *context) {
    qn_kept_cause *kept = context;
    qn_status status = kept->error.status;
    *qn_error_of(world) = kept->error;
    // Adding the observer has made the state.
    world->core_->native->event_failures++;
    keep_cause(world, kept);
    return status;
}

static void drop_event_failure(const qn_world *world, void *context) {
    qn_kept_causes_free(world, context);
}

void qn_native_fail_event_(qn_world *world, qn_status status, const char *message,
                           qn_native_cause_ cause) {
    qn_fail(world, status, "in an observer: %s", message);
    // An observer returns nothing, but the call that raised it returns the failure of what it
    // queues.
    qn_kept_cause *kept = wrap_cause(world, cause, 0);
    if (kept != NULL && qn_defer(world, raise_event_failure, drop_event_failure, kept) != QN_OK) {
        qn_kept_causes_free(world, kept);
    }
}

void qn_native_drop_causes_(qn_world *world) {
    qn_native_state *state = world->core_->native;
    if (state != NULL && state->awaiters == 0) {
        qn_kept_cause *causes = state->causes;
        state->causes = NULL;
        qn_kept_causes_free(world, causes);
    }
}

bool qn_native_await_begin_(qn_world *world) {
    qn_native_state *state = world->core_->native;
    if (state == NULL || qn_native_is_locked_(world)) {
        return false;
    }
    qn_native_drop_causes_(world);
    state->awaiters++;
    return true;
}

void qn_native_await_end_(qn_world *world) {
    world->core_->native->awaiters--;
    qn_native_drop_causes_(world);
}

// Of those with the message, the one from the lowest part, whatever the threads did.
static qn_kept_cause **find_cause(qn_native_state *state, const char *message) {
    qn_kept_cause **best = NULL;
    for (qn_kept_cause **place = &state->causes; *place != NULL; place = &(*place)->next) {
        if (strcmp((*place)->error.message, message) == 0 &&
            (best == NULL || (*place)->part < (*best)->part)) {
            best = place;
        }
    }
    return best;
}

static bool was_contained(const qn_world *world, const char *message) {
    qn_module_info module;
    for (size_t i = 0; qn_module_at(world, i, &module); i++) {
        if (module.failure != NULL && strcmp(module.failure, message) == 0) {
            return true;
        }
    }
    return false;
}

void qn_native_prefer_cause_(qn_world *world) {
    qn_native_state *state = world->core_->native;
    // Within a step, the causes may be those of the systems around this call.
    if (state == NULL || world->core_->schedule.steps > 0 ||
        find_cause(state, qn_error_of(world)->message) != NULL) {
        return;
    }
    // The list's order depends on the threads, and that of the messages does not.
    const qn_error *chosen = NULL;
    for (const qn_kept_cause *kept = state->causes; kept != NULL; kept = kept->next) {
        bool is_earlier = chosen == NULL || strcmp(kept->error.message, chosen->message) < 0;
        if (is_earlier && !was_contained(world, kept->error.message)) {
            chosen = &kept->error;
        }
    }
    if (chosen != NULL) {
        *qn_error_of(world) = *chosen;
    }
}

qn_native_cause_ qn_native_take_failure_(const qn_world *world, qn_error *error) {
    qn_native_cause_ cause = {0};
    if (world->mode_ == QN_MODE_LOCKED) {
        // Several threads may be using the root, so it keeps no message.
        qn_error_set(error, QN_ERROR_STATE,
                     "a call on the captured world failed; a system that is not exclusive must use "
                     "a quoin::world_ref parameter, and a quoin::view for a further query");
        return cause;
    }
    *error = *qn_error_of(world);
    qn_native_state *state = world->core_->native;
    if (state == NULL) {
        return cause;
    }
    lock_causes(world);
    qn_kept_cause **place = find_cause(state, error->message);
    qn_kept_cause *taken = NULL;
    if (place != NULL) {
        taken = *place;
        *place = taken->next;
        cause = taken->cause;
    }
    unlock_causes(world);
    qn_heap_free(qn_heap_of(world), taken);
    return cause;
}

uint64_t qn_native_event_failures_(const qn_world *world) {
    const qn_native_state *state = world->core_->native;
    return state != NULL && qn_is_at_rest(world) ? state->event_failures : 0;
}

uint32_t qn_native_failures_(const qn_world *world) {
    return world->scope_->failures;
}
