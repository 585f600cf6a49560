// Loops over queries, and `defer`. While one is open, changes are queued.
#ifndef QUOIN_PYTHON_LOOPS_HPP
#define QUOIN_PYTHON_LOOPS_HPP

#include "core.hpp"

// A traceback keeps the variables of the functions that it came through, and among those may be
// the iterator of a loop that will never go on. So a loop also ends with the function that began
// it.
void leave_dead_loops(Core &core);

#endif
