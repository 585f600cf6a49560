#include "scene/apply/last_save.h"

#include "scene/common/sorted.h"
#include "sdk/origin.h"

// What tells a saved entity from another that has its handle since the world went back.
typedef struct identity {
    uint64_t likeness;
    uint32_t incarnation;
} identity;

struct qn_last_save {
    qn_attachment attachment;
    qn_scene scene;
    const qn_type *type; // its own, as the world's may be migrated
    qn_record record;
    identity identities[]; // by the record's entity
};

static qn_entity saved_entity(const qn_last_save *save, uint32_t index) {
    return qn_keys_at(&save->record.keys, index)->entity;
}

static bool is_named(const qn_world *world, qn_entity entity) {
    const qn_name *name = qn_get(world, entity, Name);
    return name != NULL && name->value[0] != '\0';
}

// A digest of a live entity's name or else of which components it has. `room` holds any entity's.
static uint64_t likeness_of(const qn_world *world, qn_entity entity, qn_component *room,
                            size_t capacity) {
    if (is_named(world, entity)) {
        const char *name = qn_get(world, entity, Name)->value;
        return qn_component_id(name, strlen(name)).id;
    }
    uint64_t sum = 0;
    size_t count = qn_components_of(world, entity, room, capacity);
    for (size_t i = 0; i < count; i++) {
        if (!qn_component_get_info(world, room[i])->is.transient) {
            sum += room[i].id;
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
    qn_component *room = QN_SCRATCH(load, qn_component, capacity);
    if (room == NULL) {
        return NULL;
    }
    qn_last_save *save = qn_load_resize(load, NULL, sizeof *save + count * sizeof(identity));
    if (save == NULL) {
        return NULL;
    }
    save->attachment = (qn_attachment){.on_loaded = follow_load, .release = release};
    save->scene = scene;
    save->type = qn_type_create(load->world, qn_record_type());
    if (save->type == NULL || qn_value_copy(world, save->type, &save->record, record) != QN_OK) {
        qn_load_blame(load, QN_NOWHERE, NULL);
        if (save->type != NULL) {
            qn_type_destroy(world, save->type);
        }
        qn_load_free(world, save);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        qn_entity entity = saved_entity(save, i);
        save->identities[i] =
            (identity){likeness_of(world, entity, room, capacity), qn_incarnation(world, entity)};
    }
    return save;
}

void qn_last_save_destroy(const qn_world *world, qn_last_save *save) {
    qn_value_free(world, save->type, &save->record);
    qn_type_destroy(world, save->type);
    qn_load_free(world, save);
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

static const qn_last_save *find(const qn_world *world, qn_scene scene, const qn_record *record) {
    if (!record->from_file) {
        return NULL;
    }
    const qn_last_save *save = (const qn_last_save *)*find_place(world, record->path);
    return save != NULL && save->scene.record == scene.record ? save : NULL;
}

bool qn_last_save_lists(const qn_world *world, qn_scene scene, const qn_record *record,
                        qn_entity entity) {
    const qn_last_save *save = find(world, scene, record);
    return save != NULL && qn_record_lists(&save->record, entity);
}

// The likeness guards against a snapshot of another run, whose handles mean other things. Handle
// and name together are enough even for an entity that one restore ended and another brought back.
static bool is_here(const qn_world *world, const qn_last_save *save, uint32_t index,
                    qn_component *room, size_t capacity) {
    qn_entity entity = saved_entity(save, index);
    identity saved = save->identities[index];
    return qn_alive(world, entity) &&
           likeness_of(world, entity, room, capacity) == saved.likeness &&
           (is_named(world, entity) || qn_incarnation(world, entity) == saved.incarnation);
}

// Gives each of the file's entities the saved one that it is, in `targets`, if that is here.
static bool find_saved(qn_stage *stage, const qn_last_save *save) {
    qn_load *load = stage->load;
    const size_t capacity = qn_world_get_stats(load->world).components;
    qn_component *room = QN_SCRATCH(load, qn_component, capacity);
    qn_matching matching;
    if (room == NULL || !qn_match_records(load, &save->record, &stage->made, &matching)) {
        return false;
    }
    for (uint32_t i = 0; i < stage->made.keys.entries.count; i++) {
        uint32_t saved = matching.former[i];
        if (saved != QN_NO_INDEX && is_here(load->world, save, saved, room, capacity)) {
            stage->targets[i] = saved_entity(save, saved);
        }
    }
    return true;
}

static void unpair(qn_matching *matching, uint32_t index) {
    if (index != QN_NO_INDEX && matching->former[index] != QN_NO_INDEX) {
        matching->heir[matching->former[index]] = QN_NO_INDEX;
        matching->former[index] = QN_NO_INDEX;
        matching->unmatched++;
    }
}

bool qn_last_save_recognise(qn_stage *stage) {
    qn_load *load = stage->load;
    const qn_last_save *save = find(load->world, stage->scene, &stage->old);
    if (save == NULL) {
        return true;
    }
    if (!find_saved(stage, save)) {
        return false;
    }
    qn_list listed = {0};
    for (uint32_t i = 0; i < stage->old.keys.entries.count; i++) {
        qn_sorted_add(load, &listed, qn_keys_at(&stage->old.keys, i)->entity, 0, 0, i);
    }
    qn_sorted_sort(&listed);

    // A record that lacks a saved entity is older than the save, which may have given its keys to
    // other entities. Any other record may know of later edits, so its matches stand.
    const uint32_t count = stage->made.keys.entries.count;
    bool is_older = false;
    for (uint32_t i = 0; i < count; i++) {
        qn_entity entity = stage->targets[i];
        is_older |= entity != 0 && qn_sorted_find(&listed, entity, 0, 0) == QN_NO_INDEX;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (stage->targets[i] == 0) {
            continue;
        }
        uint32_t old = qn_sorted_find(&listed, stage->targets[i], 0, 0);
        if (is_older) {
            unpair(&stage->matching, i);
        }
        if (old == QN_NO_INDEX) {
            continue;
        }
        if (is_older) {
            unpair(&stage->matching, stage->matching.heir[old]);
        }
        qn_matching_pair(&stage->matching, i, old);
        stage->targets[i] = 0;
    }
    qn_load_free(load->world, listed.items);
    return !qn_load_failed(load);
}
