// A call of the inspector's API without HTTP. Its private headers are for C only.
#ifndef QUOIN_TESTS_FIELDS_ASK_H
#define QUOIN_TESTS_FIELDS_ASK_H

#include <quoin/inspect.h>

QN_BEGIN_DECLARATIONS

// Whether it succeeds with a reply that holds `part`.
bool ask_inspector(qn_world *world, qn_inspector *inspector, const char *call, const char *body,
                   const char *part);

QN_END_DECLARATIONS

#endif
