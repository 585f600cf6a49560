#include "schedule/state/states.h"

#include "base/sort.h"
#include "world/component/origin.h"

const qn_type *qn_state_enum(const qn_info *info) {
    const qn_type *type = info->about.type;
    bool fits = info->links == NULL && type->count == 1 && type->size == sizeof(int32_t) &&
                type->fields[0].type->kind == QN_KIND_ENUM;
    return fits ? type->fields[0].type : NULL;
}

static size_t count_state_values(const qn_type *values) {
    return values != NULL ? values->count : 0;
}

static uint64_t id_of_value(const qn_enumerator *value) {
    return value != NULL ? qn_hash_text(value->name, strlen(value->name)) : 0;
}

static const char *name_of_value(const qn_enumerator *value) {
    return value != NULL ? value->name : NULL;
}

static const qn_enumerator *value_with_id(const qn_info *info, uint64_t id) {
    const qn_type *values = qn_state_enum(info);
    for (size_t i = 0; i < count_state_values(values); i++) {
        if (id_of_value(&values->enumerators[i]) == id) {
            return &values->enumerators[i];
        }
    }
    return NULL;
}

// `held` is a value of the component, or null.
static const qn_enumerator *value_held(const qn_info *info, const void *held) {
    const qn_type *values = held != NULL ? qn_state_enum(info) : NULL;
    for (size_t i = 0; i < count_state_values(values); i++) {
        if (values->enumerators[i].value == *(const int32_t *)held) {
            return &values->enumerators[i];
        }
    }
    return NULL;
}

static const void *resource_of_state(const qn_core *core, const qn_game_state *state) {
    return qn_cell_value(qn_resource_cell(&core->store, state->info));
}

static uint32_t count_states(const qn_scheduler *scheduler) {
    return scheduler != NULL ? scheduler->states.count : 0;
}

// Null after leaving a message, which is not reported.
static const qn_game_state *find_game_state(const qn_world *world, qn_error *error,
                                            const char *name, size_t length) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    for (uint32_t i = 0; i < count_states(scheduler); i++) {
        if (qn_text_is(name, length, scheduler->states.items[i].info->name)) {
            return &scheduler->states.items[i];
        }
    }
    qn_suggestion suggestion = {.wanted = name, .length = length};
    for (uint32_t i = 0; i < count_states(scheduler); i++) {
        qn_suggestion_offer(&suggestion, scheduler->states.items[i].info->name);
    }
    qn_error_unknown(error, "state", &suggestion);
    return NULL;
}

// Likewise.
static const qn_enumerator *find_state_value(qn_error *error, const qn_info *info, const char *name,
                                             size_t length) {
    const qn_enumerator *found = value_with_id(info, qn_hash_text(name, length));
    if (found != NULL) {
        return found;
    }
    char known[QN_MAX_ERROR_TEXT / 2] = "";
    qn_writer writer = qn_writer_make(known, sizeof known);
    const qn_type *values = qn_state_enum(info);
    for (size_t i = 0; i < count_state_values(values); i++) {
        qn_write_format(&writer, "%s%s", i > 0 ? ", " : "", values->enumerators[i].name);
    }
    qn_error_set(error, QN_ERROR_NOT_FOUND, "%s has no value '%.*s'; it has: %s", info->name,
                 qn_quoted_length(name, length), name, known);
    return NULL;
}

// False after leaving a message.
static bool read_state_value(const qn_world *world, qn_error *error, const char *word,
                             size_t length, qn_state_value *read) {
    const char *dot = memchr(word, '.', length);
    if (dot == NULL) {
        qn_error_set(error, QN_ERROR_INVALID,
                     "'%.*s' is not a state and one of its values, as 'Mode.play' is",
                     qn_quoted_length(word, length), word);
        return false;
    }
    size_t name_length = (size_t)(dot - word);
    const qn_game_state *state = find_game_state(world, error, word, name_length);
    if (state == NULL) {
        return false;
    }
    read->state = (uint32_t)(state - world->core_->schedule.scheduler->states.items);
    read->value =
        id_of_value(find_state_value(error, state->info, dot + 1, length - name_length - 1));
    return read->value != 0;
}

