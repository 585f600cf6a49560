#include "scene/text/pen.h"
#include "scene/text/spacing.h"

enum {
    USUAL_STEP = 2
};

static const char *find_line_break(const qn_source *source) {
    const size_t at = qn_source_line_end(source, 0);
    if (at == source->length || source->text[at] == '\n') {
        return "\n";
    }
    return at + 1 < source->length && source->text[at + 1] == '\n' ? "\r\n" : "\r";
}

// Goes by the first section whose entries have lines of their own.
static long find_step(const qn_source *source, const qn_layout_node *root) {
    for (uint32_t i = 0; i < root->count; i++) {
        const qn_layout_node *section = qn_layout_value(root, i);
        if (section->form != QN_LAYOUT_MAP || section->count == 0) {
            continue;
        }
        const size_t first = qn_layout_key(section, 0)->start;
        if (qn_span_has_break(source, section->content, first)) {
            const long step = (long)qn_span_column(source, first) -
                              (long)qn_span_column(source, qn_layout_key(root, i)->start);
            return step > 0 ? step : USUAL_STEP;
        }
    }
    return USUAL_STEP;
}

// Goes by the first section.
static char find_blank(const qn_draft_file *file) {
    const qn_layout_node *root = &file->layout;
    const size_t first = qn_layout_key(root, 0)->start;
    return file->json && first > 0 && file->source.text[first - 1] == '\t' ? '\t' : ' ';
}

void qn_pen_begin(qn_pen *pen, qn_draft_file *file) {
    *pen = (qn_pen){.file = file,
                    .source = &file->source,
                    .emitter = {.load = file->load, .json = file->json},
                    .line_break = find_line_break(&file->source),
                    .step = USUAL_STEP,
                    .blank = ' '};
    const qn_layout_node *root = &file->layout;
    if (root->form == QN_LAYOUT_MAP && root->count > 0) {
        pen->blank = find_blank(file);
        pen->step = pen->blank == '\t' ? 1 : find_step(pen->source, root);
        pen->tight =
            file->json && qn_layout_value(root, 0)->start == qn_layout_value(root, 0)->before;
    }
}

void qn_pen_put(qn_pen *pen, const char *text) {
    qn_emit_bytes(&pen->emitter, text, strlen(text));
}

static void put_blanks(qn_pen *pen, long count) {
    for (long i = 0; i < count; i++) {
        qn_emit_bytes(&pen->emitter, &pen->blank, 1);
    }
}

void qn_pen_new_line(qn_pen *pen, long indent) {
    qn_pen_put(pen, pen->line_break);
    put_blanks(pen, indent);
}

static void copy_shifted(qn_pen *pen, size_t from, size_t to, long shift) {
    const char *text = pen->source->text;
    size_t at = from;
    while (shift != 0 && at < to) {
        if (!qn_is_line_break(text[at++]) || at == pen->source->length ||
            qn_is_line_break(text[at])) {
            continue;
        }
        qn_emit_bytes(&pen->emitter, text + from, at - from);
        put_blanks(pen, shift);
        for (long i = shift; i < 0 && at < to && text[at] == pen->blank; i++) {
            at++;
        }
        from = at;
    }
    qn_emit_bytes(&pen->emitter, text + from, to - from);
}

// The index of the first respelling that begins at the offset or after it.
static uint32_t find_respelling(const qn_draft_file *file, size_t offset) {
    uint32_t low = 0;
    uint32_t high = file->respellings.count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (file->respellings.items[middle].node->content < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void put_respelling(qn_pen *pen, qn_respelling respelling) {
    if (respelling.is_spelt) {
        qn_pen_put(pen, respelling.text);
    } else {
        qn_pen_put_text(pen, respelling.text, respelling.node);
    }
}

void qn_pen_copy(qn_pen *pen, size_t from, size_t to, long shift) {
    assert(from <= to && to <= pen->source->length);
    const qn_draft_file *file = pen->file;
    for (uint32_t i = find_respelling(file, from); i < file->respellings.count; i++) {
        const qn_respelling respelling = file->respellings.items[i];
        if (respelling.node->end > to) {
            break;
        }
        copy_shifted(pen, from, respelling.node->content, shift);
        put_respelling(pen, respelling);
        from = respelling.node->end;
    }
    copy_shifted(pen, from, to, shift);
}

void qn_pen_put_text(qn_pen *pen, const char *text, const qn_layout_node *old) {
    qn_char_list *out = &pen->emitter.out;
    const uint32_t start = out->count;
    qn_emit_text(&pen->emitter, text);
    if (old == NULL || old->form != QN_LAYOUT_SCALAR || pen->file->load->stopped) {
        return;
    }
    const char quote[] = {pen->source->text[old->content], '\0'};
    // Only a text that needs no escape can go into either kind of quotes as it is.
    const bool is_plain = out->items[out->count - 1] != '"';
    const bool is_unescaped = out->items[start] == '"' && out->count - start == strlen(text) + 2;
    const bool suits_single = quote[0] == '\'' && is_unescaped && strchr(text, '\'') == NULL;
    if ((is_plain && (quote[0] == '\'' || quote[0] == '"')) || suits_single) {
        out->count = start;
        qn_pen_put(pen, quote);
        qn_pen_put(pen, text);
        qn_pen_put(pen, quote);
    }
}

void qn_pen_put_scalar(qn_pen *pen, const qn_layout_node *scalar) {
    const qn_draft_file *file = pen->file;
    const uint32_t index = find_respelling(file, scalar->content);
    if (scalar->is_null) {
        qn_pen_put(pen, scalar->as.text[0] != '\0' ? scalar->as.text : "null");
        return;
    }
    if (index < file->respellings.count &&
        file->respellings.items[index].node->content == scalar->content) {
        put_respelling(pen, file->respellings.items[index]);
        return;
    }
    // A tag may be what gives the text its meaning, and so is written only with it.
    bool is_portable =
        scalar->form == QN_LAYOUT_SCALAR &&
        !qn_span_has_break(pen->source, scalar->content, scalar->end) &&
        memchr(pen->source->text + scalar->start, '!', scalar->content - scalar->start) == NULL;
    if (is_portable && strchr("'\"", pen->source->text[scalar->content]) == NULL) {
        is_portable = strchr("|>", pen->source->text[scalar->content]) == NULL &&
                      strpbrk(scalar->as.text, ",[]{}:?") == NULL;
    }
    if (is_portable) {
        qn_pen_copy(pen, scalar->content, scalar->end, 0);
    } else {
        qn_pen_put_text(pen, scalar->as.text, scalar);
    }
}
