// Checking that the new text says what it should: the world's side of every chosen change, and for
// all else what the files said before.
#ifndef QUOIN_SCENE_WRITE_VERIFY_H
#define QUOIN_SCENE_WRITE_VERIFY_H

#include "scene/write/state.h"

// Takes a reading of the new text that has its description, and tells each entity its place there.
bool qn_verify(qn_write_back *w, qn_file_reading *written);

#endif
