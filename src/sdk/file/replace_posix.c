// A save holds a lock on its temporary file until that has been renamed, and the system drops the
// lock if the process dies. Only who holds the lock renames or removes such a file.
#define _DEFAULT_SOURCE

#include "sdk/file/replace.h"

#ifndef _WIN32

#include "sdk/file/rights.h"
#include "sdk/file/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

_Static_assert(PATH_MAX <= QN_STAGED_PATH_SIZE, "a staged file must have room for any path");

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

static bool has_name(int file, int folder, const char *name) {
    struct stat opened;
    struct stat named;
    return fstat(file, &opened) == 0 && fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static void remove_if_abandoned(int folder, const char *name) {
    // It is opened for writing because NFS grants the lock to no reader.
    int file = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    // Its save may have ended since it was opened, and the next one have taken the name.
    if (flock(file, LOCK_EX | LOCK_NB) == 0 && has_name(file, folder, name)) {
        (void)unlinkat(folder, name, 0);
    }
    (void)close(file);
}

static void clear_abandoned(DIR *folder) {
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if (qn_is_temporary_name(entry->d_name)) {
            remove_if_abandoned(dirfd(folder), entry->d_name);
        }
    }
}

// Until it is locked, another save may take a new file for an abandoned one. Where the file system
// has no locks, nobody does.
static bool claim(int file, const char *path) {
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        return errno != EWOULDBLOCK;
    }
    return has_name(file, AT_FDCWD, path);
}

// Turns `path` into that of a new, locked file beside it. Unlike mkstemp, this honours the umask.
static int create_beside(char *path, mode_t mode) {
    for (int attempt = 0; attempt < QN_TEMPORARY_ATTEMPTS; attempt++) {
        char name[QN_TEMPORARY_NAME_SIZE];
        qn_temporary_name(name, (unsigned long)getpid(), attempt);
        if (!rename_end(path, name)) {
            return -1;
        }
        int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file < 0 && errno != EEXIST) {
            return -1;
        }
        if (file >= 0) {
            if (claim(file, path)) {
                return file;
            }
            (void)close(file);
        }
    }
    errno = EEXIST;
    return -1;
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

// Null if the user may write to the folder and not read it.
static DIR *open_folder_of(const char *target) {
    char path[PATH_MAX];
    memcpy(path, target, strlen(target) + 1);
    return rename_end(path, ".") ? opendir(path) : NULL;
}

void qn_file_discard(qn_staged_file *staged) {
    (void)unlink(staged->temporary);
    (void)close(staged->open.descriptor);
}

// `old` describes the file that is there, if any. Returns zero, or an errno.
static int write_beside(qn_staged_file *staged, const struct stat *old, const char *bytes,
                        size_t length) {
    memcpy(staged->temporary, staged->target, strlen(staged->target) + 1);
    // Whoever opens a file keeps it open whatever its rights become, so it starts as private.
    const int file = create_beside(staged->temporary, old != NULL ? 0600 : 0666);
    if (file < 0) {
        return errno;
    }
    staged->open.descriptor = file;
    int error = old != NULL ? qn_file_copy_rights(file, staged->target, old) : 0;
    if (error == 0 && (!write_all(file, bytes, length) || fsync(file) != 0)) {
        error = errno;
    }
    if (error != 0) {
        qn_file_discard(staged);
    }
    return error;
}

const char *qn_file_stage(qn_staged_file *staged, const char *path, const void *bytes,
                          size_t length) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        return "a folder, pipe or device has that name";
    }
    // A rename would not mind that the file is read-only.
    char *target = staged->target;
    target[0] = '\0';
    if ((exists && access(path, W_OK) != 0) || !rename_end(target, path) || !follow_links(target)) {
        return strerror(errno);
    }
    DIR *folder = open_folder_of(target);
    // This comes first, as the save may need the room.
    if (folder != NULL) {
        clear_abandoned(folder);
        (void)closedir(folder);
    }
    const int error = write_beside(staged, exists ? &old : NULL, bytes, length);
    return error != 0 ? strerror(error) : NULL;
}

const char *qn_file_commit(qn_staged_file *staged) {
    if (rename(staged->temporary, staged->target) != 0) {
        const int error = errno;
        qn_file_discard(staged);
        return strerror(error);
    }
    // Closing drops the lock, so it comes after. The sync has reported whatever it could.
    (void)close(staged->open.descriptor);
    DIR *folder = open_folder_of(staged->target);
    if (folder != NULL) {
        // Makes the rename last. The save has happened by now, and not every file system can.
        (void)fsync(dirfd(folder));
        (void)closedir(folder);
    }
    return NULL;
}

#endif
