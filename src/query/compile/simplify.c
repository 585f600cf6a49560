// Within "and", a term's siblings matter only if it is true; within "or", only if it is false. So
// while they are simplified, what that says about a component's presence is assumed.
#include "query/compile/simplify.h"

#include "query/compile/truth.h"

#include <assert.h>

static qn_truth truth_of(const qn_node *node) {
    if (qn_node_is_group(node)) {
        if (node->first != NULL) {
            return QN_IS_OPEN;
        }
        return node->kind == QN_NODE_ALL ? QN_IS_TRUE : QN_IS_FALSE;
    }
    uint8_t assumed = qn_node_needs_presence(node) ? node->info->assumed : QN_UNKNOWN;
    // Absence decides every term that needs presence, but presence decides only the plain one.
    if (assumed == QN_UNKNOWN || (assumed == QN_PRESENT && node->kind != QN_NODE_WITH)) {
        return QN_IS_OPEN;
    }
    return (assumed == QN_PRESENT) != node->negated ? QN_IS_TRUE : QN_IS_FALSE;
}

// What a leaf lets its siblings assume.
static uint8_t assumption_of(const qn_node *group, const qn_node *node) {
    if (!qn_node_needs_presence(node)) {
        return QN_UNKNOWN;
    }
    bool holds = (group->kind == QN_NODE_ALL) != node->negated;
    if (holds) {
        return QN_PRESENT;
    }
    // Any other term may be false for an entity that has the component.
    return node->kind == QN_NODE_WITH ? QN_ABSENT : QN_UNKNOWN;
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

// `>Health` makes `Health` redundant but not the other way round, so terms about rows go first.
// Groups go last, when most is known.
typedef enum simplify_pass {
    ROW_TERMS,
    PRESENCE_TERMS,
    THE_REST
} simplify_pass;

static simplify_pass pass_of(const qn_node *group, const qn_node *node) {
    if (assumption_of(group, node) == QN_UNKNOWN) {
        return THE_REST;
    }
    return node->kind == QN_NODE_WITH ? PRESENCE_TERMS : ROW_TERMS;
}

// Returns false if a child decides the group.
static bool run_pass(qn_node *group, simplify_pass which) {
    qn_truth deciding = group->kind == QN_NODE_ALL ? QN_IS_FALSE : QN_IS_TRUE;
    for (qn_node **place = &group->first; *place != NULL;) {
        qn_node *child = *place;
        if (pass_of(group, child) != which) {
            place = &child->next;
            continue;
        }
        if (qn_node_is_group(child)) {
            qn_node *next = child->next;
            child = *place = qn_simplify(child);
            child->next = next;
        }
        qn_truth known = truth_of(child);
        if (known == deciding) {
            return false;
        }
        if (known != QN_IS_OPEN) {
            // True within "and", or false within "or": it makes no difference.
            *place = child->next;
            continue;
        }
        if (which != THE_REST && child->info->assumed == QN_UNKNOWN) {
            child->info->assumed = assumption_of(group, child);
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
            assert(child->info->assumed != QN_UNKNOWN);
            child->info->assumed = QN_UNKNOWN;
            child->assumes = false;
        }
    }
    if (!open) {
        // An empty group of the other kind is the constant that decided this one.
        *node = (qn_node){.kind = node->kind == QN_NODE_ALL ? QN_NODE_ANY : QN_NODE_ALL};
    }
    flatten(node);
    return node->first != NULL && node->first->next == NULL ? node->first : node;
}
