// Every rank reads the first block, and the others go round. Migration then sorts the entities out.
#define _POSIX_C_SOURCE 200809L

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/snapshot.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct file_reader {
    qn_cluster *cluster;
    const char *path;
    FILE *file;
    uint64_t left;      // of the file
    qn_info_list infos; // by the file's numbers
    qn_buffer block;
} file_reader;

static bool refuse_load(const file_reader *reader, qn_status status, const char *why) {
    qn_fail(reader->cluster->world, status, "cannot load %s: %s", reader->path, why);
    return false;
}

static bool refuse_damage(const file_reader *reader) {
    return refuse_load(reader, QN_ERROR_INVALID, "it is damaged or cut short");
}

static bool read_bytes(file_reader *reader, void *bytes, size_t length) {
    if (length > reader->left) {
        return refuse_damage(reader);
    }
    reader->left -= length;
    return fread(bytes, 1, length, reader->file) == length ||
           refuse_load(reader, QN_ERROR_IO,
                       ferror(reader->file) ? strerror(errno) : "it is cut short");
}

static bool read_preamble(file_reader *reader) {
    struct stat status;
    if (fstat(fileno(reader->file), &status) != 0) {
        return refuse_load(reader, QN_ERROR_IO, strerror(errno));
    }
    uint8_t preamble[QN_CLUSTER_PREAMBLE] = {0};
    reader->left = (uint64_t)status.st_size;
    if (reader->left >= sizeof preamble && !read_bytes(reader, preamble, sizeof preamble)) {
        return false;
    }
    if (memcmp(preamble, QN_CLUSTER_MAGIC, sizeof(uint64_t)) != 0) {
        return refuse_load(reader, QN_ERROR_INVALID, "it is not a cluster's snapshot");
    }
    return qn_load_u64(preamble + sizeof(uint64_t)) == (uint64_t)status.st_size ||
           refuse_damage(reader);
}

// Leaves `block` empty unless it is wanted.
static bool read_block(file_reader *reader, bool is_wanted) {
    uint8_t preamble[QN_BLOCK_PREAMBLE];
    reader->block.length = 0;
    if (!read_bytes(reader, preamble, sizeof preamble)) {
        return false;
    }
    const uint64_t length = qn_load_u64(preamble);
    if (length > reader->left || length > SIZE_MAX) {
        return refuse_damage(reader);
    }
    if (!is_wanted) {
        reader->left -= length;
        return fseeko(reader->file, (off_t)length, SEEK_CUR) == 0 ||
               refuse_load(reader, QN_ERROR_IO, strerror(errno));
    }
    if (!qn_buffer_reserve(&reader->block, (size_t)length) ||
        !read_bytes(reader, reader->block.data, (size_t)length)) {
        return false;
    }
    reader->block.length = (size_t)length;
    return qn_bytes_hash(qn_bytes_of(&reader->block), 0) ==
               qn_load_u64(preamble + sizeof(uint64_t)) ||
           refuse_damage(reader);
}

static const qn_component_info *register_saved(file_reader *reader, qn_bytes name,
                                               qn_bytes description) {
    qn_world *world = reader->cluster->world;
    uint64_t is = 0;
    if (name.length > QN_MAX_NAME || !qn_take_varint(&description, &is)) {
        refuse_damage(reader);
        return NULL;
    }
    const qn_type *decoded = qn_type_decode(world, &description);
    if (decoded == NULL) {
        return NULL;
    }
    char text[QN_MAX_NAME + 1] = "";
    qn_type type = *decoded;
    type.name = memcpy(text, name.data, name.length);
    const qn_component_desc desc = {.type = &type,
                                    .is = {.sparse = (is & QN_FILE_SPARSE) != 0,
                                           .hides = (is & QN_FILE_HIDES) != 0,
                                           .relation = (is & QN_FILE_RELATION) != 0,
                                           .many = (is & QN_FILE_MANY) != 0,
                                           .owned = (is & QN_FILE_OWNED) != 0,
                                           .acyclic = (is & QN_FILE_ACYCLIC) != 0}};
    const qn_component component = qn_component_register(world, &desc);
    qn_type_destroy(world, decoded);
    return component.id != 0 ? qn_component_get_info(world, component) : NULL;
}

