// Giving a new file the owner, rights and attributes of the one that it will replace, on POSIX.
#ifndef QUOIN_SDK_FILE_RIGHTS_H
#define QUOIN_SDK_FILE_RIGHTS_H

#include <sys/stat.h>

// `file` must be open to its owner alone, and `old` describes what is at `old_path`. At no step
// does `file` give anyone more than the old file does. Returns zero, or an errno.
int qn_file_copy_rights(int file, const char *old_path, const struct stat *old);

#endif
