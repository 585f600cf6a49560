// A capture: reading what changed in the world since the last one.
#include "net/server/audience/read.h"
#include "net/server/audience/sight.h"
#include "net/server/capture/follow.h"
#include "net/server/capture/subjects.h"
#include "net/server/capture/versions.h"
#include "net/server/core/peer.h"
#include "net/server/realtime/declare.h"
#include "net/server/realtime/past.h"

static bool capture_all_later(qn_server *server, const qn_entity *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!qn_net_capture_later(server, entities[i])) {
            return false;
        }
    }
    return true;
}

static bool on_values(size_t index, const qn_entity *entities, const void *values, size_t count,
                      void *context) {
    qn_server *server = context;
    const net_schema *schema = &server->types.schema;
    // The selection lists the off tags after what it was given.
    if (index >= schema->listed) {
        return capture_all_later(server, entities, count);
    }
    const net_item *item = &schema->items.items[index];
    if (item->kind == NET_RESOURCE) {
        return qn_net_capture_resource(server, (uint32_t)index, values != NULL);
    }
    if (values != NULL && !item->refers && item->cells != NET_VARIES && item->cells > 0) {
        return qn_net_past_note_rows(server, item->info->component, entities, count) &&
               qn_net_capture_rows(server, (uint32_t)index, entities, values, count);
    }
    return capture_all_later(server, entities, count);
}

static bool on_link(size_t index, qn_entity source, qn_entity target, const void *data,
                    void *server) {
    (void)index;
    (void)data;
    return qn_net_capture_later(server, source) && qn_net_capture_later(server, target);
}

static bool on_list(size_t index, qn_entity entity, bool of_sources, void *server) {
    (void)index;
    (void)of_sources;
    return qn_net_capture_later(server, entity);
}

// When a selection starts afresh, it does not say who left.
static void end_unselected(qn_server *server) {
    for (uint32_t slot = 0; slot < server->subjects.capacity; slot++) {
        const net_subject *subject = net_subject_at(server, slot);
        if (!subject->is_resource &&
            qn_selection_id(server->capture.selection, subject->entity) == 0) {
            qn_net_subject_end(server, slot);
        }
    }
}

static bool on_begin(const qn_schema *schema, const qn_turnover *turnover, bool afresh,
                     void *context) {
    (void)schema;
    qn_server *server = context;
    if (afresh) {
        end_unselected(server);
    }
    for (size_t i = 0; i < turnover->left_count; i++) {
        const net_subject *subject = net_subject_of(server, turnover->left[i]);
        if (subject != NULL && !subject->is_resource) {
            qn_net_subject_end(server, qn_entity_slot(subject->entity));
        }
    }
    for (size_t i = 0; i < turnover->entered_count; i++) {
        qn_entity entity = turnover->entered[i];
        if (!qn_has(server->world, entity, IsResource) &&
            (qn_net_subject_begin(server, entity, NULL) == NULL ||
             !qn_net_capture_later(server, entity))) {
            return false;
        }
    }
    return true;
}

static bool read_changes(qn_server *server) {
    net_capture *capture = &server->capture;
    // Audiences come first, so that a new subject is offered to the peers that may see it.
    if (!qn_net_server_follow(server) || !qn_net_audiences_capture(server) ||
        !qn_net_sight_capture(server) || !qn_net_births_read(server->world, &server->births)) {
        return false;
    }
    // After a capture that failed, there is no telling which changes it had read.
    qn_selection_visitor visitor = {on_begin, on_values, on_link, on_list, server};
    if (qn_selection_poll(capture->selection, !capture->is_complete, &visitor) != QN_OK ||
        !qn_net_past_note_pending(server)) {
        return false;
    }
    for (uint32_t i = 0; i < capture->pending.count; i++) {
        net_subject *subject = net_subject_at(server, capture->pending.items[i]);
        // It may have ended, or its slot have passed to a resource, since it was listed.
        if (subject->entity != 0 && !subject->is_resource &&
            !qn_net_capture_whole(server, subject)) {
            return false;
        }
    }
    return true;
}

qn_status qn_server_capture(qn_server *server) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    if (!qn_net_realtime_may_capture(server)) {
        return QN_ERROR_STATE;
    }
    net_capture *capture = &server->capture;
    qn_world_flush(server->world);
    capture->is_complete = read_changes(server);
    for (uint32_t i = 0; i < capture->pending.count; i++) {
        net_subject_at(server, capture->pending.items[i])->is_pending = false;
    }
    capture->pending.count = 0;
    if (!capture->is_complete) {
        return qn_last_failure(server->world);
    }
    capture->tick++;
    qn_net_mind_filter(server);
    qn_net_encoder_reset(&server->encoder);
    bool has_past = qn_net_realtime_captured(server);
    NET_FOR_PEERS(peer, server) {
        // The client waits to hear of its input, even if that changed nothing.
        if (peer->captured_input != peer->input) {
            peer->captured_input = peer->input;
            peer->channel.news = NET_REPEATS;
        }
    }
    return qn_net_status(server->world, has_past);
}
