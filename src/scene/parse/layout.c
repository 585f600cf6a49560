#include "scene/parse/layout.h"

uint32_t qn_layout_open(qn_layout_builder *builder, qn_layout_node node, const char *anchor) {
    qn_load *load = builder->load;
    if (anchor != NULL) {
        node.anchor = QN_SCRATCH(load, qn_layout_anchor, 1);
        if (node.anchor == NULL ||
            !qn_dictionary_set(load, &builder->anchors, anchor, node.anchor)) {
            return QN_NO_INDEX;
        }
        *node.anchor = (qn_layout_anchor){.name = anchor};
    }
    return qn_load_push(load, &builder->pending, node) ? builder->pending.count - 1 : QN_NO_INDEX;
}

// The token of a block of text runs on over the blank lines after it, which are part of the text
// only under the header `+`.
static size_t end_of_block_text(const char *text, size_t start, size_t end) {
    const bool keeps_blank_lines =
        (start + 1 < end && text[start + 1] == '+') || (start + 2 < end && text[start + 2] == '+');
    size_t cut = end;
    for (size_t at = end; qn_is_blank(text[at - 1]) || qn_is_line_break(text[at - 1]); at--) {
        const bool begins_break =
            text[at - 1] == '\r' || (text[at - 1] == '\n' && text[at - 2] != '\r');
        if (begins_break) {
            cut = at - 1;
        }
        if (begins_break && keeps_blank_lines) {
            break;
        }
    }
    return cut;
}

static bool close_alias(qn_layout_builder *builder, qn_layout_node *node) {
    const char *name =
        qn_load_copy_text(builder->load, &builder->load->scratch,
                          builder->source->text + node->content + 1, node->end - node->content - 1);
    if (name == NULL) {
        return false;
    }
    node->anchor = qn_dictionary_get(&builder->anchors, name);
    assert(node->anchor != NULL);
    node->anchor->has_aliases = true;
    return true;
}

static bool close_collection(qn_layout_builder *builder, uint32_t index) {
    qn_layout_node *node = &builder->pending.items[index];
    const uint32_t count = builder->pending.count - index - 1;
    node->as.items = QN_SCRATCH(builder->load, qn_layout_node, count);
    if (node->as.items == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        node->as.items[i] = node[1 + i];
        node->has_anchors |= node[1 + i].has_anchors;
    }
    node->count = node->form == QN_LAYOUT_MAP ? count / 2 : count;
    if (node->indented && count > 0) {
        node->end = (uint32_t)qn_source_line_end(builder->source, node[count].end);
    }
    builder->pending.count = index + 1;
    return true;
}

bool qn_layout_close(qn_layout_builder *builder, uint32_t index, size_t end) {
    qn_layout_node *node = &builder->pending.items[index];
    const char *text = builder->source->text;
    node->end = (uint32_t)end;
    if (node->form == QN_LAYOUT_SCALAR &&
        (text[node->content] == '|' || text[node->content] == '>')) {
        node->end = (uint32_t)end_of_block_text(text, node->content, end);
    }
    if (node->form == QN_LAYOUT_ALIAS && !close_alias(builder, node)) {
        return false;
    }
    if (qn_layout_is_collection(node) && !close_collection(builder, index)) {
        return false;
    }
    node->has_anchors |= node->anchor != NULL;
    if (node->anchor != NULL && node->form != QN_LAYOUT_ALIAS) {
        node->anchor->node = *node;
    }
    return true;
}

void qn_layout_builder_free(qn_layout_builder *builder) {
    qn_heap_free(builder->load->heap, builder->pending.items);
    qn_dictionary_free(builder->load->heap, &builder->anchors);
}
