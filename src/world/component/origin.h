// Which of a world's entities are copies of another world's, for diff readers and clients, which
// are called receivers here. Like edit.h it is not installed.
//
// A checkpoint or a snapshot brings back entities that a receiver has forgotten, and gives the
// handles that it remembers to strangers. So each copy carries its origin in a sparse component,
// which is saved and restored with it. The component is no part of what the game sees: it is not
// listed among an entity's, nor cleared, cloned, sent, hashed or compared.
#ifndef QUOIN_WORLD_COMPONENT_ORIGIN_H
#define QUOIN_WORLD_COMPONENT_ORIGIN_H

#include <quoin/component.h>
#include <quoin/declare.h>

// `entity` is the copy's own handle: a merge gives new ones, so what it adds are no copies.
// `receiver` is zero once the entity has ceased to be one. The rest is the receiver's to define.
QN_COMPONENT(QuoinOrigin, (uint64_t, entity), (uint32_t, receiver), (uint32_t, kind),
             (uint64_t, remote), (uint64_t, life));
typedef QuoinOrigin qn_origin;

typedef enum qn_receiver_kind {
    QN_RECEIVER_DIFF_READER,
    QN_RECEIVER_CLIENT,
} qn_receiver_kind;

// A number for a new receiver, which no entity of the world names. Zero on failure. Its lowest bit
// is the kind, so that neither kind reads the other's origins in a snapshot from another world.
QN_API uint32_t qn_receiver_add(qn_world *world, qn_receiver_kind kind);

// The origin of a live copy of this receiver's, until the world next changes; otherwise null.
QN_API const qn_origin *qn_origin_of(const qn_world *world, uint32_t receiver, qn_entity entity);

// The same for each of its copies in turn, and then null. Start `cursor` at zero.
QN_API const qn_origin *qn_origin_next(const qn_world *world, uint32_t receiver, uint32_t *cursor);

// The resource whose entity this live one is, or null.
QN_API const qn_component_info *qn_resource_of(const qn_world *world, qn_entity entity);

// How often the world has been restored, cleared or filled from a snapshot.
QN_API uint64_t qn_replacement_count(const qn_world *world);

// A receipt says that a receiver has changed the world. A setback is a replacement that may have
// undone one, which is any but the restore of a checkpoint taken since the last receipt.
QN_API void qn_receipt_note(qn_world *world);
QN_API uint64_t qn_setback_count(const qn_world *world);

// Something that a module keeps with a world but outside its state, so that no restore undoes it.
typedef struct qn_attachment {
    struct qn_attachment *next;
    // Once a snapshot has replaced the world, before any observer hears of its entities.
    void (*on_loaded)(const qn_world *world, struct qn_attachment *attachment);
    // When the world is destroyed.
    void (*release)(const qn_world *world, struct qn_attachment *attachment);
} qn_attachment;

// The head of the world's list of them, for the modules to edit.
QN_API qn_attachment **qn_attachments(const qn_world *world);

#endif
