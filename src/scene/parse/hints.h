// Explaining what is no YAML, and what YAML reads otherwise than its writer meant.
#ifndef QUOIN_SCENE_PARSE_HINTS_H
#define QUOIN_SCENE_PARSE_HINTS_H

#include "scene/file/source.h"

#define QN_SYNTAX_STRAY_COLON "a key cannot stand here"

// Records a problem at an offset, with a hint if there is one, and returns false.
bool qn_syntax_fail(qn_load *load, const qn_source *source, size_t offset, const char *problem);

// Whether all that follows on the line is a comment that looks like a colour: `tint: #ff0000`.
bool qn_syntax_colour_follows(const qn_source *source, size_t offset);

#endif
