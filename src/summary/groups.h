// Numbering the groups that a summary's keys make.
#ifndef QUOIN_SUMMARY_GROUPS_H
#define QUOIN_SUMMARY_GROUPS_H

#include "summary/values.h"

// Forgets the groups, and keeps their memory.
void qn_groups_reset(qn_summary *summary);
void qn_groups_free(qn_summary *summary);

// How many numbers have been given out. Some may belong to groups that no row is in.
uint32_t qn_groups_count(const qn_summary *summary);

// Writes the group of each row to the space's `groups`, and sets its `group_limit`. False if memory
// runs out.
bool qn_groups_find(qn_summary *summary, qn_summary_chunk chunk);

// An enum gives its number.
qn_scalar qn_groups_key(const qn_summary *summary, uint32_t group, uint32_t key);

#endif
