#include "sdk/file/replace.h"

const char *qn_file_replace(const char *path, const void *bytes, size_t length) {
    qn_staged_file staged;
    const char *cause = qn_file_stage(&staged, path, bytes, length);
    return cause != NULL ? cause : qn_file_commit(&staged);
}
