// The files of the folder `page`, which the build compiles in.
#ifndef QUOIN_INSPECT_PAGE_H
#define QUOIN_INSPECT_PAGE_H

#include <stddef.h>

typedef struct qn_page_file {
    const char *path; // null past the last
    const char *type;
    const unsigned char *bytes;
    size_t size;
} qn_page_file;

extern const qn_page_file qn_page_files[];

#endif
