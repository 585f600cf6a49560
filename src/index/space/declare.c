// Declaring a component to be a position, and taking that back.
#include "index/space/space.h"
#include "world/command/command.h"

static void free_spaces(qn_core *core) {
    for (uint32_t i = 0; i < core->indexing.spaces.count; i++) {
        qn_space_destroy(core->indexing.spaces.items[i]);
    }
    qn_heap_free(&core->store.heap, (const void *)core->indexing.spaces.items);
}

// The paths of the first numbers in a type. Each level of it adds at most a name and a dot.
typedef struct number_paths {
    uint32_t count;
    char paths[QN_MAX_AXES + 1][(QN_MAX_TYPE_DEPTH + 1) * (QN_MAX_NAME + 1)];
} number_paths;

// `path` has the type's own, and is put back as it was.
static void list_numbers(const qn_type *type, qn_writer *path, number_paths *list) {
    if (qn_kind_is_number(type->kind)) {
        memcpy(list->paths[list->count++], path->buffer, path->length + 1);
        return;
    }
    // The elements of an array are alike, so its first few show whether it has too many numbers.
    size_t parts = type->kind == QN_KIND_ARRAY ? QN_MIN(type->count, QN_COUNT_OF(list->paths))
                                               : qn_field_count(type);
    size_t length = path->length;
    for (size_t i = 0; i < parts && list->count < QN_COUNT_OF(list->paths); i++) {
        if (type->kind == QN_KIND_ARRAY) {
            qn_write_format(path, "[%zu]", i);
            list_numbers(type->element, path, list);
        } else {
            qn_write_format(path, "%s%s", length > 0 ? "." : "", type->fields[i].name);
            list_numbers(type->fields[i].type, path, list);
        }
        path->length = length;
    }
}

static qn_status copy_paths(const qn_world *world, qn_space *space, const char *const *paths) {
    uint32_t axes = 0;
    for (; axes < QN_MAX_AXES && paths[axes] != NULL; axes++) {
        space->paths[axes] = qn_heap_string(qn_heap_of(world), paths[axes]);
        if (space->paths[axes] == NULL) {
            return qn_error_memory(qn_error_of(world));
        }
    }
    space->geometry.axes = axes;
    if (axes < 2) {
        return qn_error_set(qn_error_of(world), QN_ERROR_INVALID, "it needs two or three fields");
    }
    return QN_OK;
}

static qn_status choose_paths(const qn_world *world, qn_space *space, const qn_space_desc *desc) {
    if (desc->fields[0] != NULL || desc->fields[1] != NULL || desc->fields[2] != NULL) {
        return copy_paths(world, space, desc->fields);
    }
    number_paths list = {0};
    char buffer[sizeof list.paths[0]];
    qn_writer path = qn_writer_make(buffer, sizeof buffer);
    list_numbers(space->follower.info->about.type, &path, &list);
    if (list.count < 2 || list.count > QN_MAX_AXES) {
        return qn_error_set(qn_error_of(world), QN_ERROR_INVALID,
                            list.count < 2 ? "it has fewer than two numbers"
                                           : "it has more than three numbers; name its `fields`");
    }
    const char *paths[] = {list.paths[0], list.paths[1], list.count > 2 ? list.paths[2] : NULL};
    return copy_paths(world, space, paths);
}

static qn_status choose_lengths(qn_geometry *geometry, const double *wrap, qn_error *error) {
    for (uint32_t axis = 0; axis < QN_MAX_AXES; axis++) {
        if (!isfinite(wrap[axis]) || wrap[axis] < 0) {
            return qn_error_set(error, QN_ERROR_INVALID,
                                "a length in `wrap` must be finite, and not negative");
        }
        if (wrap[axis] > 0 && axis >= geometry->axes) {
            return qn_error_set(error, QN_ERROR_INVALID,
                                "`wrap` has more lengths than it has axes");
        }
        geometry->lengths[axis] = wrap[axis] > 0 ? wrap[axis] : HUGE_VAL;
        geometry->wraps |= wrap[axis] > 0;
    }
    return QN_OK;
}

// On failure it leaves a message.
static qn_status describe_space(const qn_world *world, qn_space *space, const qn_space_desc *desc) {
    qn_error *error = qn_error_of(world);
    // No revision is this one, so the fields are looked for.
    space->revision = UINT64_MAX;
    if (choose_paths(world, space, desc) != QN_OK || !qn_space_has_fields(space, error)) {
        return error->status;
    }
    for (uint32_t axis = 0; axis < space->geometry.axes; axis++) {
        if (space->fields[axis].offset == space->fields[(axis + 1) % space->geometry.axes].offset) {
            return qn_error_set(error, QN_ERROR_INVALID, "the field '%s' is named twice",
                                space->paths[axis]);
        }
    }
    return choose_lengths(&space->geometry, desc->wrap, error);
}

static qn_space *allocate_space(qn_core *core, qn_info *info) {
    const qn_heap *heap = &core->store.heap;
    qn_index_state *state = &core->indexing;
    state->free_spaces = free_spaces;
    if (!qn_reserve(heap, &state->spaces, (size_t)state->spaces.count + 1)) {
        return NULL;
    }
    qn_space *space = qn_heap_zeroed(heap, 1, sizeof *space);
    if (space == NULL || !qn_mutex_init(&space->lock)) {
        qn_heap_free(heap, space);
        return NULL;
    }
    if (!qn_follower_begin(&space->follower, core, info)) {
        qn_mutex_destroy(&space->lock);
        qn_heap_free(heap, space);
        return NULL;
    }
    return space;
}

// False if the component has none.
static bool remove_space(qn_core *core, const qn_info *info) {
    qn_index_state *state = &core->indexing;
    for (uint32_t i = 0; i < state->spaces.count; i++) {
        if (state->spaces.items[i]->follower.info == info) {
            qn_space_destroy(state->spaces.items[i]);
            qn_erase(&state->spaces, i);
            return true;
        }
    }
    return false;
}

qn_status qn_space_create(qn_world *world, const qn_space_desc *desc) {
    if (qn_need_rest(world, "create a space") != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (desc == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "a space needs a component");
    }
    qn_info *info = qn_need_component(world, desc->component, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_core *core = world->core_;
    qn_space *space = allocate_space(core, info);
    if (space == NULL) {
        return qn_fail_memory(world);
    }
    qn_status status = describe_space(world, space, desc);
    if (status != QN_OK) {
        qn_space_destroy(space);
        return qn_fail(world, status, "cannot make a space of %s: %s", info->name,
                       qn_error_of(world)->message);
    }
    remove_space(core, info);
    space->id = ++core->indexing.spaces_made;
    core->indexing.spaces.items[core->indexing.spaces.count++] = space;
    return QN_OK;
}

qn_status qn_space_drop(qn_world *world, qn_component space) {
    if (qn_need_rest(world, "drop a space") != QN_OK) {
        return QN_ERROR_STATE;
    }
    const qn_info *info = qn_need_component(world, space, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    if (!remove_space(world->core_, info)) {
        return qn_fail(world, QN_ERROR_NOT_FOUND, "cannot drop the space of %s: it has none",
                       info->name);
    }
    return QN_OK;
}

size_t qn_space_axes(const qn_world *world, qn_component space) {
    const qn_space *found = qn_space_of(world->core_, qn_store_info(qn_store_of(world), space));
    return found == NULL ? 0 : found->geometry.axes;
}
