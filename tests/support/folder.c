#define _XOPEN_SOURCE 700

#include "folder.h"

#include "check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef _WIN32
static char *mkdtemp(char *name) {
    return _mktemp(name) != NULL && mkdir(name) == 0 ? name : NULL;
}
#endif

static char folder[] = "quoin-test-XXXXXX";

int folder_enter(void **state) {
    (void)state;
    return mkdtemp(folder) == NULL || chdir(folder) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)walk;
    return kind == FTW_DP ? rmdir(path) : remove(path);
}

int folder_leave(void **state) {
    (void)state;
    return chdir("..") != 0 || nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0;
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

size_t read_file(const char *path, void *buffer, size_t capacity) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t length = fread(buffer, 1, capacity, file);
    assert_int_equal(fclose(file), 0);
    assert_in_range(length, 0, capacity - 1);
    ((char *)buffer)[length] = '\0';
    return length;
}
