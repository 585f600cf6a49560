// Making the cache for the next reload.
#ifndef QUOIN_SCENE_RESOLVE_CACHE_FILL_H
#define QUOIN_SCENE_RESOLVE_CACHE_FILL_H

#include "scene/resolve/resolver.h"

// For a scene that has been resolved without a problem.
void qn_cache_fill(qn_resolver *resolver);

#endif
