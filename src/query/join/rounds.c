#include "query/join/rounds.h"

qn_rounds *qn_rounds_create(const qn_heap *heap, uint32_t column_count) {
    size_t size = sizeof(qn_rounds) + (size_t)column_count * QN_ROUND_RESULTS * sizeof(qn_entity);
    return qn_heap_resize(heap, NULL, 1, size);
}

static void deal_column(const qn_rounds *rounds, const qn_store *store, const qn_binding *binding,
                        qn_join_column *column) {
    const qn_entity *entities = rounds->entities + (size_t)binding->target * QN_ROUND_RESULTS;
    for (uint32_t i = 0; i < rounds->match_count; i++) {
        const qn_waiting_match *match = &rounds->matches[i];
        column->entities[match->row] = entities[match->next];
        column->values[match->row] = qn_joined_value(store, binding, entities[match->next]);
    }
}

uint32_t qn_rounds_deal(qn_rounds *rounds, const qn_store *store, const qn_program *program,
                        qn_join_column *columns, uint64_t *selected) {
    assert(rounds->match_count > 0);
    for (uint32_t i = 0; i < program->binding_count; i++) {
        const qn_binding *binding = &program->bindings[i];
        if (binding->variable != QN_THIS) {
            deal_column(rounds, store, binding, &columns[binding->target]);
        }
    }
    memset(selected, 0, QN_JOIN_BATCH / 8);
    const uint32_t rows = rounds->matches[rounds->match_count - 1].row + 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rounds->match_count; i++) {
        qn_waiting_match match = rounds->matches[i];
        selected[match.row / 64] |= UINT64_C(1) << match.row % 64;
        match.next++;
        rounds->matches[kept] = match;
        kept += match.next < match.end;
    }
    rounds->match_count = kept;
    if (kept == 0) {
        rounds->result_count = 0;
    }
    return rows;
}
