#include "scene/text/render.h"
#include "scene/text/pen.h"
#include "scene/text/spacing.h"

typedef struct renderer {
    qn_pen pen;
    qn_load *load;
    const qn_source *source;
    qn_dictionary defined; // by name: the anchor that an alias would mean at this point
    size_t depth;
} renderer;

// Where an entry comes to stand.
typedef struct entry_place {
    long indent; // of its line
    long shift;  // from where its text stood
    bool in_brackets;
    bool is_item; // of a sequence
} entry_place;

// A value, once it is known what has become of its anchor.
typedef struct settled_value {
    qn_draft draft;
    const char *alias;  // the name to write in its place, or null
    const char *anchor; // the name that it defines, or null
    bool in_place;      // it is the node that its entry was written with, edited or not
} settled_value;

typedef struct entry_list {
    qn_draft_entry **items;
    uint32_t count;
} entry_list;

static void put_entry(renderer *r, const qn_draft_entry *entry, entry_place at);

static bool is_collection(const qn_draft *draft) {
    return draft->kind == QN_DRAFT_MAP || draft->kind == QN_DRAFT_SEQUENCE;
}

// The collection that an open one was copied from, if that has entries.
static const qn_layout_node *origin_of(const qn_draft *draft) {
    const bool is_copy = draft->first != NULL && draft->first->home == draft->source;
    return is_copy ? draft->source : NULL;
}

static int compare_ranks(const void *a, const void *b, void *context) {
    (void)context;
    const uint64_t x = (*(qn_draft_entry *const *)a)->rank;
    const uint64_t y = (*(qn_draft_entry *const *)b)->rank;
    return (x > y) - (x < y);
}

static entry_list list_entries(renderer *r, const qn_draft *draft) {
    entry_list list = {QN_SCRATCH(r->load, qn_draft_entry *, 2 * (size_t)draft->count), 0};
    if (list.items == NULL) {
        return list;
    }
    for (qn_draft_entry *entry = draft->first; entry != NULL; entry = entry->next) {
        if (!entry->removed) {
            list.items[list.count++] = entry;
        }
    }
    assert(list.count == draft->count);
    qn_sort(&(qn_sorter){sizeof(qn_draft_entry *), compare_ranks, NULL, list.items + list.count},
            list.items, list.count);
    return list;
}

// `old` is the node that the entry was written with, or null.
static settled_value settle(renderer *r, const qn_draft *value, const qn_layout_node *old) {
    const qn_layout_node *node = value->source;
    settled_value settled = {.draft = *value, .in_place = old != NULL && node == old};
    if (node == NULL) {
        return settled;
    }
    qn_layout_anchor *anchor = node->anchor;
    if (value->kind != QN_DRAFT_KEPT) {
        // The aliases must go on meaning what they did, so they take the anchor with them.
        if (settled.in_place && anchor != NULL && !anchor->has_aliases) {
            settled.anchor = anchor->name;
            qn_dictionary_set(r->load, &r->defined, anchor->name, NULL);
        }
        return settled;
    }
    if (anchor != NULL && qn_dictionary_get(&r->defined, anchor->name) == anchor) {
        settled.alias = anchor->name;
        return settled;
    }
    if (anchor != NULL) {
        settled.anchor = anchor->name;
        settled.in_place &= node->form != QN_LAYOUT_ALIAS;
        qn_dictionary_set(r->load, &r->defined, anchor->name, anchor);
    }
    node = qn_layout_resolve(node);
    settled.draft.source = node;
    if (qn_layout_is_collection(node)) {
        qn_draft_expand(r->pen.file, &settled.draft, node);
    }
    return settled;
}

// ---- Indented collections ----

// Gives each of the origin's places its gap again, whichever entry comes to stand there.
typedef struct gap_keeper {
    const qn_draft_entry *next; // the origin's entries come first in a draft, and in their order
    const qn_layout_node *origin;
    bool began;
} gap_keeper;

