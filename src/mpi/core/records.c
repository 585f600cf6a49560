#include "mpi/core/records.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"

enum {
    USUAL_VALUE = 64 // bytes
};

static bool can_encode(const qn_component_info *info) {
    return !info->is.transient && (info->type->traits & (QN_TRAIT_OPAQUE | QN_TRAIT_UNIQUE)) == 0;
}

bool qn_append_value(const qn_world *world, const qn_component_info *info, const void *value,
                     qn_buffer *out) {
    if (!can_encode(info)) {
        qn_fail(world, QN_ERROR_INVALID,
                "%s cannot move between the ranks of a cluster, since it is transient, cannot be "
                "copied or does not list its fields",
                info->name);
        return false;
    }
    value = value != NULL ? value : info->type->defaults;
    const size_t start = out->length;
    size_t length = USUAL_VALUE;
    size_t room = 0;
    while (length > room) {
        if (!qn_buffer_reserve(out, length)) {
            return false;
        }
        room = out->capacity - start;
        length = qn_value_encode(info->type, value, out->data + start, room);
    }
    out->length += length;
    return qn_close_piece(out, start);
}

static bool write_links(const qn_cluster *cluster, qn_entity entity, const qn_component_info *info,
                        qn_buffer *out) {
    const size_t start = out->length;
    for (qn_walk link = qn_targets_id(cluster->world, entity, info->component);
         qn_walk_next(&link);) {
        if (info->is.symmetric || !qn_has_key(cluster, link.entity)) {
            return qn_cluster_refuse(cluster,
                                     "in a cluster, %s can neither be symmetric nor lead to a "
                                     "resource's entity",
                                     info->name);
        }
        if (!qn_append_u64(out, qn_key_of(cluster, link.entity)) ||
            !qn_append_value(cluster->world, info, link.data, out)) {
            return false;
        }
    }
    return qn_close_piece(out, start);
}

static bool write_part(const qn_cluster *cluster, qn_entity entity, uint32_t number,
                       qn_buffer *out) {
    const qn_component_info *info = cluster->infos.items[number];
    qn_append_varint(out, number);
    if (info->is.relation) {
        return write_links(cluster, entity, info, out);
    }
    const void *value = qn_get_id(cluster->world, entity, info->component, info->type->size);
    return qn_append_value(cluster->world, info, value, out);
}

// No entity has more than all components, and there are no more resources.
static bool reserve_listed(qn_cluster *cluster) {
    return qn_vector_reserve(cluster->world, &cluster->listed, cluster->infos.count);
}

static bool list_components(qn_cluster *cluster, qn_entity entity) {
    if (!reserve_listed(cluster)) {
        return false;
    }
    cluster->listed.count = (uint32_t)qn_components_of(
        cluster->world, entity, cluster->listed.items, cluster->listed.capacity);
    return true;
}

static bool ghosts_have(const qn_cluster *cluster, uint32_t number) {
    const qn_component_info *info = cluster->infos.items[number];
    return info->is.relation || info->is.hides || (info->type->size == 0 && !info->is.transient) ||
           (cluster->shard.marks[number] & QN_SHARD_SHARED) != 0;
}

bool qn_write_record(qn_cluster *cluster, qn_entity entity, bool for_ghost, qn_buffer *out) {
    if (!list_components(cluster, entity) || !qn_append_u64(out, qn_key_of(cluster, entity))) {
        return false;
    }
    const size_t start = out->length;
    for (uint32_t i = 0; i < cluster->listed.count; i++) {
        const uint32_t number = qn_map_get(&cluster->numbers, cluster->listed.items[i].id);
        if ((!for_ghost || ghosts_have(cluster, number)) &&
            !write_part(cluster, entity, number, out)) {
            return false;
        }
    }
    return qn_close_piece(out, start);
}

