// Turning a draft into text. What was not edited is copied from the source, byte for byte.
//
// An entry takes along the comments right above it and the one on its last line. Blank lines and
// other comments stay where they are. An anchor is defined wherever it now comes first, so dropping
// or moving its definition breaks no alias.
#ifndef QUOIN_SCENE_TEXT_RENDER_H
#define QUOIN_SCENE_TEXT_RENDER_H

#include "scene/text/draft.h"

// The text is followed by a zero byte, which is not counted. Free it even after a failure.
bool qn_draft_render(qn_draft_file *file, qn_char_list *text);

#endif
