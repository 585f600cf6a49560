// The types within an expression: numbers, conditions and enums, which can be computed, and strings
// and entities, which can only be copied.
//
// A function that fails leaves a message, without reporting it.
#ifndef QUOIN_UPDATE_COMPILE_TYPES_H
#define QUOIN_UPDATE_COMPILE_TYPES_H

#include "update/program.h"

// For an assignment whose fields have been found. Gives each step its `wanted`, tells enumerators
// from parameters, and refuses what does not suit its place unless the assignment is idle.
bool qn_update_check_types(qn_update *update, const qn_assignment *assignment, qn_scanner *s);

// Whether a value may stand for a step.
bool qn_update_accepts(const qn_update *update, const qn_update_step *step, qn_scalar value,
                       qn_error *error);

#endif
