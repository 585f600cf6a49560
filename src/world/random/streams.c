#include "world/random/streams.h"

#include "base/text.h"
#include "type/shape.h"
#include "world/clock/clock.h"
#include "world/command/command.h"
#include "world/module/ownership.h"
#include "world/shard/rules.h"
#include "world/transaction/transaction.h"

// The ways in which a stream numbers its generators.
enum {
    BY_COUNT,
    BY_STEP,
    BY_ACT
};

static bool has_two_fields(const qn_type *type, qn_kind first, qn_kind second) {
    return type->kind == QN_KIND_STRUCT && type->count == 2 && type->fields[0].offset == 0 &&
           type->fields[0].type->kind == first && type->fields[1].type->kind == second;
}

// Null unless the component is registered with its own layout. A file may have brought any other.
static qn_info *find_info(const qn_core *core) {
    qn_info *info = qn_store_info(&core->store, QN_ID(QuoinRandom));
    if (info == NULL || info->links != NULL || info->size != sizeof(QuoinRandom) ||
        !has_two_fields(info->about.type, QN_KIND_U64, QN_KIND_LIST)) {
        return NULL;
    }
    const qn_type *stream = info->about.type->fields[1].type->element;
    bool fits =
        stream->size == sizeof(QuoinStream) && has_two_fields(stream, QN_KIND_STRING, QN_KIND_U64);
    return fits ? info : NULL;
}

static const QuoinRandom *find_state(const qn_core *core) {
    if (core->random.is_waiting) {
        return &core->random.waiting;
    }
    const qn_info *info = find_info(core);
    return info != NULL ? qn_cell_value(qn_resource_cell(&core->store, info)) : NULL;
}

uint64_t qn_random_seed(const qn_world *world) {
    const QuoinRandom *state = find_state(world->core_);
    return state != NULL ? state->seed : world->core_->random.first_seed;
}

bool qn_random_is_only_seeded(const qn_core *core) {
    const QuoinRandom *state = find_state(core);
    return state != NULL && state->streams.count == 0;
}

// Null after reporting why.
static qn_info *need_info(qn_world *world) {
    qn_component_desc desc = {.type = QN_TYPE(QuoinRandom)};
    if (find_info(world->core_) == NULL && qn_component_register(world, &desc).id == 0) {
        return NULL;
    }
    qn_info *info = find_info(world->core_);
    if (info == NULL) {
        qn_fail(world, QN_ERROR_CONFLICT, "QuoinRandom has been registered as a relation");
    }
    return info;
}

static void stop_waiting(qn_core *core) {
    QuoinRandom *waiting = &core->random.waiting;
    for (uint32_t i = 0; i < waiting->streams.count; i++) {
        qn_life_free_string(&core->store.heap, (const void *)&waiting->streams.items[i].name);
    }
    qn_heap_free(&core->store.heap, waiting->streams.items);
    *waiting = (QuoinRandom){0};
    core->random.is_waiting = false;
}

static qn_status store_state(qn_core *core, const QuoinRandom *state) {
    qn_item items[2] = {{.info = need_info(&core->root)}};
    bool copied =
        items[0].info != NULL && qn_item_give(&core->root, &core->calls.scratch, items, state);
    // An observer of the set may draw, and must then find the resource.
    stop_waiting(core);
    if (!copied) {
        return qn_failure(&core->root);
    }
    qn_change change = qn_resource_change(core, items);
    qn_status status = qn_transaction_run_change(core, &change);
    qn_items_drop(&core->store.heap, items, 1, true);
    return status;
}

static qn_status run_store_waiting(qn_core *core, qn_command *command) {
    if (command->dropped) {
        stop_waiting(core);
        return QN_OK;
    }
    return store_state(core, &core->random.waiting);
}

typedef bool state_editor(const qn_heap *heap, const qn_type *streams, QuoinRandom *state,
                          const void *argument);

static qn_status edit_first_state(qn_world *world, const qn_type *streams, state_editor *edit,
                                  const void *argument) {
    qn_core *core = world->core_;
    qn_command *command = qn_command_begin(world, sizeof *command, run_store_waiting);
    if (command == NULL) {
        return qn_failure(world);
    }
    core->random.waiting.seed = core->random.first_seed;
    if (!edit(&core->store.heap, streams, &core->random.waiting, argument)) {
        stop_waiting(core);
        return qn_fail_memory(world);
    }
    core->random.is_waiting = true;
    command->always_run = true;
    return qn_command_submit(world, command);
}

