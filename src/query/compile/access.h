// Deciding whether queries can touch the same value. Only for the stepping thread, but for
// qn_program_permits.
#ifndef QUOIN_QUERY_COMPILE_ACCESS_H
#define QUOIN_QUERY_COMPILE_ACCESS_H

#include "query/compile/program.h"

// The name of a component over which two programs conflict, or "*"; null if there is none.
const char *qn_programs_conflict(qn_core *core, const qn_program *a, const qn_program *b);

// The same for two that match different entities, but cannot run side by side either: their change
// stamps may lie in one block, or a filter may compare values of the rows that the other writes.
const char *qn_programs_interfere(qn_core *core, const qn_program *a, const qn_program *b);

// The same for one program that could get a value both as a resource and in another way.
const char *qn_program_aliases_resource(qn_core *core, const qn_program *program);

// Whether some entity could match; when that is too hard to tell, true.
bool qn_program_can_match(const qn_program *program);

bool qn_program_writes_own(const qn_program *program, const qn_info *info);

// Whether the program's access takes in a live entity's component.
bool qn_program_permits(const qn_core *core, const qn_program *program, qn_entity entity,
                        const qn_info *info, bool writes);

#endif
