#include "scene/write/draft/references.h"
#include "scene/common/outline.h"
#include "scene/save/emitter.h"
#include "scene/write/draft/places.h"

#include <stdio.h>

// How the files will use one key.
typedef struct key_use {
    uint32_t count;
    bool is_new; // some entity has it, or has it in a place, that it did not before
} key_use;

static void count_keys(qn_write_back *w) {
    key_use *uses = QN_SCRATCH(w->load, key_use, w->entities.count);
    if (uses == NULL) {
        return;
    }
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *entity = qn_entity_at(w, i);
        if (!qn_will_be_listed(entity)) {
            continue;
        }
        void **slot = qn_dictionary_put(w->load, &w->key_counts, entity->key);
        if (slot == NULL) {
            return;
        }
        if (*slot == NULL) {
            uses[i] = (key_use){0};
            *slot = &uses[i];
        }
        key_use *use = *slot;
        use->count++;
        use->is_new |= entity->is_new || entity->new_path;
    }
}

// Null if no entity will have the key.
static const key_use *use_of(qn_write_back *w, const char *key) {
    if (w->key_counts.entries.count == 0) {
        count_keys(w);
    }
    return qn_dictionary_get(&w->key_counts, key);
}

static const char *keep_bytes(qn_write_back *w) {
    return qn_load_copy_text(w->load, &w->load->scratch, w->bytes.items, w->bytes.count);
}

static bool add_steps(qn_write_back *w, uint32_t index, uint32_t mount) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    if (index == QN_NO_INDEX || (entity->holder != mount && !add_steps(w, entity->holder, mount))) {
        return false;
    }
    return qn_outline_add_step(w->load, &w->bytes, entity->key);
}

const char *qn_path_in_scope(qn_write_back *w, uint32_t index, const qn_file_scope *scope) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    // What an outer file adds below a nested entity is not there in the nested file's other uses.
    const qn_file_scope *home = entity->is_new ? entity->scope : qn_home_scope(w, index);
    w->bytes.count = 0;
    if (!qn_scope_encloses(scope, home) || !add_steps(w, index, qn_scope_mount(w, scope))) {
        return NULL;
    }
    return keep_bytes(w);
}

static bool is_bare(const char *reference) {
    return reference[0] != '@' && strpbrk(reference, "/\\") == NULL;
}

// A bare key stays one where that is enough.
static const char *spell(qn_write_back *w, uint32_t index, const qn_file_scope *scope,
                         const char *old) {
    const char *path = qn_path_in_scope(w, index, scope);
    const char *key = qn_entity_at(w, index)->key;
    if (path == NULL || old == NULL || !is_bare(old) || !is_bare(key)) {
        return path;
    }
    const key_use *use = use_of(w, key);
    return use != NULL && use->count == 1 ? key : path;
}

const char *qn_spell_binding(qn_write_back *w, const char *name) {
    const size_t size = strlen(name) + 2;
    char *text = QN_SCRATCH(w->load, char, size);
    if (text != NULL) {
        (void)snprintf(text, size, "@%s", name);
    }
    return text;
}

bool qn_write_reference(const qn_write_site *site, qn_draft *draft, qn_entity target,
                        const char *subject) {
    qn_write_back *w = site->w;
    if (qn_living(w->world, target) == 0) {
        qn_draft_set(draft, QN_DRAFT_WORD, "null");
        return true;
    }
    const uint32_t index = qn_index_of(w, target);
    const bool is_listed = index != QN_NO_INDEX && qn_will_be_listed(qn_entity_at(w, index));
    const qn_layout_node *old = qn_draft_is_scalar(draft) ? qn_draft_kept(draft) : NULL;
    const char *text = NULL;
    if (is_listed) {
        text = spell(w, index, site->scope, old != NULL ? old->as.text : NULL);
    }
    if (text == NULL && qn_binding_name(w, target) != NULL) {
        text = qn_spell_binding(w, qn_binding_name(w, target));
    }
    if (text != NULL) {
        qn_draft_set(draft, QN_DRAFT_TEXT, text);
        return true;
    }
    char name[200] = "an entity";
    if (qn_alive(w->world, target)) {
        qn_path(w->world, target, name, sizeof name);
    }
    if (is_listed) {
        return qn_write_back_fail(w, site->index, subject, QN_ERROR_INVALID,
                                  "%.200s cannot refer to %s, which is outside it",
                                  site->scope->file->name, name);
    }
    return qn_write_back_fail(w, site->index, subject, QN_ERROR_INVALID,
                              "%s is not in the scene; adopt it, bind it, or leave this out", name);
}

