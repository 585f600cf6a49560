// Finding the entities whose inherited value has changed, for `>Relation*:Name`.
//
// A change begins at an entity whose own value is new. It also begins at one without its own that
// has been given another target, or has lost its own. From there it goes down through all that have
// no value of their own. Stamps tell of all but the losses, which a log does.
#ifndef QUOIN_QUERY_MATCH_HEIRS_H
#define QUOIN_QUERY_MATCH_HEIRS_H

#include "query/compile/program.h"

// Each takes a node of the kind QN_NODE_HEIRS, and fails only for lack of memory.

// Takes in the losses. Only on the stepping thread.
bool qn_heirs_refresh(qn_core *core, const qn_node *node);

// Fills the node's reach. The term within it must have been worked out.
bool qn_heirs_find(const qn_store *store, const qn_node *node, uint32_t since);

// Forgets the losses of all the program's terms, once a run has seen them.
void qn_heirs_consume(const qn_program *program);

#endif
