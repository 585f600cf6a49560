// A plain save's writer describes the types, and its text is parsed and put into the draft.
#include "scene/write/draft/types.h"
#include "scene/parse/yaml.h"
#include "scene/save/choose.h"
#include "scene/save/types.h"
#include "scene/write/draft/places.h"
#include "scene/write/plan/uses.h"

static const char *const sections[] = {"types", "relations"};

// Whether the scope's file could use the name as the files were.
static bool is_known(const qn_write_back *w, const qn_file_scope *scope, const char *name) {
    const qn_dictionary *names =
        scope == qn_top_scope(w) ? &w->resolver->types.by_name : &scope->file->catalog.by_name;
    return qn_dictionary_get(names, name) != NULL;
}

static bool relies_on_program(const qn_write_back *w, const qn_file_scope *scope,
                              const qn_component_info *info) {
    // The library registers QuoinDisabled only once an entity is switched off.
    return !w->desc.adopt_all && scope->file->catalog.declared.count == 0 &&
           !qn_is_provisional(w->world, info->component) &&
           strcmp(info->name, "QuoinDisabled") != 0;
}

static void add_new_type(qn_write_back *w, qn_file_scope *scope, const qn_component_info *info) {
    for (uint32_t i = 0; i < w->new_types.count; i++) {
        if (w->new_types.items[i].info == info &&
            w->new_types.items[i].scope->file == scope->file) {
            return;
        }
    }
    qn_load_push(w->load, &w->new_types, (qn_new_type){scope, info});
}

void qn_note_type_in_use(qn_write_back *w, qn_file_scope *scope, const qn_component_info *info) {
    if (!is_known(w, scope, info->name) && !relies_on_program(w, scope, info)) {
        add_new_type(w, scope, info);
    }
}

// ---- Types whose description leaves the files, or has left them ----

static bool is_lost(const qn_write_back *w, const char *name) {
    return qn_dictionary_get(&w->lost_types, name) != NULL;
}

// Enters the types that the files of the ending uses describe, or takes out those of the others.
static void mark_described(qn_write_back *w, bool ending) {
    for (uint32_t i = 0; i < w->resolver->scopes.count; i++) {
        const qn_file_scope *scope = w->resolver->scopes.items[i];
        const qn_catalog *catalog = &scope->file->catalog;
        if (qn_use_ends(w, scope) != ending) {
            continue;
        }
        for (uint32_t j = 0; j < catalog->declared.count; j++) {
            qn_catalog_entry *entry = catalog->declared.items[j];
            const char *name = entry->registered != NULL ? entry->registered->name : entry->name;
            qn_dictionary_set(w->load, &w->lost_types, name, ending ? entry : NULL);
        }
    }
}

static void keep_if_lost(qn_write_back *w, const qn_component_info *info) {
    if (info != NULL && is_lost(w, info->name)) {
        add_new_type(w, qn_top_scope(w), info);
    }
}

static void keep_types_of_entities(qn_write_back *w) {
    const qn_version *read = &w->read.version;
    for (uint32_t i = 0; i < qn_version_count(read); i++) {
        const qn_range values = qn_version_values(read, i);
        if (qn_entity_at(w, w->read.entities[i])->dropped) {
            continue;
        }
        for (uint32_t j = values.first; j < values.end; j++) {
            keep_if_lost(w, qn_version_component(read, j));
        }
        for (uint32_t j = read->first_link[i]; j < read->first_link[i + 1]; j++) {
            keep_if_lost(w, read->types[read->record->links.items[read->links[j]].value.type].info);
        }
    }
}

static void keep_types_of_resources(qn_write_back *w, const qn_doc_node *resources) {
    for (size_t i = 0; i < qn_doc_pairs(resources); i++) {
        keep_if_lost(w, qn_find_registered(w->world, qn_doc_key(resources, i)->as.text));
    }
}

// The scene keeps a type that its files have ceased to describe.
static void mark_former(qn_write_back *w) {
    const qn_record *record = w->recorded.record;
    for (uint32_t i = 0; i < record->types.count; i++) {
        const char *name = record->types.items[i].name;
        qn_catalog_entry *entry = qn_dictionary_get(&w->resolver->types.by_name, name);
        if (record->types.items[i].defined && entry != NULL && entry->fields == NULL) {
            qn_dictionary_set(w->load, &w->lost_types, name, entry);
        }
    }
}

