// A glTF node's transform, from its matrix or from its translation, rotation and scale.
#ifndef QUOIN_SCENE_GLTF_TRANSFORM_H
#define QUOIN_SCENE_GLTF_TRANSFORM_H

#include "scene/common/load.h"

#include <jansson.h>

typedef struct qn_gltf_transform {
    double translation[3];
    double rotation[4]; // x, y, z, w
    double scale[3];
} qn_gltf_transform;

// Records any problem at `place`, and fills the transform either way.
void qn_gltf_read_transform(qn_load *load, const json_t *node, qn_place place,
                            qn_gltf_transform *transform);

#endif
