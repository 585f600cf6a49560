// Replacing a file so that, whenever the machine stops, it is the old one or the new one, whole.
// Each library that writes files compiles this folder into itself.
#ifndef QUOIN_SDK_FILE_REPLACE_H
#define QUOIN_SDK_FILE_REPLACE_H

#include <stddef.h>

// The file keeps its owner, group, rights and attributes as far as the user may set them, and
// nobody gains a right to it. The temporary files of saves that were killed are cleared from its
// folder. Returns null, or why it could not.
const char *qn_file_replace(const char *path, const void *bytes, size_t length);

#endif