// This world would still load the files, as it has those types by now. A new one would not.
static void keep_lost_types(qn_write_back *w) {
    mark_former(w);
    mark_described(w, true);
    mark_described(w, false);
    for (uint32_t i = 0; i < w->changes.count; i++) {
        if (w->changes.items[i].kind != QN_SCENE_REMOVE) {
            keep_if_lost(w, w->changes.items[i].info);
        }
    }
    if (!w->ends_uses) {
        return;
    }
    keep_types_of_entities(w);
    for (uint32_t i = 0; i < w->resolver->scopes.count; i++) {
        const qn_file_scope *scope = w->resolver->scopes.items[i];
        if (!qn_use_ends(w, scope)) {
            keep_types_of_resources(w, scope->file->resources);
        }
    }
}

// ---- Describing ----

// Leaves the text in the saver's emitter.
static void describe(qn_write_back *w, const qn_file_scope *scope, qn_saver *saver) {
    if (!qn_saver_choose_kinds(saver)) {
        return;
    }
    for (size_t i = 0; i < saver->kind_count; i++) {
        saver->kinds[i].on_entities = false;
        saver->kinds[i].used = false;
    }
    for (uint32_t i = 0; i < w->new_types.count; i++) {
        const qn_new_type *type = &w->new_types.items[i];
        if (type->scope->file == scope->file) {
            saver->kinds[qn_map_get(&saver->kind_by_id, type->info->component.id)].used = true;
        }
    }
    qn_emit_map(&saver->out, QN_LINE_EACH);
    qn_saver_write_types(saver);
    qn_emit_end(&saver->out);
}

// The limit on a type's depth bounds the recursion.
static void graft(qn_draft_file *file, qn_draft *draft, const qn_doc_node *node,
                  qn_draft_style style) {
    if (qn_doc_has_text(node)) {
        qn_draft_set(draft, node->quoted ? QN_DRAFT_TEXT : QN_DRAFT_WORD, node->as.text);
        return;
    }
    const bool is_map = node->kind == QN_DOC_MAP;
    draft = qn_draft_reset(file, draft, is_map ? QN_DRAFT_MAP : QN_DRAFT_SEQUENCE, style);
    for (uint32_t i = 0; i < node->count; i++) {
        qn_draft_entry *entry =
            qn_draft_add(file, draft, is_map ? qn_doc_key(node, i)->as.text : NULL);
        graft(file, qn_draft_value(entry), is_map ? qn_doc_value(node, i) : &node->as.items[i],
              (qn_draft_style){0});
    }
}

static void add_section(qn_write_back *w, const qn_file_scope *scope, const char *name,
                        const qn_doc_node *types) {
    qn_draft_file *file = qn_file_of(w, scope);
    for (size_t i = 0; i < qn_doc_pairs(types); i++) {
        // A struct within a new type must be described in the same file, unless it is already.
        const char *type = qn_doc_key(types, i)->as.text;
        const bool is_there =
            qn_dictionary_get(&scope->file->catalog.by_name, type) != NULL && !is_lost(w, type);
        qn_draft *section = is_there ? NULL : qn_open_section(w, scope, name);
        if (section == NULL || qn_draft_has(file, section, type)) {
            continue;
        }
        const qn_layout_node *others = section->model == section->source ? section->model : NULL;
        qn_draft_style style = {0};
        if (others != NULL) {
            style.model = qn_layout_value(others, others->count - 1);
        }
        graft(file, qn_draft_value(qn_draft_add(file, section, type)), qn_doc_value(types, i),
              style);
    }
}

static void add_types(qn_write_back *w, const qn_file_scope *scope) {
    qn_saver saver = {.world = w->world};
    qn_load_begin(&saver.load, w->world, scope->file->name);
    saver.out = (qn_emitter){.load = &saver.load, .json = qn_file_of(w, scope)->json};
    describe(w, scope, &saver);
    qn_map_free(w->load->heap, &saver.kind_by_id);
    qn_source source = {
        .text = saver.out.out.items, .length = saver.out.out.count, .owned = saver.out.out.items};
    qn_doc_node root = {.as.text = "", .kind = QN_DOC_NULL};
    if (qn_load_end(&saver.load, NULL) != QN_OK) {
        qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
    } else if (qn_yaml_parse(w->load, &source, &root, NULL)) {
        for (size_t i = 0; i < QN_COUNT_OF(sections); i++) {
            add_section(w, scope, sections[i], qn_doc_find(&root, sections[i]));
        }
    }
    qn_source_free(w->world, &source);
}

bool qn_write_types(qn_write_back *w) {
    keep_lost_types(w);
    for (uint32_t i = 0; i < w->new_types.count; i++) {
        const qn_file_scope *scope = w->new_types.items[i].scope;
        uint32_t first = 0;
        while (w->new_types.items[first].scope->file != scope->file) {
            first++;
        }
        if (first == i) {
            add_types(w, scope);
        }
    }
    return !qn_load_failed(w->load);
}