// Changes the state at once, wherever it lies. `edit` returns false if memory runs out.
static qn_status edit_state(qn_world *world, state_editor *edit, const void *argument) {
    qn_core *core = world->core_;
    const qn_info *info = need_info(world);
    if (info == NULL) {
        return qn_failure(world);
    }
    const qn_type *streams = info->about.type->fields[1].type;
    if (find_state(core) == NULL) {
        return edit_first_state(world, streams, edit, argument);
    }
    QuoinRandom *state = &core->random.waiting;
    if (!core->random.is_waiting) {
        state = qn_get_mut_once_(world, info->resource, info->about.component, info->size);
    }
    if (state == NULL) {
        return qn_failure(world);
    }
    return edit(&core->store.heap, streams, state, argument) ? QN_OK : qn_fail_memory(world);
}

static bool reseed(const qn_heap *heap, const qn_type *streams, QuoinRandom *state,
                   const void *seed) {
    if (!qn_life_resize_list(heap, streams, &state->streams, 0, QN_BIRTH_INIT)) {
        return false;
    }
    state->seed = *(const uint64_t *)seed;
    return true;
}

qn_status qn_random_set_seed(qn_world *world, uint64_t seed) {
    if (qn_need_stepping_thread(world, "set the seed") != QN_OK) {
        return QN_ERROR_STATE;
    }
    return edit_state(world, reseed, &seed);
}

// Says where the stream is in the list, or else belongs.
static bool find_stream(const QuoinRandom *state, const char *name, uint32_t *place) {
    uint32_t end = state->streams.count;
    *place = 0;
    while (*place < end) {
        uint32_t middle = *place + (end - *place) / 2;
        int order = strcmp(name, qn_string_load((const void *)&state->streams.items[middle].name));
        if (order == 0) {
            *place = middle;
            return true;
        }
        if (order < 0) {
            end = middle;
        } else {
            *place = middle + 1;
        }
    }
    return false;
}

static bool count_taken(const qn_heap *heap, const qn_type *streams, QuoinRandom *state,
                        const void *name) {
    uint32_t place;
    if (find_stream(state, name, &place)) {
        state->streams.items[place].taken++;
        return true;
    }
    QuoinStream added = {.name = "", .taken = 1};
    uint32_t count = state->streams.count;
    if (!qn_life_set_string(heap, (void *)&added.name, name, strlen(name))) {
        return false;
    }
    if (!qn_life_resize_list(heap, streams, &state->streams, (size_t)count + 1, QN_BIRTH_INIT)) {
        qn_life_free_string(heap, (const void *)&added.name);
        return false;
    }
    QuoinStream *items = state->streams.items;
    qn_life_free_string(heap, (const void *)&items[count].name);
    memmove(items + place + 1, items + place, (count - place) * sizeof *items);
    items[place] = added;
    return true;
}

static uint64_t hash_of(const char *name) {
    return qn_hash_text(name, strlen(name));
}

static qn_random derive_stream(const qn_world *world, const char *stream, uint64_t numbering) {
    qn_random root = {.key_ = qn_random_seed(world), .sequence_ = numbering};
    return qn_random_derive(&root, hash_of(stream));
}

static qn_random next_by_count(const qn_world *world, const char *stream) {
    const QuoinRandom *state = find_state(world->core_);
    uint32_t place;
    bool found = state != NULL && find_stream(state, stream, &place);
    qn_random parent = derive_stream(world, stream, BY_COUNT);
    return qn_random_derive(&parent, found ? state->streams.items[place].taken : 0);
}

static qn_random of_this_step(const qn_world *world, const char *stream) {
    qn_random parent = derive_stream(world, stream, BY_STEP);
    // Not its count of steps, as a system in a fixed set runs many times in one.
    return qn_random_derive(&parent, qn_clock_read(world).passes);
}

static qn_status run_keep_state(qn_core *core, qn_command *command) {
    (void)command;
    qn_status status = qn_clock_ensure(&core->root);
    if (status != QN_OK || find_state(core) != NULL) {
        return status;
    }
    return store_state(core, &(QuoinRandom){.seed = core->random.first_seed});
}

