// Starting libfyaml on a text, with the options that every scene is read with.
#ifndef QUOIN_SCENE_PARSE_FYAML_H
#define QUOIN_SCENE_PARSE_FYAML_H

#include "scene/common/load.h"

#include <libfyaml.h>

typedef struct qn_fyaml {
    struct fy_parser *parser;
    struct fy_diag *errors;
} qn_fyaml;

// Borrows the text. Close it even if that fails.
bool qn_fyaml_open(qn_load *load, const char *text, size_t length, qn_fyaml *library);
void qn_fyaml_close(const qn_fyaml *library);

#endif