qn_status qn_states_read_list(const qn_world *world, qn_system *system, qn_state_use use,
                              const char *list) {
    static const char *const options[] = {
        [QN_DURING] = "during", [QN_ON_ENTER] = "on_enter", [QN_ON_EXIT] = "on_exit"};
    if (list == NULL) {
        return QN_OK;
    }
    system->states = &world->core_->schedule.scheduler->states;
    // The first word is read even if it is empty, so that a list without any is refused.
    size_t length = qn_next_name(&list);
    do {
        qn_error error;
        qn_state_value value = {.use = use};
        if (!read_state_value(world, &error, list, length, &value)) {
            return qn_fail(world, error.status, "in `%s` of the %s '%s': %s", options[use],
                           qn_system_noun(system), system->desc.name, error.message);
        }
        if (!qn_push(qn_heap_of(world), &system->state_values, value)) {
            return qn_fail_memory(world);
        }
        list += length;
        length = qn_next_name(&list);
    } while (length > 0);
    return QN_OK;
}

uint64_t qn_state_wanted(const qn_core *core, const qn_game_state *state) {
    return id_of_value(value_held(state->info, resource_of_state(core, state)));
}

qn_status qn_state_ensure(qn_world *world, const qn_game_state *state) {
    if (resource_of_state(world->core_, state) != NULL) {
        return QN_OK;
    }
    return qn_set_resource_id(world, state->info->about.component, state->info->size, NULL);
}

// Where the state is among the clock's, or else belongs. They are in the order of their ids.
static uint32_t place_of_entered(const QuoinClock *clock, uint64_t state) {
    uint32_t place = 0;
    while (place < clock->states.count && clock->states.items[place].state < state) {
        place++;
    }
    return place;
}

static const QuoinEntered *find_entered(const QuoinClock *clock, const qn_game_state *state) {
    if (clock == NULL) {
        return NULL;
    }
    uint32_t place = place_of_entered(clock, state->info->id);
    bool found = place < clock->states.count && clock->states.items[place].state == state->info->id;
    return found ? &clock->states.items[place] : NULL;
}

void qn_states_load(qn_scheduler *scheduler) {
    const QuoinClock *clock = qn_clock_find(scheduler->core);
    for (uint32_t i = 0; i < scheduler->states.count; i++) {
        qn_game_state *state = &scheduler->states.items[i];
        const QuoinEntered *entered = find_entered(clock, state);
        state->entered = entered != NULL ? entered->value : 0;
        state->leaving = entered != NULL && entered->leaving;
    }
}

static qn_status store_entered(qn_core *core, const qn_game_state *state) {
    const QuoinClock *clock = qn_clock_find(core);
    const QuoinEntered *had = find_entered(clock, state);
    if (clock == NULL ||
        (had != NULL && had->value == state->entered && had->leaving == state->leaving)) {
        return QN_OK;
    }
    uint32_t place = place_of_entered(clock, state->info->id);
    uint32_t count = clock->states.count;
    if (had == NULL && qn_clock_resize_states(core, (size_t)count + 1) != QN_OK) {
        return qn_failure(&core->root);
    }
    QuoinEntered *all = qn_clock_edit(core)->states.items;
    if (had == NULL) {
        memmove(all + place + 1, all + place, (count - place) * sizeof *all);
    }
    all[place].state = state->info->id;
    all[place].value = state->entered;
    all[place].leaving = state->leaving;
    return QN_OK;
}

qn_status qn_states_store(qn_scheduler *scheduler) {
    qn_status status = qn_clock_ensure(&scheduler->core->root);
    for (uint32_t i = 0; i < scheduler->states.count; i++) {
        if (status != QN_OK) {
            return status;
        }
        status = store_entered(scheduler->core, &scheduler->states.items[i]);
    }
    return status;
}

typedef struct tied_search {
    const qn_world *world;
    int32_t value;
    QN_VECTOR(qn_entity) found;
} tied_search;

// Whoever sent a copy decides when it ends.
static bool is_copy_from_elsewhere(const qn_world *world, qn_entity entity) {
    const qn_store *store = qn_store_of(world);
    const qn_info *info = qn_store_info(store, QN_ID(QuoinOrigin));
    if (info == NULL || info->sparse == NULL || info->size != sizeof(qn_origin)) {
        return false;
    }
    const qn_origin *origin = qn_value_of(store, info, entity);
    return origin != NULL && origin->receiver != 0 && origin->entity == entity;
}

