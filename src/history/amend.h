// Adding to the edits that a history already holds. Like edit.h it is not installed.
#ifndef QUOIN_HISTORY_AMEND_H
#define QUOIN_HISTORY_AMEND_H

#include <quoin/base.h>

// If an undo or a redo ever brings back one of these dead entities, it will also link that to
// `target`, by a relation without data. So a scene that drops an entity from its file can take it
// again. A failure may leave some of the edits amended.
QN_API qn_status qn_history_link_on_return(qn_world *world, const qn_entity *entities, size_t count,
                                           qn_component relation, qn_entity target);

#endif
