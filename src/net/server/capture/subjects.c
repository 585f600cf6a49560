#include "net/server/capture/subjects.h"

#include "net/server/audience/visibility.h"

void qn_net_subject_end(qn_server *server, uint32_t slot) {
    net_subject *subject = net_subject_at(server, slot);
    if (subject->entity != 0) {
        subject->entity = 0;
        server->entity_count -= !subject->is_resource;
        net_replace(&server->pool, &subject->version, NULL);
        qn_referrers_forget(server->referrers, net_referrer(slot));
        qn_net_review_for_all_peers(server, slot);
    }
}

net_subject *qn_net_subject_begin(qn_server *server, qn_entity entity, const net_item *resource) {
    uint32_t slot = qn_entity_slot(entity);
    if (!qn_vector_reserve(server->world, &server->subjects, (size_t)slot + 1)) {
        return NULL;
    }
    net_subject *subject = net_subject_at(server, slot);
    uint32_t incarnation = qn_incarnation(server->world, entity);
    if (subject->entity != entity || subject->incarnation != incarnation) {
        qn_net_subject_end(server, slot);
        subject->entity = entity;
        subject->incarnation = incarnation;
        subject->is_resource = resource != NULL;
        subject->is_owner_only = resource != NULL && resource->is_owner_only;
        subject->life++;
        server->entity_count += !subject->is_resource;
        qn_net_review_for_all_peers(server, slot);
    }
    return subject;
}
