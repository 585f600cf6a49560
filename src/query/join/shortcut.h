// Starting a join from a variable other than the match, where that looks at far fewer entities.
//
// A shortcut only says which candidates are worth joining, so it changes neither the results nor
// their order. Whether one pays is found by trying it, within a budget.
#ifndef QUOIN_QUERY_JOIN_SHORTCUT_H
#define QUOIN_QUERY_JOIN_SHORTCUT_H

#include "query/join/workspace.h"
#include "query/match/matcher.h"

// Sets the workspace's shortcut and places, if one pays. False if memory runs out.
bool qn_shortcuts_try(const qn_matcher *matcher, qn_workspace *workspace);

// The first row of the table, from `row` up to `end`, that the shortcut found, or else `end`.
uint32_t qn_shortcut_next_row(const qn_workspace *workspace, const qn_table *table, uint32_t row,
                              uint32_t end);

#endif
