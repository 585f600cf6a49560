// Replacing a file so that, whenever the machine stops, it is the old one or the new one, whole.
// Each library that writes files compiles this folder into itself.
#ifndef QUOIN_FILE_REPLACE_H
#define QUOIN_FILE_REPLACE_H

#include <stddef.h>

// Returns null, or why it could not.
const char *qn_file_replace(const char *path, const void *bytes, size_t length);

#endif
