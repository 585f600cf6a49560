// From the world's values to new versions of subjects.
#ifndef QUOIN_NET_SERVER_CAPTURE_VERSIONS_H
#define QUOIN_NET_SERVER_CAPTURE_VERSIONS_H

#include "net/server/core/server.h"

// Lists the entity among the pending, which are captured whole once all changes have been read.
bool qn_net_capture_later(qn_server *server, qn_entity entity);
bool qn_net_capture_whole(qn_server *server, net_subject *subject);

// Begins, renews or ends the subject of a resource.
bool qn_net_capture_resource(qn_server *server, uint32_t item, bool is_present);

// Takes new values of an item that has a fixed number of cells and no references.
bool qn_net_capture_rows(qn_server *server, uint32_t item, const qn_entity *entities,
                         const char *values, size_t count);

#endif
