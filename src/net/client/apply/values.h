// A version's components, as changes in the edit.
#ifndef QUOIN_NET_CLIENT_APPLY_VALUES_H
#define QUOIN_NET_CLIENT_APPLY_VALUES_H

#include "net/client/apply/edited.h"

// It also lists the replica for the steps that make and order links, if they concern it.
bool qn_net_apply_values(qn_client *client, net_replica *replica);

// A value of a foreign type for the edit, which ends it: `current`, if that is given and can be
// copied, with the cells written over it. Null on failure.
void *qn_net_make_foreign(qn_client *client, const net_item *item, const uint64_t *cells,
                          const void *current);

// Whether setting a value can be spared. One that the edit takes to be handed over cannot.
bool qn_net_is_unchanged(const qn_type *type, const void *made, const void *current);

#endif
