#include "net/realtime/leaves.h"

static void visit_within(net_leaf at, net_leaf_visitor *visit, void *context) {
    const net_node *node = at.node;
    if (node->kind == QN_KIND_STRUCT) {
        NET_FOR_FIELDS(field, node) {
            visit_within((net_leaf){field, at.offset + field->offset, at.cell}, visit, context);
            at.cell += field->cells;
        }
    } else if (node->kind == QN_KIND_ARRAY) {
        const net_node *element = node + 1;
        for (uint32_t i = 0; i < node->count; i++) {
            net_leaf inner = {element, at.offset + i * element->size, at.cell + i * element->cells};
            visit_within(inner, visit, context);
        }
    } else {
        visit(&at, context);
    }
}

void qn_net_visit_leaves(const net_node *plan, net_leaf_visitor *visit, void *context) {
    assert(plan->cells != NET_VARIES);
    visit_within((net_leaf){.node = plan}, visit, context);
}