bool qn_write_resources(qn_cluster *cluster, qn_buffer *out) {
    if (!reserve_listed(cluster) || !qn_append_u64(out, 0)) {
        return false;
    }
    const size_t start = out->length;
    const size_t count =
        qn_resources(cluster->world, cluster->listed.items, cluster->listed.capacity);
    for (size_t i = 0; i < count; i++) {
        const qn_component resource = cluster->listed.items[i];
        const uint32_t number = qn_map_get(&cluster->numbers, resource.id);
        // The others are each rank's own business, as a file or a window is.
        if (can_encode(cluster->infos.items[number]) &&
            !write_part(cluster, qn_resource_entity_id(cluster->world, resource), number, out)) {
            return false;
        }
    }
    return qn_close_piece(out, start);
}

static bool refuse_damaged(const qn_cluster *cluster) {
    qn_fail(cluster->world, QN_ERROR_INVALID, "an entity's record is damaged");
    return false;
}

bool qn_take_record(const qn_cluster *cluster, qn_bytes *left, qn_entity_record *record) {
    return (qn_take_u64(left, &record->key) && record->key <= QN_KEY_BITS &&
            qn_take_piece(left, &record->parts)) ||
           refuse_damaged(cluster);
}

bool qn_take_part(const qn_cluster *cluster, const qn_info_list *infos, qn_bytes *parts,
                  qn_record_part *part) {
    const uint8_t *start = parts->data;
    uint64_t number = 0;
    if (!qn_take_varint(parts, &number) || number >= infos->count || infos->items[number] == NULL ||
        !qn_take_piece(parts, &part->value)) {
        return refuse_damaged(cluster);
    }
    part->info = infos->items[number];
    part->whole = (qn_bytes){start, (size_t)(parts->data - start)};
    return true;
}

void *qn_decode_part(qn_cluster *cluster, const qn_component_info *info, qn_bytes bytes) {
    void *value = qn_replica_make_value(&cluster->edit, info->type, NULL);
    if (value == NULL || qn_value_decode(cluster->world, info->type, value, &bytes) != QN_OK) {
        return NULL;
    }
    return value;
}

// Frees the values that were read, and commits the edit if one is open and all has gone well.
static bool end_edit(qn_cluster *cluster, bool succeeded) {
    qn_replica_edit *edit = &cluster->edit;
    if (succeeded && edit->edit != NULL) {
        bool applied = false;
        succeeded = qn_replica_commit(edit, NULL, NULL, &applied) == QN_OK;
    } else {
        qn_replica_cancel(edit);
    }
    qn_arena_reset(&edit->arena);
    return succeeded;
}

bool qn_apply_link(qn_cluster *cluster, qn_entity source, const qn_component_info *relation,
                   qn_entity target, const qn_bytes *data) {
    const void *value = data != NULL ? qn_decode_part(cluster, relation, *data) : NULL;
    return end_edit(cluster, (data == NULL || value != NULL) &&
                                 qn_link_id(cluster->world, source, relation->component, target,
                                            relation->type->size, value) == QN_OK);
}

bool qn_apply_value(qn_cluster *cluster, qn_entity entity, const qn_component_info *info,
                    qn_bytes bytes) {
    const void *value = qn_decode_part(cluster, info, bytes);
    qn_status status = QN_ERROR_INVALID;
    if (value != NULL && entity != 0) {
        status = qn_set_id(cluster->world, entity, info->component, info->type->size, value);
    } else if (value != NULL) {
        status = qn_set_resource_id(cluster->world, info->component, info->type->size, value);
    }
    return end_edit(cluster, status == QN_OK);
}

// Gathers the record's values for the edit, and says whether it has links too.
static bool read_values(qn_cluster *cluster, const qn_info_list *infos, qn_bytes parts,
                        bool *has_links) {
    qn_replica_next_entity(&cluster->edit);
    while (parts.length > 0) {
        qn_record_part part;
        if (!qn_take_part(cluster, infos, &parts, &part)) {
            return false;
        }
        if (part.info->is.relation) {
            *has_links = true;
            continue;
        }
        qn_value value = {part.info->component, part.info->type->size,
                          qn_decode_part(cluster, part.info, part.value)};
        if (value.data == NULL || !qn_replica_set(&cluster->edit, value)) {
            return false;
        }
    }
    return true;
}

