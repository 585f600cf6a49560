// A reader outside the systems, which knows a stage only by logs, change queries and incarnations.
#ifndef QUOIN_TESTS_FOLLOWER_H
#define QUOIN_TESTS_FOLLOWER_H

#include "support/stage.h"

typedef struct follower follower;

// The stage must be empty.
follower *follower_create(stage *on);
void follower_destroy(follower *reader);

// Reads what has changed, and fails the test unless it then knows the whole stage.
void follower_catch_up(follower *reader, const model *expected);

#endif
