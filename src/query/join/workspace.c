#include "query/join/workspace.h"

enum {
    // An iterator may have been copied elsewhere, as by being returned. So while there are only a
    // few, a new run in the same place does not end the old one.
    FEW_OPEN_JOINS = 4
};

qn_workspaces *qn_workspaces_create(const qn_heap *heap, uint32_t column_count) {
    qn_workspaces *pool = qn_heap_zeroed(heap, 1, sizeof *pool);
    if (pool == NULL || !qn_mutex_init(&pool->lock)) {
        qn_heap_free(heap, pool);
        return NULL;
    }
    pool->column_count = column_count;
    return pool;
}

static void free_workspace(const qn_heap *heap, qn_workspace *workspace) {
    qn_execution *run = &workspace->run;
    for (uint32_t i = 0; i < run->states.capacity; i++) {
        qn_operator_state *state = &run->states.items[i];
        qn_heap_free(heap, state->found.entities);
        qn_heap_free(heap, state->marks.items);
        qn_heap_free(heap, state->keyed.items);
        qn_heap_free(heap, state->answers.items);
    }
    qn_heap_free(heap, run->states.items);
    qn_arena_free(heap, &run->texts);
    qn_heap_free(heap, workspace->places.items);
    qn_heap_free(heap, workspace->rounds);
    qn_heap_free(heap, workspace);
}

void qn_workspaces_destroy(const qn_heap *heap, qn_workspaces *pool) {
    if (pool == NULL) {
        return;
    }
    while (pool->first != NULL) {
        qn_workspace *workspace = pool->first;
        pool->first = workspace->next;
        free_workspace(heap, workspace);
    }
    for (int i = 0; i < QN_TARGET_COPIES; i++) {
        qn_heap_free(heap, pool->copies[i].targets.items);
    }
    qn_mutex_destroy(&pool->lock);
    qn_heap_free(heap, pool);
}

static qn_workspace *older(qn_workspace *so_far, qn_workspace *workspace) {
    return so_far == NULL || workspace->ticket < so_far->ticket ? workspace : so_far;
}

// Null if a new one is due. No run of another scope is ended, as it may be another thread's.
static qn_workspace *find_unused(const qn_workspaces *pool, const qn_world *world,
                                 const void *iterator) {
    qn_workspace *in_same_place = NULL;
    qn_workspace *oldest = NULL;
    uint32_t open = 0;
    for (qn_workspace *workspace = pool->first; workspace != NULL; workspace = workspace->next) {
        if (workspace->ticket == 0 || workspace->version != qn_store_of(world)->version) {
            return workspace;
        }
        if (workspace->scope != world->scope_) {
            continue;
        }
        open++;
        oldest = older(oldest, workspace);
        if (workspace->iterator == iterator) {
            in_same_place = older(in_same_place, workspace);
        }
    }
    if (in_same_place != NULL && open >= FEW_OPEN_JOINS) {
        return in_same_place;
    }
    return open >= QN_MAX_OPEN_JOINS ? oldest : NULL;
}

static qn_workspace *add_workspace(qn_workspaces *pool, const qn_heap *heap) {
    size_t size = sizeof(qn_workspace) + pool->column_count * sizeof(qn_join_column);
    qn_workspace *workspace = qn_heap_zeroed(heap, 1, size);
    if (workspace != NULL) {
        workspace->next = pool->first;
        pool->first = workspace;
    }
    return workspace;
}

static bool get_ready(qn_workspace *workspace, const qn_join *join, qn_core *core, uint64_t round) {
    qn_execution *run = &workspace->run;
    if (!qn_reserve_zeroed(&core->store.heap, &run->states, join->operator_count)) {
        return false;
    }
    // The parts of a parallel system are one round, and so share what has been listed.
    if (workspace->round != round || run->failure != QN_OK) {
        for (uint32_t i = 0; i < join->operator_count; i++) {
            memset(&run->states.items[i].known, 0, sizeof run->states.items[i].known);
        }
        qn_arena_reset(&run->texts);
        workspace->shortcut = NULL;
        workspace->has_tried_shortcuts = false;
        workspace->round = round;
    }
    run->join = join;
    run->core = core;
    run->failure = QN_OK;
    run->budget = SIZE_MAX;
    return true;
}

qn_workspace *qn_workspace_take(qn_workspaces *pool, const qn_join *join, const qn_world *world,
                                const void *iterator) {
    qn_mutex_lock(&pool->lock);
    qn_workspace *workspace = find_unused(pool, world, iterator);
    if (workspace == NULL) {
        workspace = add_workspace(pool, qn_heap_of(world));
    }
    if (workspace != NULL) {
        workspace->ticket = ++pool->tickets;
        workspace->version = qn_store_of(world)->version;
        workspace->iterator = iterator;
        workspace->scope = world->scope_;
        workspace->run.copies = pool->copies;
        workspace->run.blocks_run = 0;
    }
    qn_mutex_unlock(&pool->lock);
    if (workspace != NULL && !get_ready(workspace, join, world->core_, pool->round)) {
        qn_workspace_give_back(pool, workspace, workspace->ticket);
        return NULL;
    }
    return workspace;
}

void qn_workspace_give_back(qn_workspaces *pool, qn_workspace *workspace, uint64_t ticket) {
    qn_mutex_lock(&pool->lock);
    if (workspace->ticket == ticket) {
        workspace->ticket = 0;
        pool->blocks_run += workspace->run.blocks_run;
    }
    qn_mutex_unlock(&pool->lock);
}

void qn_workspaces_reclaim(qn_workspaces *pool, const void *scope) {
    qn_mutex_lock(&pool->lock);
    for (qn_workspace *workspace = pool->first; workspace != NULL; workspace = workspace->next) {
        if (workspace->scope == scope) {
            workspace->ticket = 0;
        }
    }
    qn_mutex_unlock(&pool->lock);
}
