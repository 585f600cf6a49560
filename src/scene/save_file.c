// Replacing a file so that, whenever the machine stops, it is the old one or the new one, whole.
#define _XOPEN_SOURCE 700

#include "saver.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    MAX_ATTEMPTS = 1000,
};

static bool fail_file(qn_load *load) {
    return qn_load_fail(load, QN_NOWHERE, QN_ERROR_IO, "cannot write the file: %s",
                        strerror(errno));
}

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
static bool replace(qn_load *load, const char *target, const struct stat *old, const char *bytes,
                    size_t length) {
    char temporary[PATH_MAX];
    memcpy(temporary, target, strlen(target) + 1);
    int file = create_beside(temporary, old != NULL ? 0600 : 0666);
    if (file < 0) {
        return fail_file(load);
    }
    // Where owners or permissions cannot be set, the file is still worth having.
    if (old != NULL) {
        bool owned = fchown(file, old->st_uid, old->st_gid) == 0;
        (void)owned;
        (void)fchmod(file, old->st_mode & 0777);
    }
    bool saved = (write_all(file, bytes, length) && fsync(file) == 0) || fail_file(load);
    if (close(file) != 0 && saved) {
        saved = fail_file(load);
    }
    if (saved && (rename(temporary, target) == 0 || fail_file(load))) {
        sync_folder(temporary);
        return true;
    }
    (void)unlink(temporary);
    return false;
}

bool qn_save_file(qn_load *load, const char *bytes, size_t length) {
    struct stat old;
    bool exists = stat(load->name, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_IO,
                            "cannot write the file: a folder, pipe or device has that name");
    }
    // A rename would not mind that the file is read-only.
    char target[PATH_MAX] = "";
    if ((exists && access(load->name, W_OK) != 0) || !rename_end(target, load->name) ||
        !follow_links(target)) {
        return fail_file(load);
    }
    return replace(load, target, exists ? &old : NULL, bytes, length);
}
