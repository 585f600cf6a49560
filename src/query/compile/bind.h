// Binding a query as a whole: its fetches, its default filters and its order.
#ifndef QUOIN_QUERY_COMPILE_BIND_H
#define QUOIN_QUERY_COMPILE_BIND_H

#include "query/compile/program.h"

// On failure it leaves a message, and nothing to free.
bool qn_program_bind(qn_core *core, const qn_program_source *source, qn_program *program,
                     qn_error *error);

#endif
