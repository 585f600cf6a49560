// The description that a live prefab's record was made from, as far as its instances need it.
#ifndef QUOIN_SCENE_LIVE_DESCRIBE_H
#define QUOIN_SCENE_LIVE_DESCRIBE_H

#include "scene/record/instance.h"
#include "scene/resolve/description.h"

// Its values have the world's present types. It borrows the record's keys and names. The
// description must be zeroed, and is to be freed with the second call in any case.
bool qn_describe_prefab(qn_load *load, const qn_record *record, const qn_prefab_state *state,
                        qn_description *description);
void qn_prefab_description_free(const qn_world *world, qn_description *description);

#endif
