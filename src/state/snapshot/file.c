// The wrapping of a snapshot's body: header, compression, checksum and file.
#include "sdk/file/replace.h"
#include "state/snapshot/read/body.h"
#include "state/snapshot/write.h"

#include <errno.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

enum {
    VERSION = 1,
    COMPRESSED = 1,
    WRAPPING = QN_SNAPSHOT_HEADER + QN_SNAPSHOT_TRAILER,
};

// Where the header's numbers stand.
enum {
    AT_VERSION = 8,
    AT_FLAGS = 12,
    AT_BODY_LENGTH = 16,
    AT_STORED_LENGTH = 24,
};

// A transfer as text would change the last four.
static const uint8_t magic[8] = {0x89, 'Q', 'N', 'S', '\r', '\n', 0x1A, '\n'};

// Frees the plain bytes.
static uint8_t *compress(const qn_world *world, uint8_t *plain, size_t *length) {
    size_t bound = ZSTD_compressBound(*length);
    uint8_t *packed = qn_memory_resize(world, NULL, WRAPPING + bound);
    if (packed != NULL) {
        *length = ZSTD_compress(packed + QN_SNAPSHOT_HEADER, bound, plain + QN_SNAPSHOT_HEADER,
                                *length, ZSTD_CLEVEL_DEFAULT);
    }
    if (packed != NULL && ZSTD_isError(*length)) {
        qn_fail(world, QN_ERROR_MEMORY, "cannot compress the snapshot: %s",
                ZSTD_getErrorName(*length));
        packed = qn_memory_resize(world, packed, 0);
    }
    qn_memory_resize(world, plain, 0);
    return packed;
}

void *qn_snapshot_save_bytes(const qn_world *world, const qn_snapshot_save_desc *desc,
                             size_t *length) {
    const qn_snapshot_save_desc options = desc != NULL ? *desc : (qn_snapshot_save_desc){0};
    qn_world_flush(world);
    size_t body_length = 0;
    uint8_t *bytes = qn_snapshot_write(world, options.progress, &body_length);
    size_t stored = body_length;
    bytes = bytes != NULL && options.compress ? compress(world, bytes, &stored) : bytes;
    *length = bytes == NULL ? 0 : WRAPPING + stored;
    if (bytes != NULL) {
        memcpy(bytes, magic, sizeof magic);
        qn_store_little(bytes + AT_VERSION, VERSION, 4);
        qn_store_little(bytes + AT_FLAGS, options.compress ? COMPRESSED : 0, 4);
        qn_store_little(bytes + AT_BODY_LENGTH, body_length, 8);
        qn_store_little(bytes + AT_STORED_LENGTH, stored, 8);
        size_t summed = QN_SNAPSHOT_HEADER + stored;
        qn_store_little(bytes + summed, XXH3_64bits(bytes, summed), 8);
    }
    return bytes;
}

qn_status qn_snapshot_save(const qn_world *world, const char *path,
                           const qn_snapshot_save_desc *desc) {
    if (path == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_snapshot_save needs a path");
    }
    size_t length = 0;
    void *bytes = qn_snapshot_save_bytes(world, desc, &length);
    if (bytes == NULL) {
        return qn_last_failure(world);
    }
    const char *cause = qn_file_replace(path, bytes, length);
    qn_status status =
        cause == NULL ? QN_OK
                      : qn_fail(world, QN_ERROR_IO, "%s: cannot write the file: %s", path, cause);
    qn_memory_resize(world, bytes, 0);
    return status;
}

typedef struct wrapping {
    qn_world *world;
    qn_snapshot_load_desc desc;
    const char *name;
    bool compressed;
    size_t body_length;
    size_t whole_length;
} wrapping;

static qn_status refuse(const wrapping *w, const char *why) {
    return qn_fail(w->world, QN_ERROR_INVALID, "%s: %s", w->name, why);
}

static qn_status read_header(wrapping *w, const uint8_t *bytes, size_t length) {
    if (length == 0 || memcmp(bytes, magic, length < sizeof magic ? length : sizeof magic) != 0) {
        return refuse(w, length == 0 ? "it is empty" : "it is not a snapshot");
    }
    if (length < QN_SNAPSHOT_HEADER) {
        return refuse(w, "it is cut short");
    }
    uint64_t version = qn_load_little(bytes + AT_VERSION, 4);
    uint64_t flags = qn_load_little(bytes + AT_FLAGS, 4);
    uint64_t body = qn_load_little(bytes + AT_BODY_LENGTH, 8);
    uint64_t stored = qn_load_little(bytes + AT_STORED_LENGTH, 8);
    if (version > VERSION) {
        return qn_fail(w->world, QN_ERROR_INVALID,
                       "%s: it has format version %u, and this library reads up to version %d",
                       w->name, (unsigned)version, VERSION);
    }
    if (body > w->desc.max_bytes) {
        return qn_fail(w->world, QN_ERROR_LIMIT, "%s: it holds %llu bytes, and the limit is %zu",
                       w->name, (unsigned long long)body, w->desc.max_bytes);
    }
    w->compressed = flags == COMPRESSED;
    if (version == 0 || flags > COMPRESSED ||
        (w->compressed ? stored > ZSTD_compressBound((size_t)body) : stored != body)) {
        return refuse(w, "its header is damaged");
    }
    w->body_length = (size_t)body;
    w->whole_length = WRAPPING + (size_t)stored;
    return QN_OK;
}

