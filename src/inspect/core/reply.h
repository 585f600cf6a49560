// A reply. Jansson builds and writes it, but the world's values and texts go in as the core prints
// them. Jansson holds no text that is not UTF-8, writes 0.1 with 17 digits, and would take many
// times a large value's size from outside the world's allocator.
//
// A function that gives a json_t gives a new reference, or null on failure. Those that take one
// take its reference, and null too, as json_pack does. So failures need no checks along the way.
#ifndef QUOIN_INSPECT_CORE_REPLY_H
#define QUOIN_INSPECT_CORE_REPLY_H

#include "sdk/memory.h"
#include "sdk/text.h"

#include <quoin/quoin.h>

#include <jansson.h>

// After a failure, which it reports to the world, it takes nothing more.
typedef struct qn_reply {
    const qn_world *world;
    json_t *members;                 // of the outermost object
    qn_writer printed;               // what the core printed, each with a zero after it
    QN_VECTOR(qn_entity) references; // within values, so that their paths can be given
    qn_writer text;                  // the finished reply
    qn_entity only_entity;
    bool failed;
} qn_reply;

// Once it has begun, a reply that stays empty cannot fail. So a call that changed the world is
// never answered with an error.
void qn_reply_begin(qn_reply *reply);

// Makes the reply {"entity": handle}, unless that is null. Such a reply cannot fail either.
void qn_reply_only_entity(qn_reply *reply, qn_entity entity);

// Adds `paths`, with every noted entity that is alive, and writes `text`.
void qn_reply_finish(qn_reply *reply);
void qn_reply_free(qn_reply *reply);

// Adds a member to the outermost object.
void qn_reply_add(qn_reply *reply, const char *key, json_t *value);

// These two add to a container, which stays the caller's. Keys are identifiers or handles.
void qn_reply_set(qn_reply *reply, json_t *object, const char *key, json_t *value);
void qn_reply_append(qn_reply *reply, json_t *array, json_t *value);

json_t *qn_reply_count(uint64_t count);
json_t *qn_reply_handle(qn_entity entity);
json_t *qn_reply_text(qn_reply *reply, const char *text); // which may be null
json_t *qn_reply_real(qn_reply *reply, double real);

// The JSON that the caller has written to `printed`, from `start` on, which goes in as it is.
json_t *qn_reply_keep_printed(qn_reply *reply, size_t start);

// These also note the entities that they refer to.
json_t *qn_reply_reference(qn_reply *reply, qn_entity entity);
json_t *qn_reply_value(qn_reply *reply, const qn_type *type, const void *value);
json_t *qn_reply_component(qn_reply *reply, qn_entity entity, const qn_component_info *info);

#endif
