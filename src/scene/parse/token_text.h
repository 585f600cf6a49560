// The text that a scalar stands for, by the rules of YAML 1.2 for escapes and for folding lines.
//
// fy_token_get_text does this wrongly in libfyaml 0.7.12, without a word: for two escaped quotes in
// a row between single quotes, for a line that ends in an escape between double quotes, for an
// indented last paragraph after `>`, and for an empty block at the end of the file.
#ifndef QUOIN_SCENE_PARSE_TOKEN_TEXT_H
#define QUOIN_SCENE_PARSE_TOKEN_TEXT_H

#include "scene/parse/scanner.h"

// Returns the text in the load's scratch memory, with a zero byte after it. `outer_indent` is that
// of the map or sequence that holds the scalar.
char *qn_yaml_token_text(qn_load *load, const qn_source *source, const qn_yaml_token *token,
                         size_t outer_indent, size_t *length);

#endif