static qn_status read_packed(const wrapping *w, qn_bytes stored) {
    if (ZSTD_getFrameContentSize(stored.data, stored.length) != w->body_length) {
        return refuse(w, "it is damaged: its compressed body has another length");
    }
    uint8_t *body = qn_memory_resize(w->world, NULL, w->body_length + 1);
    if (body == NULL) {
        return QN_ERROR_MEMORY;
    }
    size_t length = ZSTD_decompress(body, w->body_length, stored.data, stored.length);
    qn_status status =
        ZSTD_isError(length)
            ? qn_fail(w->world, QN_ERROR_INVALID, "%s: cannot decompress it: %s", w->name,
                      ZSTD_getErrorName(length))
            : qn_snapshot_read(w->world, &w->desc, w->name, (qn_bytes){body, length});
    qn_memory_resize(w->world, body, 0);
    return status;
}

// The header has been read.
static qn_status unwrap(const wrapping *w, const uint8_t *bytes, size_t length) {
    if (length != w->whole_length) {
        return refuse(w,
                      length < w->whole_length ? "it is cut short" : "it has bytes after its end");
    }
    size_t summed = length - QN_SNAPSHOT_TRAILER;
    if (qn_load_little(bytes + summed, 8) != XXH3_64bits(bytes, summed)) {
        return refuse(w, "it is damaged: its checksum does not match");
    }
    qn_bytes stored = {bytes + QN_SNAPSHOT_HEADER, length - WRAPPING};
    return w->compressed ? read_packed(w, stored)
                         : qn_snapshot_read(w->world, &w->desc, w->name, stored);
}

static qn_status fail_to_read(const wrapping *w) {
    return qn_fail(w->world, QN_ERROR_IO, "%s: cannot read the file: %s", w->name, strerror(errno));
}

// False if that cannot be told, as of a pipe. The position stays.
static bool is_shorter(FILE *file, size_t length) {
    long position = ftell(file);
    if (position < 0 || fseek(file, 0, SEEK_END) != 0) {
        return false;
    }
    long end = ftell(file);
    return fseek(file, position, SEEK_SET) == 0 && end >= position && (size_t)end < length;
}

// A regular file that is shorter than its header says is refused before anything is allocated.
static qn_status read_file(wrapping *w, FILE *file) {
    uint8_t header[QN_SNAPSHOT_HEADER];
    size_t length = fread(header, 1, sizeof header, file);
    if (ferror(file)) {
        return fail_to_read(w);
    }
    if (read_header(w, header, length) != QN_OK) {
        return qn_last_failure(w->world);
    }
    if (is_shorter(file, w->whole_length)) {
        return refuse(w, "it is cut short");
    }
    uint8_t *bytes = qn_memory_resize(w->world, NULL, w->whole_length + 1);
    if (bytes == NULL) {
        return QN_ERROR_MEMORY;
    }
    memcpy(bytes, header, length);
    length += fread(bytes + length, 1, w->whole_length + 1 - length, file);
    qn_status status = ferror(file) ? fail_to_read(w) : unwrap(w, bytes, length);
    qn_memory_resize(w->world, bytes, 0);
    return status;
}

qn_status qn_snapshot_load(qn_world *world, const qn_snapshot_load_desc *desc) {
    if (desc == NULL || (desc->path == NULL && desc->bytes == NULL)) {
        return qn_fail(world, QN_ERROR_INVALID, "a snapshot needs a path or bytes");
    }
    if (desc->merge && desc->replace) {
        return qn_fail(world, QN_ERROR_INVALID, "a load cannot both `merge` and `replace`");
    }
    wrapping w = {
        .world = world, .desc = *desc, .name = desc->path != NULL ? desc->path : "the snapshot"};
    if (desc->max_bytes == 0 || desc->max_bytes > QN_MAX_SNAPSHOT_BYTES) {
        w.desc.max_bytes = QN_MAX_SNAPSHOT_BYTES;
    }
    if (desc->bytes != NULL) {
        qn_status status = read_header(&w, desc->bytes, desc->length);
        return status == QN_OK ? unwrap(&w, desc->bytes, desc->length) : status;
    }
    FILE *file = fopen(desc->path, "rb");
    if (file == NULL) {
        return fail_to_read(&w);
    }
    qn_status status = read_file(&w, file);
    (void)fclose(file);
    return status;
}
