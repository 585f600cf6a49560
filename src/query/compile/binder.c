#include "query/compile/binder.h"

#include "world/component/component.h"

bool qn_bind_name(qn_binder *b, qn_word name, bool must_be_relation, qn_info **info) {
    size_t length = strlen(name.text);
    *info = qn_store_info(&b->core->store, qn_component_id(name.text, length));
    if (*info == NULL || strcmp((*info)->name, name.text) != 0) {
        *info = NULL;
        b->program->unbound = true;
        if (b->source->late) {
            return true;
        }
        qn_error_unknown_component(&b->core->store, b->s.error, name.text, length);
        return qn_scan_point(&b->s, name.at);
    }
    if (must_be_relation && (*info)->links == NULL) {
        qn_error_set(b->s.error, QN_ERROR_INVALID, "%s is not a relation", name.text);
        return qn_scan_point(&b->s, name.at);
    }
    return true;
}

bool qn_bind_access(qn_binder *b, qn_access access) {
    for (uint32_t i = 0; i < b->program->accesses.count; i++) {
        qn_access *old = &b->program->accesses.items[i];
        if (old->info == access.info && old->where == access.where &&
            old->through == access.through) {
            old->writes |= access.writes;
            return true;
        }
    }
    return qn_push(b->s.heap, &b->program->accesses, access) || !qn_error_memory(b->s.error);
}

qn_node *qn_bind_node(qn_binder *b, qn_node_kind kind, qn_info *info) {
    // No entity has a component that is not registered, and an empty "or" is false.
    if (kind > QN_NODE_ANY && info == NULL) {
        kind = QN_NODE_ANY;
    }
    qn_node *node = qn_scan_allocate(&b->s, 1, sizeof *node);
    if (node != NULL) {
        *node = (qn_node){.kind = kind, .info = info};
    }
    return node;
}
