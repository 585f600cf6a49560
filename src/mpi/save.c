// Each rank writes its blocks at their place in one file, which the first then renames.
#define _POSIX_C_SOURCE 200809L

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/core/references.h"
#include "mpi/core/talk.h"
#include "mpi/settle/families.h"
#include "mpi/settle/settle.h"
#include "mpi/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 1 << 18, // blocks are dealt out to the ranks that load them
    MOST_WRITE = 1 << 30,
    MOST_PATH = 4096
};

static size_t begin_block(qn_buffer *out) {
    const size_t start = out->length;
    qn_append(out, (const uint8_t[QN_BLOCK_PREAMBLE]){0}, QN_BLOCK_PREAMBLE);
    return start;
}

static bool end_block(qn_buffer *out, size_t start) {
    if (out->failed) {
        return false;
    }
    uint8_t *block = out->data + start;
    const qn_bytes content = {block + QN_BLOCK_PREAMBLE, out->length - start - QN_BLOCK_PREAMBLE};
    qn_store_little(block, content.length, sizeof(uint64_t));
    qn_store_little(block + sizeof(uint64_t), qn_bytes_hash(content, 0), sizeof(uint64_t));
    return true;
}

bool qn_describe_component(const qn_component_info *info, qn_buffer *out) {
    const qn_component_options is = info->is;
    const unsigned options = is.sparse * QN_FILE_SPARSE | is.hides * QN_FILE_HIDES |
                             is.relation * QN_FILE_RELATION | is.many * QN_FILE_MANY |
                             is.owned * QN_FILE_OWNED | is.acyclic * QN_FILE_ACYCLIC;
    const size_t length = qn_type_encode(info->type, NULL, 0);
    if (!qn_append_varint(out, options) || !qn_buffer_reserve(out, length)) {
        return false;
    }
    out->length += qn_type_encode(info->type, out->data + out->length, length);
    return true;
}

// No record can have a component that is left without a name here.
static bool write_component(const qn_component_info *info, qn_buffer *out) {
    const bool is_saved = !info->is.transient && !info->is.symmetric &&
                          (info->type->traits & (QN_TRAIT_OPAQUE | QN_TRAIT_UNIQUE)) == 0 &&
                          info->component.id != QN_ID(QuoinGhost).id;
    qn_append_piece(out,
                    (qn_bytes){(const uint8_t *)info->name, is_saved ? strlen(info->name) : 0});
    const size_t start = out->length;
    return (!is_saved || qn_describe_component(info, out)) && qn_close_piece(out, start);
}

// The file's length is filled in once it is known.
static bool write_head(qn_cluster *cluster, qn_buffer *out) {
    qn_append(out, QN_CLUSTER_MAGIC, sizeof(uint64_t));
    qn_append_u64(out, 0);
    const size_t start = begin_block(out);
    qn_append_u64(out, cluster->shard.occasion);
    qn_append_u64(out, cluster->shard.spawned);
    qn_append_varint(out, cluster->infos.count);
    for (uint32_t i = 0; i < cluster->infos.count; i++) {
        if (!write_component(cluster->infos.items[i], out)) {
            return false;
        }
    }
    return qn_write_resources(cluster, out) && end_block(out, start);
}

static bool write_family(qn_cluster *cluster, const qn_space_view *space, qn_entity head,
                         qn_entity_list *family, qn_buffer *out) {
    family->count = 0;
    bool written = qn_list_family(cluster, space, head, family);
    for (uint32_t i = 0; i < family->count && written; i++) {
        written = qn_write_record(cluster, family->items[i], false, out);
    }
    return written;
}

// A block ends only between families, so each is loaded by one rank.
static bool write_families(qn_cluster *cluster, qn_entity_list *family, qn_buffer *out) {
    qn_space_view space;
    if (!qn_view_partition(cluster, &space)) {
        return false;
    }
    size_t start = begin_block(out);
    QN_FOR_ENTITIES(entity, cluster) {
        if (!qn_is_own(cluster, entity) || qn_leader_of(cluster, &space, entity) != 0) {
            continue;
        }
        if (!write_family(cluster, &space, entity, family, out)) {
            return false;
        }
        if (out->length - start >= BLOCK_BYTES && end_block(out, start)) {
            start = begin_block(out);
        }
    }
    return end_block(out, start);
}

static bool refuse_file(const qn_cluster *cluster, const char *path, const char *why) {
    qn_fail(cluster->world, QN_ERROR_IO, "cannot save %s: %s", path, why);
    return false;
}

