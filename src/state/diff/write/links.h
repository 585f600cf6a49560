// The section of a relation. A link has a rank in each of its two lists, which gives the order
// that the receiver has them in.
#ifndef QUOIN_STATE_DIFF_WRITE_LINKS_H
#define QUOIN_STATE_DIFF_WRITE_LINKS_H

#include "state/diff/write/sent.h"

// Two of the selection's visitors.
bool qn_diff_write_link(size_t item, qn_entity source, qn_entity target, const void *data,
                        void *context);
bool qn_diff_write_list(size_t item, qn_entity entity, bool of_sources, void *context);

#endif
