// A shard: a world that holds one part of a larger one, and copies of what lies near that part.
//
// Every shard runs the same program. Within a loop over entities that program is *local*: it
// differs from shard to shard. Everywhere else it is *common*, and all shards do the same. The core
// sees to it that local code can do nothing whose result depends on where the borders lie. It turns
// such a call into a posted change, or else refuses it. Moving bytes is left to the shard's owner.
// docs/internals/cluster.md has the design.
#ifndef QUOIN_WORLD_SHARD_SHARD_H
#define QUOIN_WORLD_SHARD_SHARD_H

#include "base/map.h"

#include <quoin/declare.h>
#include <quoin/encode.h>

// On a copy of another shard's entity. It hides the copy from matches, but not from variables and
// searches. A stub has no values, and is only the end of a link.
QN_COMPONENT(QuoinGhost, (bool, is_stub));

// Each entity has a key, which is the same in all shards. Those that common code spawns are counted
// from one, and the others are hashes with QN_KEY_BORN. A *name* is a key in the form of a handle.
// It is valid in every shard, and alive in none.
#define QN_KEY_BORN (UINT64_C(1) << 61)
#define QN_NAME_DEAD (UINT64_C(1) << 62)
#define QN_NAME (UINT64_C(1) << 63)
#define QN_KEY_BITS (QN_NAME_DEAD - 1)

enum {
    QN_SHARD_COMPONENTS = 4096
};

// What a shard notes of a component or a relation.
enum {
    QN_SHARD_SHARED = 1 << 0,      // ghosts have its values
    QN_SHARD_WRITTEN = 1 << 1,     // since the ghosts were last refreshed
    QN_SHARD_READ = 1 << 2,        // the open loop has read it of another entity than its own
    QN_SHARD_REFERS_FAR = 1 << 3,  // a value of this shard's refers to an entity that is not here
    QN_SHARD_CROSSES = 1 << 4,     // in any shard, a link joins entities that may have two owners
    QN_SHARD_TO_PLACELESS = 1 << 5 // likewise, one leads to an entity that all shards have
};

typedef enum qn_post_kind {
    QN_POST_SPAWN,
    QN_POST_SET,
    QN_POST_ADD,
    QN_POST_REMOVE,
    QN_POST_LINK,
    QN_POST_UNLINK, // of all, without a target
    QN_POST_CLEAR,
    QN_POST_DESPAWN,
} qn_post_kind;

// A change on its way to the entity's owner, who applies them by `turn` and then by `actor`.
typedef struct qn_post {
    qn_post_kind kind;
    bool is_common; // every shard posts it
    uint64_t turn;
    uint64_t actor; // the key of the entity whose row made it, or zero
    qn_entity entity;
    qn_entity target;
    const qn_value *values; // one, but for a spawn
    size_t value_count;
} qn_post;

typedef struct qn_shard qn_shard;

// Those that return false have refused. The first two are collective: all shards call them in the
// same order. The others are called with the lock held.
typedef struct qn_shard_calls {
    // Applies what has been posted, and with `ghosts` also brings the borders up to date.
    bool (*catch_up)(qn_shard *shard, bool ghosts);
    // Gives all shards' bytes, one after another. They last until the next call.
    bool (*gather)(qn_shard *shard, qn_bytes own, qn_bytes *all);
    bool (*post)(qn_shard *shard, const qn_world *world, const qn_post *post);
    qn_entity (*find)(qn_shard *shard, uint64_t key); // null if it is not here
} qn_shard_calls;

struct qn_shard {
    const qn_shard_calls *calls;
    qn_component space;
    double halo;
    qn_mutex lock;

    QN_VECTOR(uint64_t) keys;           // by slot; zero for a resource's entity
    qn_map far;                         // the keys of live entities that values here refer to
    uint8_t marks[QN_SHARD_COMPONENTS]; // by a component's place in the order registered
    bool has_posts;
    bool needs_ghosts; // for another reason than that a value was written

    // These are the same in all shards.
    uint64_t turn;    // counts the loops that common code has begun
    uint64_t spawned; // and the entities that it has spawned
    // Tells a loop from all others by its step, its system and its place there. So a loop that only
    // looks changes nothing for those of other systems.
    uint64_t occasion;
    uint64_t digest; // of what it has done since the shards last compared it

    const void *loop;    // the cursor of the one that is open
    bool is_divided;     // a parallel system runs
    bool is_compiled;    // the run is an update's or a summary's, and so calls no user's code
    bool has_left_early; // a loop did
    qn_error failure;    // the first refusal, which is for good
};

// Refuses a world that has what no shard can have, such as an observer.
QN_API qn_status qn_shard_check_world(qn_world *world);

// Makes a world at rest a shard, or with null an ordinary world again. QuoinGhost must be
// registered.
QN_API void qn_shard_attach(qn_world *world, qn_shard *shard);

// Null for an ordinary world.
QN_API qn_shard *qn_shard_of(const qn_world *world);

// As qn_fail, and the shard keeps the first as its failure. From any thread, without the lock.
QN_API qn_status qn_shard_refuse(const qn_world *world, const char *format, ...) QN_PRINTF(2, 3);

// Refuses to do `what` if the world is a shard.
QN_API qn_status qn_need_whole(const qn_world *world, const char *what);

// Whether the code that has this world is local.
QN_API bool qn_shard_is_local(const qn_world *world);

// Says whose row the code that follows works on.
QN_API void qn_shard_act_for(const qn_world *world, qn_entity entity);

// Zero for null, for a resource's entity, and for a handle that is not alive.
QN_API uint64_t qn_shard_key(const qn_world *world, qn_entity entity);

// Spreads each bit of both over the result.
QN_INLINE uint64_t qn_shard_mix(uint64_t hash, uint64_t next) {
    hash = (hash ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15) + next;
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

#endif
