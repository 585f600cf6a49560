#include "mpi/settle/posts.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/core/references.h"
#include "mpi/core/talk.h"
#include "mpi/settle/twins.h"

// A change is sent as this, and a piece with its value if it has one.
typedef struct post_head {
    uint64_t turn;
    uint64_t actor;
    uint64_t key;
    uint64_t target;
    uint32_t target_owner;
    uint16_t number; // of the component
    uint8_t kind;
    uint8_t flags;
} post_head;

enum {
    EARLY_BIRTHS = 1024
};

enum {
    POST_IS_COMMON = 1 << 0,
    POST_HAS_VALUE = 1 << 1
};

static bool write_posted_value(const qn_cluster *cluster, const qn_world *world,
                               const qn_component_info *info, const void *data, qn_buffer *out) {
    if (data == NULL || (info->type->traits & QN_TRAIT_ENTITIES) == 0) {
        return qn_append_value(world, info, data, out);
    }
    // The heap's blocks suit any type but an over-aligned one, so this finds its own place.
    const qn_type *type = info->type;
    char *block = qn_memory_zeroed(world, type->size + type->align);
    void *copy = block != NULL ? block + (0 - (uintptr_t)block) % type->align : NULL;
    bool written = copy != NULL && qn_value_copy(world, type, copy, data) == QN_OK;
    if (written) {
        written = qn_name_references(cluster, type, copy) ? qn_append_value(world, info, copy, out)
                                                          : qn_refuse_reference(world, info);
        qn_value_free(world, type, copy);
    }
    qn_memory_free(world, block);
    return written;
}

static bool keep_birth(qn_cluster *cluster, const qn_world *world, const qn_post *post) {
    const uint64_t key = post->entity & QN_KEY_BITS;
    qn_buffer *out = &cluster->births;
    const size_t first = out->length;
    qn_append_u64(out, key);
    const size_t start = out->length;
    // A binding may list the values in another order on each rank, so their hashes are added up.
    uint64_t digest = 0;
    for (size_t i = 0; i < post->value_count; i++) {
        const uint32_t number = qn_map_get(&cluster->numbers, post->values[i].component.id);
        const size_t part = out->length;
        qn_append_varint(out, number);
        if (!write_posted_value(cluster, world, cluster->infos.items[number], post->values[i].data,
                                out)) {
            return false;
        }
        digest += qn_bytes_hash((qn_bytes){out->data + part, out->length - part}, 0);
    }
    if (!qn_close_piece(out, start)) {
        return false;
    }
    if (post->is_common) {
        cluster->shard.digest = qn_shard_mix(cluster->shard.digest, digest);
        out->length = qn_first_owner(cluster, key) == cluster->rank ? out->length : first;
        return true;
    }
    if (qn_map_get(&cluster->unborn, key) != QN_NO_INDEX) {
        qn_fail(world, QN_ERROR_STATE,
                "in a cluster, a loop must act for each of its entities only once");
        return false;
    }
    if (!qn_cluster_reserve_map(cluster, &cluster->unborn, 1)) {
        return false;
    }
    qn_map_put(&cluster->unborn, key, 0);
    return true;
}

// Gives the key of a handle or a name, and its owner as far as this rank knows.
static bool locate(qn_cluster *cluster, const qn_world *world, qn_entity entity, uint64_t *key,
                   uint32_t *owner) {
    if ((entity & QN_NAME) == 0) {
        if (!qn_has_key(cluster, entity)) {
            qn_fail(world, QN_ERROR_DEAD,
                    "in a cluster, a change cannot name a resource's entity, or a handle that has "
                    "ended");
            return false;
        }
        *key = qn_key_of(cluster, entity);
        *owner = qn_owner_of(cluster, entity);
        return true;
    }
    *key = entity & QN_KEY_BITS;
    if (*key > cluster->settled && *key < QN_KEY_BORN) {
        *owner = qn_first_owner(cluster, *key);
        return true;
    }
    if (qn_map_get(&cluster->unborn, *key) != QN_NO_INDEX) {
        *owner = cluster->rank;
        return true;
    }
    if (!qn_index_all(cluster)) {
        return false;
    }
    const qn_entity found = qn_find_key(cluster, *key);
    const bool is_known = found != 0 && !qn_is_stub(cluster, found);
    *owner = is_known ? qn_owner_of(cluster, found) : QN_HOLDER_UNKNOWN;
    return true;
}

// What a change does, wherever it came from.
static uint64_t hash_of_change(const post_head *head, qn_bytes value) {
    uint64_t seed = qn_shard_mix(head->key, head->target);
    return qn_bytes_hash(value, qn_shard_mix(seed, qn_pair(head->number, head->kind)));
}