static const qn_component_info *find_saved(file_reader *reader, qn_bytes name,
                                           qn_bytes description) {
    qn_cluster *cluster = reader->cluster;
    const qn_component_info *info = qn_component_get_info(
        cluster->world, qn_component_id((const char *)name.data, name.length));
    if (info == NULL) {
        return register_saved(reader, name, description);
    }
    cluster->scratch.length = 0;
    if (!qn_describe_component(info, &cluster->scratch)) {
        return NULL;
    }
    if (!qn_bytes_equal(description, qn_bytes_of(&cluster->scratch))) {
        qn_fail(cluster->world, QN_ERROR_CONFLICT,
                "cannot load %s: it has other fields or options for %s", reader->path, info->name);
        return NULL;
    }
    return info;
}

static bool read_components(file_reader *reader, qn_bytes *left) {
    uint64_t count = 0;
    if (!qn_take_varint(left, &count) || count > QN_SHARD_COMPONENTS) {
        return refuse_damage(reader);
    }
    for (uint64_t i = 0; i < count; i++) {
        qn_bytes name;
        qn_bytes description;
        if (!qn_take_piece(left, &name) || !qn_take_piece(left, &description)) {
            return refuse_damage(reader);
        }
        const qn_component_info *info =
            name.length > 0 ? find_saved(reader, name, description) : NULL;
        if ((name.length > 0 && info == NULL) ||
            !qn_vector_push(reader->cluster->world, &reader->infos, info)) {
            return false;
        }
    }
    return qn_learn_components(reader->cluster);
}

static bool remove_resources(qn_cluster *cluster) {
    cluster->scratch.length = 0;
    if (!qn_write_resources(cluster, &cluster->scratch)) {
        return false;
    }
    qn_bytes bytes = qn_bytes_of(&cluster->scratch);
    qn_entity_record resources;
    bool removed = qn_take_record(cluster, &bytes, &resources);
    while (removed && resources.parts.length > 0) {
        qn_record_part part;
        removed = qn_take_part(cluster, &cluster->infos, &resources.parts, &part) &&
                  qn_remove_resource_id(cluster->world, part.info->component) == QN_OK;
    }
    return removed;
}

static bool read_head(file_reader *reader) {
    qn_cluster *cluster = reader->cluster;
    qn_bytes left = qn_bytes_of(&reader->block);
    if (!qn_take_u64(&left, &cluster->shard.occasion) ||
        !qn_take_u64(&left, &cluster->shard.spawned) || cluster->shard.spawned >= QN_KEY_BORN) {
        return refuse_damage(reader);
    }
    qn_entity_record resources;
    bool read = read_components(reader, &left) && qn_take_record(cluster, &left, &resources) &&
                remove_resources(cluster);
    while (read && resources.parts.length > 0) {
        qn_record_part part;
        read = qn_take_part(cluster, &reader->infos, &resources.parts, &part) &&
               qn_apply_value(cluster, 0, part.info, part.value);
    }
    return read;
}

static bool read_entities(file_reader *reader) {
    qn_cluster *cluster = reader->cluster;
    for (uint64_t number = 0; reader->left > 0; number++) {
        if (!read_block(reader, number % cluster->size == cluster->rank)) {
            return false;
        }
        for (qn_bytes left = qn_bytes_of(&reader->block); left.length > 0;) {
            qn_entity_record record;
            if (!qn_take_record(cluster, &left, &record) ||
                !qn_apply_record(cluster, &reader->infos, record, cluster->rank)) {
                return false;
            }
        }
    }
    return true;
}

static bool remove_entities(qn_cluster *cluster) {
    QN_FOR_ENTITIES(entity, cluster) {
        if (!qn_remove_entity(cluster, entity)) {
            return false;
        }
    }
    return true;
}

bool qn_load_share(qn_cluster *cluster, const char *path) {
    file_reader reader = {.cluster = cluster, .path = path, .block = {.world = cluster->world}};
    reader.file = fopen(path, "rb");
    if (reader.file == NULL) {
        return refuse_load(&reader, QN_ERROR_IO, strerror(errno));
    }
    const bool loaded = read_preamble(&reader) && read_block(&reader, true) && read_head(&reader) &&
                        remove_entities(cluster) && read_entities(&reader);
    (void)fclose(reader.file);
    qn_vector_free(cluster->world, &reader.infos);
    qn_buffer_free(&reader.block);
    return loaded;
}
