// Knowing a glTF mesh again in a later export, where its index may be another.
#ifndef QUOIN_SCENE_GLTF_MESH_H
#define QUOIN_SCENE_GLTF_MESH_H

#include "scene/record/keys.h"

#include <jansson.h>

// One for each of the file's meshes, in the load's scratch memory. Null on failure. It refuses
// nothing: a mesh that is out of order only has a poorer fingerprint.
const qn_mesh_fingerprint *qn_gltf_fingerprint_meshes(qn_load *load, const json_t *file);

#endif
