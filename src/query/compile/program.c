#include "query/compile/program.h"

#include "storage/tracking/watch.h"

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
            qn_heap_free(heap, node->reach->entities.items);
            qn_heap_free(heap, node->reach->rounds.items);
        }
    }
    qn_heap_free(heap, program->watchers.items);
    qn_heap_free(heap, program->accesses.items);
    qn_heap_free(heap, program->splitters.items);
    qn_arena_free(heap, &program->arena);
    *program = (qn_program){0};
}
