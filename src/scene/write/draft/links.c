#include "scene/write/draft/links.h"
#include "scene/save/fields.h"
#include "scene/write/draft/components.h"
#include "scene/write/draft/values.h"

typedef struct link_writer {
    qn_write_back *w;
    qn_key_site at;
    const qn_component_info *relation;
    qn_link_listing *read;
    qn_link_listing *live;
    const qn_layout_node *model; // a link that the file has, or null
} link_writer;

static bool has_data(const qn_component_info *relation) {
    return qn_next_saved_field(relation->type, &(size_t){0}) != NULL;
}

// The map of a link that is written as its target alone, as a map, or not at all.
static qn_draft *open_link(const link_writer *l, qn_draft *item) {
    qn_draft_file *file = l->at.site.file;
    const qn_draft_style style = {l->model, QN_DRAFT_INLINE};
    if (!qn_draft_is_scalar(item)) {
        return qn_draft_open(file, item, QN_DRAFT_MAP, style);
    }
    const qn_draft target = *item;
    qn_draft_entry *to = qn_draft_add(file, qn_draft_reset(file, item, QN_DRAFT_MAP, style), "to");
    if (to == NULL) {
        return NULL;
    }
    *to->value = target;
    // The scalar takes its anchor along.
    item->source = NULL;
    return item;
}

// `old` is the same link as it was read, or null if the draft is to name another target.
static void write_link(const link_writer *l, qn_draft *item, const qn_listed_link *link,
                       const qn_listed_link *old) {
    const qn_write_site *site = &l->at.site;
    const qn_field_label label = qn_label_of(l->relation->name);
    if (item == NULL ||
        (old != NULL && qn_same_value(l->w->world, l->relation->type, old->data, link->data))) {
        return;
    }
    if (!has_data(l->relation) && !qn_draft_is_map(item)) {
        qn_write_reference(site, item, link->target, label.text);
        return;
    }
    qn_draft *map = open_link(l, item);
    if (old == NULL) {
        qn_write_reference(site, qn_draft_value(qn_draft_put(site->file, map, "to")), link->target,
                           label.text);
    }
    // Each end of a symmetric link that gives any data must give all of it.
    const qn_value_edit edit = {.written = qn_written_type(site, l->relation),
                                .live = link->data,
                                .before = old != NULL ? old->data : (qn_typed){0},
                                .complete = l->relation->is.symmetric};
    qn_write_fields(site, map, edit, &label);
}

// Whether an item, as it was read, made a link.
static bool names_target(const qn_draft_file *file, const qn_draft *item) {
    const qn_layout_node *node = qn_draft_kept(item);
    if (node != NULL && node->form == QN_LAYOUT_MAP) {
        node = qn_layout_find(file, node, "to");
    }
    return node != NULL && !qn_layout_resolve(node)->is_null;
}

// Whether the link is to a name that is bound to nothing, so that no world could have it.
static bool is_dormant(const link_writer *l, const qn_listed_link *link) {
    const uint32_t index = qn_index_of(l->w, link->target);
    return index == QN_NO_INDEX ? !qn_alive(l->w->world, link->target)
                                : qn_is_placeholder(link->target);
}

// An override replaces the whole list, so it must repeat the names that nothing is bound to.
static void add_dormant(const link_writer *l, qn_draft *sequence) {
    const qn_counterpart read = qn_as_read(l->w, l->at.site.index);
    for (uint32_t i = 0; i < l->read->count; i++) {
        const qn_listed_link *link = &l->read->items[i];
        const qn_record *record = read.version->record;
        const uint32_t target = record->links.items[link->link].target;
        if (target < record->keys.entries.count || !is_dormant(l, link)) {
            continue;
        }
        qn_draft *item = qn_draft_value(qn_draft_add(l->at.site.file, sequence, NULL));
        const char *name = record->bindings.items[target - record->keys.entries.count].name;
        qn_draft_set(item, QN_DRAFT_TEXT, qn_spell_binding(l->w, name));
        if (item != NULL && has_data(l->relation) && link->data.type != NULL) {
            const qn_field_label label = qn_label_of(l->relation->name);
            qn_write_fields(&l->at.site, open_link(l, item), (qn_value_edit){.live = link->data},
                            &label);
        }
    }
}

