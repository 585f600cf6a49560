// Listing a scene's entities before any value is read, since a reference may lead forwards.
#ifndef QUOIN_SCENE_RESOLVE_LAYERS_H
#define QUOIN_SCENE_RESOLVE_LAYERS_H

#include "scene/resolve/resolver.h"

// Lists the entities, with their keys and layers.
void qn_layers_gather(qn_resolver *resolver, qn_scene_file *top);

#endif
