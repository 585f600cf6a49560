#include "query/join/step/block.h"

enum {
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

// Null unless there is one that holds, and has every slot.
static const qn_entity *find_copy(const qn_execution *run, const qn_info *relation) {
    for (int i = 0; i < QN_TARGET_COPIES; i++) {
        const qn_target_copy *copy = &run->copies[i];
        if (qn_target_copy_is_of(copy, relation) &&
            copy->targets.count >= run->core->store.index.record_count) {
            return copy->targets.items;
        }
    }
    return NULL;
}

// For a whole block.
static uint64_t follow_by_copy(const qn_entity *copy, const qn_entity *sources,
                               qn_entity *targets) {
    uint64_t passed = UINT64_MAX;
    QN_UNROLL
    for (size_t i = 0; i < QN_BLOCK; i++) {
        targets[i] = copy[qn_entity_slot(sources[i])];
        if (QN_UNLIKELY(targets[i] == 0)) {
            passed &= ~(UINT64_C(1) << i);
        }
    }
    return passed;
}

static uint64_t follow_all(const qn_execution *run, const qn_operator *op, qn_join_block *block,
                           uint64_t care) {
    const qn_entity *sources = block->entities[op->from];
    qn_entity *targets = block->entities[op->to];
    const qn_entity *copy = is_dense(care) ? find_copy(run, op->goal->info) : NULL;
    if (copy != NULL) {
        return follow_by_copy(copy, sources, targets);
    }
    const qn_links links = *op->goal->info->links;
    uint64_t passed = care;
    QN_FOR_BITS(bit, care) {
        uint32_t link = qn_links_first(&links, sources[bit], QN_TARGETS);
        if (QN_LIKELY(link != 0)) {
            targets[bit] = qn_link_at(&links, link)->target;
        } else {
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
        return follow_all(run, op, block, care);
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
