// Telling which of the world's records is a certain live prefab's. Handles will not do, since a
// snapshot may come from another process.
#ifndef QUOIN_SCENE_LIVE_IDENTITY_H
#define QUOIN_SCENE_LIVE_IDENTITY_H

#include "scene/record/instance.h"

// Two prefabs are the same if they have the same path, or without one the same source, and if they
// agree in their host and their bindings.
typedef struct qn_prefab_identity {
    const char *path; // empty for a text that was given no name
    uint64_t source;
    qn_entity host;
    uint64_t bindings; // a digest
} qn_prefab_identity;

qn_prefab_identity qn_identity_of_desc(const qn_scene_desc *desc);
qn_prefab_identity qn_identity_of_record(const qn_record *record, const qn_prefab_state *state);

// The record of that prefab in the lowest slot after that of `after`, which may be null. Null if
// there is none. The components must fit; see qn_live_components_fit.
qn_scene qn_prefab_find(const qn_world *world, const qn_prefab_identity *wanted, qn_scene after);

// A twin is another record of the same prefab, as a snapshot's merge brings.
bool qn_prefab_has_twin(const qn_world *world, qn_scene prefab);

#endif
