// Reading the changes that leave no value behind for a query to find: removals, despawns and links.
#ifndef QUOIN_LOG_H
#define QUOIN_LOG_H

#include "base.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_log qn_log;

typedef enum qn_log_kind {
    QN_LOG_SPAWN,
    QN_LOG_DESPAWN, // after the entries for its components and links
    QN_LOG_REMOVE,
    QN_LOG_LINK, // the link went last at both ends
    QN_LOG_UNLINK,
    QN_LOG_REORDER, // the sources of `entity` changed places
    QN_LOG_LOST,    // the log fell too far behind, and dropped all up to now; the other fields are
                    // null
} qn_log_kind;

typedef struct qn_log_entry {
    qn_log_kind kind;
    qn_component component; // null for a spawn or a despawn
    qn_entity entity;       // of a link, its source
    qn_entity target;       // of a link
} qn_log_entry;

typedef struct qn_log_desc {
    const qn_component *components; // report their removals, or their links and reorders
    size_t count;
    bool spawns;
    bool despawns;
} qn_log_desc;

// Starts reading from now on. Neither call is for observers, or for systems other than exclusive
// ones. The world destroys those that are left.
QN_API qn_log *qn_log_create(qn_world *world, const qn_log_desc *desc);
QN_API void qn_log_destroy(qn_log *log);

// Gives each entry once, oldest first. Any one system may call it.
//
// A log keeps at least 65,536 unread entries, and on top of those enough for four changes of the
// whole world and for four of its busiest steps. If more pile up, it drops them all and gives one
// QN_LOG_LOST in their place. Look at the world afresh then; the log goes on from that call.
QN_API bool qn_log_next(qn_log *log, qn_log_entry *entry);

QN_END_DECLARATIONS

#endif
