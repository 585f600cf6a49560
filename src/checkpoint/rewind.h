// The plan of a restore: all that can fail is done in making it, and nothing in carrying it out.
#ifndef QUOIN_CHECKPOINT_REWIND_H
#define QUOIN_CHECKPOINT_REWIND_H

#include "checkpoint/history.h"

// One block to put back.
typedef struct qn_job {
    qn_spot spot;
    const qn_block *block;                // null for a tag, and where the checkpoint has no rows
    const qn_block *whose;                // the same block of the sheet's first strip
    uint64_t used;                        // the rows in use in the store
    uint64_t moved;                       // those that belong to another entity or link, or to none
    uint64_t written;                     // of the others, those whose values have changed since
    char *values;                         // copies for both kinds, if they own anything
    uint32_t (*stamps)[QN_COLUMN_TRACKS]; // for those that have moved, by row
} qn_job;

// The kinds of events, in the order in which they are told.
typedef enum qn_rewound_kind {
    QN_REWOUND_UNLINK,
    QN_REWOUND_REMOVE, // unless the entity turns out to have the component in another row
    QN_REWOUND_DESPAWN,
    QN_REWOUND_SPAWN,
    QN_REWOUND_LINK,
    QN_REWOUND_SOURCES,
    QN_REWOUND_TARGETS,
    QN_REWOUND_KINDS,
} qn_rewound_kind;

typedef struct qn_rewound {
    const qn_info *info;
    qn_entity entity;
    qn_entity target;
} qn_rewound;

typedef struct qn_rewind_plan {
    qn_store *store;
    const qn_checkpoint *checkpoint;
    uint32_t tick; // for what the restore changes
    qn_job *jobs;
    uint32_t job_count;
    QN_VECTOR(qn_rewound) events[QN_REWOUND_KINDS];
    qn_arena arena;
} qn_rewind_plan;

// Plans for the mirror's spots. On failure it frees the values that it has copied.
bool qn_rewind_plan_make(qn_rewind_plan *plan, const qn_mirror *mirror);

QN_INLINE uint64_t qn_job_wanted(const qn_job *job) {
    return job->whose == NULL ? 0 : job->whose->used;
}

#endif
