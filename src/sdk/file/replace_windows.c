// A save keeps its temporary file open until that has been renamed, and the system closes it if the
// process dies. ReplaceFile is of no use here, as it can fail with the old file already gone.
#include "sdk/file/replace.h"

#ifdef _WIN32

#include "sdk/file/temporary.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum {
    PATH_SIZE = QN_STAGED_PATH_SIZE,
    KEPT_SECURITY = GROUP_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
    KEPT_ATTRIBUTES = FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_ENCRYPTED |
                      FILE_ATTRIBUTE_NOT_CONTENT_INDEXED,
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
    case ERROR_NOT_ENOUGH_MEMORY:
        return "out of memory";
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

// `name` is where the last part of `path` begins, and is written over.
static void clear_abandoned(char *path, char *name) {
    (void)snprintf(name, MAX_PATH, ".quoin-*.tmp");
    WIN32_FIND_DATAA found;
    HANDLE search = FindFirstFileA(path, &found);
    if (search == INVALID_HANDLE_VALUE) {
        return;
    }
    do {
        if (qn_is_temporary_name(found.cFileName)) {
            (void)snprintf(name, MAX_PATH, "%s", found.cFileName);
            // Sharing nothing, this fails for a file that a save has open.
            HANDLE file =
                CreateFileA(path, DELETE, 0, NULL, OPEN_EXISTING,
                            FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
            if (file != INVALID_HANDLE_VALUE) {
                CloseHandle(file);
            }
        }
    } while (FindNextFileA(search, &found));
    FindClose(search);
}

// Leaves `*descriptor` null if there is no such file, or its file system has no access lists.
static DWORD read_security(const char *path, PSECURITY_DESCRIPTOR *descriptor) {
    DWORD size = 0;
    if (GetFileSecurityA(path, KEPT_SECURITY, NULL, 0, &size)) {
        return ERROR_SUCCESS;
    }
    DWORD error = GetLastError();
    if (error == ERROR_FILE_NOT_FOUND || error == ERROR_NOT_SUPPORTED ||
        error == ERROR_INVALID_FUNCTION) {
        return ERROR_SUCCESS;
    }
    if (error != ERROR_INSUFFICIENT_BUFFER) {
        return error;
    }
    *descriptor = malloc(size);
    if (*descriptor == NULL) {
        return ERROR_NOT_ENOUGH_MEMORY;
    }
    return GetFileSecurityA(path, KEPT_SECURITY, *descriptor, size, &size) ? ERROR_SUCCESS
                                                                           : GetLastError();
}

// The new file has the target's access list from the start. `name` is the end of `temporary`.
static DWORD create_like(const char *target, char *temporary, char *name, HANDLE *file) {
    DWORD attributes = GetFileAttributesA(target);
    attributes = attributes != INVALID_FILE_ATTRIBUTES ? attributes & KEPT_ATTRIBUTES : 0;
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    DWORD error = read_security(target, &security.lpSecurityDescriptor);
    if (error != ERROR_SUCCESS) {
        free(security.lpSecurityDescriptor);
        return error;
    }
    for (int attempt = 0; attempt < QN_TEMPORARY_ATTEMPTS; attempt++) {
        qn_temporary_name(name, GetCurrentProcessId(), attempt);
        // To share deleting is to allow the rename while it is open.
        *file = CreateFileA(temporary, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                            &security, CREATE_NEW, attributes, NULL);
        error = *file != INVALID_HANDLE_VALUE ? ERROR_SUCCESS : GetLastError();
        if (error != ERROR_FILE_EXISTS) {
            break;
        }
    }
    free(security.lpSecurityDescriptor);
    return error;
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

void qn_file_discard(qn_staged_file *staged) {
    DeleteFileA(staged->temporary);
    CloseHandle(staged->open.handle);
}

const char *qn_file_stage(qn_staged_file *staged, const char *path, const void *bytes,
                          size_t length) {
    _Static_assert(sizeof staged->temporary >= PATH_SIZE + MAX_PATH, "a name must fit");
    char *target = staged->target;
    char *temporary = staged->temporary;
    const char *cause = find_target(path, target);
    if (cause != NULL) {
        return cause;
    }
    char *name = NULL;
    if (GetFullPathNameA(target, PATH_SIZE, temporary, &name) >= PATH_SIZE || name == NULL) {
        return describe(ERROR_INVALID_NAME);
    }
    clear_abandoned(temporary, name);
    HANDLE file = INVALID_HANDLE_VALUE;
    DWORD error = create_like(target, temporary, name, &file);
    if (error != ERROR_SUCCESS) {
        return describe(error);
    }
    staged->open.handle = file;
    if (!write_all(file, bytes, length) || !FlushFileBuffers(file)) {
        cause = describe(GetLastError());
        qn_file_discard(staged);
    }
    return cause;
}

const char *qn_file_commit(qn_staged_file *staged) {
    if (!MoveFileExA(staged->temporary, staged->target,
                     MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
        const char *cause = describe(GetLastError());
        qn_file_discard(staged);
        return cause;
    }
    CloseHandle(staged->open.handle);
    return NULL;
}

#endif
