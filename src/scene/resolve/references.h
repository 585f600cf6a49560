// Finding what a reference in a file means.
#ifndef QUOIN_SCENE_RESOLVE_REFERENCES_H
#define QUOIN_SCENE_RESOLVE_REFERENCES_H

#include "scene/resolve/resolver.h"

// The target that a scalar refers to, or QN_NO_INDEX after a problem.
uint32_t qn_resolve_target(qn_resolver *resolver, const qn_doc_node *node);

#endif
