// Creating and destroying a world.
#include "world/access/log.h"
#include "world/command/loop_queue.h"
#include "world/command/queue.h"
#include "world/component/origin.h"
#include "world/component/spare_values.h"
#include "world/core/checkpoint_hooks.h"
#include "world/core/history_hooks.h"
#include "world/name/name_index.h"
#include "world/transaction/despawn.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_MAX_REACTIONS = 10000
};

static void print_error(const qn_error *error, void *context) {
    (void)context;
    (void)fprintf(stderr, "quoin: %s\n", error->message);
}

static qn_info *register_built_in(qn_world *world, const qn_type *type, qn_component_options is) {
    qn_component component =
        qn_component_register(world, &(qn_component_desc){.type = type, .is = is});
    return qn_store_info(qn_store_of(world), component);
}

static bool fill(qn_core *core) {
    qn_world *world = &core->root;
    const qn_component_options hierarchy = {.relation = true, .owned = true, .acyclic = true};
    const qn_component_options hiding = {.hides = true};
    // With its first chunk made now, a call's scratch memory is not an allocation of that call.
    return qn_arena_take(&core->store.heap, &core->calls.scratch, 1, 1) != NULL &&
           (core->built_in.name =
                register_built_in(world, QN_TYPE(Name), (qn_component_options){0})) &&
           (core->built_in.child_of = register_built_in(world, QN_TYPE(ChildOf), hierarchy)) &&
           (core->built_in.is_resource = register_built_in(world, QN_TYPE(IsResource), hiding)) &&
           (core->built_in.disabled = register_built_in(world, QN_TYPE(Disabled), hiding));
}

static void free_core(qn_core *core) {
    qn_heap heap = core->store.heap;
    qn_name_index_free(core);
    qn_map_free(&heap, &core->errors.reported);
    qn_spare_values_free(&heap, &core->scope);
    qn_arena_free(&heap, &core->calls.queue.arena);
    qn_arena_free(&heap, &core->calls.scratch);
    qn_heap_free(&heap, core->gathering.entities.items);
    qn_heap_free(&heap, core->gathering.stack.items);
    qn_store_free(&core->store);
    qn_heap_free(&heap, core);
}

static qn_status check_desc(const qn_world_desc *desc, qn_error *error) {
    if (desc->threads > QN_MAX_THREADS) {
        return qn_error_set(error, QN_ERROR_LIMIT, "a world may have at most %d threads",
                            QN_MAX_THREADS);
    }
    if ((desc->jobs.start == NULL) != (desc->jobs.finish == NULL)) {
        return qn_error_set(error, QN_ERROR_INVALID, "`jobs` needs both `start` and `finish`");
    }
    return QN_OK;
}

static bool wants_checks(qn_checks checks) {
    if (checks != QN_CHECKS_DEFAULT) {
        return checks == QN_CHECKS_ON;
    }
    const char *setting = getenv("QUOIN_CHECKS");
    if (setting != NULL && setting[0] != '\0') {
        return strcmp(setting, "0") != 0;
    }
#ifdef NDEBUG
    return false;
#else
    return true;
#endif
}

static qn_core *create_core(const qn_world_desc *desc) {
    qn_heap heap = qn_heap_make(desc->allocator);
    qn_core *core = qn_heap_zeroed(&heap, 1, sizeof *core);
    if (core == NULL) {
        return NULL;
    }
    core->root = (qn_world){.index_ = &core->store.index,
                            .core_ = core,
                            .queue_ = &core->calls.queue,
                            .scope_ = &core->scope};
    core->reactions.limit = desc->max_reactions == 0 ? DEFAULT_MAX_REACTIONS : desc->max_reactions;
    core->schedule.threads = QN_MAX(desc->threads, 1);
    core->schedule.jobs = desc->jobs;
    core->schedule.checks = wants_checks(desc->checks);
    core->scope.reported = &core->errors.reported;
    core->random.first_seed = desc->seed;
    if (!qn_store_init(&core->store, heap) || !fill(core) ||
        (desc->seed != 0 && qn_random_set_seed(&core->root, desc->seed) != QN_OK)) {
        free_core(core);
        return NULL;
    }
    return core;
}