static bool has_new_path(qn_write_back *w, uint32_t index, uint32_t mount) {
    for (; index != mount && index != QN_NO_INDEX; index = qn_entity_at(w, index)->holder) {
        if (qn_entity_at(w, index)->new_path) {
            return true;
        }
    }
    return false;
}

// `null`, inside a map for each field that the reference has left unnamed.
static const char *spell_null(qn_write_back *w, const qn_read_reference *reference) {
    qn_emitter out = {
        .load = w->load, .json = qn_file_of(w, reference->scope)->json, .out = w->bytes};
    out.out.count = 0;
    for (uint32_t i = reference->fields.first; i < reference->fields.end; i++) {
        qn_emit_map(&out, QN_ONE_LINE);
        qn_emit_key(&out, w->short_fields.items[i]);
    }
    qn_emit_word(&out, "null");
    for (uint32_t i = reference->fields.first; i < reference->fields.end; i++) {
        qn_emit_bytes(&out, "}", 1);
    }
    w->bytes = out.out;
    return w->load->stopped ? NULL : keep_bytes(w);
}

// Returns whether the reference needs another text.
static bool mend(qn_write_back *w, qn_read_reference *reference, const char **text) {
    const uint32_t index = w->read.entities[reference->target];
    if (qn_entity_at(w, index)->dropped) {
        reference->is_dangling = true;
        *text = spell_null(w, reference);
        return *text != NULL;
    }
    const key_use *use = strchr(reference->text, '/') == NULL ? use_of(w, reference->text) : NULL;
    const bool may_be_taken = (use != NULL && use->is_new) || strchr(reference->text, '\\') != NULL;
    if (!may_be_taken && !has_new_path(w, index, qn_scope_mount(w, reference->scope))) {
        return false;
    }
    *text = spell(w, index, reference->scope, reference->text);
    return *text != NULL && strcmp(*text, reference->text) != 0;
}

// A scalar of the layout has its text at the same address as the node that the resolver read. The
// document's depth bounds the recursion.
static void respell(qn_write_back *w, qn_draft_file *file, const qn_layout_node *node) {
    if (node->form == QN_LAYOUT_SCALAR) {
        const uint32_t found = qn_map_get(&w->positions, (uintptr_t)node->as.text);
        if (found != QN_NO_INDEX) {
            const qn_read_reference *mended = &w->references.items[found];
            qn_load_push(w->load, &file->respellings,
                         (qn_respelling){node, mended->text, mended->is_dangling});
        }
    }
    for (uint32_t i = 0; qn_layout_is_collection(node) && i < node->count; i++) {
        respell(w, file, qn_layout_value(node, i));
    }
}

bool qn_mend_references(qn_write_back *w) {
    for (uint32_t i = 0; i < w->references.count; i++) {
        qn_read_reference *reference = &w->references.items[i];
        const char *text = NULL;
        if (reference->target < qn_version_count(&w->read.version) &&
            qn_editable_scope(w, reference->scope) == reference->scope &&
            mend(w, reference, &text)) {
            qn_write_back_note(w, &w->positions, (uintptr_t)reference->text, i);
            reference->text = text;
        }
    }
    for (uint32_t i = 0; w->positions.count > 0 && i < w->files.list.count; i++) {
        qn_draft_file *file = &w->files.list.items[i]->draft;
        respell(w, file, &file->layout);
    }
    qn_map_free(w->load->heap, &w->positions);
    return !qn_load_failed(w->load);
}
