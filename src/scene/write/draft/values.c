// The limit on a type's depth bounds each recursion here.
#include "scene/write/draft/values.h"
#include "scene/save/fields.h"
#include "scene/save/values.h"
#include "sdk/type.h"

typedef QN_VECTOR(qn_draft_member) member_list;

static bool differs(const qn_write_site *site, const qn_value_edit *edit) {
    return !qn_same_value(site->w->world, edit->live.type, edit->before, edit->live);
}

void qn_write_string(const qn_write_site *site, qn_draft *draft, const char *text,
                     const char *subject) {
    if (text != NULL && site->file->json && !qn_emit_is_utf8(text)) {
        qn_write_back_fail(site->w, site->index, subject, QN_ERROR_INVALID,
                           "the text is not UTF-8, which JSON needs");
        return;
    }
    qn_draft_set(draft, QN_DRAFT_TEXT, text);
}

static void write_number(const qn_write_site *site, qn_draft *draft, qn_typed value) {
    qn_write_back *w = site->w;
    qn_emitter spelt = {.load = w->load, .json = site->file->json, .out = w->bytes};
    spelt.out.count = 0;
    qn_emit_number(&spelt, value.type, value.data);
    w->bytes = spelt.out;
    if (!w->load->stopped) {
        qn_draft_set(draft, QN_DRAFT_WORD,
                     qn_load_copy_text(w->load, &w->load->scratch, w->bytes.items, w->bytes.count));
    }
}

static void write_scalar(const qn_write_site *site, qn_draft *draft, qn_typed value,
                         const qn_field_label *label) {
    const qn_scalar scalar = qn_scalar_read(value.type, value.data);
    if (value.type->kind == QN_KIND_ENTITY) {
        const qn_entity target = scalar.kind == QN_SCALAR_ENTITY ? scalar.as.entity : 0;
        qn_write_reference(site, draft, target, label->text);
    } else if (qn_value_has_cut_string(value.type, value.data)) {
        qn_write_back_fail(site->w, site->index, label->text, QN_ERROR_INVALID, QN_CUT_STRING);
    } else if (scalar.kind == QN_SCALAR_STRING) {
        qn_write_string(site, draft, scalar.as.string, label->text);
    } else {
        write_number(site, draft, value);
    }
}

// ---- Lists and arrays ----

static qn_value_edit edit_of_item(const qn_value_edit *edit, size_t index, qn_typed before) {
    const bool is_described = edit->written != NULL && edit->written->element != NULL;
    qn_value_edit item = {.written = is_described ? edit->written->element : NULL,
                          .live = qn_typed_item(edit->live, index),
                          .before = before};
    const qn_layout_node *model = edit->model != NULL ? qn_layout_resolve(edit->model) : NULL;
    if (edit->model_has_type && model != NULL && model->form == QN_LAYOUT_SEQUENCE &&
        model->count > 0) {
        item.model = qn_layout_value(model, model->count - 1);
        item.model_has_type = true;
    }
    return item;
}

static bool is_same_item(const qn_write_site *site, const qn_value_edit *edit, size_t old,
                         size_t now) {
    return qn_same_value(site->w->world, edit->live.type->element, qn_typed_item(edit->before, old),
                         qn_typed_item(edit->live, now));
}

// Items that are the same at either end keep their text, so that one may be put in or taken out.
static void edit_items(const qn_write_site *site, qn_draft *sequence, const qn_value_edit *edit,
                       const qn_field_label *label) {
    const size_t old_count = qn_typed_length(edit->before);
    const size_t count = qn_typed_length(edit->live);
    size_t tail = 0;
    size_t head = 0;
    while (head < QN_MIN(old_count, count) && is_same_item(site, edit, head, head)) {
        head++;
    }
    while (head + tail < QN_MIN(old_count, count) &&
           is_same_item(site, edit, old_count - 1 - tail, count - 1 - tail)) {
        tail++;
    }
    member_list members = {0};
    qn_draft_entry *next = sequence->first;
    size_t old = 0;
    for (size_t i = 0; i < count; i++) {
        if (site->w->load->stopped) {
            break;
        }
        for (; i == count - tail && old < old_count - tail; old++, next = next->next) {
            qn_draft_remove(next);
        }
        const bool is_new = i < count - tail && old >= old_count - tail;
        qn_draft_entry *entry = is_new ? qn_draft_add(site->file, sequence, NULL) : next;
        const qn_value_edit item =
            edit_of_item(edit, i, is_new ? (qn_typed){0} : qn_typed_item(edit->before, old));
        if (!is_new) {
            next = next->next;
            old++;
        }
        if (entry != NULL && differs(site, &item)) {
            qn_write_value(site, entry->value, item, label);
        }
        qn_load_push(site->w->load, &members, (qn_draft_member){entry, is_new});
    }
    if (!site->w->load->stopped) {
        for (; old < old_count; old++, next = next->next) {
            qn_draft_remove(next);
        }
        qn_draft_order(site->file, members.items, members.count, false);
    }
    qn_heap_free(site->w->load->heap, members.items);
}

