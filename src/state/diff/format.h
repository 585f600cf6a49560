// The numbers of docs/internals/diff-format.md.
#ifndef QUOIN_STATE_DIFF_FORMAT_H
#define QUOIN_STATE_DIFF_FORMAT_H

#include <quoin/diff.h>

#include <xxhash.h>

#define QN_DIFF_MAGIC "QNDF"

enum {
    QN_DIFF_VERSION = 1,
    QN_DIFF_STARTS = 1, // the one flag

    QN_DIFF_AT_VERSION = 4,
    QN_DIFF_AT_FLAGS = 5,
    QN_DIFF_AT_LENGTH = 6,
    QN_DIFF_AT_SEQUENCE = 10,
    QN_DIFF_AT_PREVIOUS = 14,
    QN_DIFF_TRAILER = 4,
};

// What begins an entry in a component's section.
enum {
    QN_CODE_END,
    QN_CODE_RUN,
    QN_CODE_WHOLE,
    QN_CODE_REMOVED,
    QN_CODE_RECORD, // and all above
};

// The form of the records that follow: a mask, or one of these.
enum {
    QN_FORM_WHOLE = 256,
    QN_FORM_REMOVED,
};

// What begins an entry in a relation's section.
typedef enum qn_link_code {
    QN_CODE_UNLINK = 1,
    QN_CODE_LINK,
    QN_CODE_DATA,
    QN_CODE_SOURCES,
    QN_CODE_TARGETS,
} qn_link_code;

QN_INLINE uint32_t qn_diff_checksum(const uint8_t *bytes, size_t length) {
    return (uint32_t)XXH3_64bits(bytes, length);
}

#endif
