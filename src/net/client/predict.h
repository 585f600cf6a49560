// The steps of a rewind, for a client that has entered a call.
#ifndef QUOIN_NET_CLIENT_PREDICT_H
#define QUOIN_NET_CLIENT_PREDICT_H

#include "net/client/client.h"

// What the replica was at the last settlement, or else the oldest that is kept.
const net_kept *qn_net_settled_version(const qn_client *client, const net_replica *replica);

// Lists the entities that the client predicts, whether or not the server has them.
bool qn_net_list_predicted(qn_client *client, net_cells *entities);

// As qn_client_rewind, once there is a settlement.
bool qn_net_rewind(qn_client *client);

// In place of a rewind: forgets the predicted spawns that have been adopted, or have died.
void qn_net_forget_old_guesses(qn_client *client);

#endif
