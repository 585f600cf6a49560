// Repeating a prefab's entities, in a description or in a record, so that each repetition refers to
// its own. Resources are left out, and keys cannot be looked up.
#ifndef QUOIN_SCENE_LIVE_REPEAT_H
#define QUOIN_SCENE_LIVE_REPEAT_H

#include "scene/resolve/description.h"

// Fills a zeroed description, which borrows from `one`.
bool qn_repeat_description(qn_load *load, const qn_description *one, uint32_t times,
                           qn_description *many);
void qn_repeated_description_free(const qn_world *world, qn_description *many);

// Adds to a record that began zeroed, and that will have `total` entities in the end. It borrows
// the strings of `one`. The keys' handles are left to the caller.
bool qn_repeat_record(qn_load *load, const qn_record *one, uint32_t times, uint32_t total,
                      qn_record *many);
void qn_repeated_record_free(const qn_world *world, qn_record *many);

#endif
