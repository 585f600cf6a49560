// Declaring indexes and spaces from text, which a scene file cannot do by itself.
//
// Each takes a list with commas between its items, or null. A failure goes to the world's error
// handler, and what the list declared before it stays.
#ifndef QUOIN_CLI_SESSION_DECLARE_H
#define QUOIN_CLI_SESSION_DECLARE_H

#include <quoin/quoin.h>

// An item is a field: "Player.id".
bool declare_indexes(qn_world *world, const char *list);

// An item is NAME [FIELD...] [wrap LENGTH...]: "Position x z wrap 100 100".
bool declare_spaces(qn_world *world, const char *list);

#endif
