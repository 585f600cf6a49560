// A working folder of a test program's own.
#ifndef QUOIN_TESTS_FOLDER_H
#define QUOIN_TESTS_FOLDER_H

// For cmocka's groups. Leaving removes the folder with all that is in it.
int folder_enter(void **state);
int folder_leave(void **state);

void write_file(const char *path, const char *text);

#endif