// Writes the gap of the next place that is still taken. Of the places before it, only comments
// stay.
static void put_gap(renderer *r, gap_keeper *gaps, long shift) {
    while (gaps->next != NULL) {
        const qn_draft_entry *entry = gaps->next;
        const qn_entry_span span = qn_span_of_entry(r->source, gaps->origin, entry->position);
        const bool is_first = entry->position == 0;
        gaps->next = entry->position + 1 < gaps->origin->count ? entry->next : NULL;
        if (is_first || (gaps->began && !entry->removed) ||
            qn_span_has_comment(r->source, span.gap, span.lead)) {
            qn_pen_copy(&r->pen, span.gap, span.lead, shift);
        }
        if (!entry->removed) {
            return;
        }
    }
}

// Whether the last two entries of a collection, which may be null, have a blank line between them.
static bool is_airy(const renderer *r, const qn_layout_node *collection) {
    if (collection == NULL || !collection->indented || collection->count < 2) {
        return false;
    }
    const qn_entry_span span = qn_span_of_entry(r->source, collection, collection->count - 1);
    return span.gap < span.lead;
}

// Writes the comments above an entry and begins its line. Returns by how much its text moves.
static long begin_line(renderer *r, const qn_draft_entry *entry, long indent, bool is_inline) {
    if (entry->home == NULL) {
        if (!is_inline) {
            qn_pen_new_line(&r->pen, indent);
        }
        return 0;
    }
    const qn_entry_span span = qn_span_of_entry(r->source, entry->home, entry->position);
    const bool has_line = qn_span_has_break(r->source, span.lead, span.start);
    long shift = 0;
    if (has_line || entry->home->indented) {
        shift = indent - (long)qn_span_column(r->source, span.start);
    }
    const bool has_comments = qn_span_has_comment(r->source, span.lead, span.start);
    if (has_comments || (has_line && !is_inline && entry->home->indented)) {
        qn_pen_copy(&r->pen, span.lead, span.start, shift);
    } else if (!is_inline) {
        qn_pen_new_line(&r->pen, indent);
    }
    return shift;
}

static void put_indented(renderer *r, const qn_draft *draft, long indent, bool begins_inline) {
    const entry_list entries = list_entries(r, draft);
    const qn_layout_node *origin = origin_of(draft);
    gap_keeper gaps = {origin != NULL ? draft->first : NULL, origin, false};
    long gap_shift = 0;
    if (origin != NULL) {
        const size_t first = qn_source_skip_gap(r->source, origin->content);
        gap_shift = indent - (long)qn_span_column(r->source, first);
    }
    // Between components, one blank line is no pattern.
    const bool airy = draft->lists_entities && is_airy(r, draft->model);
    for (uint32_t i = 0; i < entries.count; i++) {
        const qn_draft_entry *entry = entries.items[i];
        const bool native = origin != NULL && entry->home == origin;
        if (airy && i > 0 && !(native && gaps.began)) {
            qn_pen_new_line(&r->pen, 0);
        }
        if (native) {
            put_gap(r, &gaps, gap_shift);
            gaps.began = true;
        }
        const long shift = begin_line(r, entry, indent, begins_inline && i == 0);
        put_entry(r, entry, (entry_place){.indent = indent, .shift = shift});
    }
    put_gap(r, &gaps, gap_shift);
}

// ---- Collections between brackets ----

typedef struct bracket_writer {
    const qn_layout_node *origin; // null unless it has brackets and entries
    entry_place at;               // of the collection
    long indent;                  // of an entry that begins a line
    bool first_has_line;
    bool others_have_lines;
    bool padded;     // by a space inside each bracket
    bool in_comment; // so nothing more can stand on the line
} bracket_writer;

static bool lead_has_break(const renderer *r, const qn_layout_node *collection, size_t position) {
    const qn_entry_span span = qn_span_of_entry(r->source, collection, position);
    return qn_span_has_break(r->source, span.lead, span.start);
}

