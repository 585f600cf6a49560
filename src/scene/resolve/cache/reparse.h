// Parsing only the edited entities of a file, and putting them into its cached tree.
//
// In an indented map, the lines from one key up to a later one are a map by themselves. If the line
// of the first key and that of the later one are unchanged, nothing outside them can have changed.
#ifndef QUOIN_SCENE_RESOLVE_CACHE_REPARSE_H
#define QUOIN_SCENE_RESOLVE_CACHE_REPARSE_H

#include "scene/resolve/cache/cache.h"

// Makes the tree of the source, whose profile is `now`, in the load's scratch memory. It borrows
// texts and values from `old`. If it returns false the whole source must be parsed, and only a lack
// of memory has been recorded.
bool qn_reparse(qn_load *load, const qn_cached_file *old, const qn_source *source,
                const qn_text_profile *now, qn_doc_node *root);

#endif
