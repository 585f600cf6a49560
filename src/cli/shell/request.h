// Reading what follows a verb that asks something: QUERY [; UPDATES] [OPTION...].
#ifndef QUOIN_CLI_SHELL_REQUEST_H
#define QUOIN_CLI_SHELL_REQUEST_H

#include "cli/session/answer.h"

// Adds the updates and the options to a request. It cuts them out of `words`, which is left as the
// query. A failure goes to the world's error handler.
bool request_read(const qn_world *world, char *words, answer_request *request);

// The options, with their dashes; null past the last.
const char *request_option_name(size_t index);

#endif
