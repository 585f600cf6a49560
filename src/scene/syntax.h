// Explaining what libyaml refuses, and what YAML reads otherwise than its writer meant.
#ifndef QUOIN_SCENE_SYNTAX_H
#define QUOIN_SCENE_SYNTAX_H

#include "source.h"

#include <yaml.h>

static inline qn_place qn_syntax_place(yaml_mark_t mark) {
    return (qn_place){(uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

// Records the parser's failure, and returns false.
bool qn_syntax_fail(qn_load *load, const qn_source *source, const yaml_parser_t *parser);

// Whether all that follows on the line is a comment that looks like a colour: `tint: #ff0000`.
bool qn_syntax_colour_follows(const qn_source *source, size_t offset);

#endif
