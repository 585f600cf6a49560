// Parsing a model's JSON. Jansson refuses a whole file for one value that it cannot hold, but such
// a value should matter only if it is read. So those are written otherwise for it:
//
//     a number that is too large       as a string of its digits, or outside `extras` as a real
//     what is no character, in a value as a zero character, which qn_gltf_text_is_readable finds
//     the same, or a zero, in a key    as U+FFFD, so that the key names nothing
#ifndef QUOIN_SCENE_GLTF_JSON_H
#define QUOIN_SCENE_GLTF_JSON_H

#include "scene/file/source.h"

#include <jansson.h>

// Returns a value for json_decref, or null after a problem, whose message begins with `prefix`.
json_t *qn_gltf_parse_json(qn_load *load, const qn_source *source, const char *prefix);

static inline bool qn_gltf_text_is_readable(const json_t *string) {
    return strlen(json_string_value(string)) == json_string_length(string);
}

#endif
