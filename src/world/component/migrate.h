// Giving a component another type, in two steps, so that an edit can still take it back.
#ifndef QUOIN_WORLD_COMPONENT_MIGRATE_H
#define QUOIN_WORLD_COMPONENT_MIGRATE_H

#include "world/component/component.h"
#include "world/component/waiver.h"

// A column's values in the layout that it does not have at the moment.
typedef struct qn_parked_column {
    qn_column *home;
    qn_column values;
    uint32_t count;
} qn_parked_column;

typedef struct qn_migration {
    qn_info *info;
    const qn_type *old_type;
    uint64_t old_revision;
    bool converts;
    QN_VECTOR(qn_parked_column) columns;
} qn_migration;

// Refuses while anything may hold values of the old layout.
qn_status qn_migration_check(const qn_world *world);

// On success the component has the type and the converted values, and qn_migration_end must follow
// before any of its rows comes, goes or moves. On failure, which it reports, the type stays the
// caller's.
qn_status qn_migration_begin(qn_world *world, qn_info *info, const qn_type *type, qn_waiver waiver,
                             qn_migration *migration);

// Makes it final, or takes it back. Neither can fail.
void qn_migration_end(qn_core *core, qn_migration *migration, bool keep);

#endif