// The items that name a target are the first links that were read, in the same order.
static void edit_sequence(const link_writer *l, qn_draft *sequence) {
    qn_write_back *w = l->w;
    qn_draft_member *members = QN_SCRATCH(w->load, qn_draft_member, l->live->count);
    if (members == NULL) {
        return;
    }
    for (uint32_t i = 0; i < l->live->count; i++) {
        members[i] = (qn_draft_member){NULL, true};
        qn_write_back_note(w, &w->positions, l->live->items[i].target, i);
    }
    uint32_t next = 0;
    for (qn_draft_entry *entry = sequence->first; entry != NULL; entry = entry->next) {
        if (!names_target(l->at.site.file, entry->value) || next == l->read->count) {
            continue;
        }
        const qn_listed_link *old = &l->read->items[next++];
        const uint32_t position = qn_map_get(&w->positions, old->target);
        if (position != QN_NO_INDEX) {
            members[position] = (qn_draft_member){entry, false};
            write_link(l, entry->value, &l->live->items[position], old);
        } else if (!is_dormant(l, old)) {
            qn_draft_remove(entry);
        }
    }
    for (uint32_t i = 0; i < l->live->count; i++) {
        qn_map_remove(&w->positions, l->live->items[i].target);
        if (members[i].entry == NULL) {
            members[i].entry = qn_draft_add(l->at.site.file, sequence, NULL);
            write_link(l, qn_draft_value(members[i].entry), &l->live->items[i], NULL);
        }
    }
    if (!w->load->stopped) {
        qn_draft_order(l->at.site.file, members, l->live->count, !l->relation->is.symmetric);
    }
}

// `is_stated` says that the draft has the links as they were read.
static void write_many(link_writer *l, qn_draft *draft, bool is_stated) {
    qn_draft_file *file = l->at.site.file;
    const qn_draft_style style = {qn_layout_find(file, l->at.body->model, l->at.key),
                                  QN_DRAFT_INLINE};
    const qn_draft single = *draft;
    if (is_stated && qn_draft_is_sequence(draft)) {
        const qn_layout_node *kept = qn_draft_kept(draft);
        l->model = kept->count > 0 ? qn_layout_value(kept, kept->count - 1) : NULL;
        draft = qn_draft_open(file, draft, QN_DRAFT_SEQUENCE, style);
    } else if (is_stated && names_target(file, draft)) {
        draft->source = NULL;
        qn_draft_reset(file, draft, QN_DRAFT_SEQUENCE, (qn_draft_style){0});
        qn_draft_entry *first = qn_draft_add(file, draft, NULL);
        if (first != NULL) {
            *first->value = single;
        }
    } else {
        qn_draft_reset(file, draft, QN_DRAFT_SEQUENCE, style);
    }
    if (draft == NULL) {
        return;
    }
    edit_sequence(l, draft);
    if (!is_stated) {
        add_dormant(l, draft);
    }
}

void qn_write_links(qn_write_back *w, uint32_t index, const qn_component_info *relation) {
    link_writer l = {
        .w = w, .relation = relation, .read = &w->listings[0], .live = &w->listings[1]};
    if (!qn_check_writable(w, index, relation) ||
        !qn_counterpart_links(qn_as_read(w, index), relation, l.read) ||
        !qn_world_list_links(w->load, qn_entity_at(w, index)->entity, relation, l.live)) {
        return;
    }
    l.at = qn_open_whole_key(w, index, relation);
    qn_draft_file *file = l.at.site.file;
    bool any_dormant = false;
    for (uint32_t i = 0; i < l.read->count; i++) {
        any_dormant |= relation->is.many && is_dormant(&l, &l.read->items[i]);
    }
    if (l.live->count == 0 && !any_dormant && !l.at.overrides) {
        qn_draft_remove_key(file, l.at.body, l.at.key);
        return;
    }
    qn_draft *draft = qn_draft_value(qn_draft_put(file, l.at.body, l.at.key));
    if (draft == NULL) {
        return;
    }
    const bool is_stated = qn_draft_kept(draft) != NULL;
    const bool is_single = is_stated && !qn_draft_is_sequence(draft) && names_target(file, draft);
    if (relation->is.many ? !is_single || l.live->count != 1 || any_dormant
                          : qn_draft_is_sequence(draft)) {
        write_many(&l, draft, is_stated);
    } else if (l.live->count == 0) {
        qn_draft_set(draft, QN_DRAFT_WORD, "null");
    } else {
        const bool stays =
            is_single && l.read->count > 0 && l.read->items[0].target == l.live->items[0].target;
        write_link(&l, draft, l.live->items, stays ? l.read->items : NULL);
    }
}
