// The state of turning a document into a description, and the part of that which makes values.
#ifndef QUOIN_SCENE_RESOLVER_H
#define QUOIN_SCENE_RESOLVER_H

#include "catalog.h"
#include "description.h"

typedef struct qn_resolver {
    qn_load *load;
    qn_description *description;
    qn_catalog catalog;
    qn_list bodies; // const qn_node *, one an entity
    qn_dictionary ids;
    qn_dictionary bindings; // to a uint32_t target
} qn_resolver;

// The target that a scalar refers to, or QN_NO_INDEX after a problem.
uint32_t qn_resolve_target(qn_resolver *resolver, const qn_node *node);

// Makes a component's value from its node, or a link's data from the link's node.
bool qn_resolve_value(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_node *node,
                      qn_value *value);

#endif