static void write_items(const qn_write_site *site, qn_draft *draft, qn_value_edit edit,
                        const qn_field_label *label) {
    const qn_layout_node *kept = qn_draft_kept(draft);
    const bool is_sequence = kept != NULL && kept->form == QN_LAYOUT_SEQUENCE;
    const qn_draft_style style = {edit.model_has_type ? edit.model : NULL, QN_DRAFT_INLINE};
    if (is_sequence && kept->count > 0) {
        edit.model = kept;
        edit.model_has_type = true;
    }
    if (is_sequence && !edit.is_overridden && edit.before.type != NULL &&
        kept->count == qn_typed_length(edit.before)) {
        draft = qn_draft_open(site->file, draft, QN_DRAFT_SEQUENCE, style);
    } else {
        edit.before = (qn_typed){0};
        draft = qn_draft_reset(site->file, draft, QN_DRAFT_SEQUENCE, style);
    }
    if (draft != NULL) {
        edit_items(site, draft, &edit, label);
    }
}

// ---- Structs ----

static const qn_field *field_called(const qn_type *type, const char *name) {
    return name != NULL ? qn_type_field(type, name, strlen(name)) : NULL;
}

// The file's own description of a field, or null.
static const qn_field *described(const qn_type *written, const qn_field *field) {
    if (written->kind != QN_KIND_STRUCT) {
        return NULL;
    }
    const qn_field *found = field_called(written, field->name);
    return found != NULL ? found : field_called(written, field->was);
}

static qn_value_edit edit_of_field(const qn_write_site *site, const qn_value_edit *edit,
                                   const qn_field *field) {
    const qn_field *own = described(edit->written, field);
    qn_value_edit part = *edit;
    part.written = own != NULL ? own->type : NULL;
    part.live = qn_typed_field(edit->live, edit->live.type, field);
    part.before = qn_typed_field(edit->before, edit->live.type, field);
    part.model = edit->model_has_type ? qn_layout_find(site->file, edit->model, field->name) : NULL;
    return part;
}

// The name under which a map has the field, or is to have it.
static const char *key_of(const qn_write_site *site, const qn_draft *map, const qn_type *written,
                          const qn_field *field) {
    const qn_field *own = described(written, field);
    const char *const names[] = {field->name, field->was, own != NULL ? own->was : NULL};
    for (size_t i = 0; i < QN_COUNT_OF(names); i++) {
        const bool is_another_field = i > 0 && own != NULL &&
                                      field_called(written, names[i]) != NULL &&
                                      field_called(written, names[i]) != own;
        if (names[i] != NULL && !is_another_field && qn_draft_has(site->file, map, names[i])) {
            return names[i];
        }
    }
    return own != NULL ? own->name : field->name;
}

void qn_write_fields(const qn_write_site *site, qn_draft *map, qn_value_edit edit,
                     const qn_field_label *label) {
    if (edit.written == NULL) {
        edit.written = edit.live.type;
    }
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(edit.live.type, &index)) != NULL;) {
        qn_value_edit part = edit_of_field(site, &edit, field);
        const char *key = key_of(site, map, edit.written, field);
        const bool is_given = qn_draft_has(site->file, map, key);
        if (!is_given && edit.complete) {
            part.before = (qn_typed){0};
        }
        const bool may_lack_fields = edit.complete && field->type->kind == QN_KIND_STRUCT;
        if ((is_given || !edit.only_given) && (may_lack_fields || differs(site, &part))) {
            const qn_field_label longer = qn_label_with(label, field->name);
            qn_write_value(site, qn_draft_value(qn_draft_put(site->file, map, key)), part, &longer);
        }
    }
}

// Whether a sequence of that length can take the fields that must be written, with no gap.
static bool suits_sequence(const qn_write_site *site, const qn_value_edit *edit, size_t length) {
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(edit->live.type, &index)) != NULL;) {
        const qn_value_edit part = edit_of_field(site, edit, field);
        const qn_field *own = described(edit->written, field);
        const size_t position = own != NULL ? (size_t)(own - edit->written->fields) : SIZE_MAX;
        if (position < length || edit->only_given || (!edit->complete && !differs(site, &part))) {
            continue;
        }
        if (position != length++) {
            return false;
        }
    }
    return true;
}

