#include "scene/write/draft/entries.h"
#include "scene/common/outline.h"
#include "scene/file/paths.h"
#include "scene/write/draft/components.h"
#include "scene/write/draft/instances.h"
#include "scene/write/draft/places.h"
#include "scene/write/draft/references.h"
#include "scene/write/draft/values.h"
#include "scene/write/plan/structure.h"
#include "scene/write/plan/uses.h"

// A layer is removed where it stands, unless that is in a file which is not to be edited.
static void drop(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    if (entity->read == QN_NO_INDEX) {
        return;
    }
    // Its overrides stand below the entity that has its `from`, and go with that.
    const qn_file_scope *home = qn_home_scope(w, index);
    if (qn_entity_at(w, qn_scope_mount(w, home))->dropped) {
        return;
    }
    for (uint32_t layer = qn_first_layer(w, index); layer != QN_NO_INDEX;
         layer = qn_layer_at(w->resolver, layer)->next) {
        // To end one use of a file is no edit of that file.
        if (!entity->leaves_with_file || qn_layer_at(w->resolver, layer)->scope != home) {
            qn_draft_remove(qn_entry_of_layer(w, layer));
        }
    }
}

// A path as the file would write it in `from`.
static const char *path_from(qn_write_back *w, const char *file, const char *path) {
    qn_load *load = w->load;
    const char *from = qn_path_absolute(load, file, QN_NOWHERE);
    const char *to = from != NULL ? qn_path_absolute(load, path, QN_NOWHERE) : NULL;
    if (to == NULL) {
        return NULL;
    }
    size_t shared = 0;
    for (size_t i = 0; from[i] != '\0' && from[i] == to[i]; i++) {
        shared = from[i] == '/' ? i + 1 : shared;
    }
    size_t levels = 0;
    for (const char *at = from + shared; *at != '\0'; at++) {
        levels += *at == '/';
    }
    const size_t size = strlen(to + shared) + 1;
    char *relative = QN_SCRATCH(load, char, 3 * levels + size);
    if (relative == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < 3 * levels; i++) {
        relative[i] = "../"[i % 3];
    }
    memcpy(relative + 3 * levels, to + shared, size);
    return relative;
}

static void put_text(const qn_write_site *site, qn_draft_entry *entry, const char *key,
                     const char *text) {
    qn_draft *body = qn_open_body(site->w, site->file, entry);
    qn_write_string(site, qn_draft_value(qn_draft_put(site->file, body, key)), text, key);
}

// The path that an entity had from the top of its file.
static bool add_former_steps(qn_write_back *w, uint32_t read, uint32_t mount) {
    const qn_keys *keys = &w->read.record.keys;
    const qn_key *key = qn_keys_at(keys, read);
    return (key->parent == mount || add_former_steps(w, key->parent, mount)) &&
           qn_outline_add_step(w->load, &w->bytes, qn_keys_text(keys, key->key));
}

static void write_place(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    const qn_write_site site = {w, index, entity->scope, qn_file_of(w, entity->scope)};
    qn_draft_entry *entry = qn_move_entry(w, index, entity->scope);
    if (entry == NULL) {
        return;
    }
    if (strcmp(entry->key, entity->key) != 0) {
        entry->new_key = entity->key;
    }
    if (entity->is_new) {
        qn_open_body(w, site.file, entry);
    }
    if (entity->from != NULL) {
        put_text(&site, entry, "from", path_from(w, entity->scope->file->name, entity->from));
    }
    // The scenes that nest the file may know the entity by its former path.
    if (!entity->is_new && entity->new_path && entity->scope != qn_top_scope(w)) {
        w->bytes.count = 0;
        if (add_former_steps(w, entity->read, entity->scope->mount)) {
            put_text(&site, entry, "was",
                     qn_load_copy_text(w->load, &w->load->scratch, w->bytes.items, w->bytes.count));
        }
    }
    if (!entity->is_new && !entity->moved) {
        return;
    }
    if (entity->is_flat) {
        qn_entity parent = qn_entity_at(w, entity->parent)->entity;
        if (entity->parent == QN_NO_INDEX) {
            const uint32_t placed = entity->from != NULL ? qn_instance_root(w, index) : index;
            parent = qn_target(w->world, qn_entity_at(w, placed)->entity, ChildOf);
        }
        qn_draft_entry *link =
            qn_draft_put(site.file, qn_open_body(w, site.file, entry), "ChildOf");
        qn_write_reference(&site, qn_draft_value(link), parent, "ChildOf");
    } else if (qn_draft_has(site.file, entry->value, "ChildOf")) {
        qn_draft_remove_key(site.file, qn_open_body(w, site.file, entry), "ChildOf");
    }
}

