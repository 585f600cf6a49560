#include "scene/write/draft/components.h"
#include "scene/resolve/type/values.h"
#include "scene/save/fields.h"
#include "scene/write/draft/places.h"
#include "scene/write/draft/types.h"
#include "scene/write/draft/values.h"

// A file's word on one component of an entity, or on one resource.
typedef struct statement {
    qn_file_scope *scope;
    uint32_t layer; // QN_NO_INDEX for a resource
    const char *key;
    const qn_doc_node *node;
} statement;

// Goes through them from the innermost file outwards.
typedef struct statements {
    qn_write_back *w;
    const qn_component_info *info;
    bool of_resource;
    uint32_t next; // a layer, or for a resource a scope
    statement current;
} statements;

static statements statements_of(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    const bool of_resource = index == QN_NO_INDEX;
    return (statements){w, info, of_resource, of_resource ? 0 : qn_first_layer(w, index), {0}};
}

static bool next_statement(statements *all) {
    const qn_resolver *resolver = all->w->resolver;
    while (all->next < (all->of_resource ? resolver->scopes.count : resolver->layers.count)) {
        statement *found = &all->current;
        const qn_doc_node *body = NULL;
        if (all->of_resource) {
            *found =
                (statement){.scope = resolver->scopes.items[all->next++], .layer = QN_NO_INDEX};
            body = found->scope->file->resources;
        } else {
            const qn_layer *layer = qn_layer_at(resolver, all->next);
            *found = (statement){.scope = layer->scope, .layer = all->next};
            body = layer->body;
            all->next = layer->next;
        }
        const char *former = qn_former_name(all->w->load, all->info);
        const bool has_former = former != NULL && qn_doc_find(body, former) != NULL;
        found->key = has_former ? former : all->info->name;
        found->node = qn_doc_find(body, found->key);
        if (found->node != NULL) {
            return true;
        }
    }
    return false;
}

static bool may_edit(qn_write_back *w, const statement *said) {
    return qn_editable_scope(w, said->scope) == said->scope;
}

static qn_key_site open_statement(qn_write_back *w, uint32_t index, const statement *said) {
    qn_key_site at = {.site = {w, index, said->scope, qn_file_of(w, said->scope)},
                      .key = said->key};
    if (index == QN_NO_INDEX) {
        at.body = qn_open_section(w, said->scope, "resources");
    } else if (said->layer != QN_NO_INDEX) {
        at.body = qn_open_body(w, at.site.file, qn_entry_of_layer(w, said->layer));
    } else {
        at.body = qn_open_body(w, at.site.file, qn_entry_in(w, index, said->scope));
    }
    return at;
}

// Where a change goes that no file which may be edited has a word on.
static qn_key_site open_own(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    const statement own = {qn_entity_at(w, index)->scope, QN_NO_INDEX, info->name, NULL};
    qn_note_type_in_use(w, own.scope, info);
    return open_statement(w, index, &own);
}

qn_key_site qn_open_whole_key(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    statement last = {0};
    size_t count = 0;
    for (statements all = statements_of(w, index, info); next_statement(&all); count++) {
        last = all.current;
    }
    const bool is_at_hand = count > 0 && may_edit(w, &last);
    qn_key_site at = is_at_hand ? open_statement(w, index, &last) : open_own(w, index, info);
    at.overrides = count > (is_at_hand ? 1 : 0) || qn_entity_at(w, index)->is_part;
    return at;
}

const qn_type *qn_written_type(const qn_write_site *site, const qn_component_info *info) {
    const qn_dictionary *names = &site->scope->file->catalog.by_name;
    const qn_catalog_entry *entry = qn_dictionary_get(names, info->name);
    if (entry == NULL && info->was != NULL) {
        entry = qn_dictionary_get(names, info->was);
    }
    return entry != NULL ? entry->written : NULL;
}

bool qn_check_writable(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    const qn_type *opaque = qn_find_opaque(info->type);
    const qn_field *to = info->is.relation ? qn_type_field(info->type, "to", 2) : NULL;
    if (opaque != NULL) {
        return qn_write_back_fail(w, index, info->name, QN_ERROR_INVALID,
                                  "%s is opaque; list its fields, make it transient or deny it",
                                  opaque->name != NULL ? opaque->name : "a struct in it");
    }
    if (to != NULL && !to->not_saved) {
        return qn_write_back_fail(w, index, info->name, QN_ERROR_INVALID,
                                  "a scene needs its field's name 'to' for the target");
    }
    return true;
}

