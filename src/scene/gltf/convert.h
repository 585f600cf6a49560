// glTF 2.0 and GLB files, turned into the tree that a YAML scene would give.
#ifndef QUOIN_SCENE_GLTF_CONVERT_H
#define QUOIN_SCENE_GLTF_CONVERT_H

#include "scene/parse/node.h"

// Whether the name ends in .gltf or .glb, or the source begins as a GLB file does.
bool qn_gltf_detect(const char *name, const qn_source *source);

// As qn_document_parse. JSON values have no line, so the place of each is its node's landmark.
bool qn_gltf_parse(qn_load *load, qn_source *source, qn_node *root);

#endif