// Without a Name of its own, an entity is called by its key.
static void write_name(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    const bool is_given = entity->is_part || qn_is_given(w, index, "Name");
    const char *name = NULL;
    if (entity->renamed || entity->is_new) {
        name = qn_live_name(w, index);
    } else if (!is_given) {
        const qn_keys *keys = &w->read.record.keys;
        name = qn_keys_text(keys, qn_keys_at(keys, entity->read)->key);
    } else {
        return;
    }
    if (!is_given && name != NULL && strcmp(name, entity->key) == 0) {
        return;
    }
    const qn_key_site at = qn_open_whole_key(w, index, w->name);
    qn_draft *value = qn_draft_value(qn_draft_put(at.site.file, at.body, at.key));
    if (name == NULL) {
        qn_draft_set(value, QN_DRAFT_WORD, "null");
        return;
    }
    if (qn_draft_is_map(value)) {
        value = qn_draft_open(at.site.file, value, QN_DRAFT_MAP, (qn_draft_style){0});
        value = qn_draft_value(qn_draft_put(at.site.file, value, "value"));
    }
    qn_write_string(&at.site, value, name, "Name");
}

bool qn_write_entries(qn_write_back *w) {
    qn_remove_ended_uses(w);
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *entity = qn_entity_at(w, i);
        if (entity->dropped) {
            drop(w, i);
            continue;
        }
        if (entity->new_path || entity->moved) {
            write_place(w, i);
        }
        if (entity->from == NULL && (entity->renamed || entity->new_path)) {
            write_name(w, i);
        }
    }
    return !qn_load_failed(w->load);
}

typedef QN_VECTOR(qn_draft_member) member_list;

// The children of one parent may stand in several maps, and are ordered within each.
static void order_children(qn_write_back *w, uint32_t parent, const qn_index_list *children,
                           member_list *members) {
    const bool rearrange = qn_entity_at(w, parent)->reordered;
    qn_draft_file *file = NULL;
    members->count = 0;
    for (uint32_t i = 0; i < children->count; i++) {
        const uint32_t index = children->items[i];
        const qn_scene_entity *child = qn_entity_at(w, index);
        if (!qn_is_at_hand(w, index)) {
            continue;
        }
        const qn_draft_member member = {qn_entry_in(w, index, child->scope),
                                        child->is_new || child->moved};
        if (member.entry == NULL) {
            return;
        }
        if (members->count > 0 && members->items[0].entry->owner != member.entry->owner) {
            qn_draft_order(file, members->items, members->count, rearrange);
            members->count = 0;
        }
        file = qn_file_of(w, child->scope);
        qn_load_push(w->load, members, member);
    }
    if (members->count > 0) {
        qn_draft_order(file, members->items, members->count, rearrange);
    }
}

bool qn_finish_entries(qn_write_back *w) {
    qn_index_list children = {0};
    member_list members = {0};
    for (uint32_t i = 0; i <= w->entities.count; i++) {
        const uint32_t index = i < w->entities.count ? i : QN_NO_INDEX;
        const qn_scene_entity *parent = qn_entity_at(w, index);
        if ((parent->gains_child || parent->reordered) && qn_list_children(w, index, &children)) {
            order_children(w, index, &children, &members);
        }
    }
    qn_heap_free(w->load->heap, children.items);
    qn_heap_free(w->load->heap, members.items);
    if (!qn_load_failed(w->load)) {
        qn_tidy_bodies(w);
    }
    return !qn_load_failed(w->load);
}
