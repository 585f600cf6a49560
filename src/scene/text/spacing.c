#include "scene/text/spacing.h"

bool qn_span_has_break(const qn_source *source, size_t from, size_t to) {
    for (size_t at = from; at < to; at++) {
        if (qn_is_line_break(source->text[at])) {
            return true;
        }
    }
    return false;
}

bool qn_span_has_comment(const qn_source *source, size_t from, size_t to) {
    return from < to && memchr(source->text + from, '#', to - from) != NULL;
}

size_t qn_span_column(const qn_source *source, size_t offset) {
    size_t start = offset;
    while (start > 0 && !qn_is_line_break(source->text[start - 1])) {
        start--;
    }
    return offset - start;
}

// The end of the line if no token follows on it, or else the offset itself.
static size_t past_comment(const qn_source *source, size_t offset) {
    size_t at = offset;
    while (at < source->length && qn_is_blank(source->text[at])) {
        at++;
    }
    const bool ends_line =
        at == source->length || source->text[at] == '#' || qn_is_line_break(source->text[at]);
    return ends_line ? qn_source_line_end(source, at) : offset;
}

bool qn_span_has_brackets(const qn_source *source, const qn_layout_node *collection) {
    if (!qn_layout_is_collection(collection) || collection->indented) {
        return false;
    }
    return collection->form == QN_LAYOUT_SEQUENCE || source->text[collection->content] == '{';
}

bool qn_span_begins_inline(const qn_source *source, const qn_layout_node *collection) {
    const size_t first = qn_source_skip_gap(source, collection->content);
    return collection->content == 0 || !qn_span_has_break(source, collection->content, first);
}

size_t qn_span_heading_end(const qn_source *source, const qn_layout_node *collection) {
    if (qn_span_has_brackets(source, collection)) {
        return past_comment(source, collection->content + 1);
    }
    if (!collection->indented || qn_span_begins_inline(source, collection)) {
        return qn_source_skip_gap(source, collection->content);
    }
    return qn_source_line_end(source, collection->content);
}

static void find_end(const qn_source *source, const qn_layout_node *collection, size_t position,
                     qn_entry_span *span) {
    span->end = qn_layout_value(collection, position)->end;
    span->comma = 0;
    if (collection->indented) {
        span->after = qn_source_line_end(source, span->end);
    } else if (qn_span_has_brackets(source, collection)) {
        const size_t next = qn_source_skip_gap(source, span->end);
        span->comma = source->text[next] == ',' ? next : 0;
        span->after = past_comment(source, span->comma != 0 ? next + 1 : span->end);
    } else {
        span->after = span->end;
    }
}

// Where the line break before an offset's line begins. There is one.
static size_t break_before(const qn_source *source, size_t offset) {
    size_t at = offset - qn_span_column(source, offset) - 1;
    if (at > 0 && source->text[at] == '\n' && source->text[at - 1] == '\r') {
        at--;
    }
    return at;
}

static size_t find_lead(const qn_source *source, size_t gap, size_t start) {
    if (!qn_span_has_break(source, gap, start)) {
        return gap;
    }
    size_t lead = break_before(source, start);
    while (lead > gap) {
        const size_t earlier = break_before(source, lead);
        if (!qn_span_has_comment(source, earlier, lead)) {
            break;
        }
        lead = earlier;
    }
    return lead;
}

qn_entry_span qn_span_of_entry(const qn_source *source, const qn_layout_node *collection,
                               size_t position) {
    qn_entry_span span;
    if (position == 0) {
        span.gap = qn_span_heading_end(source, collection);
    } else {
        find_end(source, collection, position - 1, &span);
        span.gap = span.after;
    }
    span.start = qn_source_skip_gap(source, span.gap);
    span.lead = collection->indented ? find_lead(source, span.gap, span.start) : span.gap;
    find_end(source, collection, position, &span);
    return span;
}
