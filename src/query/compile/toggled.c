#include "query/compile/toggled.h"

#include "query/compile/simplify.h"

qn_info *qn_bind_off_tag(const qn_binder *b, const qn_info *info) {
    if (info == NULL || info->off_tag == NULL) {
        return NULL;
    }
    const qn_clause *allowed = b->source->syntax->allowed;
    for (; allowed != NULL; allowed = allowed->next) {
        if (strcmp(allowed->name.text, info->name) == 0) {
            return NULL;
        }
    }
    return info->off_tag;
}

qn_node *qn_bind_is_on(qn_binder *b, qn_info *tag) {
    qn_node *node = qn_bind_node(b, QN_NODE_WITH, tag);
    if (node != NULL) {
        node->negated = true;
    }
    return node;
}

// Others point to a leaf, so it stays where it is, and a group takes its place.
static bool add_tag_terms(qn_binder *b, qn_node **place) {
    qn_node *node = *place;
    if (qn_node_is_group(node)) {
        for (qn_node **child = &node->first; *child != NULL; child = &(*child)->next) {
            if (!add_tag_terms(b, child)) {
                return false;
            }
        }
        return true;
    }
    qn_info *tag = qn_node_needs_presence(node) ? qn_bind_off_tag(b, node->info) : NULL;
    if (tag == NULL) {
        return true;
    }
    // `term` becomes `term !Off`, and `!term` becomes `!term | Off`.
    qn_node *group = qn_bind_node(b, node->negated ? QN_NODE_ANY : QN_NODE_ALL, NULL);
    qn_node *on_tag = qn_bind_node(b, QN_NODE_WITH, tag);
    if (group == NULL || on_tag == NULL) {
        return false;
    }
    on_tag->negated = !node->negated;
    group->next = node->next;
    group->first = node;
    node->next = on_tag;
    *place = group;
    return true;
}

qn_node *qn_bind_finish_filter(qn_binder *b, qn_node *filter) {
    return filter != NULL && add_tag_terms(b, &filter) ? qn_simplify(filter) : NULL;
}
