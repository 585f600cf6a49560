// Writing a reply's JSON.
//
// Jansson only reads here: its values hold no text that is not UTF-8, print an f32 as an f64, and
// take their memory from a global allocator.
#ifndef QUOIN_INSPECT_REPLY_H
#define QUOIN_INSPECT_REPLY_H

#include <quoin/quoin.h>

// After a failure, which it reports to the world, it takes nothing more.
typedef struct qn_reply {
    const qn_world *world;
    char *bytes;
    size_t length;
    size_t capacity;
    qn_entity *references; // within values, so that their paths can be given
    size_t reference_count;
    size_t reference_capacity;
    bool failed;
} qn_reply;

void qn_reply_free(qn_reply *reply);

// Each adds a member to an object, or with a null `key` an item to an array. Keys are identifiers.
void qn_reply_open(qn_reply *reply, const char *key, const char *bracket);
void qn_reply_close(qn_reply *reply, const char *bracket);
void qn_reply_text(qn_reply *reply, const char *key, const char *text); // which may be null
void qn_reply_count(qn_reply *reply, const char *key, uint64_t count);
void qn_reply_real(qn_reply *reply, const char *key, double real);
void qn_reply_flag(qn_reply *reply, const char *key, bool flag);
void qn_reply_handle(qn_reply *reply, const char *key, qn_entity entity);

// To about 15 digits, and far more cheaply. The number must be finite.
void qn_reply_rough(qn_reply *reply, const char *key, double real);

// These also note the entities that they refer to.
void qn_reply_reference(qn_reply *reply, const char *key, qn_entity entity);
void qn_reply_value(qn_reply *reply, const char *key, const qn_type *type, const void *value);
void qn_reply_component(qn_reply *reply, const char *key, qn_entity entity,
                        const qn_component_info *info);

// Adds `paths`, with every noted entity that is alive.
void qn_reply_paths(qn_reply *reply);

// For qsort and bsearch.
int qn_compare_entities(const void *a, const void *b);

#endif
