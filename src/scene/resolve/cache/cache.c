#include "scene/resolve/cache/cache.h"
#include "scene/file/read.h"
#include "sdk/origin.h"

#include <xxhash.h>

struct qn_file_cache {
    qn_attachment attachment;
    qn_scene scene;
    QN_VECTOR(qn_cached_file *) files;
    qn_map by_identity; // by its low half
    qn_map by_name;     // by its hash
};

static void release_file(const qn_world *world, qn_cached_file *file) {
    if (--file->users > 0) {
        return;
    }
    for (uint32_t i = 0; i < file->types.count; i++) {
        qn_type_destroy(world, file->types.items[i].written);
        qn_type_destroy(world, file->types.items[i].actual);
    }
    qn_heap_free(qn_world_heap(world), file->types.items);
    qn_arena_free(qn_world_heap(world), &file->memory);
    qn_heap_free(qn_world_heap(world), file);
}

static void release(const qn_world *world, qn_attachment *attachment) {
    qn_file_cache *cache = (qn_file_cache *)attachment;
    for (uint32_t i = 0; i < cache->files.count; i++) {
        release_file(world, cache->files.items[i]);
    }
    qn_heap_free(qn_world_heap(world), cache->files.items);
    qn_map_free(qn_world_heap(world), &cache->by_identity);
    qn_map_free(qn_world_heap(world), &cache->by_name);
    qn_heap_free(qn_world_heap(world), cache);
}

// Nothing in a cache depends on the world's entities.
static void ignore_load(const qn_world *world, qn_attachment *attachment) {
    (void)world;
    (void)attachment;
}

qn_cache_session qn_cache_begin(const qn_world *world, qn_scene scene) {
    for (const qn_attachment *each = *qn_attachments(world); each != NULL; each = each->next) {
        const qn_file_cache *cache = (const qn_file_cache *)each;
        if (each->release == release && cache->scene.record == scene.record) {
            return (qn_cache_session){.old = cache};
        }
    }
    return (qn_cache_session){0};
}

// Frees the caches of `replaced` and of scenes that have gone, and all but the `most` latest.
static void sweep(const qn_world *world, qn_scene replaced, size_t most) {
    size_t kept = 0;
    qn_attachment **place = qn_attachments(world);
    while (*place != NULL) {
        qn_attachment *each = *place;
        if (each->release == release) {
            const qn_entity record = ((const qn_file_cache *)each)->scene.record;
            if (record == replaced.record || !qn_alive(world, record) || kept == most) {
                *place = each->next;
                release(world, each);
                continue;
            }
            kept++;
        }
        place = &each->next;
    }
}

void qn_cache_end(const qn_world *world, qn_cache_session *session, qn_scene scene) {
    qn_file_cache *made = session->made;
    *session = (qn_cache_session){0};
    if (made != NULL && !qn_alive(world, scene.record)) {
        release(world, &made->attachment);
        made = NULL;
    }
    sweep(world, scene, made != NULL ? QN_CACHED_SCENES - 1 : QN_CACHED_SCENES);
    if (made != NULL) {
        made->scene = scene;
        made->attachment.next = *qn_attachments(world);
        *qn_attachments(world) = &made->attachment;
    }
}

static bool is_same(qn_file_identity a, qn_file_identity b) {
    return a.low == b.low && a.high == b.high;
}

qn_cached_file *qn_cache_find(const qn_cache_session *session, qn_file_identity identity) {
    if (session->old == NULL) {
        return NULL;
    }
    const uint32_t index = qn_map_get(&session->old->by_identity, identity.low);
    if (index == QN_NO_INDEX) {
        return NULL;
    }
    qn_cached_file *file = session->old->files.items[index];
    return is_same(file->content.identity, identity) ? file : NULL;
}

qn_cached_file *qn_cache_find_former(const qn_cache_session *session, const char *name) {
    if (session->old == NULL) {
        return NULL;
    }
    const uint32_t index = qn_map_get(&session->old->by_name, qn_hash_text(name, strlen(name)));
    return index != QN_NO_INDEX ? session->old->files.items[index] : NULL;
}

qn_file_content qn_cache_identify(qn_cache_session *session, const qn_source *source) {
    // What is unread of a GLB file decides how much of it the record's hash covers.
    const XXH128_hash_t bits = XXH3_128bits_withSeed(source->text, source->length, source->unread);
    const qn_file_identity identity = {bits.low64, bits.high64};
    const qn_cached_file *cached = qn_cache_find(session, identity);
    if (cached != NULL) {
        return cached->content;
    }
    if (session->last.hash == 0 || !is_same(session->last.identity, identity)) {
        session->last = (qn_file_content){identity, qn_source_content_hash(source)};
    }
    return session->last;
}

// Makes sure that the new cache can take one more file.
static bool reserve_file(qn_load *load, qn_cache_session *session) {
    if (session->made == NULL) {
        session->made = qn_load_resize(load, NULL, sizeof *session->made);
        if (session->made == NULL) {
            return false;
        }
        *session->made =
            (qn_file_cache){.attachment = {.on_loaded = ignore_load, .release = release}};
    }
    qn_file_cache *cache = session->made;
    const size_t needed = (size_t)cache->files.count + 1;
    return qn_load_reserve(load, &cache->files, needed) &&
           qn_load_allocated(load, qn_map_reserve(load->heap, &cache->by_identity, needed)) &&
           qn_load_allocated(load, qn_map_reserve(load->heap, &cache->by_name, needed));
}

static void put_file(qn_file_cache *cache, qn_cached_file *file) {
    file->users++;
    qn_map_put(&cache->by_identity, file->content.identity.low, cache->files.count);
    qn_map_put(&cache->by_name, file->name_hash, cache->files.count);
    cache->files.items[cache->files.count++] = file;
}

bool qn_cache_add(qn_load *load, qn_cache_session *session, qn_cached_file *file) {
    if (!reserve_file(load, session)) {
        return false;
    }
    put_file(session->made, file);
    return true;
}

qn_cached_file *qn_cache_add_new(qn_load *load, qn_cache_session *session, const char *name,
                                 qn_file_content content) {
    qn_cached_file *file =
        reserve_file(load, session) ? qn_load_resize(load, NULL, sizeof *file) : NULL;
    if (file != NULL) {
        *file = (qn_cached_file){.content = content, .name_hash = qn_hash_text(name, strlen(name))};
        put_file(session->made, file);
    }
    return file;
}