static bool gather_tied(qn_column *column, const qn_rows_in_use *used, void *context) {
    tied_search *search = context;
    for (uint32_t row = 0; row < used->count; row++) {
        if (!qn_row_is_used(*used, row) ||
            *(const int32_t *)qn_column_at(column, row) != search->value) {
            continue;
        }
        qn_entity entity = qn_cell_owner(search->world, (qn_cell){.column = column, .row = row});
        if (!is_copy_from_elsewhere(search->world, entity) &&
            !qn_push(qn_heap_of(search->world), &search->found, entity)) {
            return false;
        }
    }
    return true;
}

static int compare_tied_slots(const void *a, const void *b, void *context) {
    (void)context;
    uint32_t first = qn_entity_slot(*(const qn_entity *)a);
    uint32_t second = qn_entity_slot(*(const qn_entity *)b);
    return (first > second) - (first < second);
}

qn_status qn_state_despawn_tied(qn_world *world, const qn_game_state *state) {
    const qn_enumerator *value = value_with_id(state->tie, state->entered);
    if (value == NULL) {
        return QN_OK;
    }
    tied_search search = {.world = world, .value = value->value};
    qn_status status = QN_OK;
    if (!qn_store_each_column(state->tie, qn_store_of(world), gather_tied, &search) ||
        !qn_reserve(qn_heap_of(world), &search.found, 2 * (size_t)search.found.count)) {
        status = qn_fail_memory(world);
    } else if (search.found.count > 0) {
        // The order of columns depends on the world's past, and must not decide that of free slots.
        qn_entity *found = search.found.items;
        size_t count = search.found.count;
        qn_sort(&(qn_sorter){sizeof *found, compare_tied_slots, NULL, found + count}, found, count);
        status = qn_despawn_many(world, found, count);
    }
    qn_heap_free(qn_heap_of(world), search.found.items);
    return status;
}

// Null after reporting why.
static const qn_game_state *need_game_state(const qn_world *world, const char *name) {
    qn_error error;
    name = name != NULL ? name : "";
    const qn_game_state *state = find_game_state(world, &error, name, strlen(name));
    if (state == NULL) {
        qn_fail(world, error.status, "%s", error.message);
    }
    return state;
}

// Likewise.
static const qn_enumerator *need_state_value(const qn_world *world, const qn_info *info,
                                             const char *name) {
    qn_error error;
    name = name != NULL ? name : "";
    const qn_enumerator *value = find_state_value(&error, info, name, strlen(name));
    if (value == NULL) {
        qn_fail(world, error.status, "%s", error.message);
    }
    return value;
}

qn_status qn_state_set(qn_world *world, const char *name, const char *value) {
    const qn_game_state *state = need_game_state(world, name);
    const qn_enumerator *found = state != NULL ? need_state_value(world, state->info, value) : NULL;
    if (found == NULL) {
        return qn_failure(world);
    }
    return qn_set_resource_id(world, state->info->about.component, sizeof found->value,
                              &found->value);
}

qn_status qn_state_tie(qn_world *world, qn_entity entity, const char *name, const char *value) {
    const qn_game_state *state = need_game_state(world, name);
    const qn_enumerator *found = state != NULL ? need_state_value(world, state->tie, value) : NULL;
    if (found == NULL) {
        return qn_failure(world);
    }
    return qn_set_id(world, entity, state->tie->about.component, sizeof found->value,
                     &found->value);
}

const char *qn_state_get(const qn_world *world, const char *name) {
    const qn_game_state *state = need_game_state(world, name);
    if (state == NULL) {
        return NULL;
    }
    const void *held = qn_get_resource_id(world, state->info->about.component, state->info->size);
    return name_of_value(value_held(state->info, held));
}

bool qn_state_at(const qn_world *world, size_t index, qn_state_info *info) {
    const qn_core *core = world->core_;
    if (index >= count_states(core->schedule.scheduler)) {
        return false;
    }
    const qn_game_state *state = &core->schedule.scheduler->states.items[index];
    const qn_type *values = qn_state_enum(state->info);
    const QuoinEntered *found = find_entered(qn_clock_find(core), state);
    uint64_t entered = found != NULL ? found->value : 0;
    *info = (qn_state_info){
        .name = state->info->name,
        .values = values != NULL ? values->enumerators : NULL,
        .value_count = count_state_values(values),
        .value = name_of_value(value_held(state->info, resource_of_state(core, state))),
        .entered = name_of_value(value_with_id(state->info, entered))};
    return true;
}