// The same component of a neighbour is the best model, and else another of the body's.
static void find_model(const qn_key_site *at, qn_value_edit *edit) {
    const qn_layout_node *body = at->body->model;
    edit->model = qn_layout_find(at->site.file, body, at->key);
    edit->model_has_type = edit->model != NULL;
    if (edit->model != NULL || body == NULL || body->form != QN_LAYOUT_MAP) {
        return;
    }
    for (uint32_t i = 0; i < QN_MIN(body->count, (uint32_t)QN_MAX_NAME); i++) {
        const qn_layout_node *value = qn_layout_value(body, i);
        const char *key = qn_layout_resolve(qn_layout_key(body, i))->as.text;
        if (value->form == QN_LAYOUT_MAP && value->count > 0 &&
            qn_dictionary_get(&at->site.scope->file->catalog.by_name, key) != NULL) {
            edit->model = value;
        }
    }
}

static void write_tag(const qn_key_site *at) {
    const bool was_given = qn_draft_has(at->site.file, at->body, at->key);
    qn_draft *value = qn_draft_value(qn_draft_put(at->site.file, at->body, at->key));
    const qn_layout_node *model = qn_layout_find(at->site.file, at->body->model, at->key);
    const qn_layout_form form = model != NULL ? model->form : QN_LAYOUT_EMPTY;
    if (was_given || (form == QN_LAYOUT_SCALAR && !model->is_null)) {
        qn_draft_set(value, QN_DRAFT_WORD, "true");
    } else if (form == QN_LAYOUT_MAP || at->body->spread != QN_DRAFT_INDENTED) {
        qn_draft_reset(at->site.file, value, QN_DRAFT_MAP, (qn_draft_style){0});
    }
}

static void write_at(const qn_key_site *at, const qn_component_info *info, qn_value_edit edit) {
    if (at->body == NULL) {
        return;
    }
    if (info->type->size == 0) {
        write_tag(at);
        return;
    }
    const qn_field_label label = qn_label_of(info->name);
    edit.written = qn_written_type(&at->site, info);
    find_model(at, &edit);
    qn_write_value(&at->site, qn_draft_value(qn_draft_put(at->site.file, at->body, at->key)), edit,
                   &label);
}

static bool says_false(const qn_write_back *w, const qn_component_info *info,
                       const statement *said) {
    return info->type->size == 0 && qn_doc_says(w->world, said->node, false);
}

// The innermost file that may be edited gets the change, and those around it only where they
// override the same fields.
static void write_value(qn_write_back *w, uint32_t index, const qn_component_info *info,
                        qn_typed live) {
    qn_value_edit edit = {.live = live};
    if (qn_counterpart_find(qn_as_read(w, index), info) != QN_NO_INDEX) {
        edit.before = qn_counterpart_value(qn_as_recorded(w, index), info);
    }
    statements all = statements_of(w, index, info);
    for (bool found = next_statement(&all); found;) {
        const statement said = all.current;
        found = next_statement(&all);
        const bool needs_edit = info->type->size > 0 || says_false(w, info, &said);
        if (may_edit(w, &said) && needs_edit) {
            const qn_key_site at = open_statement(w, index, &said);
            edit.is_overridden = found;
            write_at(&at, info, edit);
            edit.only_given = true;
        }
    }
    if (!edit.only_given) {
        const qn_key_site at = open_own(w, index, info);
        write_at(&at, info, edit);
    }
}

static void remove_value(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    bool remains = qn_entity_at(w, index)->is_part;
    for (statements all = statements_of(w, index, info); next_statement(&all);) {
        if (may_edit(w, &all.current)) {
            const qn_key_site at = open_statement(w, index, &all.current);
            qn_draft_remove_key(at.site.file, at.body, at.key);
        } else {
            remains = !says_false(w, info, &all.current);
        }
    }
    if (remains && info->type->size > 0) {
        qn_write_back_fail(w, index, info->name, QN_ERROR_INVALID,
                           "an override cannot remove a component that a nested file gives");
    } else if (remains) {
        const qn_key_site at = open_own(w, index, info);
        qn_draft_set(qn_draft_value(qn_draft_put(at.site.file, at.body, at.key)), QN_DRAFT_WORD,
                     "false");
    }
}

void qn_write_component(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    const qn_typed live = qn_live_value(w, index, info);
    if (live.type == NULL) {
        remove_value(w, index, info);
    } else if (qn_check_writable(w, index, info)) {
        write_value(w, index, info, live);
    }
}
