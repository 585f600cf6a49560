#define _XOPEN_SOURCE 700

#include "scene/file/same_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32

bool qn_is_same_file(const char *first, const char *second) {
    char a[_MAX_PATH];
    char b[_MAX_PATH];
    return _fullpath(a, first, sizeof a) != NULL && _fullpath(b, second, sizeof b) != NULL &&
           _stricmp(a, b) == 0;
}

#else

// Resolves the path's folder, and returns the name within it. Null if there is no such folder.
static const char *resolve_folder(const char *path, char *resolved) {
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return length < PATH_MAX && realpath(folder, resolved) != NULL ? name : NULL;
}

bool qn_is_same_file(const char *first, const char *second) {
    char a[PATH_MAX];
    char b[PATH_MAX];
    if (realpath(first, a) != NULL) {
        return realpath(second, b) != NULL && strcmp(a, b) == 0;
    }
    const char *first_name = resolve_folder(first, a);
    const char *second_name = resolve_folder(second, b);
    return first_name != NULL && second_name != NULL && strcmp(first_name, second_name) == 0 &&
           strcmp(a, b) == 0;
}

#endif
