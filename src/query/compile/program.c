#include "query/compile/program.h"

#include "storage/tracking/watch.h"
#include "world/access/log.h"

bool qn_reach_begin_round(const qn_heap *heap, qn_reach *reach, uint32_t slots) {
    if (!qn_reserve_zeroed(heap, &reach->rounds, QN_MAX(slots, 1))) {
        return false;
    }
    if (++reach->round == 0) {
        memset(reach->rounds.items, 0, reach->rounds.capacity * sizeof(uint32_t));
        reach->round = 1;
    }
    reach->entities.count = 0;
    return true;
}

static void free_reach(const qn_heap *heap, const qn_reach *reach) {
    if (reach->losses.log != NULL) {
        qn_log_close(reach->losses.log);
    }
    qn_heap_free(heap, reach->losses.slots.items);
    qn_heap_free(heap, reach->entities.items);
    qn_heap_free(heap, reach->rounds.items);
}

bool qn_program_all_covers(const qn_program *program, const qn_info *info) {
    if (program->all == NULL) {
        return false;
    }
    for (size_t i = 0; i < program->all->count; i++) {
        if (program->all->items[i].component.id == info->id) {
            return false;
        }
    }
    return true;
}

void qn_program_free(qn_store *store, qn_program *program) {
    const qn_heap *heap = &store->heap;
    for (uint32_t i = 0; i < program->watchers.count; i++) {
        qn_unwatch(store, program->watchers.items[i].info, program->watchers.items[i].kind);
    }
    for (const qn_node *node = program->dynamic; node != NULL; node = node->next_dynamic) {
        if (node->area != NULL) {
            qn_heap_free(heap, node->area->found.entities);
            qn_heap_free(heap, node->area->marks.items);
        }
        if (node->reach != NULL) {
            free_reach(heap, node->reach);
        }
    }
    qn_heap_free(heap, program->watchers.items);
    qn_heap_free(heap, program->accesses.items);
    qn_heap_free(heap, program->splitters.items);
    qn_arena_free(heap, &program->arena);
    *program = (qn_program){0};
}
