// The difference between two texts, line by line, for people to read.
#ifndef QUOIN_SCENE_TEXT_LINE_DIFF_H
#define QUOIN_SCENE_TEXT_LINE_DIFF_H

#include "scene/file/source.h"

// Makes a diff in the unified format, followed by a zero byte that is not counted. Free it even
// after a failure.
bool qn_line_diff(qn_load *load, const char *name, const qn_source *before, const qn_source *after,
                  qn_char_list *diff);

#endif
