#define _XOPEN_SOURCE 700

#include "file/replace.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    MAX_ATTEMPTS = 1000,
};

// Puts `name` in place of the last part of a path, in a buffer of PATH_MAX bytes.
static bool rename_end(char *path, const char *name) {
    const char *slash = name[0] != '/' ? strrchr(path, '/') : NULL;
    size_t kept = slash != NULL ? (size_t)(slash - path) + 1 : 0;
    if (kept + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + kept, name, strlen(name) + 1);
    return true;
}

// A rename onto a symbolic link would replace the link, and leave the file as it was.
static bool follow_links(char *path) {
    for (int i = 0; i < MAX_LINKS; i++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target - 1);
        if (length < 0) {
            return true;
        }
        target[length] = '\0';
        if (!rename_end(path, target)) {
            return false;
        }
    }
    errno = ELOOP;
    return false;
}

// Turns `path` into that of a new file beside it. Unlike mkstemp, this honours the umask.
static int create_beside(char *path, mode_t mode) {
    int file = -1;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".quoin-%ld-%d.tmp", (long)getpid(), attempt);
        file =
            rename_end(path, name) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode) : -1;
        if (file >= 0 || errno != EEXIST) {
            break;
        }
    }
    return file;
}

static bool write_all(int file, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(file, bytes, length);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes += written > 0 ? written : 0;
        length -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

// Makes the rename last. By now the save has happened, and not every file system can do this.
static void sync_folder(char *path) {
    int folder = rename_end(path, ".") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (folder >= 0) {
        (void)fsync(folder);
        (void)close(folder);
    }
}

// `old` describes the file that is there, if any.
static const char *replace(const char *target, const struct stat *old, const char *bytes,
                           size_t length) {
    char temporary[PATH_MAX];
    memcpy(temporary, target, strlen(target) + 1);
    int file = create_beside(temporary, old != NULL ? 0600 : 0666);
    if (file < 0) {
        return strerror(errno);
    }
    // Where owners or permissions cannot be set, the file is still worth having.
    if (old != NULL) {
        bool owned = fchown(file, old->st_uid, old->st_gid) == 0;
        (void)owned;
        (void)fchmod(file, old->st_mode & 0777);
    }
    int error = write_all(file, bytes, length) && fsync(file) == 0 ? 0 : errno;
    if (close(file) != 0 && error == 0) {
        error = errno;
    }
    if (error == 0 && rename(temporary, target) != 0) {
        error = errno;
    }
    if (error != 0) {
        (void)unlink(temporary);
        return strerror(error);
    }
    sync_folder(temporary);
    return NULL;
}

const char *qn_file_replace(const char *path, const void *bytes, size_t length) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        return "a folder, pipe or device has that name";
    }
    // A rename would not mind that the file is read-only.
    char target[PATH_MAX] = "";
    if ((exists && access(path, W_OK) != 0) || !rename_end(target, path) || !follow_links(target)) {
        return strerror(errno);
    }
    return replace(target, exists ? &old : NULL, bytes, length);
}

#endif
