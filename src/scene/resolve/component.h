// Making one value of a description, and overriding it from outer files.
#ifndef QUOIN_SCENE_RESOLVE_COMPONENT_H
#define QUOIN_SCENE_RESOLVE_COMPONENT_H

#include "scene/resolve/resolver.h"

// Reads a component's node, or a link's, into its value. A `fresh` one begins as the defaults; in
// another, the node overrides only what it gives.
bool qn_resolve_value(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_doc_node *node,
                      bool fresh, qn_described_value *value);

#endif