static bool check_call(const qn_cluster *cluster, const char *path, int code) {
    char why[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (code != MPI_SUCCESS) {
        MPI_Error_string(code, why, &length);
    }
    return code == MPI_SUCCESS || refuse_file(cluster, path, why);
}

static bool write_bytes(const qn_cluster *cluster, const char *path, MPI_File file, qn_bytes bytes,
                        uint64_t offset) {
    for (size_t done = 0; done < bytes.length;) {
        const int wanted = (int)QN_MIN(bytes.length - done, (size_t)MOST_WRITE);
        MPI_Status status;
        int written = 0;
        if (!check_call(cluster, path,
                        MPI_File_write_at(file, (MPI_Offset)offset + (MPI_Offset)done,
                                          bytes.data + done, wanted, MPI_BYTE, &status))) {
            return false;
        }
        MPI_Get_count(&status, MPI_BYTE, &written);
        if (written <= 0) {
            return refuse_file(cluster, path, "the file system takes no more");
        }
        done += (size_t)written;
    }
    return true;
}

// Each rank opens the file for itself, since a collective opening that fails on one may hang.
static bool write_share(const qn_cluster *cluster, const char *path, qn_bytes bytes,
                        uint64_t offset) {
    MPI_File file;
    if (!check_call(cluster, path,
                    MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_WRONLY, MPI_INFO_NULL, &file))) {
        return false;
    }
    const bool written = write_bytes(cluster, path, file, bytes, offset) &&
                         check_call(cluster, path, MPI_File_sync(file));
    const int closed = MPI_File_close(&file);
    return written && check_call(cluster, path, closed);
}

// A save that was killed may have left one, which is no longer of any use.
static bool create_file(const qn_cluster *cluster, const char *path) {
    (void)unlink(path);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    return (descriptor >= 0 && close(descriptor) == 0) ||
           refuse_file(cluster, path, strerror(errno));
}

static bool rename_file(const qn_cluster *cluster, char *temporary, const char *path) {
    if (rename(temporary, path) != 0) {
        return refuse_file(cluster, path, strerror(errno));
    }
    // The new name lasts once the folder is synced, which not every file system can do.
    char *slash = strrchr(temporary, '/');
    if (slash != NULL) {
        slash[1] = '\0';
    }
    const int folder = open(slash != NULL ? temporary : ".", O_RDONLY);
    if (folder >= 0) {
        (void)fsync(folder);
        (void)close(folder);
    }
    return true;
}

static bool write_file(qn_cluster *cluster, const char *path, qn_buffer *out) {
    char temporary[MOST_PATH];
    if (snprintf(temporary, sizeof temporary, "%s.part", path) >= MOST_PATH) {
        return refuse_file(cluster, "the cluster", "the path is too long");
    }
    const bool is_first = cluster->rank == 0;
    cluster->scratch.length = 0;
    if (!qn_append_u64(&cluster->scratch, out->length) ||
        (is_first && !create_file(cluster, temporary)) ||
        !qn_gather(cluster, qn_bytes_of(&cluster->scratch))) {
        return false;
    }
    uint64_t offset = 0;
    uint64_t total = 0;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        offset = rank == cluster->rank ? total : offset;
        total += qn_load_u64(qn_received_from(cluster, rank).data);
    }
    if (is_first) {
        qn_store_little(out->data + sizeof(uint64_t), total, sizeof total);
    }
    if (!write_share(cluster, temporary, qn_bytes_of(out), offset) ||
        !qn_meet_to(cluster, QN_MEET_TO_SAVE)) {
        if (is_first) {
            (void)unlink(temporary);
        }
        return false;
    }
    return (!is_first || rename_file(cluster, temporary, path)) &&
           qn_meet_to(cluster, QN_MEET_TO_SAVE);
}

bool qn_save_cluster(qn_cluster *cluster, void *path) {
    qn_buffer out = {.world = cluster->world};
    qn_entity_list family = {0};
    const bool saved = qn_settle(cluster, true) && qn_name_all_references(cluster, false) &&
                       (cluster->rank != 0 || write_head(cluster, &out)) &&
                       write_families(cluster, &family, &out) &&
                       qn_resolve_all_references(cluster) && write_file(cluster, path, &out);
    qn_vector_free(cluster->world, &family);
    qn_buffer_free(&out);
    return saved;
}
