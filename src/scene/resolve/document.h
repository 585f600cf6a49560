// Choosing the parser for a file.
#ifndef QUOIN_SCENE_RESOLVE_DOCUMENT_H
#define QUOIN_SCENE_RESOLVE_DOCUMENT_H

#include "scene/parse/yaml.h"

// Reads a scene or a glTF model into the load's scratch memory. An empty scene is a null node.
// `trivia` is as for qn_yaml_parse; a model has none.
bool qn_document_parse(qn_load *load, qn_source *source, qn_doc_node *root, qn_yaml_trivia *trivia);

#endif
