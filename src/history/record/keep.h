// Recording: keeping the state of everything just before the open edit first changes it.
//
// Too much may be kept, by a call that then fails or by a loop that writes nothing. Such facts turn
// out the same before and after, and are left out when the edit ends.
#ifndef QUOIN_HISTORY_RECORD_KEEP_H
#define QUOIN_HISTORY_RECORD_KEEP_H

#include "world/transaction/transaction.h"

// These are hooks; see world/core/history_hooks.h.
bool qn_keep_transaction(qn_core *core, const qn_transaction *transaction);
bool qn_keep_value(qn_core *core, const qn_info *info, qn_entity entity);
bool qn_keep_type(qn_core *core, const qn_info *info, const qn_type *type);

#endif