qn_world *qn_world_create_abi(uint32_t abi_version, const qn_world_desc *desc) {
    // A descriptor from other headers may have another layout, so it cannot even be read.
    const qn_world_desc defaults = {0};
    desc = desc == NULL || abi_version != QN_ABI_VERSION ? &defaults : desc;
    qn_error_handler handler = desc->on_error;
    handler.report = handler.report == NULL ? print_error : handler.report;
    qn_error error;
    if (abi_version != QN_ABI_VERSION) {
        qn_error_set(&error, QN_ERROR_CONFLICT,
                     "the program was compiled with headers of ABI version %u, but the library has "
                     "version %d",
                     (unsigned)abi_version, QN_ABI_VERSION);
    } else if (check_desc(desc, &error) == QN_OK) {
        qn_core *core = create_core(desc);
        if (core != NULL) {
            core->errors.handler = handler;
            return &core->root;
        }
        qn_error_memory(&error);
    }
    handler.report(&error, handler.context);
    return NULL;
}

// Queries and logs go only now, since those who retain the world destroy their own.
static void free_unless_retained(qn_core *core) {
    if (core->lifetime.retainers > 0) {
        return;
    }
    if (core->queries.free_all != NULL) {
        core->queries.free_all(core);
    }
    if (core->indexing.free_indexes != NULL) {
        core->indexing.free_indexes(core);
    }
    if (core->indexing.free_spaces != NULL) {
        core->indexing.free_spaces(core);
    }
    qn_logs_free(core);
    qn_checkpoints_free(core);
    free_core(core);
}

void qn_world_destroy(qn_world *world) {
    if (world == NULL) {
        return;
    }
    qn_core *core = world->core_;
    if (core->schedule.steps > 0 || core->calls.drains > 0 ||
        core->calls.depth > core->calls.deferrals || core->lifetime.closing) {
        qn_fail(world, QN_ERROR_STATE, "cannot destroy a world during a step or an observer");
        return;
    }
    qn_world_flush(world);
    core->lifetime.closing = true;
    qn_call_begin(core);
    // Nobody is left to read them, but their owners may yet destroy them as they are released.
    qn_logs_stop(core);
    if (core->undo.hooks != NULL) {
        core->undo.hooks->destroy(core);
    }
    qn_checkpoints_refuse(core, "the world is being destroyed");
    qn_despawn_for_good(core);
    qn_loop_queue_free(core);
    if (core->schedule.free_scheduler != NULL) {
        core->schedule.free_scheduler(core);
    }
    qn_observers_free(core);
    qn_reactions_apply(core);
    while (core->attachments != NULL) {
        qn_attachment *attachment = core->attachments;
        core->attachments = attachment->next;
        attachment->release(world, attachment);
    }

    // In this mode every change asks for a queue first, and qn_queue_of refuses.
    core->root.mode_ = QN_MODE_LOOP;
    core->lifetime.destroyed = true;
    free_unless_retained(core);
}

void qn_world_retain(const qn_world *world) {
    world->core_->lifetime.retainers++;
}

void qn_world_release(const qn_world *world) {
    qn_core *core = world->core_;
    if (core->lifetime.retainers == 0) {
        qn_fail(world, QN_ERROR_STATE, "qn_world_release has no qn_world_retain to match");
        return;
    }
    core->lifetime.retainers--;
    if (core->lifetime.destroyed) {
        free_unless_retained(core);
    }
}

qn_error_handler qn_world_set_error_handler(qn_world *world, qn_error_handler handler) {
    qn_error_handler before = world->core_->errors.handler;
    world->core_->errors.handler = handler;
    return before;
}

qn_world_stats qn_world_get_stats(const qn_world *world) {
    const qn_store *store = qn_store_of(world);
    qn_world_stats stats = {.entities = store->slots.alive,
                            .components = store->infos.count,
                            .tables = store->tables.count - 1,
                            .row_moves = store->tables.row_moves};
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_links *links = store->infos.outsiders.items[i]->links;
        stats.links += links == NULL ? 0 : links->count;
    }
    return stats;
}

void *qn_memory_resize(const qn_world *world, void *block, size_t size) {
    if (size == 0) {
        qn_heap_free(qn_heap_of(world), block);
        return NULL;
    }
    void *resized = qn_heap_resize(qn_heap_of(world), block, size, 1);
    if (resized == NULL) {
        qn_report_memory(world);
    }
    return resized;
}