static bracket_writer plan_brackets(const renderer *r, const qn_draft *draft, entry_place at) {
    const qn_layout_node *origin = origin_of(draft);
    bracket_writer plan = {.at = at, .indent = at.indent + r->pen.step};
    plan.first_has_line = draft->spread == QN_DRAFT_LINES;
    plan.others_have_lines = plan.first_has_line;
    if (draft->model != NULL && qn_span_has_brackets(r->source, draft->model)) {
        plan.padded = r->source->text[draft->model->content + 1] == ' ';
    }
    if (origin == NULL || !qn_span_has_brackets(r->source, origin)) {
        return plan;
    }
    plan.origin = origin;
    plan.others_have_lines = lead_has_break(r, origin, origin->count - 1);
    if (plan.first_has_line || plan.others_have_lines) {
        const size_t model = plan.others_have_lines ? origin->count - 1 : 0;
        const size_t start = qn_span_of_entry(r->source, origin, model).start;
        plan.indent = (long)qn_span_column(r->source, start) + at.shift;
    }
    return plan;
}

// Writes what parts an entry from the bracket or the comma before it.
static entry_place put_lead(renderer *r, bracket_writer *b, const qn_draft_entry *entry,
                            bool is_first) {
    entry_place at = {.indent = b->at.indent, .shift = b->at.shift, .in_brackets = true};
    const bool wants_line = b->in_comment || (is_first ? b->first_has_line : b->others_have_lines);
    qn_entry_span span = {0};
    if (entry->home != NULL) {
        span = qn_span_of_entry(r->source, entry->home, entry->position);
    }
    const bool has_line = qn_span_has_break(r->source, span.lead, span.start);
    const bool is_as_written = b->origin != NULL && entry->home == b->origin &&
                               is_first == (entry->position == 0) && (has_line || !b->in_comment);
    if (is_as_written) {
        qn_pen_copy(&r->pen, span.lead, span.start, at.shift);
        if (has_line) {
            at.indent = (long)qn_span_column(r->source, span.start) + at.shift;
        }
    } else if (wants_line || qn_span_has_comment(r->source, span.gap, span.start)) {
        at.indent = b->indent;
        if (qn_span_has_comment(r->source, span.gap, span.lead)) {
            qn_pen_copy(&r->pen, span.gap, span.lead, 0);
        }
        at.shift = begin_line(r, entry, b->indent, false);
    } else if (is_first ? b->padded : !r->pen.tight) {
        qn_pen_put(&r->pen, " ");
    }
    b->in_comment = false;
    return at;
}

// Writes an entry's comma, if it is to have one, and its comment.
static void put_ending(renderer *r, bracket_writer *b, const qn_draft_entry *entry,
                       bool has_comma) {
    qn_entry_span span = {0};
    if (entry->home != NULL) {
        span = qn_span_of_entry(r->source, entry->home, entry->position);
    }
    const bool ends_in_colon =
        entry->home != NULL && entry->value->kind == QN_DRAFT_KEPT && !entry->home->indented &&
        qn_layout_value(entry->home, entry->position)->form == QN_LAYOUT_EMPTY;
    size_t rest = span.end;
    if (ends_in_colon && span.comma == 0 && span.after == span.end &&
        r->source->text[span.end] == ' ') {
        qn_pen_put(&r->pen, " ");
    }
    if (span.comma != 0) {
        qn_pen_copy(&r->pen, span.end, span.comma, b->at.shift);
        rest = span.comma + 1;
    }
    qn_pen_put(&r->pen, has_comma ? "," : "");
    qn_pen_copy(&r->pen, rest, span.after, 0);
    b->in_comment = qn_span_has_comment(r->source, rest, span.after);
}

