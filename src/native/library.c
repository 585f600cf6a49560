// Keeping the hooks of C++ types in code that is loaded, as shared libraries come and go.
#include "native/state.h"
#include "world/module/ownership.h"

qn_status qn_native_set_home_(qn_world *world, const qn_native_library_ *library) {
    qn_native_state *state = qn_native_state_of(world);
    if (state == NULL) {
        return qn_failure(world);
    }
    state->home = library;
    return QN_OK;
}

// The same type in the newest library that has it, or null.
static const qn_native_type_ *find_heir(const qn_native_state *state, uint64_t signature) {
    for (const qn_library_stay *stay = state->stays; stay != NULL; stay = stay->next) {
        const qn_native_type_ *type = qn_native_library_type(stay->library, signature);
        if (type != NULL) {
            return type;
        }
    }
    return NULL;
}

static void hand_on_hooks(qn_world *world, const qn_native_library_ *library) {
    const qn_store *store = qn_store_of(world);
    for (uint32_t i = 0; i < store->infos.count; i++) {
        const qn_info *info = store->infos.items[i];
        if (info->claim.provider != library) {
            continue;
        }
        const qn_native_type_ *heir = find_heir(world->core_->native, info->claim.signature);
        if (heir != NULL) {
            qn_native_register_(world, heir, 0, NULL);
        }
    }
}

static void end_library_stay(qn_world *world, void *thing) {
    qn_native_state *state = world->core_->native;
    qn_library_stay *ended = thing;
    const qn_native_library_ *library = ended->library;
    bool stays_on = false;
    qn_library_stay **place = &state->stays;
    while (*place != NULL) {
        if (*place == ended) {
            *place = ended->next;
        } else {
            stays_on |= (*place)->library == library;
            place = &(*place)->next;
        }
    }
    qn_heap_free(qn_heap_of(world), ended);
    if (!stays_on && !world->core_->lifetime.closing) {
        qn_native_drop_causes_(world);
        hand_on_hooks(world, library);
    }
}

qn_status qn_native_join_(qn_world *world, const qn_native_library_ *library) {
    // The call that this is for will be refused, and say why.
    if (qn_native_is_locked_(world)) {
        return QN_OK;
    }
    qn_native_state *state = qn_native_state_of(world);
    if (state == NULL) {
        return qn_failure(world);
    }
    const qn_module *module = qn_module_in_charge(world->core_);
    if (module == NULL || library == state->home) {
        return QN_OK;
    }
    for (const qn_library_stay *stay = state->stays; stay != NULL; stay = stay->next) {
        if (stay->library == library && stay->module == module) {
            return QN_OK;
        }
    }
    qn_library_stay *stay = qn_heap_resize(qn_heap_of(world), NULL, 1, sizeof *stay);
    if (stay == NULL) {
        return qn_fail_memory(world);
    }
    qn_possession possession = {.thing = stay, .clean_up = end_library_stay};
    qn_status status = qn_module_own(world, &possession);
    if (status != QN_OK) {
        qn_heap_free(qn_heap_of(world), stay);
        return status;
    }
    *stay = (qn_library_stay){state->stays, library, module};
    state->stays = stay;
    return QN_OK;
}
