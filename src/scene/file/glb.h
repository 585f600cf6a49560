// The GLB container: a header, a chunk of JSON, and further chunks that Quoin does not read.
#ifndef QUOIN_SCENE_FILE_GLB_H
#define QUOIN_SCENE_FILE_GLB_H

#include "scene/file/source.h"

enum {
    QN_GLB_HEADER = 12,                   // magic, version, length of the file
    QN_GLB_JSON_START = QN_GLB_HEADER + 8 // after the first chunk's length and type
};

bool qn_glb_detect(const qn_source *source);

// How many bytes to read of a file that begins as the source does: of a GLB file those up to the
// end of its JSON, and of any other SIZE_MAX.
size_t qn_glb_bytes_to_read(const qn_source *source);

// Whether it is a GLB file that has all the bytes that its header states, and the JSON among them.
bool qn_glb_is_whole(const qn_source *source);

// Narrows the source to the JSON.
bool qn_glb_unwrap(qn_load *load, qn_source *source);

#endif
