// Adding a state: registering its two components, or migrating them to other values.
#include "schedule/state/states.h"
#include "world/component/component.h"

#define TIE_PREFIX "During"

static bool has_same_values(const qn_type *had, const qn_type *wanted) {
    if (had->count != wanted->count) {
        return false;
    }
    for (size_t i = 0; i < had->count; i++) {
        if (strcmp(had->enumerators[i].name, wanted->enumerators[i].name) != 0) {
            return false;
        }
    }
    return true;
}

static qn_info *state_component_named(const qn_world *world, const char *name) {
    return qn_store_info(qn_store_of(world), qn_component_id(name, strlen(name)));
}

// Refuses a component of that name that is something else, or that must not be migrated.
static qn_status check_state_component(const qn_world *world, const char *name,
                                       const qn_type *values) {
    const qn_info *info = state_component_named(world, name);
    if (info == NULL) {
        return QN_OK;
    }
    if (qn_state_enum(info) == NULL || info->about.is.transient) {
        return qn_fail(world, QN_ERROR_CONFLICT,
                       "a state needs %s to be a saved component with one field, an enum", name);
    }
    if (info->about.compiled && !has_same_values(qn_state_enum(info), values)) {
        return qn_fail(world, QN_ERROR_CONFLICT, "%s is declared in C, and with other values",
                       name);
    }
    return QN_OK;
}

static qn_status declare_state_component(qn_world *world, const char *name, const qn_type *values) {
    const qn_info *info = state_component_named(world, name);
    if (info != NULL && has_same_values(qn_state_enum(info), values)) {
        return QN_OK;
    }
    const qn_field field = {.name = info != NULL ? info->about.type->fields[0].name : "value",
                            .type = values};
    const qn_type type = {.kind = QN_KIND_STRUCT, .name = name, .count = 1, .fields = &field};
    const qn_component_desc desc = {.type = &type};
    if (info != NULL) {
        return qn_component_migrate(world, &desc);
    }
    return qn_component_register(world, &desc).id != 0 ? QN_OK : qn_failure(world);
}

static bool is_listed_state(const qn_scheduler *scheduler, const qn_info *info) {
    for (uint32_t i = 0; i < scheduler->states.count; i++) {
        if (scheduler->states.items[i].info == info) {
            return true;
        }
    }
    return false;
}

static qn_status add_game_state(qn_world *world, const char *name, const qn_type *values) {
    char tie[sizeof TIE_PREFIX + QN_MAX_NAME];
    qn_writer writer = qn_writer_make(tie, sizeof tie);
    qn_write_format(&writer, TIE_PREFIX "%s", name);
    if (writer.length > QN_MAX_NAME) {
        return qn_fail(world, QN_ERROR_LIMIT, "a state's name may have at most %d bytes",
                       QN_MAX_NAME - (int)strlen(TIE_PREFIX));
    }
    qn_scheduler *scheduler = qn_scheduler_make(world->core_);
    if (scheduler == NULL ||
        !qn_reserve(qn_heap_of(world), &scheduler->states, (size_t)scheduler->states.count + 1)) {
        return qn_fail_memory(world);
    }
    if (check_state_component(world, name, values) != QN_OK ||
        check_state_component(world, tie, values) != QN_OK ||
        declare_state_component(world, name, values) != QN_OK ||
        declare_state_component(world, tie, values) != QN_OK) {
        return qn_failure(world);
    }
    qn_game_state state = {.info = state_component_named(world, name),
                           .tie = state_component_named(world, tie)};
    qn_status status = qn_state_ensure(world, &state);
    if (status != QN_OK || is_listed_state(scheduler, state.info)) {
        return status;
    }
    // An observer of the resource may have used up the room.
    if (!qn_push(qn_heap_of(world), &scheduler->states, state)) {
        return qn_fail_memory(world);
    }
    world->core_->schedule.wants_clock = true;
    return QN_OK;
}

static qn_status add_state_of_component(qn_world *world, const char *name) {
    const qn_component_info *about = qn_component_find(world, name, strlen(name));
    if (about == NULL) {
        return qn_failure(world);
    }
    const qn_type *had = qn_state_enum(state_component_named(world, name));
    qn_type values = {.kind = QN_KIND_ENUM};
    if (had != NULL) {
        values.count = had->count;
        values.enumerators = had->enumerators;
    }
    return add_game_state(world, name, &values);
}

// False if memory runs out.
static bool read_value_names(const qn_heap *heap, qn_arena *arena, const char *list,
                             qn_type *values) {
    // Each name but the last has a separator after it.
    qn_enumerator *named = qn_arena_zeroed(heap, arena, strlen(list) / 2 + 1, sizeof *named);
    if (named == NULL) {
        return false;
    }
    values->enumerators = named;
    for (size_t length = qn_next_name(&list); length > 0; length = qn_next_name(&list)) {
        const char *name = qn_arena_string(heap, arena, list, length);
        if (name == NULL) {
            return false;
        }
        named[values->count] = (qn_enumerator){name, (int32_t)values->count};
        values->count++;
        list += length;
    }
    return true;
}

qn_status qn_state_add(qn_world *world, const char *name, const char *values) {
    if (qn_need_stepping_thread(world, "add a state") != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (name == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "a state needs a name");
    }
    qn_world_flush(world);
    if (values == NULL) {
        return add_state_of_component(world, name);
    }
    qn_arena arena = {0};
    qn_type type = {.kind = QN_KIND_ENUM};
    qn_status status = QN_OK;
    if (!read_value_names(qn_heap_of(world), &arena, values, &type)) {
        status = qn_fail_memory(world);
    } else if (type.count == 0) {
        status = qn_fail(world, QN_ERROR_INVALID, "the state %s needs at least one value", name);
    } else {
        status = add_game_state(world, name, &type);
    }
    qn_arena_free(qn_heap_of(world), &arena);
    return status;
}