// Sees to it that the world saves its seed and counts its steps. Any thread may call it.
static qn_status keep_state(qn_world *world) {
    if (find_state(world->core_) != NULL && qn_clock_find(world->core_) != NULL) {
        return QN_OK;
    }
    // A system asks again for each batch, before the first answer is applied.
    const qn_command *last = world->mode_ == QN_MODE_SYSTEM ? world->queue_->last : NULL;
    if (last != NULL && last->run == run_keep_state) {
        return QN_OK;
    }
    qn_command *command = qn_command_begin(world, sizeof *command, run_keep_state);
    return command != NULL ? qn_command_submit(world, command) : qn_failure(world);
}

static qn_status check_arguments(const qn_world *world, const char *stream,
                                 const qn_random *random) {
    if (stream == NULL || stream[0] == '\0' || strlen(stream) > QN_MAX_NAME) {
        return qn_fail(world, QN_ERROR_INVALID, "a random stream needs a name of 1 to %d bytes",
                       QN_MAX_NAME);
    }
    if (random == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "the place for the generator is null");
    }
    return QN_OK;
}

// Gives the caller a generator if `status` allows. One who draws despite a failure reads no
// garbage.
static qn_status hand_out(qn_status status, qn_random made, qn_random *random) {
    if (random != NULL) {
        *random = status == QN_OK ? made : (qn_random){0};
    }
    return status;
}

// The rows of a shard's loop cannot take turns at a stream, so each draws for its own entity.
static qn_status take_for_actor(qn_world *world, const char *stream, qn_random *random) {
    uint64_t act = 0;
    qn_status status =
        qn_shard_next_act(world, "take from a random stream", &act) ? QN_OK : QN_ERROR_STATE;
    qn_random parent = derive_stream(world, stream, BY_ACT);
    return hand_out(status, qn_random_derive(&parent, act), random);
}

qn_status qn_random_take(qn_world *world, const char *stream, qn_random *random) {
    qn_status status = check_arguments(world, stream, random);
    if (status == QN_OK && world->core_->shard != NULL && qn_shard_is_local(world)) {
        return take_for_actor(world, stream, random);
    }
    if (status == QN_OK && world->core_->root.mode_ == QN_MODE_LOCKED) {
        status = qn_fail_once(world, hash_of(stream), QN_ERROR_STATE,
                              "cannot take from the random stream '%s' in a system that is not "
                              "exclusive; use qn_random_of_step and qn_random_for",
                              stream);
    }
    if (status != QN_OK) {
        return hand_out(status, (qn_random){0}, random);
    }
    qn_random next = next_by_count(world, stream);
    return hand_out(edit_state(world, count_taken, stream), next, random);
}

qn_status qn_random_of_step(qn_world *world, const char *stream, qn_random *random) {
    qn_status status = check_arguments(world, stream, random);
    if (status != QN_OK) {
        return hand_out(status, (qn_random){0}, random);
    }
    qn_random made = of_this_step(world, stream);
    return hand_out(keep_state(world), made, random);
}

typedef struct stream_name {
    char text[2 * QN_MAX_NAME + 2];
} stream_name;

// A contained module has streams of its own, so what it draws changes nobody else's numbers.
static stream_name name_for_module(const qn_world *world, const char *stream) {
    const qn_module *module = qn_module_container(qn_module_in_charge(world->core_));
    stream_name name;
    qn_writer writer = qn_writer_make(name.text, sizeof name.text);
    if (module != NULL) {
        qn_write_format(&writer, "%.*s.",
                        qn_quoted_length(module->desc.name, strlen(module->desc.name)),
                        module->desc.name);
    }
    qn_write_text(&writer, stream);
    return name;
}

qn_random qn_random_peek(const qn_world *world, const char *stream) {
    if (world->mode_ != QN_MODE_SYSTEM) {
        return next_by_count(world, name_for_module(world, stream).text);
    }
    qn_random parent = of_this_step(world, stream);
    return qn_random_derive(&parent, hash_of(world->scope_->system));
}

qn_status qn_random_advance(qn_world *world, const char *stream) {
    if (world->mode_ == QN_MODE_SYSTEM) {
        return keep_state(world);
    }
    return edit_state(world, count_taken, name_for_module(world, stream).text);
}