// Writes what stands before the closing bracket.
static void put_closing(renderer *r, const bracket_writer *b, const qn_draft *draft) {
    if (b->origin != NULL) {
        const size_t from = qn_span_of_entry(r->source, b->origin, b->origin->count - 1).after;
        const size_t to = b->origin->end - 1;
        const bool has_break = qn_span_has_break(r->source, from, to);
        // In `{a: }` the space is the colon's.
        const bool is_value =
            qn_layout_value(b->origin, b->origin->count - 1)->form == QN_LAYOUT_EMPTY &&
            !has_break && !b->padded;
        if (b->in_comment && !has_break) {
            qn_pen_new_line(&r->pen, b->at.indent);
        } else if (is_value) {
            return;
        } else if (draft->count > 0 || b->in_comment || qn_span_has_comment(r->source, from, to)) {
            qn_pen_copy(&r->pen, from, to, b->at.shift);
        }
    } else if (b->in_comment || (b->first_has_line && draft->count > 0)) {
        qn_pen_new_line(&r->pen, b->at.indent);
    } else if (b->padded && draft->count > 0) {
        qn_pen_put(&r->pen, " ");
    }
}

// `heading` is an indented collection whose first comment it takes over, or null.
static void put_bracketed(renderer *r, const qn_draft *draft, const qn_layout_node *heading,
                          entry_place at) {
    const entry_list entries = list_entries(r, draft);
    bracket_writer b = plan_brackets(r, draft, at);
    bool ends_in_comma = false;
    qn_pen_put(&r->pen, draft->kind == QN_DRAFT_MAP ? "{" : "[");
    if (b.origin != NULL) {
        heading = b.origin;
        ends_in_comma = qn_span_of_entry(r->source, b.origin, b.origin->count - 1).comma != 0;
    }
    if (heading != NULL) {
        const size_t from = heading->content + (heading->indented ? 0 : 1);
        const size_t to = qn_span_heading_end(r->source, heading);
        b.in_comment = qn_span_has_comment(r->source, from, to);
        if (b.in_comment || b.origin != NULL) {
            qn_pen_copy(&r->pen, from, to, 0);
        }
    }
    for (uint32_t i = 0; i < entries.count; i++) {
        put_entry(r, entries.items[i], put_lead(r, &b, entries.items[i], i == 0));
        put_ending(r, &b, entries.items[i], ends_in_comma || i + 1 < entries.count);
    }
    put_closing(r, &b, draft);
    qn_pen_put(&r->pen, draft->kind == QN_DRAFT_MAP ? "}" : "]");
}

// ---- Values and entries ----

static void put_anchor(renderer *r, const settled_value *value, const char *before,
                       const char *after) {
    if (value->anchor != NULL) {
        qn_pen_put(&r->pen, before);
        qn_pen_put(&r->pen, "&");
        qn_pen_put(&r->pen, value->anchor);
        qn_pen_put(&r->pen, after);
    }
}

// The comment on the line of an indented entry's key. `old` is the entry's value.
static void put_comment_of(renderer *r, const qn_layout_node *old) {
    if (old == NULL) {
        return;
    }
    const char *text = r->source->text;
    if (old->form == QN_LAYOUT_SCALAR && strchr("|>", text[old->content]) != NULL) {
        // A block of text has it after its header.
        const size_t end = qn_source_line_end(r->source, old->content);
        size_t start = old->content;
        while (start < end && !qn_is_blank(text[start]) && text[start] != '#') {
            start++;
        }
        qn_pen_put(&r->pen, start < end && text[start] == '#' ? " " : "");
        qn_pen_copy(&r->pen, start, end, 0);
    } else if (!old->indented) {
        qn_pen_copy(&r->pen, old->end, qn_source_line_end(r->source, old->end), 0);
    } else if (!qn_span_begins_inline(r->source, old)) {
        qn_pen_copy(&r->pen, old->content, qn_span_heading_end(r->source, old), 0);
    }
}

static void put_indented_value(renderer *r, const settled_value *value, const qn_layout_node *old,
                               entry_place at) {
    const qn_draft *draft = &value->draft;
    if (value->in_place && origin_of(draft) != NULL && old->indented) {
        const size_t first = qn_source_skip_gap(r->source, old->content);
        const bool drops_anchor = old->anchor != NULL && value->anchor == NULL;
        qn_pen_copy(&r->pen, drops_anchor ? old->content : old->before,
                    qn_span_heading_end(r->source, old), at.shift);
        put_indented(r, draft, (long)qn_span_column(r->source, first) + at.shift,
                     qn_span_begins_inline(r->source, old));
        return;
    }
    if (at.is_item && old == NULL && value->anchor == NULL) {
        qn_pen_put(&r->pen, " ");
        put_indented(r, draft, at.indent + 2, true);
        return;
    }
    put_anchor(r, value, " ", "");
    // Behind a merge key, the anchor's definition brings its comment along.
    const bool wraps_old = old != NULL && draft->merges && draft->first->value->source == old;
    if (!wraps_old || !old->indented) {
        put_comment_of(r, old);
    }
    put_indented(r, draft, at.indent + r->pen.step, false);
}

