// Searches through an acyclic relation, for refusing a link that would close a cycle. They allocate
// nothing.
#ifndef QUOIN_STORAGE_LINKS_SEARCH_H
#define QUOIN_STORAGE_LINKS_SEARCH_H

#include "storage/links.h"

// The link after this one in a depth-first walk of all that is below `root`, or zero. For a
// relation with one target.
uint32_t qn_links_next_below(const qn_links *links, qn_entity root, uint32_t link);

// Whether links lead up from `lower` to `upper`, another entity, in an acyclic relation. It costs
// the lesser of what is above the one and what is below the other. Both must have been covered.
bool qn_links_is_above(const qn_info *info, qn_entity upper, qn_entity lower);

// Looks at `start` and at everything above it in an acyclic relation, and returns one whose ends
// hold a mark from `first_mark` to `last_mark`, or null. `visit_mark` must be fresh.
qn_entity qn_links_find_marked_above(const qn_info *info, qn_entity start, uint32_t first_mark,
                                     uint32_t last_mark, uint32_t visit_mark);

// Looks once over all links of an acyclic relation with many targets, some of which were made
// unchecked. If they have a cycle, it gives the ends of one cycle's entities a fresh mark and
// returns that, and otherwise zero. `path` needs room for every link.
uint32_t qn_links_mark_cycle(const qn_info *info, uint32_t *path);

#endif
