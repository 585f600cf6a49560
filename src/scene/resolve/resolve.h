// Turning a scene's files into a description: read them, list their entities, and then read what
// they say of each.
#ifndef QUOIN_SCENE_RESOLVE_RESOLVE_H
#define QUOIN_SCENE_RESOLVE_RESOLVE_H

#include "scene/resolve/cache/cache.h"
#include "scene/resolve/description.h"
#include "scene/resolve/hooks.h"

// Reads the scene and the world's registered types, and changes nothing. `previous` and `cache` may
// be null. Returns whether it got far enough to be worth checking against the world. Free it in any
// case, but only after the load has ended.
bool qn_description_read(qn_load *load, const qn_scene_desc *desc, const qn_record *previous,
                         qn_cache_session *cache, qn_description *description);

bool qn_description_read_with(qn_load *load, const qn_scene_desc *desc, const qn_record *previous,
                              qn_cache_session *cache, qn_resolve_hooks hooks,
                              qn_description *description);

#endif
