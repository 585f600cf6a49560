// The limits on a document's depth and on an outline's levels bound each recursion here.
#include "scene/write/draft/places.h"

qn_file_scope *qn_top_scope(const qn_write_back *w) {
    return w->resolver->scopes.items[w->resolver->scopes.count - 1];
}

qn_draft_file *qn_file_of(const qn_write_back *w, const qn_file_scope *scope) {
    qn_edited_file *file = qn_dictionary_get(&w->files.by_name, scope->file->name);
    return file != NULL ? &file->draft : NULL;
}

uint32_t qn_first_layer(qn_write_back *w, uint32_t index) {
    const uint32_t read = qn_entity_at(w, index)->read;
    return read != QN_NO_INDEX ? qn_tree_at(w->resolver, read)->first_layer : QN_NO_INDEX;
}

qn_file_scope *qn_home_scope(qn_write_back *w, uint32_t index) {
    return qn_layer_at(w->resolver, qn_first_layer(w, index))->scope;
}

bool qn_scope_encloses(const qn_file_scope *outer, const qn_file_scope *inner) {
    return outer->layers.first <= inner->layers.first && inner->layers.end <= outer->layers.end;
}

uint32_t qn_scope_mount(const qn_write_back *w, const qn_file_scope *scope) {
    return scope->mount != QN_NO_INDEX ? w->read.entities[scope->mount] : QN_NO_INDEX;
}

qn_file_scope *qn_editable_scope(const qn_write_back *w, qn_file_scope *scope) {
    if (!w->desc.nested) {
        return qn_top_scope(w);
    }
    // A model nests nothing, and its layers follow the one that has its `from`.
    return scope->file->is_model ? qn_layer_at(w->resolver, scope->layers.first - 1)->scope : scope;
}

// What a map of maps looks like inside this one.
static qn_draft_style style_within(const qn_draft *map) {
    return (qn_draft_style){map->model, (qn_draft_spread)map->spread};
}

qn_draft *qn_open_section(qn_write_back *w, const qn_file_scope *scope, const char *name) {
    qn_draft_file *file = qn_file_of(w, scope);
    qn_draft *root =
        qn_draft_open(file, &file->root, QN_DRAFT_MAP, (qn_draft_style){NULL, QN_DRAFT_INDENTED});
    if (root == NULL) {
        return NULL;
    }
    const bool is_new = !qn_draft_has(file, root, name);
    qn_draft_entry *section = qn_draft_put(file, root, name);
    qn_draft_entry *entities = qn_draft_find(file, root, "entities");
    if (is_new && section != NULL && entities != NULL && entities != section) {
        const qn_draft_member order[] = {{section, true}, {entities, false}};
        qn_draft_order(file, order, QN_COUNT_OF(order), false);
    }
    if (strcmp(name, "entities") == 0) {
        return qn_draft_open_flat(file, qn_draft_value(section), style_within(root));
    }
    return qn_draft_open(file, qn_draft_value(section), QN_DRAFT_MAP, style_within(root));
}

// The body of the last sibling that was written with one, or else that of the holder.
static const qn_layout_node *model_for_body(const qn_draft *list) {
    const qn_layout_node *siblings = list->model;
    if (siblings == NULL || siblings != list->source) {
        return siblings;
    }
    // Only a few are looked at, since there may be many without a body.
    for (uint32_t i = siblings->count, tries = 8; i > 0 && tries > 0; i--, tries--) {
        const qn_layout_node *body = qn_layout_resolve(qn_layout_value(siblings, i - 1));
        if (body->form == QN_LAYOUT_MAP && body->count > 0) {
            return body;
        }
    }
    return NULL;
}

qn_draft *qn_open_body(qn_write_back *w, qn_draft_file *file, qn_draft_entry *entry) {
    if (entry == NULL) {
        return NULL;
    }
    if (entry->value->kind != QN_DRAFT_MAP &&
        !qn_load_push(w->load, &w->bodies, (qn_opened_body){file, entry->value})) {
        return NULL;
    }
    const qn_draft_style style = {model_for_body(entry->owner),
                                  (qn_draft_spread)entry->owner->spread};
    return qn_draft_open(file, entry->value, QN_DRAFT_MAP, style);
}