static void write_in_order(const qn_write_site *site, qn_draft *sequence, const qn_value_edit *edit,
                           const qn_field_label *label) {
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(edit->live.type, &index)) != NULL;) {
        qn_value_edit part = edit_of_field(site, edit, field);
        const qn_field *own = described(edit->written, field);
        if (own == NULL) {
            continue;
        }
        qn_draft_entry *entry = sequence->first;
        for (const qn_field *each = edit->written->fields; each < own && entry != NULL; each++) {
            entry = entry->next;
        }
        if (entry == NULL && edit->complete) {
            part.before = (qn_typed){0};
        }
        if (!differs(site, &part) || (entry == NULL && edit->only_given)) {
            continue;
        }
        if (entry == NULL) {
            entry = qn_draft_add(site->file, sequence, NULL);
        }
        const qn_field_label longer = qn_label_with(label, field->name);
        qn_write_value(site, qn_draft_value(entry), part, &longer);
    }
}

// Turns `[1, 2]` into `{x: 1, y: 2}`.
static qn_draft *name_fields(qn_draft_file *file, qn_draft *sequence, const qn_type *written) {
    if (sequence == NULL) {
        return NULL;
    }
    const qn_draft_entry *item = sequence->first;
    qn_draft *map = qn_draft_reset(file, sequence, QN_DRAFT_MAP, (qn_draft_style){0});
    for (size_t i = 0; item != NULL && i < written->count; i++, item = item->next) {
        qn_draft_entry *entry = qn_draft_add(file, map, written->fields[i].name);
        if (entry != NULL) {
            entry->value = item->value;
        }
    }
    return map;
}

static bool has_members(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT || type->kind == QN_KIND_ARRAY ||
           type->kind == QN_KIND_LIST;
}

// Whether a node of that form stands for the struct's only field.
static bool gives_only_field(const qn_type *written, bool is_scalar, bool is_sequence) {
    return written->kind == QN_KIND_STRUCT && written->count == 1 &&
           (is_scalar || (is_sequence && has_members(written->fields[0].type)));
}

// The short form cannot say null or give a map, since those would be about the struct itself.
static bool write_only_field(const qn_write_site *site, qn_draft *draft, const qn_value_edit *edit,
                             const qn_field_label *label) {
    const qn_type *type = edit->live.type;
    const qn_field *field = type->count == 1 ? &type->fields[0] : NULL;
    if (field == NULL || field->type->kind == QN_KIND_STRUCT || field->not_saved) {
        return false;
    }
    qn_value_edit part = edit_of_field(site, edit, field);
    part.model = edit->model;
    const qn_scalar scalar = qn_scalar_read(field->type, part.live.data);
    const bool is_null =
        field->type->kind == QN_KIND_ENTITY &&
        (scalar.kind != QN_SCALAR_ENTITY || !qn_alive(site->w->world, scalar.as.entity));
    if (!is_null) {
        const qn_field_label longer = qn_label_with(label, field->name);
        qn_write_value(site, draft, part, &longer);
    }
    return !is_null;
}

static void write_struct(const qn_write_site *site, qn_draft *draft, qn_value_edit edit,
                         const qn_field_label *label) {
    const qn_draft_style style = {edit.model, QN_DRAFT_INLINE};
    // A value that is new takes the form of its model.
    const bool is_blank =
        !qn_draft_is_map(draft) && !qn_draft_is_sequence(draft) && !qn_draft_is_scalar(draft);
    const qn_draft model = {.source = edit.model_has_type ? edit.model : NULL};
    const qn_draft *form = is_blank ? &model : draft;
    const bool is_sequence = qn_draft_is_sequence(form);
    if (is_blank && edit.only_given) {
        return;
    }
    if (gives_only_field(edit.written, qn_draft_is_scalar(form), is_sequence)) {
        if (write_only_field(site, draft, &edit, label)) {
            return;
        }
        edit.before = (qn_typed){0};
        edit.only_given = false;
        draft = qn_draft_reset(site->file, draft, QN_DRAFT_MAP, (qn_draft_style){0});
    } else if (is_sequence && suits_sequence(site, &edit, is_blank ? 0 : qn_draft_length(draft))) {
        draft = qn_draft_open(site->file, draft, QN_DRAFT_SEQUENCE, style);
        if (draft != NULL) {
            write_in_order(site, draft, &edit, label);
        }
        return;
    } else if (qn_draft_is_sequence(draft)) {
        draft = name_fields(site->file, qn_draft_open(site->file, draft, QN_DRAFT_SEQUENCE, style),
                            edit.written);
    }
    qn_write_fields(site, qn_draft_open(site->file, draft, QN_DRAFT_MAP, style), edit, label);
}

void qn_write_value(const qn_write_site *site, qn_draft *draft, qn_value_edit edit,
                    const qn_field_label *label) {
    if (draft == NULL || site->w->load->stopped) {
        return;
    }
    const qn_type *type = edit.live.type;
    if (edit.written == NULL ||
        (edit.written->kind == QN_KIND_STRUCT) != (type->kind == QN_KIND_STRUCT)) {
        edit.written = type;
    }
    if (type->kind == QN_KIND_STRUCT) {
        write_struct(site, draft, edit, label);
    } else if (has_members(type)) {
        write_items(site, draft, edit, label);
    } else {
        write_scalar(site, draft, edit.live, label);
    }
}