static void put_inline_value(renderer *r, const settled_value *value, const qn_layout_node *old,
                             entry_place at) {
    const qn_draft *draft = &value->draft;
    if (value->alias != NULL) {
        qn_pen_put(&r->pen, "*");
        qn_pen_put(&r->pen, value->alias);
        return;
    }
    put_anchor(r, value, "", " ");
    if (is_collection(draft)) {
        const bool loses_heading = at.in_brackets && old != NULL && old->indented;
        put_bracketed(r, draft, loses_heading ? old : NULL, at);
    } else if (draft->kind == QN_DRAFT_TEXT) {
        qn_pen_put_text(&r->pen, draft->text, draft->source);
    } else if (draft->kind == QN_DRAFT_WORD) {
        qn_pen_put(&r->pen, draft->text);
    } else if (draft->source != NULL) {
        qn_pen_put_scalar(&r->pen, draft->source);
    } else {
        qn_pen_put(&r->pen, "null");
    }
}

// Writes what follows a colon or a dash. Between brackets, it stops before the comma. `old` is the
// value that the entry was written with, or null, and `at_home` says that it stood in the same kind
// of collection.
static void put_value(renderer *r, const qn_draft *draft, const qn_layout_node *old, bool at_home,
                      entry_place at) {
    const settled_value value = settle(r, draft, old);
    const bool is_indented = !at.in_brackets && value.alias == NULL &&
                             is_collection(&value.draft) && value.draft.count > 0 &&
                             value.draft.spread == QN_DRAFT_INDENTED;
    if (is_indented) {
        put_indented_value(r, &value, at_home ? old : NULL, at);
        return;
    }
    const bool is_kept_scalar = value.alias == NULL && value.draft.kind == QN_DRAFT_KEPT;
    // Between brackets, what stands before an item has been written as its lead.
    const bool is_item = at.in_brackets && at.is_item;
    const bool is_nothing = is_kept_scalar && value.draft.source == NULL && !at.in_brackets;
    if (is_kept_scalar && value.in_place && at_home) {
        const size_t end = at.in_brackets ? old->end : qn_source_line_end(r->source, old->end);
        qn_pen_copy(&r->pen, is_item ? old->start : old->before, end, at.shift);
        return;
    }
    if (!is_nothing) {
        if (at_home && !is_item && !old->indented && old->form != QN_LAYOUT_EMPTY) {
            qn_pen_copy(&r->pen, old->before, old->start, at.shift);
        } else if (!is_item && !r->pen.tight) {
            qn_pen_put(&r->pen, " ");
        }
        put_inline_value(r, &value, old, at);
    }
    if (!at.in_brackets && at_home) {
        put_comment_of(r, old);
    }
}

