#include "query/join/step/block.h"

enum {
    ITEMS_AHEAD = 2 * QN_BLOCK,
    ANSWER_BITS = 11,
    ANSWERS = 1 << ANSWER_BITS
};

bool qn_block_suits(const qn_operator *op) {
    switch (op->kind) {
    case QN_OPERATOR_SEQUENCE:
    case QN_OPERATOR_EXISTS:
    case QN_OPERATOR_NOT:
        break;
    case QN_OPERATOR_FOLLOW:
        return !op->backwards && !op->goal->info->about.is.many;
    default:
        return op->kind == QN_OPERATOR_FILTER || op->kind == QN_OPERATOR_HAS_LINK;
    }
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        if (!qn_block_suits(child)) {
            return false;
        }
    }
    return true;
}

// Most often every match is still in question, and a plain loop is then quicker than one over bits.
static bool is_dense(uint64_t care) {
    return care == UINT64_MAX;
}

QN_INLINE void prefetch_later(const void *item, size_t size) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array's end
    QN_PREFETCH((const void *)((uintptr_t)item + ITEMS_AHEAD * size));
}

// For a whole block. `in_order` is a constant.
QN_INLINE uint64_t follow_densely(qn_links links, const qn_entity *sources, qn_entity *targets,
                                  bool in_order) {
    uint64_t passed = UINT64_MAX;
    QN_UNROLL
    for (size_t i = 0; i < QN_BLOCK; i++) {
        const uint32_t link = qn_links_first(&links, sources[i], QN_TARGETS);
        if (QN_UNLIKELY(link == 0)) {
            passed &= ~(UINT64_C(1) << i);
            continue;
        }
        targets[i] = qn_link_at(&links, link)->target;
        if (in_order) {
            prefetch_later(qn_ends_of(&links, sources[i]), sizeof(qn_ends));
            prefetch_later(qn_link_at(&links, link), sizeof(qn_link));
        }
    }
    return passed;
}

static uint64_t follow_all(const qn_operator *op, qn_join_block *block, uint64_t care) {
    const qn_links links = *op->goal->info->links;
    const qn_entity *sources = block->entities[op->from];
    qn_entity *targets = block->entities[op->to];
    if (is_dense(care)) {
        // Entities that were spawned together have their slots in order, and mostly their links.
        // The operators take turns, so the processor does not see that by itself.
        const uint32_t spread = qn_entity_slot(sources[QN_BLOCK - 1]) - qn_entity_slot(sources[0]);
        return op->from == QN_THIS && spread < ITEMS_AHEAD
                   ? follow_densely(links, sources, targets, true)
                   : follow_densely(links, sources, targets, false);
    }
    uint64_t passed = care;
    QN_FOR_BITS(bit, care) {
        targets[bit] = qn_links_target(&links, sources[bit]);
        if (QN_UNLIKELY(targets[bit] == 0)) {
            passed &= ~(UINT64_C(1) << bit);
        }
    }
    return passed;
}

static uint64_t filter_all(const qn_execution *run, const qn_operator *op,
                           const qn_join_block *block, uint64_t care) {
    qn_operator_state *state = qn_state_of(run, op);
    uint64_t passed = 0;
    QN_FOR_BITS(bit, care) {
        bool passes = qn_operator_passes(run, state, op->filter, block->entities[op->to][bit]);
        passed |= (uint64_t)passes << bit;
    }
    return passed;
}

// Null until a run has asked often enough to pay for clearing them, and if memory runs out.
static qn_link_answer *find_answers(const qn_execution *run, qn_operator_state *state) {
    if (state->known.is_listed) {
        return state->answers.items;
    }
    if (++state->known.blocks < ANSWERS / QN_BLOCK ||
        !qn_reserve(&run->core->store.heap, &state->answers, ANSWERS)) {
        return NULL;
    }
    state->known.is_listed = true;
    return memset(state->answers.items, 0xff, ANSWERS * sizeof(qn_link_answer));
}

// Many matches lead to the same few entities. A search for their link takes branches that cannot be
// predicted, which an answer that is remembered does not.
QN_INLINE bool recall_link(qn_link_answer *answers, const qn_info *info, qn_entity source,
                           qn_entity target) {
    uint64_t pair = qn_pair(qn_entity_slot(source), qn_entity_slot(target));
    qn_link_answer *answer = &answers[pair * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ANSWER_BITS)];
    if (QN_UNLIKELY(answer->pair != pair)) {
        answer->pair = pair;
        answer->links = qn_links_find(info, source, target) != 0;
    }
    return answer->links;
}

static uint64_t test_links_of_all(const qn_execution *run, const qn_operator *op,
                                  const qn_join_block *block, uint64_t care) {
    const qn_entity *sources = block->entities[op->from];
    const qn_entity *targets = block->entities[op->to];
    qn_link_answer *answers = find_answers(run, qn_state_of(run, op));
    uint64_t passed = 0;
    if (answers == NULL) {
        QN_FOR_BITS(bit, care) {
            bool links = qn_links_find(op->goal->info, sources[bit], targets[bit]) != 0;
            passed |= (uint64_t)links << bit;
        }
        return passed;
    }
    if (is_dense(care)) {
        QN_UNROLL
        for (size_t i = QN_BLOCK; i-- > 0;) {
            passed = passed * 2 + recall_link(answers, op->goal->info, sources[i], targets[i]);
        }
        return passed;
    }
    QN_FOR_BITS(bit, care) {
        passed |= (uint64_t)recall_link(answers, op->goal->info, sources[bit], targets[bit]) << bit;
    }
    return passed;
}

uint64_t qn_block_run(qn_execution *run, const qn_operator *op, qn_join_block *block,
                      uint64_t care) {
    switch (op->kind) {
    case QN_OPERATOR_FOLLOW:
        return follow_all(op, block, care);
    case QN_OPERATOR_FILTER:
        return filter_all(run, op, block, care);
    case QN_OPERATOR_HAS_LINK:
        return test_links_of_all(run, op, block, care);
    case QN_OPERATOR_NOT:
        return care & ~qn_block_run(run, op->first, block, care);
    default:
        assert(op->kind == QN_OPERATOR_SEQUENCE || op->kind == QN_OPERATOR_EXISTS);
        break;
    }
    for (const qn_operator *child = op->first; child != NULL && care != 0; child = child->next) {
        care = qn_block_run(run, child, block, care);
    }
    return care;
}
