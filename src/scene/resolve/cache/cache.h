// The trees of a scene's files, kept so that a reload parses only what has changed.
//
// A tree is used only for content that is seen to be the same, so the cache is right whatever a
// checkpoint or a snapshot has done to the scene's record. It is no part of the world's state, and
// a reload without it has the same result.
//
// A cached tree goes through the same steps as a parsed one, so whatever crosses files is worked
// out afresh: references, overrides, renames and types. It differs in one way. A component of plain
// bytes is a QN_DOC_VALUE, which has been read already; see values.h.
#ifndef QUOIN_SCENE_RESOLVE_CACHE_CACHE_H
#define QUOIN_SCENE_RESOLVE_CACHE_CACHE_H

#include "scene/parse/node.h"
#include "scene/resolve/cache/profile.h"

// How many scenes of a world have a cache: those that were last loaded or reloaded.
#define QN_CACHED_SCENES 8

// A scene that nests nothing has no cache unless its file has so many bytes.
#define QN_LEAST_CACHED_BYTES (1 << 16)

// What tells a file's bytes from any others. It is much quicker to find than the record's hash.
typedef struct qn_file_identity {
    uint64_t low;
    uint64_t high;
} qn_file_identity;

typedef struct qn_file_content {
    qn_file_identity identity;
    uint64_t hash; // as the record has it
} qn_file_content;

// The types by which a file's values of one component were read; see qn_type_pair.
typedef struct qn_cached_type {
    const qn_type *written;
    const qn_type *actual;
} qn_cached_type;

// It never changes once it is made, so two caches may share it.
typedef struct qn_cached_file {
    qn_file_content content;
    uint64_t name_hash;
    qn_text_profile profile;
    qn_doc_node root;
    size_t value_count; // as the limit on nested files counts them; zero if it was not nested
    QN_VECTOR(qn_cached_type) types;
    qn_arena memory;
    uint32_t users;
} qn_cached_file;

typedef struct qn_file_cache qn_file_cache;

// What one load or reload takes from the cache, and leaves for the next.
typedef struct qn_cache_session {
    const qn_file_cache *old; // either may be null
    qn_file_cache *made;
    qn_file_content last; // of the file that was last looked at, which is often looked at again
    bool misfit;          // a cached value cannot be used, so the files must be parsed after all
} qn_cache_session;

// The scene may be null.
qn_cache_session qn_cache_begin(const qn_world *world, qn_scene scene);

// What was made becomes the scene's cache, unless the scene is null. The caches of scenes that have
// gone are freed.
void qn_cache_end(const qn_world *world, qn_cache_session *session, qn_scene scene);

// For a source that has just been opened.
qn_file_content qn_cache_identify(qn_cache_session *session, const qn_source *source);

// From the old cache, or null.
qn_cached_file *qn_cache_find(const qn_cache_session *session, qn_file_identity identity);

// From the old cache, what the file of that name may have held before. It may be null.
qn_cached_file *qn_cache_find_former(const qn_cache_session *session, const char *name);

// Adds an empty file to the new cache, for the caller to fill. Null on failure.
qn_cached_file *qn_cache_add_new(qn_load *load, qn_cache_session *session, const char *name,
                                 qn_file_content content);

// Has the new cache share a file of the old one.
bool qn_cache_add(qn_load *load, qn_cache_session *session, qn_cached_file *file);

#endif
