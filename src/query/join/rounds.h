// The results of some neighbouring matches, dealt out in rounds: the first of each match, then the
// second of each that has one, and so on.
//
// No round has a match twice, so its own values are arrays, with gaps for the matches that have run
// out. One match's results keep their order.
#ifndef QUOIN_QUERY_JOIN_ROUNDS_H
#define QUOIN_QUERY_JOIN_ROUNDS_H

#include "query/join/column.h"

enum {
    QN_ROUND_RESULTS = 32 * QN_JOIN_BATCH
};

// A match that has results left.
typedef struct qn_waiting_match {
    uint32_t row; // of the batch
    uint32_t next;
    uint32_t end;
} qn_waiting_match;

typedef struct qn_rounds {
    uint32_t result_count;
    uint32_t match_count;
    qn_waiting_match matches[QN_JOIN_BATCH]; // by rising row
    qn_entity entities[];                    // by column, and then by result
} qn_rounds;

// Its counts are left to the caller, and qn_heap_free frees it. Null if memory runs out.
qn_rounds *qn_rounds_create(const qn_heap *heap, uint32_t column_count);

QN_INLINE bool qn_rounds_have_room(const qn_rounds *rounds, uint32_t row) {
    return row < QN_JOIN_BATCH && rounds->result_count < QN_ROUND_RESULTS;
}

// Adds a result, by variable, for the last row or a later one.
QN_INLINE void qn_rounds_add(qn_rounds *rounds, const qn_program *program, uint32_t row,
                             const qn_entity *result) {
    assert(qn_rounds_have_room(rounds, row));
    const uint32_t number = rounds->result_count++;
    if (rounds->match_count == 0 || rounds->matches[rounds->match_count - 1].row != row) {
        rounds->matches[rounds->match_count++] = (qn_waiting_match){.row = row, .next = number};
    }
    rounds->matches[rounds->match_count - 1].end = number + 1;
    for (uint32_t i = 0; i < program->binding_count; i++) {
        const qn_binding *binding = &program->bindings[i];
        if (binding->variable != QN_THIS) {
            rounds->entities[(size_t)binding->target * QN_ROUND_RESULTS + number] =
                result[binding->variable];
        }
    }
}

// Puts each match's next result into its row of the columns, and sets that row's bit in `selected`.
// Returns the number of rows up to the last of those.
uint32_t qn_rounds_deal(qn_rounds *rounds, const qn_store *store, const qn_program *program,
                        qn_join_column *columns, uint64_t *selected);

#endif
