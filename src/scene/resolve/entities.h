// Reading what the files say about each entity, and about the resources.
#ifndef QUOIN_SCENE_RESOLVE_ENTITIES_H
#define QUOIN_SCENE_RESOLVE_ENTITIES_H

#include "scene/resolve/resolver.h"

// Fills in the description's values and links, once the layers are gathered. False if it could not
// begin.
bool qn_resolve_entities(qn_resolver *resolver, qn_catalog *top);

#endif
