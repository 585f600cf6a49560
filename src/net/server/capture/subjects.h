// How subjects begin and end.
#ifndef QUOIN_NET_SERVER_CAPTURE_SUBJECTS_H
#define QUOIN_NET_SERVER_CAPTURE_SUBJECTS_H

#include "net/server/core/server.h"

// Null if the entity is none.
QN_INLINE net_subject *net_subject_of(const qn_server *server, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    if (slot >= server->subjects.capacity || net_subject_at(server, slot)->entity != entity) {
        return NULL;
    }
    return net_subject_at(server, slot);
}

// Makes the entity its slot's subject, unless it is already. `resource` is null for an ordinary
// entity. Subjects may move.
net_subject *qn_net_subject_begin(qn_server *server, qn_entity entity, const net_item *resource);

// The peers keep their entries for the slot until their clients know that it is gone.
void qn_net_subject_end(qn_server *server, uint32_t slot);

#endif
