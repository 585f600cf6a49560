// Telling whether two paths are two spellings of one file.
#ifndef QUOIN_SCENE_FILE_SAME_FILE_H
#define QUOIN_SCENE_FILE_SAME_FILE_H

#include <stdbool.h>

// Whether a file that is put at one path is then found at the other. It need not exist yet. Two
// hard links do not count, since a save separates them.
bool qn_is_same_file(const char *first, const char *second);

#endif
