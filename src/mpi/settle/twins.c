#include "mpi/settle/twins.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/talk.h"

enum {
    KEYS_A_ROUND = 1 << 17 // of all ranks, so that none holds the keys of the whole world
};

bool qn_note_key(qn_cluster *cluster, uint64_t key) {
    return key < QN_KEY_BORN || cluster->size == 1 || qn_append_u64(&cluster->unchecked, key);
}

bool qn_note_all_keys(qn_cluster *cluster) {
    QN_FOR_ENTITIES(entity, cluster) {
        if (qn_is_own(cluster, entity) && !qn_note_key(cluster, qn_key_of(cluster, entity))) {
            return false;
        }
    }
    return true;
}

static bool owns_any(const qn_cluster *cluster, qn_bytes keys) {
    for (uint64_t key = 0; qn_take_u64(&keys, &key);) {
        const qn_entity entity = qn_find_key(cluster, key);
        if (entity != 0 && qn_is_own(cluster, entity)) {
            return true;
        }
    }
    return false;
}

bool qn_check_noted_keys(qn_cluster *cluster) {
    const size_t most = (KEYS_A_ROUND / cluster->size + 1) * sizeof(uint64_t);
    qn_bytes left = qn_bytes_of(&cluster->unchecked);
    bool has_more = cluster->size > 1;
    while (has_more) {
        const size_t length = QN_MIN(left.length, most);
        const qn_bytes round = {length > 0 ? qn_bytes_take(&left, length) : NULL, length};
        if (!qn_gather(cluster, round)) {
            return false;
        }
        has_more = false;
        for (uint32_t rank = 0; rank < cluster->size; rank++) {
            const qn_bytes keys = qn_received_from(cluster, rank);
            if (rank != cluster->rank && owns_any(cluster, keys)) {
                return qn_refuse_twins(cluster);
            }
            has_more |= keys.length == most;
        }
    }
    qn_trim_buffer(&cluster->unchecked);
    return true;
}
