// Spawning entities that are spelt on one line.
#ifndef QUOIN_CLI_SHELL_SPAWN_H
#define QUOIN_CLI_SHELL_SPAWN_H

#include "cli/session/session.h"

// `entities` is what stands under that key in a scene, where "@path" is an entity of the world. It
// spawns all of them or none, and prints why it fails.
bool spawn_described(session *work, const char *entities);

#endif
