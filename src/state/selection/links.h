// A new link goes last at both ends, so reporting the log's links in its order gives both orders,
// however long the lists. Only a reorder, or an old link that enters, needs a look at a whole list.
#ifndef QUOIN_STATE_SELECTION_LINKS_H
#define QUOIN_STATE_SELECTION_LINKS_H

#include "state/selection/readers.h"

// A relation's share of a poll.
bool qn_selection_visit_links(qn_selection *selection, size_t item);

#endif
