// References in values. Between catchings up, one is a handle if its entity is here and a name if
// it is not. One to an entity that has died is a name with QN_NAME_DEAD, on every rank.
#ifndef QUOIN_MPI_CORE_REFERENCES_H
#define QUOIN_MPI_CORE_REFERENCES_H

#include "mpi/core/cluster.h"

// Makes each reference of one value a name. False, without a report, for a handle that has ended.
bool qn_name_references(const qn_cluster *cluster, const qn_type *type, void *value);

// Says why that has failed.
bool qn_refuse_reference(const qn_world *world, const qn_component_info *info);

// The same for all values of entities. With `forgives`, a handle that has ended counts as dead.
bool qn_name_all_references(qn_cluster *cluster, bool forgives);

// The way back. It marks those of `dead`, and empties that.
bool qn_resolve_all_references(qn_cluster *cluster);

#endif
