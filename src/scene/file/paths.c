#define _XOPEN_SOURCE 700

#include "scene/file/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#ifdef _WIN32
#include <direct.h>
#define getcwd _getcwd
#define realpath(path, resolved) _fullpath(resolved, path, PATH_MAX)

// Windows itself takes `..` back by the text.
static bool is_link(const char *path) {
    (void)path;
    return false;
}
#else
#include <sys/stat.h>
#include <unistd.h>

static bool is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}
#endif

static bool is_separator(char byte) {
    return byte == '/' || byte == '\\';
}

// The length of the `/` or `C:/` that an absolute path begins with.
static size_t anchor_length(const char *path) {
    bool has_drive = path[0] != '\0' && path[1] == ':' && is_separator(path[2]);
    return has_drive ? 3 : is_separator(path[0]);
}

// Drops each `.`, and each `..` with the step before it. realpath cannot serve here: it resolves
// every link, refuses a file that is missing, and makes a relative path absolute.
//
// It works in place, since what is kept is never longer than what has been read.
static void tidy(char *path) {
    char *start = path + anchor_length(path);
    char *floor = start; // `..` cannot take back what lies before this
    char *to = start;
    for (const char *from = start; *from != '\0';) {
        const char *step = from;
        size_t length = strcspn(step, "/");
        from += length + (step[length] == '/');
        bool up = length == 2 && step[0] == '.' && step[1] == '.';
        bool stays = length == 0 || (length == 1 && step[0] == '.');
        bool above_anchor = up && to == start && start > path;
        if (stays || above_anchor) {
            continue;
        }
        if (up && to > floor) {
            // After a link, `..` leads to the parent of its target, so both steps have to stay.
            *to = '\0';
            if (!is_link(path)) {
                do {
                    to--;
                } while (to > floor && *to != '/');
                continue;
            }
        }
        assert(to <= step);
        if (to > start) {
            *to++ = '/';
        }
        memmove(to, step, length);
        to += length;
        if (up) {
            floor = to;
        }
    }
    *to = '\0';
}

// The first `length` bytes of `folder` and then `path`, unless that is absolute.
static char *join(qn_load *load, qn_arena *arena, const char *folder, size_t length,
                  const char *path) {
    if (anchor_length(path) > 0) {
        length = 0;
    }
    size_t size = strlen(path) + 1;
    char *joined = qn_load_take(load, arena, length + 1 + size, 1);
    if (joined == NULL) {
        return NULL;
    }
    memcpy(joined, folder, length);
    if (length > 0) {
        joined[length++] = '/';
    }
    memcpy(joined + length, path, size);
    for (char *at = strchr(joined, '\\'); at != NULL; at = strchr(at, '\\')) {
        *at = '/';
    }
    tidy(joined);
    return joined;
}

char *qn_path_beside(qn_load *load, qn_arena *arena, const char *file, const char *path) {
    size_t length = strlen(file);
    while (length > 0 && !is_separator(file[length - 1])) {
        length--;
    }
    return join(load, arena, file, length, path);
}

// The length of a tidy absolute path up to the end of its last `..`, or zero if it has none.
static size_t length_of_climb(const char *path) {
    size_t length = 0;
    for (const char *at = strstr(path, "/.."); at != NULL; at = strstr(at + 1, "/..")) {
        if (at[3] == '/' || at[3] == '\0') {
            length = (size_t)(at + 3 - path);
        }
    }
    return length;
}

char *qn_path_absolute(qn_load *load, const char *path, qn_place asker) {
    char folder[PATH_MAX] = "";
    if (anchor_length(path) == 0 && getcwd(folder, sizeof folder) == NULL) {
        qn_load_fail(load, asker, QN_ERROR_IO, "cannot find the working folder: %s",
                     strerror(errno));
        return NULL;
    }
    char *absolute = join(load, &load->scratch, folder, strlen(folder), path);
    size_t climb = absolute != NULL ? length_of_climb(absolute) : 0;
    if (climb == 0) {
        return absolute;
    }
    // Each `..` that is left follows a link, so only the system knows where it leads.
    const char *rest = absolute + climb + (absolute[climb] == '/');
    absolute[climb] = '\0';
    if (realpath(absolute, folder) == NULL) {
        qn_load_fail(load, asker, QN_ERROR_IO, "cannot read %.300s: %s", path, strerror(errno));
        return NULL;
    }
    return join(load, &load->scratch, folder, strlen(folder), rest);
}

static bool begins_with_folder(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (path[length] == '/' || length == anchor_length(folder));
}

bool qn_path_is_under(const char *path, const char *folder) {
    if (begins_with_folder(path, folder)) {
        return true;
    }
    // A path that climbed out of a link has lost its other links too, which `folder` may still
    // have.
    char resolved[PATH_MAX];
    return realpath(folder, resolved) != NULL && begins_with_folder(path, resolved);
}

bool qn_path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && qn_text_is_loosely(dot, strlen(dot), extension);
}
