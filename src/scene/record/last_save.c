#include "scene/record/last_save.h"
#include "sdk/origin.h"

// What tells a saved entity from another that has its handle since the world went back.
typedef struct saved_identity {
    uint64_t signature;
    uint32_t incarnation;
} saved_identity;

struct qn_last_save {
    qn_attachment attachment;
    qn_scene scene;
    const qn_type *type; // its own, as the world's may be migrated
    qn_record record;
    saved_identity identities[]; // by the record's entity
};

static qn_entity saved_entity(const qn_last_save *save, uint32_t index) {
    return qn_keys_at(&save->record.keys, index)->entity;
}

static bool is_named(const qn_world *world, qn_entity entity) {
    const qn_name *name = qn_get(world, entity, Name);
    return name != NULL && name->value[0] != '\0';
}

// A digest of a live entity's name or else of which components it has. `buffer` holds any entity's.
static uint64_t signature_of(const qn_world *world, qn_entity entity, qn_component *buffer,
                             size_t capacity) {
    if (is_named(world, entity)) {
        const char *name = qn_get(world, entity, Name)->value;
        return qn_hash_text(name, strlen(name));
    }
    uint64_t sum = 0;
    size_t count = qn_components_of(world, entity, buffer, capacity);
    for (size_t i = 0; i < count; i++) {
        if (!qn_component_get_info(world, buffer[i])->is.transient) {
            sum += buffer[i].id;
        }
    }
    return sum;
}

// A load begins a new incarnation in every slot, but what it brings back is the same entity.
static void follow_load(const qn_world *world, qn_attachment *attachment) {
    qn_last_save *save = (qn_last_save *)attachment;
    for (uint32_t i = 0; i < save->record.keys.entries.count; i++) {
        qn_entity entity = saved_entity(save, i);
        if (qn_alive(world, entity) &&
            qn_incarnation(world, entity) == save->identities[i].incarnation + 1) {
            save->identities[i].incarnation++;
        }
    }
}

static void release(const qn_world *world, qn_attachment *attachment) {
    qn_last_save_destroy(world, (qn_last_save *)attachment);
}

qn_last_save *qn_last_save_create(qn_load *load, qn_scene scene, const qn_record *record) {
    const qn_world *world = load->world;
    const uint32_t count = record->keys.entries.count;
    const size_t capacity = qn_world_get_stats(world).components;
    qn_component *buffer = QN_SCRATCH(load, qn_component, capacity);
    if (buffer == NULL) {
        return NULL;
    }
    qn_last_save *save = qn_load_resize(load, NULL, sizeof *save + count * sizeof(saved_identity));
    if (save == NULL) {
        return NULL;
    }
    save->attachment = (qn_attachment){.on_loaded = follow_load, .release = release};
    save->scene = scene;
    save->type = qn_type_create(load->world, qn_record_type());
    if (save->type == NULL || qn_value_copy(world, save->type, &save->record, record) != QN_OK) {
        qn_load_fail_from_core(load, QN_NOWHERE, NULL);
        if (save->type != NULL) {
            qn_type_destroy(world, save->type);
        }
        qn_heap_free(qn_world_heap(world), save);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        qn_entity entity = saved_entity(save, i);
        save->identities[i] = (saved_identity){0};
        // A write-back may leave a despawn out, and may have entities yet to spawn.
        if (qn_alive(world, entity)) {
            save->identities[i] = (saved_identity){signature_of(world, entity, buffer, capacity),
                                                   qn_incarnation(world, entity)};
        }
    }
    return save;
}

void qn_last_save_destroy(const qn_world *world, qn_last_save *save) {
    qn_value_free(world, save->type, &save->record);
    qn_type_destroy(world, save->type);
    qn_heap_free(qn_world_heap(world), save);
}

// Where the world's list has the save over that file, or else its end.
static qn_attachment **find_place(const qn_world *world, const char *path) {
    qn_attachment **place = qn_attachments(world);
    for (; *place != NULL; place = &(*place)->next) {
        if ((*place)->release == release &&
            strcmp(((const qn_last_save *)*place)->record.path, path) == 0) {
            break;
        }
    }
    return place;
}

void qn_last_save_keep(const qn_world *world, qn_last_save *save) {
    qn_attachment **place = find_place(world, save->record.path);
    if (*place != NULL) {
        save->attachment.next = (*place)->next;
        release(world, *place);
    }
    *place = &save->attachment;
}

const qn_last_save *qn_last_save_find(const qn_world *world, qn_scene scene,
                                      const qn_record *record) {
    if (!record->from_file) {
        return NULL;
    }
    const qn_last_save *save = (const qn_last_save *)*find_place(world, record->path);
    return save != NULL && save->scene.record == scene.record ? save : NULL;
}

bool qn_last_save_lists(const qn_world *world, qn_scene scene, const qn_record *record,
                        qn_entity entity) {
    const qn_last_save *save = qn_last_save_find(world, scene, record);
    return save != NULL && qn_record_lists(&save->record, entity);
}

// The signature guards against a snapshot of another run, whose handles mean other things. Handle
// and name together are enough even for an entity that one restore ended and another brought back.
static bool is_here(const qn_world *world, const qn_last_save *save, uint32_t index,
                    qn_component *buffer, size_t capacity) {
    qn_entity entity = saved_entity(save, index);
    saved_identity saved = save->identities[index];
    return qn_alive(world, entity) &&
           signature_of(world, entity, buffer, capacity) == saved.signature &&
           (is_named(world, entity) || qn_incarnation(world, entity) == saved.incarnation);
}

const qn_record *qn_last_save_record(const qn_last_save *save) {
    return &save->record;
}

bool qn_last_save_locate(qn_load *load, const qn_last_save *save, const uint32_t *indexes,
                         uint32_t count, qn_entity *entities) {
    const size_t capacity = qn_world_get_stats(load->world).components;
    qn_component *buffer = QN_SCRATCH(load, qn_component, capacity);
    if (buffer == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (indexes[i] != QN_NO_INDEX && is_here(load->world, save, indexes[i], buffer, capacity)) {
            entities[i] = saved_entity(save, indexes[i]);
        }
    }
    return true;
}