// What the edit sets as well stays.
static bool remove_old_values(qn_cluster *cluster, qn_entity entity) {
    if (!list_components(cluster, entity)) {
        return false;
    }
    for (uint32_t i = 0; i < cluster->listed.count; i++) {
        if (!qn_replica_remove(&cluster->edit, cluster->listed.items[i])) {
            return false;
        }
    }
    return true;
}

static bool edit_values(qn_cluster *cluster, qn_entity *entity, uint32_t owner) {
    static const QuoinGhost ghost = {false};
    qn_replica_edit *edit = &cluster->edit;
    if (owner != cluster->rank &&
        !qn_replica_set(edit, (qn_value){QN_ID(QuoinGhost), sizeof ghost, &ghost})) {
        return false;
    }
    if (*entity != 0 && !remove_old_values(cluster, *entity)) {
        return false;
    }
    *entity = *entity != 0 ? *entity : qn_edit_spawn(edit->edit);
    return *entity != 0 &&
           qn_edit_entity(edit->edit, *entity, edit->values.items, edit->values.count,
                          edit->removed.items, edit->removed.count) == QN_OK &&
           qn_edit_exactly(edit->edit, *entity, (qn_component){0}) == QN_OK;
}

static bool apply_links(qn_cluster *cluster, qn_entity source, qn_record_part part) {
    while (part.value.length > 0) {
        qn_entity_record link;
        if (!qn_take_record(cluster, &part.value, &link)) {
            return false;
        }
        qn_entity target = link.key != 0 ? qn_need_end(cluster, link.key, QN_HOLDER_UNKNOWN) : 0;
        if ((link.key == 0 && !refuse_damaged(cluster)) || target == 0 ||
            !qn_apply_link(cluster, source, part.info, target, &link.parts)) {
            return false;
        }
    }
    return true;
}

bool qn_apply_record(qn_cluster *cluster, const qn_info_list *infos, qn_entity_record record,
                     uint32_t owner) {
    if (record.key == 0) {
        return refuse_damaged(cluster);
    }
    qn_entity entity = qn_find_key(cluster, record.key);
    if (entity != 0 && qn_is_own(cluster, entity)) {
        return qn_refuse_twins(cluster);
    }
    if (entity != 0 && !qn_cut_own_links(cluster, entity)) {
        return false;
    }
    bool has_links = false;
    bool edited = qn_replica_begin(&cluster->edit) &&
                  read_values(cluster, infos, record.parts, &has_links) &&
                  edit_values(cluster, &entity, owner);
    if (!end_edit(cluster, edited) || !qn_enter_entity(cluster, entity, record.key, owner)) {
        return false;
    }
    while (has_links && record.parts.length > 0) {
        qn_record_part part;
        if (!qn_take_part(cluster, infos, &record.parts, &part) ||
            (part.info->is.relation && !apply_links(cluster, entity, part))) {
            return false;
        }
    }
    return true;
}

bool qn_apply_birth(qn_cluster *cluster, qn_entity_record record) {
    const qn_replica_edit *edit = &cluster->edit;
    bool has_links = false;
    qn_entity entity = 0;
    if (read_values(cluster, &cluster->infos, record.parts, &has_links)) {
        entity = qn_spawn_values(cluster->world, edit->values.items, edit->values.count);
    }
    return end_edit(cluster, entity != 0) &&
           qn_enter_entity(cluster, entity, record.key, cluster->rank);
}

bool qn_hash_entity(qn_cluster *cluster, qn_entity entity, uint64_t *hash) {
    qn_buffer *out = &cluster->scratch;
    out->length = 0;
    if (entity != 0 ? !qn_write_record(cluster, entity, false, out)
                    : !qn_write_resources(cluster, out)) {
        return false;
    }
    qn_bytes bytes = qn_bytes_of(out);
    qn_entity_record record;
    if (!qn_take_record(cluster, &bytes, &record)) {
        return false;
    }
    *hash = qn_shard_mix(0, record.key);
    while (record.parts.length > 0) {
        qn_record_part part;
        if (!qn_take_part(cluster, &cluster->infos, &record.parts, &part)) {
            return false;
        }
        *hash = qn_bytes_hash(part.value, qn_shard_mix(*hash, part.info->component.id));
    }
    return true;
}
