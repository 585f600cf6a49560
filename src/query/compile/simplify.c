// Within "and", a term's siblings matter only if it is true; within "or", only if it is false. So
// while they are simplified, what that says about a component's presence is assumed.
#include "query/compile/program.h"

typedef enum truth {
    IS_FALSE,
    IS_TRUE,
    IS_OPEN
} truth;

static truth truth_of(const qn_node *node) {
    if (qn_node_is_group(node)) {
        return node->first != NULL ? IS_OPEN : node->kind == QN_NODE_ALL ? IS_TRUE : IS_FALSE;
    }
    uint8_t assumed = qn_node_needs_presence(node) ? node->info->assumed : QN_UNKNOWN;
    if (assumed == QN_UNKNOWN || (assumed == QN_PRESENT && node->kind != QN_NODE_WITH)) {
        return IS_OPEN;
    }
    return (assumed == QN_PRESENT) != node->negated ? IS_TRUE : IS_FALSE;
}

// What a leaf lets its siblings assume.
static uint8_t teaches(const qn_node *group, const qn_node *node) {
    if (!qn_node_needs_presence(node)) {
        return QN_UNKNOWN;
    }
    bool holds = (group->kind == QN_NODE_ALL) != node->negated;
    return holds ? QN_PRESENT : node->kind == QN_NODE_WITH ? QN_ABSENT : QN_UNKNOWN;
}

// Replaces the children of the group's own kind, which include its neutral constant, by theirs.
static void flatten(qn_node *group) {
    for (qn_node **place = &group->first; *place != NULL;) {
        qn_node *child = *place;
        if (child->kind != group->kind) {
            place = &child->next;
            continue;
        }
        qn_node **last = &child->first;
        while (*last != NULL) {
            last = &(*last)->next;
        }
        *last = child->next;
        *place = child->first;
    }
}

typedef enum pass {
    ROW_TERMS,
    PRESENCE_TERMS,
    THE_REST
} pass;

static pass pass_of(const qn_node *group, const qn_node *node) {
    if (teaches(group, node) == QN_UNKNOWN) {
        return THE_REST;
    }
    return node->kind == QN_NODE_WITH ? PRESENCE_TERMS : ROW_TERMS;
}

// Returns false if a child decides the group.
static bool run_pass(qn_node *group, pass which) {
    truth deciding = group->kind == QN_NODE_ALL ? IS_FALSE : IS_TRUE;
    for (qn_node **place = &group->first; *place != NULL;) {
        qn_node *child = *place;
        bool its_turn = pass_of(group, child) == which;
        if (its_turn && qn_node_is_group(child)) {
            qn_node *next = child->next;
            child = *place = qn_simplify(child);
            child->next = next;
        }
        truth known = its_turn ? truth_of(child) : IS_OPEN;
        if (known == deciding) {
            return false;
        }
        if (known != IS_OPEN) {
            *place = child->next;
            continue;
        }
        if (its_turn && which != THE_REST && child->info->assumed == QN_UNKNOWN) {
            child->info->assumed = teaches(group, child);
            child->assumes = true;
        }
        place = &child->next;
    }
    return true;
}

qn_node *qn_simplify(qn_node *node) {
    if (!qn_node_is_group(node)) {
        return node;
    }
    flatten(node);
    bool open =
        run_pass(node, ROW_TERMS) && run_pass(node, PRESENCE_TERMS) && run_pass(node, THE_REST);
    for (qn_node *child = node->first; child != NULL; child = child->next) {
        if (child->assumes) {
            child->info->assumed = QN_UNKNOWN;
            child->assumes = false;
        }
    }
    if (!open) {
        *node = (qn_node){.kind = node->kind == QN_NODE_ALL ? QN_NODE_ANY : QN_NODE_ALL};
    }
    flatten(node);
    return node->first != NULL && node->first->next == NULL ? node->first : node;
}
