// An entity as bytes, in which it migrates, is copied as a ghost, is hashed and is saved.
//
// A record is a key and a piece of parts, in the order of their components' ids. A part is a
// component's number and a piece with its value. That of a relation has, for each link, the
// target's key and a piece with the data. A piece is a length and so many bytes.
#ifndef QUOIN_MPI_CORE_RECORDS_H
#define QUOIN_MPI_CORE_RECORDS_H

#include "mpi/core/cluster.h"

typedef struct qn_entity_record {
    uint64_t key;
    qn_bytes parts;
} qn_entity_record;

typedef struct qn_record_part {
    const qn_component_info *info;
    qn_bytes value;
    qn_bytes whole; // with its number
} qn_record_part;

// Null `value` stands for the defaults. It refuses a type that cannot be encoded.
bool qn_append_value(const qn_world *world, const qn_component_info *info, const void *value,
                     qn_buffer *out);

// With `for_ghost`, it leaves out what no rank reads of others.
bool qn_write_record(qn_cluster *cluster, qn_entity entity, bool for_ghost, qn_buffer *out);

// Writes the resources as the parts of one record.
bool qn_write_resources(qn_cluster *cluster, qn_buffer *out);

// `infos` gives the components by their numbers. Both refuse bytes that are damaged.
bool qn_take_record(const qn_cluster *cluster, qn_bytes *left, qn_entity_record *record);
bool qn_take_part(const qn_cluster *cluster, const qn_info_list *infos, qn_bytes *parts,
                  qn_record_part *part);

// Within the cluster's edit, which frees the value. Null on failure.
void *qn_decode_part(qn_cluster *cluster, const qn_component_info *info, qn_bytes bytes);

// Makes the entity with the record's key just what that says, as an entity of `owner`'s.
bool qn_apply_record(qn_cluster *cluster, const qn_info_list *infos, qn_entity_record record,
                     uint32_t owner);

// The same for a spawn, which also adds the components that are required.
bool qn_apply_birth(qn_cluster *cluster, qn_entity_record record);

// Makes a link with data, or with `data` null without any.
bool qn_apply_link(qn_cluster *cluster, qn_entity source, const qn_component_info *relation,
                   qn_entity target, const qn_bytes *data);

// Sets a component, or with a null entity a resource.
bool qn_apply_value(qn_cluster *cluster, qn_entity entity, const qn_component_info *info,
                    qn_bytes bytes);

// Of its record, or for null of the resources'. It does not depend on the components' numbers.
bool qn_hash_entity(qn_cluster *cluster, qn_entity entity, uint64_t *hash);

#endif
