// Getting a scene's bytes from a file or a text, and hashing them to tell when they change.
#ifndef QUOIN_SCENE_FILE_READ_H
#define QUOIN_SCENE_FILE_READ_H

#include "scene/file/source.h"

// Reads the file, or borrows the text. Free the source even if that fails. `asker` is the place
// that names the file, if there is one.
bool qn_source_open(qn_load *load, const qn_scene_desc *desc, qn_place asker, qn_source *source);

// Bytes as a scene's record remembers them. It is never zero.
static inline uint64_t qn_content_hash(const char *bytes, size_t length) {
    return qn_hash_text(bytes, length) | 1;
}

// The same for a source that has just been opened. Of a whole GLB file only the JSON counts.
uint64_t qn_source_content_hash(const qn_source *source);

// As qn_source_open, but what cannot be read is no failure.
bool qn_source_try_open(qn_world *world, const qn_scene_desc *desc, qn_source *source);

#endif
