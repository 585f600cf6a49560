// Taking a component's value from a cached tree.
//
// What a file says of a component comes out the same as long as its types are the same, and the
// value overrides no other. Where that no longer holds, the session is marked as a misfit and the
// load stops, to begin again without the cache.
#ifndef QUOIN_SCENE_RESOLVE_CACHE_VALUES_H
#define QUOIN_SCENE_RESOLVE_CACHE_VALUES_H

#include "scene/resolve/resolver.h"

// Whether a value of the component is just its bytes, whichever entities there are.
static inline bool qn_is_cacheable(const qn_catalog_entry *entry) {
    const uint32_t traits = entry->written->traits | entry->actual->traits;
    return !entry->is.relation && entry->actual->size > 0 &&
           (traits & (QN_TRAIT_OWNS | QN_TRAIT_ENTITIES)) == 0;
}

// Adds a QN_DOC_VALUE of the current scope's file to the values of the entity that begin at
// `first`.
void qn_take_cached_value(qn_resolver *resolver, const qn_doc_node *key, const qn_doc_node *node,
                          uint32_t first);

#endif
