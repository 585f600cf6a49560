#include "scene/write/draft/drafting.h"
#include "scene/resolve/resolve.h"
#include "scene/write/draft/components.h"
#include "scene/write/draft/entries.h"
#include "scene/write/draft/links.h"
#include "scene/write/draft/places.h"
#include "scene/write/draft/types.h"
#include "scene/write/plan/merge.h"
#include "scene/write/plan/structure.h"

static bool parse_file(void *context, const char *name, qn_source *source, qn_doc_node *root) {
    qn_write_back *w = context;
    return qn_files_parse(w->load, &w->files, name, source, root);
}

static void note_reference(void *context, const qn_resolver *resolver, const qn_doc_node *node,
                           uint32_t target) {
    qn_write_back *w = context;
    qn_read_reference reference = {.text = node->as.text,
                                   .scope = resolver->scope,
                                   .target = target,
                                   .fields.end = w->short_fields.count};
    if (w->references.count > 0) {
        reference.fields.first = w->references.items[w->references.count - 1].fields.end;
    }
    qn_load_push(w->load, &w->references, reference);
}

static void note_short_override(void *context, const char *field) {
    qn_write_back *w = context;
    qn_load_push(w->load, &w->short_fields, field);
}

// Several changes of one list of links are written at once, with the first.
static void write_changes(qn_write_back *w) {
    for (uint32_t i = 0; i < w->changes.count; i++) {
        const qn_found_change *change = &w->changes.items[i];
        const qn_component_info *info = change->info;
        const bool is_structure =
            info == w->child_of || (info == w->name && change->index != QN_NO_INDEX);
        if (info == NULL || is_structure ||
            qn_map_get(&w->changed, qn_change_key(change->index, info)) != i) {
            continue;
        }
        if (info->is.relation) {
            qn_write_links(w, change->index, info);
        } else {
            qn_write_component(w, change->index, info);
        }
        if (w->load->stopped) {
            return;
        }
    }
}

static void edit_drafts(void *context, qn_resolver *resolver) {
    qn_write_back *w = context;
    w->resolver = resolver;
    if (qn_top_scope(w)->file->is_model) {
        qn_load_fail(w->load, QN_NOWHERE, QN_ERROR_INVALID,
                     "a model cannot be written; nest it in a scene with 'from', and save that");
    } else if (qn_merge_with_files(w) && qn_plan_structure(w) &&
               (!w->structure_changed || qn_mend_references(w)) && qn_write_entries(w)) {
        write_changes(w);
        qn_finish_entries(w);
        if (qn_write_types(w)) {
            qn_files_render(w->load, &w->files);
        }
    }
    w->resolver = NULL;
}

bool qn_draft_files(qn_write_back *w) {
    const qn_resolve_hooks hooks = {.parse = parse_file,
                                    .on_reference = note_reference,
                                    .on_short_override = note_short_override,
                                    .on_resolved = edit_drafts,
                                    .context = w};
    qn_description_read_with(w->load, &w->source, w->recorded.record, NULL, hooks,
                             &w->read.description);
    for (uint32_t i = 1; i < w->files.list.count; i++) {
        w->edits_nested |= w->files.list.items[i]->is_edited;
    }
    return !qn_load_failed(w->load);
}
