#define _POSIX_C_SOURCE 200809L

#include "paths.h"

#include <errno.h>

#ifdef _WIN32
#include <direct.h>
#define getcwd _getcwd
#else
#include <unistd.h>
#endif

static bool is_separator(char byte) {
    return byte == '/' || byte == '\\';
}

// The length of the `/` or `C:/` that an absolute path begins with.
static size_t anchor_length(const char *path) {
    bool has_drive = path[0] != '\0' && path[1] == ':' && is_separator(path[2]);
    return has_drive ? 3 : is_separator(path[0]);
}

static void tidy(char *path) {
    char *start = path + anchor_length(path);
    char *floor = start; // `..` cannot take back what lies before this
    char *to = start;
    for (const char *from = start; *from != '\0';) {
        size_t length = strcspn(from, "/");
        bool up = length == 2 && from[0] == '.' && from[1] == '.';
        if (up && to > floor) {
            while (to > floor && *--to != '/') {
            }
        } else if (up ? start == path : length > 1 || (length == 1 && from[0] != '.')) {
            if (to > start) {
                *to++ = '/';
            }
            memmove(to, from, length);
            to += length;
            floor = up ? to : floor;
        }
        from += length + (from[length] == '/');
    }
    *to = '\0';
}

static char *join(qn_load *load, qn_region *region, const char *folder, size_t length,
                  const char *path) {
    length = anchor_length(path) > 0 ? 0 : length;
    size_t size = strlen(path) + 1;
    char *joined = qn_region_take(load, region, length + 1 + size, 1);
    if (joined != NULL) {
        memcpy(joined, folder, length);
        joined[length] = '/';
        memcpy(joined + length + (length > 0), path, size);
        for (char *at = joined; (at = strchr(at, '\\')) != NULL;) {
            *at = '/';
        }
        tidy(joined);
    }
    return joined;
}

char *qn_path_beside(qn_load *load, qn_region *region, const char *file, const char *path) {
    size_t length = strlen(file);
    while (length > 0 && !is_separator(file[length - 1])) {
        length--;
    }
    return join(load, region, file, length, path);
}

char *qn_path_absolute(qn_load *load, const char *path) {
    char folder[4096] = "";
    if (anchor_length(path) == 0 && getcwd(folder, sizeof folder) == NULL) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_IO, "cannot find the working folder: %s",
                     strerror(errno));
        return NULL;
    }
    return join(load, &load->scratch, folder, strlen(folder), path);
}

bool qn_path_is_under(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (path[length] == '/' || length == anchor_length(folder));
}
