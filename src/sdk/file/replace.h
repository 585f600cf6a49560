// Replacing a file so that, whenever the machine stops, it is the old one or the new one, whole.
// Each library that writes files compiles this folder into itself.
#ifndef QUOIN_SDK_FILE_REPLACE_H
#define QUOIN_SDK_FILE_REPLACE_H

#include <stddef.h>

#define QN_STAGED_PATH_SIZE 4096

// The file keeps its owner, group, rights and attributes as far as the user may set them, and
// nobody gains a right to it. The temporary files of saves that were killed are cleared from its
// folder. Returns null, or why it could not.
const char *qn_file_replace(const char *path, const void *bytes, size_t length);

// The same in two steps, so that several files can be written out before the first is replaced.
typedef struct qn_staged_file {
    char target[QN_STAGED_PATH_SIZE];
    char temporary[QN_STAGED_PATH_SIZE + 512];
    union {
        int descriptor;
        void *handle;
    } open;
} qn_staged_file;

// Unless it fails, one of the other two must follow. A commit that fails has discarded the file.
const char *qn_file_stage(qn_staged_file *staged, const char *path, const void *bytes,
                          size_t length);
const char *qn_file_commit(qn_staged_file *staged);
void qn_file_discard(qn_staged_file *staged);

#endif
