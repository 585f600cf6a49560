// A working folder of a test program's own, and whole files.
#ifndef QUOIN_TESTS_FOLDER_H
#define QUOIN_TESTS_FOLDER_H

#include <stddef.h>

// For cmocka's groups. Leaving removes the folder with all that is in it.
int folder_enter(void **state);
int folder_leave(void **state);

void write_file(const char *path, const char *text);

// Reads the whole file, which must fit along with a zero byte after it, and returns its length.
size_t read_file(const char *path, void *buffer, size_t capacity);

#endif
