// Making a version of what the files say, without touching the world.
#ifndef QUOIN_SCENE_WRITE_PLAN_READING_H
#define QUOIN_SCENE_WRITE_PLAN_READING_H

#include "scene/write/state.h"

// Takes a reading that has its description. Its entities are matched with none so far.
bool qn_reading_open(qn_write_back *w, qn_file_reading *reading);

// Says which of the write-back's entities one of the reading's is.
void qn_reading_identify(qn_write_back *w, qn_file_reading *reading, uint32_t own, uint32_t index);

// Only after the load that read it has ended.
void qn_reading_free(const qn_world *world, qn_file_reading *reading);

#endif
