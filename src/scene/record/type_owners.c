#include "scene/record/type_owners.h"

#include "sdk/origin.h"

#include <xxhash.h>

typedef struct type_owners {
    qn_attachment attachment;
    QN_VECTOR(qn_type_owner) all;
} type_owners;

static void ignore_load(const qn_world *world, qn_attachment *attachment) {
    (void)world;
    (void)attachment;
}

static void release_owners(const qn_world *world, qn_attachment *attachment) {
    qn_heap_free(qn_world_heap(world), ((type_owners *)attachment)->all.items);
    qn_heap_free(qn_world_heap(world), attachment);
}

// Null until a scene defines a type.
static type_owners *owners_of(const qn_world *world) {
    qn_attachment *attachment = *qn_attachments(world);
    while (attachment != NULL && attachment->release != release_owners) {
        attachment = attachment->next;
    }
    return (type_owners *)attachment;
}

uint64_t qn_owner_of_path(const char *path) {
    // The seed keeps a text from passing for the path that it spells.
    return XXH3_64bits_withSeed(path, strlen(path), 1);
}

bool qn_type_is_owned_by(const qn_world *world, qn_type_owner owner) {
    const type_owners *owners = owners_of(world);
    if (owners == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < owners->all.count; i++) {
        const qn_type_owner *known = &owners->all.items[i];
        if (known->component == owner.component && known->file == owner.file) {
            return true;
        }
    }
    return false;
}

bool qn_type_owners_reserve(qn_load *load, size_t count) {
    type_owners *owners = owners_of(load->world);
    if (owners == NULL) {
        owners = qn_load_resize(load, NULL, sizeof *owners);
        if (owners == NULL) {
            return false;
        }
        qn_attachment **first = qn_attachments(load->world);
        *owners = (type_owners){.attachment = {*first, ignore_load, release_owners}};
        *first = &owners->attachment;
    }
    return qn_load_reserve(load, &owners->all, owners->all.count + count);
}

void qn_type_owners_add(const qn_world *world, qn_type_owner owner) {
    type_owners *owners = owners_of(world);
    assert(owners != NULL && owners->all.count < owners->all.capacity);
    if (!qn_type_is_owned_by(world, owner)) {
        owners->all.items[owners->all.count++] = owner;
    }
}

void qn_type_owners_forget(const qn_world *world, uint64_t component) {
    type_owners *owners = owners_of(world);
    assert(owners != NULL);
    for (uint32_t i = owners->all.count; i-- > 0;) {
        if (owners->all.items[i].component == component) {
            owners->all.items[i] = owners->all.items[--owners->all.count];
        }
    }
}
