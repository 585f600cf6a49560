// glTF 2.0 and GLB files, turned into the tree that a YAML scene would give.
#ifndef QUOIN_SCENE_GLTF_CONVERT_H
#define QUOIN_SCENE_GLTF_CONVERT_H

#include "scene/file/source.h"
#include "scene/parse/node.h"

// JSON values have no line, so the place of each is named after the glTF node that it is in.
bool qn_gltf_parse(qn_load *load, qn_source *source, qn_doc_node *root);

#endif