static void put_key(renderer *r, const qn_draft_entry *entry, bool at_home, entry_place at) {
    const qn_layout_node *key = NULL;
    if (entry->home != NULL) {
        key = qn_layout_key(entry->home, entry->position);
    }
    const size_t colon_end =
        key != NULL ? qn_layout_value(entry->home, entry->position)->before : 0;
    const bool keeps_text = at_home && key != NULL && colon_end > key->end;
    if (keeps_text) {
        const size_t start = qn_span_of_entry(r->source, entry->home, entry->position).start;
        qn_pen_copy(&r->pen, start, QN_MAX(start, key->start), at.shift);
    }
    const settled_value settled = settle(r, &(qn_draft){.source = key}, key);
    if (entry->is_merge) {
        qn_pen_put(&r->pen, "<<");
    } else if (entry->new_key != NULL || key == NULL) {
        // A new key is not what the anchor stood for.
        if (settled.anchor != NULL) {
            qn_dictionary_set(r->load, &r->defined, settled.anchor, NULL);
        }
        qn_pen_put_text(&r->pen, entry->new_key != NULL ? entry->new_key : entry->key, key);
    } else if (keeps_text && (settled.alias != NULL) == (key->form == QN_LAYOUT_ALIAS)) {
        qn_pen_copy(&r->pen, key->start, key->end, at.shift);
    } else {
        put_anchor(r, &settled, "", " ");
        qn_pen_put_scalar(&r->pen, qn_layout_resolve(key));
    }
    if (keeps_text) {
        qn_pen_copy(&r->pen, key->end, colon_end, at.shift);
    } else {
        qn_pen_put(&r->pen, ":");
    }
}

static void put_entry(renderer *r, const qn_draft_entry *entry, entry_place at) {
    if (r->depth == QN_MAX_SCENE_DEPTH) {
        qn_load_fail(r->load, QN_NOWHERE, QN_ERROR_LIMIT,
                     "maps and sequences may be nested at most %d deep", QN_MAX_SCENE_DEPTH);
    }
    if (r->load->stopped) {
        return;
    }
    const qn_layout_node *home = entry->home;
    const qn_layout_node *old = home != NULL ? qn_layout_value(home, entry->position) : NULL;
    const bool at_home = home != NULL && home->indented != at.in_brackets;
    const bool has_anchors =
        at_home && (old->has_anchors || (entry->key != NULL && old[-1].has_anchors));
    if (at_home && !has_anchors && entry->new_key == NULL && entry->value->source == old &&
        entry->value->kind == QN_DRAFT_KEPT) {
        const qn_entry_span span = qn_span_of_entry(r->source, home, entry->position);
        qn_pen_copy(&r->pen, span.start, at.in_brackets ? span.end : span.after, at.shift);
        return;
    }
    at.is_item = entry->key == NULL;
    if (entry->key != NULL) {
        put_key(r, entry, at_home, at);
    } else if (!at.in_brackets) {
        qn_pen_put(&r->pen, "-");
    }
    r->depth++;
    put_value(r, entry->value, old, at_home, at);
    r->depth--;
}

static void put_document(renderer *r) {
    const qn_draft_file *file = r->pen.file;
    const qn_layout_node *old = &file->layout;
    const qn_draft *root = &file->root;
    if (root->kind == QN_DRAFT_KEPT) {
        qn_pen_copy(&r->pen, 0, r->source->length, 0);
        return;
    }
    size_t start = old->content;
    if (old->indented) {
        start = qn_span_heading_end(r->source, old);
    }
    qn_pen_copy(&r->pen, 0, start, 0);
    if (old->indented) {
        const size_t first = qn_source_skip_gap(r->source, old->content);
        put_indented(r, root, (long)qn_span_column(r->source, first), first == start);
    } else if (root->spread == QN_DRAFT_INDENTED) {
        put_indented(r, root, 0, qn_span_column(r->source, start) == 0);
    } else {
        put_bracketed(r, root, NULL, (entry_place){0});
    }
    qn_pen_copy(&r->pen, old->end, r->source->length, 0);
    if (old->form == QN_LAYOUT_EMPTY) {
        qn_pen_new_line(&r->pen, 0);
    }
}

bool qn_draft_render(qn_draft_file *file, qn_char_list *text) {
    renderer r = {.load = file->load, .source = &file->source};
    qn_pen_begin(&r.pen, file);
    if (qn_load_reserve(r.load, &r.pen.emitter.out, file->source.length + 1)) {
        put_document(&r);
    }
    qn_dictionary_free(r.load->heap, &r.defined);
    *text = r.pen.emitter.out;
    if (qn_load_failed(r.load) || !qn_load_push(r.load, text, '\0')) {
        return false;
    }
    text->count--;
    return true;
}
