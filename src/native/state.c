#include "native/state.h"

#include <inttypes.h>

void qn_kept_causes_free(const qn_world *world, qn_kept_cause *causes) {
    while (causes != NULL) {
        qn_kept_cause *kept = causes;
        causes = kept->next;
        if (kept->cause.thrown != NULL) {
            kept->cause.release(kept->cause.thrown);
        }
        qn_heap_free(qn_heap_of(world), kept);
    }
}

// The world destroys the queries themselves, and the modules have ended the stays.
static void release_native_state(const qn_world *world, qn_attachment *attachment) {
    qn_native_state *state = (qn_native_state *)attachment;
    assert(state->stays == NULL);
    world->core_->native = NULL;
    qn_kept_causes_free(world, state->causes);
    qn_heap_free(qn_heap_of(world), state);
}

qn_native_state *qn_native_state_of(const qn_world *world) {
    qn_core *core = world->core_;
    if (core->native != NULL) {
        return core->native;
    }
    assert(core->root.mode_ != QN_MODE_LOCKED);
    if (core->lifetime.closing) {
        qn_fail(world, QN_ERROR_STATE, "the world has been destroyed");
        return NULL;
    }
    qn_native_state *state = qn_heap_zeroed(qn_heap_of(world), 1, sizeof *state);
    if (state == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    state->attachment = (qn_attachment){.next = core->attachments, .release = release_native_state};
    core->attachments = &state->attachment;
    core->native = state;
    return state;
}

const qn_native_type_ *qn_native_library_type(const qn_native_library_ *library,
                                              uint64_t signature) {
    if (library == NULL) {
        return NULL;
    }
    for (const qn_native_entry_ *entry = library->first; entry != NULL; entry = entry->next) {
        if (entry->type->signature == signature) {
            return entry->type;
        }
    }
    return NULL;
}

qn_world *qn_native_root_(const qn_world *world) {
    return &world->core_->root;
}

bool qn_native_is_locked_(const qn_world *world) {
    return world->core_->root.mode_ == QN_MODE_LOCKED;
}

bool qn_native_is_closing_(const qn_world *world) {
    return world->core_->lifetime.closing;
}

qn_status qn_native_name_observer_(qn_world *world, char name[QN_NATIVE_NAME_SIZE_]) {
    if (qn_need_stepping_thread(world, "add an observer") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_native_state *state = qn_native_state_of(world);
    if (state == NULL) {
        return qn_failure(world);
    }
    qn_writer writer = qn_writer_make(name, QN_NATIVE_NAME_SIZE_);
    qn_write_format(&writer, "observer#%" PRIu64, ++state->serial);
    return QN_OK;
}