static bool send_post(qn_cluster *cluster, uint32_t rank, const post_head *head) {
    qn_buffer *posts = &cluster->peers[rank].posts;
    return qn_append(posts, head, sizeof *head) &&
           qn_append(posts, cluster->scratch.data, cluster->scratch.length);
}

static bool route_post(qn_cluster *cluster, const post_head *head, uint32_t owner) {
    if ((head->flags & POST_IS_COMMON) != 0) {
        const uint64_t hash = hash_of_change(head, qn_bytes_of(&cluster->scratch));
        cluster->shard.digest = qn_shard_mix(cluster->shard.digest, hash);
        return owner != cluster->rank || send_post(cluster, owner, head);
    }
    if (owner != QN_HOLDER_UNKNOWN) {
        return send_post(cluster, owner, head);
    }
    // Nobody here knows where that entity is, so its owner must pick the change out.
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        if (!send_post(cluster, rank, head)) {
            return false;
        }
    }
    return true;
}

static bool apply_births(qn_cluster *cluster) {
    for (qn_bytes left = qn_bytes_of(&cluster->births); left.length > 0;) {
        qn_entity_record record;
        if (!qn_take_record(cluster, &left, &record) || !qn_apply_birth(cluster, record)) {
            return false;
        }
        if (cluster->is_tangled && !qn_note_key(cluster, record.key)) {
            return false;
        }
    }
    qn_trim_buffer(&cluster->births);
    return true;
}

// A script's population would otherwise lie in records and in tables at once. The count of spawns
// says when, so the same entities are alive whatever the number of ranks.
static bool spawn_early(qn_cluster *cluster, const qn_world *world, const qn_post *post) {
    if (!post->is_common || cluster->shard.spawned % EARLY_BIRTHS != 0 || qn_is_deferred(world)) {
        return true;
    }
    qn_world_flush(world);
    qn_shard_attach(cluster->world, NULL);
    const bool spawned = apply_births(cluster);
    qn_shard_attach(cluster->world, &cluster->shard);
    cluster->shard.needs_ghosts = true;
    return spawned;
}

bool qn_keep_post(qn_cluster *cluster, const qn_world *world, const qn_post *post) {
    if (!qn_learn_components(cluster)) {
        return false;
    }
    if (post->kind == QN_POST_SPAWN) {
        return keep_birth(cluster, world, post) && spawn_early(cluster, world, post);
    }
    post_head head = {.turn = post->turn,
                      .actor = post->actor,
                      .kind = (uint8_t)post->kind,
                      .flags = post->is_common ? POST_IS_COMMON : 0};
    uint32_t owner = 0;
    if (!locate(cluster, world, post->entity, &head.key, &owner) ||
        (post->target != 0 &&
         !locate(cluster, world, post->target, &head.target, &head.target_owner))) {
        return false;
    }
    cluster->scratch.length = 0;
    const qn_value *value = post->values;
    if (value != NULL) {
        head.number = (uint16_t)qn_map_get(&cluster->numbers, value->component.id);
    }
    if (value != NULL && (post->kind == QN_POST_SET || value->data != NULL)) {
        head.flags |= POST_HAS_VALUE;
        if (!write_posted_value(cluster, world, cluster->infos.items[head.number], value->data,
                                &cluster->scratch)) {
            return false;
        }
    }
    return route_post(cluster, &head, owner);
}

typedef struct received_post {
    post_head head;
    qn_bytes value;
} received_post;

typedef QN_VECTOR(received_post) post_list;

// The sort is stable, and all the posts of one actor come from one rank, so they keep their order.
static int compare_posts(const void *a, const void *b, void *context) {
    (void)context;
    const post_head *first = &((const received_post *)a)->head;
    const post_head *second = &((const received_post *)b)->head;
    if (first->turn != second->turn) {
        return first->turn < second->turn ? -1 : 1;
    }
    if (first->actor != second->actor) {
        return first->actor < second->actor ? -1 : 1;
    }
    return (second->flags & POST_IS_COMMON) - (first->flags & POST_IS_COMMON);
}

static bool list_posts(const qn_cluster *cluster, post_list *posts) {
    qn_bytes left = qn_bytes_of(&cluster->received);
    while (left.length > 0) {
        received_post post = {0};
        memcpy(&post.head, qn_bytes_take(&left, sizeof post.head), sizeof post.head);
        if ((post.head.flags & POST_HAS_VALUE) != 0) {
            qn_take_piece(&left, &post.value);
        }
        if (!qn_vector_push(cluster->world, posts, post)) {
            return false;
        }
    }
    if (!qn_vector_reserve(cluster->world, posts, 2 * (size_t)posts->count + 1)) {
        return false;
    }
    qn_sorter sorter = {sizeof(received_post), compare_posts, NULL, posts->items + posts->count};
    qn_sort(&sorter, posts->items, posts->count);
    return true;
}

