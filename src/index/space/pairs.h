// Listing the neighbours of every entity of a space at once.
#ifndef QUOIN_INDEX_SPACE_PAIRS_H
#define QUOIN_INDEX_SPACE_PAIRS_H

#include "index/space/space.h"

// For any thread, once the space has been updated. The radius is not negative or NaN. False if
// memory runs out.
bool qn_pairs_list(qn_space *space, double radius, qn_pairs *pairs);

#endif
