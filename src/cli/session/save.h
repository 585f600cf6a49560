// Saving a session's world.
#ifndef QUOIN_CLI_SESSION_SAVE_H
#define QUOIN_CLI_SESSION_SAVE_H

#include "cli/session/session.h"

// Whether a save to the path, which may be null, would destroy nothing that a person wrote, once
// `inputs` are loaded. Prints why not. Ask before the work, which a refusal would waste.
bool session_may_save_after(const char *path, char *const *inputs, size_t count);

// Saves the world if it has a `save_path` and nothing has failed. Returns whether nothing has. The
// file of a loaded scene gets only what has changed.
bool session_save(session *work);

#endif
