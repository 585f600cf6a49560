#include "file/replace.h"

#ifdef _WIN32

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

enum {
    MAX_ATTEMPTS = 1000,
    PATH_SIZE = 4096,
    NAME_SIZE = 64,
};

static const char *describe(DWORD error) {
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return "there is no such folder";
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        return "permission is denied";
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return "another program has it open";
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return "the disk is full";
    case ERROR_INVALID_NAME:
    case ERROR_FILENAME_EXCED_RANGE:
        return "its name is too long, or is not valid";
    default:
        return "the system refuses";
    }
}

// Gives the path with symbolic links followed, since a move onto one would replace the link.
// Opening the file for writing also finds whether it is read-only, or a folder.
static const char *find_target(const char *path, char *target) {
    HANDLE file = CreateFileA(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                              OPEN_EXISTING, 0, NULL);
    DWORD length = 0;
    if (file != INVALID_HANDLE_VALUE) {
        bool is_regular = GetFileType(file) == FILE_TYPE_DISK;
        length = GetFinalPathNameByHandleA(file, target, PATH_SIZE, 0);
        CloseHandle(file);
        if (!is_regular) {
            return "a folder, pipe or device has that name";
        }
    } else if (GetLastError() != ERROR_FILE_NOT_FOUND) {
        return describe(GetLastError());
    }
    length = length != 0 ? length : GetFullPathNameA(path, PATH_SIZE, target, NULL);
    return length == 0 || length >= PATH_SIZE ? describe(ERROR_INVALID_NAME) : NULL;
}

static HANDLE create_beside(const char *target, char *temporary) {
    char *name = NULL;
    if (GetFullPathNameA(target, PATH_SIZE, temporary, &name) >= PATH_SIZE || name == NULL) {
        SetLastError(ERROR_INVALID_NAME);
        return INVALID_HANDLE_VALUE;
    }
    HANDLE file = INVALID_HANDLE_VALUE;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        (void)snprintf(name, NAME_SIZE, ".quoin-%lu-%d.tmp", GetCurrentProcessId(), attempt);
        file = CreateFileA(temporary, GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL);
        if (file != INVALID_HANDLE_VALUE || GetLastError() != ERROR_FILE_EXISTS) {
            break;
        }
    }
    return file;
}

static bool write_all(HANDLE file, const char *bytes, size_t length) {
    for (DWORD written = 0; length > 0; bytes += written, length -= written) {
        DWORD part = length < 1U << 30 ? (DWORD)length : 1U << 30;
        if (!WriteFile(file, bytes, part, &written, NULL)) {
            return false;
        }
    }
    return true;
}

const char *qn_file_replace(const char *path, const void *bytes, size_t length) {
    char target[PATH_SIZE];
    char temporary[PATH_SIZE + NAME_SIZE];
    const char *cause = find_target(path, target);
    if (cause != NULL) {
        return cause;
    }
    HANDLE file = create_beside(target, temporary);
    if (file == INVALID_HANDLE_VALUE) {
        return describe(GetLastError());
    }
    if (!write_all(file, bytes, length) || !FlushFileBuffers(file)) {
        cause = describe(GetLastError());
    }
    CloseHandle(file);
    if (cause == NULL &&
        !MoveFileExA(temporary, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
        cause = describe(GetLastError());
    }
    if (cause != NULL) {
        DeleteFileA(temporary);
    }
    return cause;
}

#endif
