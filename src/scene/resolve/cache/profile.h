// Finding which lines of a text were edited, without keeping the text.
#ifndef QUOIN_SCENE_RESOLVE_CACHE_PROFILE_H
#define QUOIN_SCENE_RESOLVE_CACHE_PROFILE_H

#include "scene/file/source.h"

// Hashes of a text's blocks. They are cut once from each end, since an edit moves what follows it.
typedef struct qn_text_profile {
    size_t length;
    uint32_t line_count;
    // Zero for a short text, and for one in which a stretch of lines may not mean the same by
    // itself.
    uint32_t block_count;
    const uint64_t *hashes; // `block_count` from the start, and as many from the end
} qn_text_profile;

// For a source that has just been opened. The hashes are in the load's scratch memory.
bool qn_text_profile_make(qn_load *load, const qn_source *source, qn_text_profile *profile);

// Every line before `first_line` and after `last_line` of the old text is still there as it was.
typedef struct qn_text_edit {
    uint32_t first_line;
    uint32_t last_line;
    size_t start; // offsets in the new text, within what has become of those two lines
    size_t end;
} qn_text_edit;

// Both profiles have blocks, and `now` is that of the source.
qn_text_edit qn_text_edit_find(const qn_text_profile *old, const qn_text_profile *now,
                               const qn_source *source);

#endif
