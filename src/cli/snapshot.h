// Snapshots as the command's files. Work that takes long tells its progress on standard error.
#ifndef QUOIN_CLI_SNAPSHOT_H
#define QUOIN_CLI_SNAPSHOT_H

#include "session.h"

bool snapshot_is_named(const char *path);

// Keeps the handles if the world is empty, and otherwise merges.
bool snapshot_load(const session *work, const char *path);
bool snapshot_save(const session *work, const char *path);

#endif