// Changes without an actor come in the order of the ranks and their rows. So two that are aimed at
// one value must say the same. `earlier` leads from a value to the first of them.
static bool check_order_is_free(qn_cluster *cluster, const post_list *posts, uint32_t index,
                                qn_map *earlier) {
    const received_post *post = &posts->items[index];
    const post_head *head = &post->head;
    if (head->actor != 0 || (head->flags & POST_IS_COMMON) != 0 || head->kind == QN_POST_DESPAWN) {
        return true;
    }
    const uint64_t place = qn_shard_mix(qn_shard_mix(head->turn, head->key), head->number);
    const uint32_t first = qn_map_get(earlier, place);
    if (first == QN_NO_INDEX && head->kind != QN_POST_CLEAR) {
        if (!qn_cluster_reserve_map(cluster, earlier, 1)) {
            return false;
        }
        qn_map_put(earlier, place, index);
        return true;
    }
    if (first != QN_NO_INDEX &&
        hash_of_change(head, post->value) ==
            hash_of_change(&posts->items[first].head, posts->items[first].value)) {
        return true;
    }
    return qn_cluster_refuse(
        cluster,
        "in a cluster, the order of changes to one entity's %s is open, as they "
        "were not made for an entity; make them within a loop, after "
        "qn_cluster_act_for",
        head->kind == QN_POST_CLEAR ? "components" : cluster->infos.items[head->number]->name);
}

static bool apply_unlink(qn_cluster *cluster, qn_entity source, const post_head *head) {
    const qn_component relation = cluster->infos.items[head->number]->component;
    if (head->target == 0) {
        return qn_unlink_all_id(cluster->world, source, relation) == QN_OK;
    }
    const qn_entity target = qn_find_key(cluster, head->target);
    return target == 0 || qn_unlink_id(cluster->world, source, relation, target) == QN_OK;
}

static bool apply_posted_link(qn_cluster *cluster, qn_entity source, const received_post *post) {
    const post_head *head = &post->head;
    const qn_entity target = qn_need_end(cluster, head->target, head->target_owner);
    if (target != 0 && qn_is_stub(cluster, target) && head->target_owner != QN_HOLDER_UNKNOWN) {
        cluster->holders.items[qn_entity_slot(target)] = head->target_owner | QN_HOLDER_STUB;
    }
    const qn_bytes *data = (head->flags & POST_HAS_VALUE) != 0 ? &post->value : NULL;
    return target != 0 &&
           qn_apply_link(cluster, source, cluster->infos.items[head->number], target, data);
}

static bool apply_post(qn_cluster *cluster, const received_post *post) {
    const qn_entity entity = qn_find_key(cluster, post->head.key);
    if (entity == 0 || !qn_is_own(cluster, entity)) {
        return true;
    }
    const qn_component_info *info = cluster->infos.items[post->head.number];
    switch ((qn_post_kind)post->head.kind) {
    case QN_POST_SET:
        return qn_apply_value(cluster, entity, info, post->value);
    case QN_POST_ADD:
        return qn_add_id(cluster->world, entity, info->component) == QN_OK;
    case QN_POST_REMOVE:
        return qn_remove_id(cluster->world, entity, info->component) == QN_OK;
    case QN_POST_LINK:
        return apply_posted_link(cluster, entity, post);
    case QN_POST_UNLINK:
        return apply_unlink(cluster, entity, &post->head);
    case QN_POST_CLEAR:
        return qn_clear(cluster->world, entity) == QN_OK;
    default:
        assert(post->head.kind == QN_POST_DESPAWN);
        return qn_vector_push(cluster->world, &cluster->dying, entity);
    }
}

static bool apply_received_posts(qn_cluster *cluster) {
    post_list posts = {0};
    qn_map earlier = {0};
    bool applied = list_posts(cluster, &posts) && (posts.count == 0 || qn_index_all(cluster));
    for (uint32_t i = 0; i < posts.count && applied; i++) {
        applied = check_order_is_free(cluster, &posts, i, &earlier) &&
                  apply_post(cluster, &posts.items[i]);
    }
    qn_vector_free(cluster->world, &posts);
    qn_map_free(qn_cluster_heap(cluster), &earlier);
    return applied;
}

bool qn_deliver_posts(qn_cluster *cluster) {
    if (!apply_births(cluster)) {
        return false;
    }
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        qn_peer_rank *peer = &cluster->peers[rank];
        const qn_buffer empty = peer->out;
        peer->out = peer->posts;
        peer->posts = empty;
    }
    qn_drop_posts(cluster);
    return qn_exchange(cluster) && apply_received_posts(cluster);
}

void qn_drop_posts(qn_cluster *cluster) {
    qn_trim_buffer(&cluster->births);
    qn_map_clear(&cluster->unborn);
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        qn_trim_buffer(&cluster->peers[rank].posts);
    }
    cluster->settled = cluster->shard.spawned;
    cluster->shard.has_posts = false;
}
