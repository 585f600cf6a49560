// The JSON of a glTF file, in or out of a GLB container.
#ifndef QUOIN_SCENE_GLTF_FILE_H
#define QUOIN_SCENE_GLTF_FILE_H

#include "scene/file/source.h"

#include <jansson.h>

// Returns an object of a version that can be read, for json_decref, or null after a problem.
json_t *qn_gltf_open(qn_load *load, qn_source *source);

// Whether the name ends in .gltf or .glb, or the source begins as a GLB file does.
bool qn_gltf_detect(const char *name, const qn_source *source);

#endif