// The entities under an entry, or with none those at the top of the file.
static qn_draft *open_list(qn_write_back *w, const qn_file_scope *scope, qn_draft_entry *holder) {
    if (w->load->stopped) {
        return NULL;
    }
    if (holder == NULL) {
        return qn_open_section(w, scope, "entities");
    }
    qn_draft_file *file = qn_file_of(w, scope);
    qn_draft *body = qn_open_body(w, file, holder);
    qn_draft_entry *children = qn_draft_put(file, body, "children");
    return children != NULL ? qn_draft_open_flat(file, children->value, style_within(body)) : NULL;
}

qn_draft_entry *qn_entry_of_layer(qn_write_back *w, uint32_t layer) {
    const qn_layer *read = qn_layer_at(w->resolver, layer);
    qn_draft_entry *outer = read->outer != QN_NO_INDEX ? qn_entry_of_layer(w, read->outer) : NULL;
    return qn_draft_find(qn_file_of(w, read->scope), open_list(w, read->scope, outer),
                         read->key->as.text);
}

// Entries that have been added or moved are kept by their entity and their scope.
static uint64_t place_key(uint32_t index, const qn_file_scope *scope) {
    return qn_pair(index, scope->layers.first);
}

static qn_draft_entry *remember(qn_write_back *w, uint32_t index, const qn_file_scope *scope,
                                qn_draft_entry *entry) {
    const bool kept =
        entry != NULL && qn_load_push(w->load, &w->entries, entry) &&
        qn_write_back_note(w, &w->entry_by_place, place_key(index, scope), w->entries.count - 1);
    return kept ? entry : NULL;
}

static qn_draft *open_holder(qn_write_back *w, uint32_t index, qn_file_scope *scope) {
    const uint32_t holder = qn_entity_at(w, index)->holder;
    const bool is_at_top = holder == qn_scope_mount(w, scope);
    return open_list(w, scope, is_at_top ? NULL : qn_entry_in(w, holder, scope));
}

qn_draft_entry *qn_entry_in(qn_write_back *w, uint32_t index, qn_file_scope *scope) {
    const uint32_t known = qn_map_get(&w->entry_by_place, place_key(index, scope));
    if (known != QN_NO_INDEX) {
        return w->entries.items[known];
    }
    uint32_t last = QN_NO_INDEX;
    for (uint32_t layer = qn_first_layer(w, index); layer != QN_NO_INDEX;
         layer = qn_layer_at(w->resolver, layer)->next) {
        if (qn_layer_at(w->resolver, layer)->scope == scope) {
            last = layer;
        }
    }
    if (last != QN_NO_INDEX) {
        return qn_entry_of_layer(w, last);
    }
    qn_draft *list = open_holder(w, index, scope);
    return remember(w, index, scope,
                    qn_draft_add(qn_file_of(w, scope), list, qn_entity_at(w, index)->key));
}

qn_draft_entry *qn_move_entry(qn_write_back *w, uint32_t index, qn_file_scope *scope) {
    qn_draft_entry *entry = qn_entry_in(w, index, scope);
    qn_draft *list = open_holder(w, index, scope);
    if (entry == NULL || entry->owner == list) {
        return entry;
    }
    return remember(w, index, scope, qn_draft_move(qn_file_of(w, scope), entry, list));
}

// Whether `children` is new, or came after all that the entity had.
static bool is_last_as_written(const qn_draft *body, const qn_draft_entry *children) {
    return children->home == NULL ||
           (children->home == body->source && children->position + 1 == body->source->count);
}

void qn_tidy_bodies(qn_write_back *w) {
    for (uint32_t i = 0; i < w->bodies.count; i++) {
        const qn_opened_body body = w->bodies.items[i];
        qn_draft_entry *children = qn_draft_find(body.file, body.draft, "children");
        if (children == NULL) {
            continue;
        }
        if (children->value->kind == QN_DRAFT_MAP && children->value->count == 0) {
            qn_draft_remove_key(body.file, body.draft, "children");
        } else if (is_last_as_written(body.draft, children)) {
            children->rank = UINT64_MAX;
        }
    }
}
