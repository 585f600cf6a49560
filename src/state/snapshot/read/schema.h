// Reading a snapshot's components, and finding or registering each in the world.
#ifndef QUOIN_STATE_SNAPSHOT_READ_SCHEMA_H
#define QUOIN_STATE_SNAPSHOT_READ_SCHEMA_H

#include "state/snapshot/read/reader.h"

bool qn_read_schema(qn_snapshot_reader *r);
qn_entry *qn_find_entry(const qn_snapshot_reader *r, uint64_t id);
// Reads an id, which must be above `*previous`, of a component that may be placed so.
qn_entry *qn_read_entry(qn_snapshot_reader *r, uint64_t *previous, qn_placement placement,
                        bool relation);
void qn_report_dropped(const qn_snapshot_reader *r, const char *name);
void qn_free_schema(qn_snapshot_reader *r);

#endif
