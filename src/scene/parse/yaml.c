// Building the tree from the scanner's tokens. Limits are checked as the tokens arrive, and the one
// on depth bounds the recursion.
#include "scene/parse/yaml.h"
#include "scene/common/dictionary.h"
#include "scene/parse/hints.h"
#include "scene/parse/scanner.h"
#include "scene/parse/token_text.h"

#include <stdio.h>
#include <string.h>

#define STANDARD_TAG "tag:yaml.org,2002:"

// What a node would amount to with its aliases written out.
typedef struct node_extent {
    size_t values;
    size_t depth;
} node_extent;

typedef struct yaml_anchor {
    const char *name;
    qn_doc_node node;
    node_extent extent;
    bool complete;
} yaml_anchor;

// A map or sequence that has yet to end.
typedef struct open_node {
    node_extent extent;
    uint32_t first_item;
    uint32_t line;
    size_t indent;
    // In an indented map, a sequence's dashes may stand right under the key.
    bool is_block_map;
} open_node;

// What stands before a node's content. Either may be null.
typedef struct node_properties {
    yaml_anchor *anchor;
    const char *tag;
} node_properties;

typedef struct yaml_reader {
    qn_load *load;
    const qn_source *source;
    qn_yaml_scanner scanner;
    qn_source_cursor cursor;
    // Each open node, followed by its items so far. A node is made in place there,
    // since copying one that was just written stalls the processor.
    QN_VECTOR(qn_doc_node) pending;
    qn_dictionary anchors;
    size_t aliased;
    bool has_tabs;
    size_t depth;              // how many nodes are open
    qn_yaml_trivia *trivia;    // null unless they are wanted
    qn_layout_builder *layout; // likewise
    qn_layout_node layout_root;
} yaml_reader;

// Reads the items of a map or sequence, from its first token to its last.
typedef bool items_reader(yaml_reader *tree, open_node *open);

static bool read_node(yaml_reader *tree, open_node *parent, size_t offset_if_empty);

static bool is_next(const yaml_reader *tree, enum fy_token_type type) {
    return tree->scanner.token.type == type;
}

static void look_for_comment(yaml_reader *tree, size_t start, size_t end) {
    const char *text = tree->source->text;
    const char *mark = start < end ? memchr(text + start, '#', end - start) : NULL;
    if (mark != NULL && tree->trivia->comment.line == 0) {
        tree->trivia->comment = qn_source_place(tree->source, (size_t)(mark - text));
    }
}

// A comment stands in the gap before a token, or on the header's line in a block of text.
static void note_trivia(yaml_reader *tree) {
    const qn_yaml_token *token = &tree->scanner.token;
    // An empty token does not end the gap, which would be searched again for each.
    if (token->start == token->end) {
        return;
    }
    size_t end = token->start;
    if (is_next(tree, FYTT_SCALAR) && qn_yaml_token_is_block(token)) {
        while (end < token->end && !qn_is_line_break(tree->source->text[end])) {
            end++;
        }
    }
    look_for_comment(tree, tree->scanner.previous_end, end);
    if (is_next(tree, FYTT_ANCHOR) && tree->trivia->anchor.line == 0) {
        tree->trivia->anchor = qn_source_place(tree->source, token->start);
    }
}

static bool advance(yaml_reader *tree) {
    if (tree->trivia != NULL) {
        note_trivia(tree);
    }
    return qn_yaml_scanner_advance(&tree->scanner);
}

static qn_place place_of(yaml_reader *tree, size_t offset) {
    return qn_source_seek(tree->source, &tree->cursor, offset);
}

static qn_doc_node *last_node(const yaml_reader *tree) {
    assert(tree->pending.count > 0);
    return &tree->pending.items[tree->pending.count - 1];
}

static bool fail_depth(yaml_reader *tree, qn_place place) {
    return qn_load_fail(tree->load, place, QN_ERROR_LIMIT,
                        "maps and sequences may be nested at most %d deep", QN_MAX_SCENE_DEPTH);
}

// For a token that does not belong in the open node, or after the document if that is null.
static bool fail_token(yaml_reader *tree, const open_node *open, const char *expected) {
    size_t offset = tree->scanner.token.start;
    if (is_next(tree, FYTT_BLOCK_MAPPING_START)) {
        return qn_syntax_fail(tree->load, tree->source, offset, QN_SYNTAX_STRAY_COLON);
    }
    char problem[100];
    if (open != NULL && open->line != place_of(tree, offset).line) {
        (void)snprintf(problem, sizeof problem, "expected %s in what begins on line %u", expected,
                       (unsigned)open->line);
    } else {
        (void)snprintf(problem, sizeof problem, "expected %s", expected);
    }
    return qn_syntax_fail(tree->load, tree->source, offset, problem);
}

static void count_item(open_node *parent, node_extent item) {
    parent->extent.values += item.values;
    if (item.depth >= parent->extent.depth) {
        parent->extent.depth = item.depth + 1;
    }
}

// For the node that was made last.
static bool end_node(yaml_reader *tree, open_node *parent, node_extent size, yaml_anchor *named) {
    if (named != NULL) {
        *named = (yaml_anchor){named->name, *last_node(tree), size, true};
    }
    count_item(parent, size);
    return !tree->load->stopped;
}

// The name in the anchor or alias that comes next.
static const char *copy_name(yaml_reader *tree) {
    const qn_yaml_token *token = &tree->scanner.token;
    return qn_load_copy_text(tree->load, &tree->load->scratch,
                             tree->source->text + token->start + 1, token->end - token->start - 1);
}

static yaml_anchor *add_anchor(yaml_reader *tree) {
    const char *name = copy_name(tree);
    yaml_anchor *added = QN_SCRATCH(tree->load, yaml_anchor, 1);
    if (name == NULL || added == NULL ||
        !qn_dictionary_set(tree->load, &tree->anchors, name, added)) {
        return NULL;
    }
    added->complete = false;
    added->name = name;
    return added;
}

// The field's type decides how a value reads, so YAML's own tags add nothing, !!binary aside. Any
// other tag was meant to do something.
static void check_tag(yaml_reader *tree, const char *tag, qn_place place) {
    if (strcmp(tag, "!") != 0 && strncmp(tag, STANDARD_TAG, strlen(STANDARD_TAG)) != 0) {
        qn_load_fail(tree->load, place, QN_ERROR_INVALID,
                     "unknown YAML tag '%.100s'; put quotes around text that starts with !", tag);
    }
}

static bool read_properties(yaml_reader *tree, qn_place place, node_properties *given) {
    for (;;) {
        if (is_next(tree, FYTT_ANCHOR) && given->anchor == NULL) {
            given->anchor = add_anchor(tree);
        } else if (is_next(tree, FYTT_TAG) && given->tag == NULL) {
            given->tag = tree->scanner.token.tag;
            check_tag(tree, given->tag, place);
        } else {
            return true;
        }
        if (tree->load->stopped || !advance(tree)) {
            return false;
        }
    }
}

static bool has_tag(node_properties given, const char *tag) {
    return given.tag != NULL && strcmp(given.tag, tag) == 0;
}

static bool spells_null(const char *text, size_t length) {
    return length == 0 || (length == 1 && text[0] == '~') ||
           (length == 4 &&
            (strcmp(text, "null") == 0 || strcmp(text, "Null") == 0 || strcmp(text, "NULL") == 0));
}

// Decodes base64 in place, and returns the new length.
static size_t decode_binary(qn_load *load, qn_place place, char *text) {
    static const char digits[] = QN_BASE64_DIGITS;
    size_t length = 0;
    uint32_t bits = 0;
    int held = 0;
    const char *at = text + strspn(text, " \t\n");
    for (; *at != '\0' && strchr(digits, *at) != NULL; at += 1 + strspn(at + 1, " \t\n")) {
        bits = bits << 6 | (uint32_t)(strchr(digits, *at) - digits);
        held += 6;
        if (held >= 8) {
            held -= 8;
            text[length++] = (char)(bits >> held);
        }
    }
    if (held == 6 || at[strspn(at, "= \t\n")] != '\0') {
        qn_load_fail(load, place, QN_ERROR_INVALID, "!!binary needs base64");
    }
    return length;
}

static bool add_scalar(yaml_reader *tree, open_node *parent, qn_place place, node_properties given,
                       const char *text, size_t length, bool quoted) {
    qn_doc_node *node = QN_APPEND(tree->load, &tree->pending);
    if (node == NULL) {
        return false;
    }
    quoted = quoted || has_tag(given, STANDARD_TAG "str") || has_tag(given, STANDARD_TAG "binary");
    bool is_null = !quoted && spells_null(text, length);
    *node = (qn_doc_node){.as.text = text,
                          .place = place,
                          .count = (uint32_t)length,
                          .kind = is_null ? QN_DOC_NULL : QN_DOC_SCALAR,
                          .quoted = quoted};
    return end_node(tree, parent, (node_extent){1 + length / QN_BYTES_PER_VALUE, 0}, given.anchor);
}

static bool add_empty(yaml_reader *tree, open_node *parent, size_t offset, node_properties given) {
    if (!add_scalar(tree, parent, place_of(tree, offset), given, "", 0, false)) {
        return false;
    }
    last_node(tree)->hides_colour = qn_syntax_colour_follows(tree->source, offset);
    return true;
}

static bool read_scalar(yaml_reader *tree, open_node *parent, qn_place place,
                        node_properties given) {
    const qn_yaml_token *token = &tree->scanner.token;
    size_t length = 0;
    char *text = qn_yaml_token_text(tree->load, tree->source, token, parent->indent, &length);
    if (text == NULL) {
        return false;
    }
    bool binary = has_tag(given, STANDARD_TAG "binary");
    if (binary) {
        length = decode_binary(tree->load, place, text);
        text[length] = '\0';
    }
    if ((binary || token->style == FYSS_DOUBLE_QUOTED) && strlen(text) < length) {
        qn_load_fail(tree->load, place, QN_ERROR_INVALID, "text cannot hold a zero character");
        length = strlen(text);
    }
    return add_scalar(tree, parent, place, given, text, length, token->style != FYSS_PLAIN) &&
           advance(tree);
}

static bool read_alias(yaml_reader *tree, open_node *parent, qn_place place) {
    const char *name = copy_name(tree);
    if (name == NULL) {
        return false;
    }
    const yaml_anchor *named = qn_dictionary_get(&tree->anchors, name);
    if (named == NULL) {
        return qn_load_fail(tree->load, place, QN_ERROR_NOT_FOUND,
                            "no anchor &%.100s comes before this alias", name);
    }
    if (!named->complete) {
        return qn_load_fail(tree->load, place, QN_ERROR_CYCLE,
                            "the alias *%.100s stands inside its own anchor", name);
    }
    tree->aliased += named->extent.values;
    if (tree->aliased > QN_MAX_SCENE_ALIASED_VALUES) {
        return qn_load_fail(tree->load, place, QN_ERROR_LIMIT,
                            "aliases may stand for at most %d values in all",
                            QN_MAX_SCENE_ALIASED_VALUES);
    }
    if (tree->depth + named->extent.depth > QN_MAX_SCENE_DEPTH) {
        return fail_depth(tree, place);
    }
    qn_doc_node *node = QN_APPEND(tree->load, &tree->pending);
    if (node == NULL) {
        return false;
    }
    *node = named->node;
    node->place = place;
    return end_node(tree, parent, named->extent, NULL) && advance(tree);
}

static bool make_sequence(qn_load *load, const qn_doc_node *items, uint32_t count,
                          qn_doc_node *sequence) {
    sequence->count = count;
    sequence->as.items = QN_SCRATCH(load, qn_doc_node, count);
    if (sequence->as.items != NULL) {
        memcpy(sequence->as.items, items, count * sizeof *items);
    }
    return sequence->as.items != NULL;
}

static bool read_collection(yaml_reader *tree, open_node *parent, qn_place place,
                            yaml_anchor *named, qn_doc_kind kind, items_reader *read_items) {
    if (tree->depth == QN_MAX_SCENE_DEPTH) {
        return fail_depth(tree, place);
    }
    qn_doc_node *node = QN_APPEND(tree->load, &tree->pending);
    if (node == NULL) {
        return false;
    }
    *node = (qn_doc_node){.place = place, .kind = (uint8_t)kind};
    open_node open = {.extent = {1, 1}, .first_item = tree->pending.count, .line = place.line};
    tree->depth++;
    if (!read_items(tree, &open)) {
        return false;
    }
    tree->depth--;

    qn_doc_node *items = tree->pending.items + open.first_item;
    uint32_t count = tree->pending.count - open.first_item;
    assert(kind != QN_DOC_MAP || count % 2 == 0);
    tree->pending.count = open.first_item;
    node = last_node(tree); // the list may have moved
    bool made = kind == QN_DOC_MAP ? qn_doc_make_map(tree->load, items, count / 2, node)
                                   : make_sequence(tree->load, items, count, node);
    return made && end_node(tree, parent, open.extent, named);
}

// For a key or a dash. After a value without quotes, libfyaml 0.9.6 takes a tab for one space, and
// so would put what looks nested beside its parent.
static bool check_indentation(yaml_reader *tree) {
    if (!tree->has_tabs) {
        return true;
    }
    const char *text = tree->source->text;
    size_t start = tree->scanner.token.start;
    size_t tab = SIZE_MAX;
    for (; start > 0 && qn_is_blank(text[start - 1]); start--) {
        if (text[start - 1] == '\t') {
            tab = start - 1;
        }
    }
    bool begins_line = start == 0 || qn_is_line_break(text[start - 1]);
    if (begins_line && tab != SIZE_MAX) {
        return qn_syntax_fail(tree->load, tree->source, tab, "invalid tab used as indentation");
    }
    return true;
}

// Reads the value after a dash or after a colon in an indented map, which comes next.
static bool read_after_indicator(yaml_reader *tree, open_node *open) {
    size_t end = tree->scanner.token.end;
    if (!advance(tree)) {
        return false;
    }
    // libfyaml overlooks a key without its colon if that is the last thing in the text.
    if (is_next(tree, FYTT_SCALAR) && !qn_yaml_token_is_block(&tree->scanner.token) &&
        tree->scanner.token.indent <= open->indent) {
        return qn_syntax_fail(tree->load, tree->source, tree->scanner.token.end, "expected ':'");
    }
    return read_node(tree, open, end);
}

static bool read_dashes(yaml_reader *tree, open_node *open) {
    open->indent = tree->scanner.token.indent;
    while (is_next(tree, FYTT_BLOCK_ENTRY)) {
        if (!check_indentation(tree) || !read_after_indicator(tree, open)) {
            return false;
        }
    }
    return true;
}

static bool read_block_sequence(yaml_reader *tree, open_node *open) {
    if (!advance(tree) || !read_dashes(tree, open)) {
        return false;
    }
    return is_next(tree, FYTT_BLOCK_END) ? advance(tree) : fail_token(tree, open, "'-'");
}

// Begins a node of the layout where the last token ended.
static uint32_t open_layout_here(yaml_reader *tree, qn_layout_form form, size_t start) {
    const qn_layout_node node = {.as.text = "",
                                 .before = (uint32_t)tree->scanner.previous_end,
                                 .start = (uint32_t)start,
                                 .content = (uint32_t)start,
                                 .form = (uint8_t)form,
                                 .is_null = form == QN_LAYOUT_EMPTY};
    return qn_layout_open(tree->layout, node, NULL);
}

static bool add_missing_value(yaml_reader *tree, open_node *open) {
    if (tree->layout != NULL) {
        const size_t end = tree->scanner.previous_end;
        const uint32_t index = open_layout_here(tree, QN_LAYOUT_EMPTY, end);
        if (index == QN_NO_INDEX || !qn_layout_close(tree->layout, index, end)) {
            return false;
        }
    }
    return add_empty(tree, open, tree->scanner.token.start, (node_properties){0});
}

// Either half may be left out.
static bool read_pair(yaml_reader *tree, open_node *open) {
    const qn_yaml_token *token = &tree->scanner.token;
    if (is_next(tree, FYTT_KEY) && !advance(tree)) {
        return false;
    }
    if ((open->is_block_map && !check_indentation(tree)) || !read_node(tree, open, token->start)) {
        return false;
    }
    if (!is_next(tree, FYTT_VALUE)) {
        return add_missing_value(tree, open);
    }
    if (open->is_block_map) {
        return read_after_indicator(tree, open);
    }
    return advance(tree) && read_node(tree, open, token->start);
}

static bool read_block_map(yaml_reader *tree, open_node *open) {
    open->indent = tree->scanner.token.indent;
    open->is_block_map = true;
    if (!advance(tree)) {
        return false;
    }
    while (is_next(tree, FYTT_KEY)) {
        if (!read_pair(tree, open)) {
            return false;
        }
    }
    return is_next(tree, FYTT_BLOCK_END) ? advance(tree) : fail_token(tree, open, "a key");
}

// In a sequence, [a: 1] is short for [{a: 1}].
static bool read_flow_item(yaml_reader *tree, open_node *open) {
    const qn_yaml_token *token = &tree->scanner.token;
    if (!is_next(tree, FYTT_KEY)) {
        return read_node(tree, open, token->start);
    }
    uint32_t index = 0;
    if (tree->layout != NULL) {
        const size_t start = qn_source_skip_gap(tree->source, tree->scanner.previous_end);
        index = open_layout_here(tree, QN_LAYOUT_MAP, start);
    }
    if (index == QN_NO_INDEX || !advance(tree) ||
        !read_collection(tree, open, place_of(tree, token->start), NULL, QN_DOC_MAP, read_pair)) {
        return false;
    }
    return tree->layout == NULL || qn_layout_close(tree->layout, index, tree->scanner.previous_end);
}

static bool read_between_brackets(yaml_reader *tree, open_node *open) {
    bool is_map = is_next(tree, FYTT_FLOW_MAPPING_START);
    enum fy_token_type closing = is_map ? FYTT_FLOW_MAPPING_END : FYTT_FLOW_SEQUENCE_END;
    do {
        // Past the opening bracket or a comma. One may follow the last item.
        if (!advance(tree)) {
            return false;
        }
        if (is_next(tree, closing)) {
            break;
        }
        if (is_next(tree, FYTT_FLOW_ENTRY)) {
            return fail_token(tree, open, is_map ? "a key" : "a value");
        }
        bool read = is_map ? read_pair(tree, open) : read_flow_item(tree, open);
        if (!read) {
            return false;
        }
    } while (is_next(tree, FYTT_FLOW_ENTRY));
    if (!is_next(tree, closing)) {
        return fail_token(tree, open, is_map ? "',' or '}'" : "',' or ']'");
    }
    return advance(tree);
}

// Reads what follows a node's anchor and tag. The node begins at `start`.
static bool read_content(yaml_reader *tree, open_node *parent, size_t start, size_t offset_if_empty,
                         node_properties given) {
    qn_doc_kind kind = QN_DOC_SEQUENCE;
    items_reader *read_items = NULL;
    switch (tree->scanner.token.type) {
    case FYTT_SCALAR:
        return read_scalar(tree, parent, place_of(tree, start), given);
    case FYTT_ALIAS:
        if (given.anchor != NULL || given.tag != NULL) {
            return qn_syntax_fail(tree->load, tree->source, start,
                                  "an alias cannot have an anchor or a tag");
        }
        return read_alias(tree, parent, place_of(tree, start));
    case FYTT_FLOW_MAPPING_START:
        kind = QN_DOC_MAP;
        read_items = read_between_brackets;
        break;
    case FYTT_BLOCK_MAPPING_START:
        kind = QN_DOC_MAP;
        read_items = read_block_map;
        break;
    case FYTT_FLOW_SEQUENCE_START:
        read_items = read_between_brackets;
        break;
    case FYTT_BLOCK_SEQUENCE_START:
        read_items = read_block_sequence;
        break;
    case FYTT_BLOCK_ENTRY:
        read_items = parent->is_block_map ? read_dashes : NULL;
        break;
    default:
        break;
    }
    if (read_items == NULL) {
        return add_empty(tree, parent, offset_if_empty, given);
    }
    return read_collection(tree, parent, place_of(tree, start), given.anchor, kind, read_items);
}

// Says what the next token begins, and where.
static void describe_content(const yaml_reader *tree, const open_node *parent,
                             qn_layout_node *node) {
    const bool is_dashes = is_next(tree, FYTT_BLOCK_SEQUENCE_START) ||
                           (is_next(tree, FYTT_BLOCK_ENTRY) && parent->is_block_map);
    node->indented = is_dashes || is_next(tree, FYTT_BLOCK_MAPPING_START);
    if (is_next(tree, FYTT_SCALAR)) {
        node->form = QN_LAYOUT_SCALAR;
    } else if (is_next(tree, FYTT_ALIAS)) {
        node->form = QN_LAYOUT_ALIAS;
    } else if (is_dashes || is_next(tree, FYTT_FLOW_SEQUENCE_START)) {
        node->form = QN_LAYOUT_SEQUENCE;
    } else if (node->indented || is_next(tree, FYTT_FLOW_MAPPING_START)) {
        node->form = QN_LAYOUT_MAP;
    }
    const bool has_token = node->form != QN_LAYOUT_EMPTY && !node->indented;
    node->content = (uint32_t)(has_token ? tree->scanner.token.start : tree->scanner.previous_end);
}

// As read_content. `before` is the end of the token before the node.
QN_NOINLINE static bool read_with_layout(yaml_reader *tree, open_node *parent, size_t before,
                                         size_t start, size_t offset_if_empty,
                                         node_properties given) {
    qn_layout_node node = {.before = (uint32_t)before, .start = (uint32_t)start};
    describe_content(tree, parent, &node);
    if (given.anchor == NULL && given.tag == NULL) {
        node.start = node.content;
    }
    const char *anchor = given.anchor != NULL ? given.anchor->name : NULL;
    const uint32_t index = qn_layout_open(tree->layout, node, anchor);
    if (index == QN_NO_INDEX || !read_content(tree, parent, start, offset_if_empty, given)) {
        return false;
    }
    if (node.form == QN_LAYOUT_SCALAR || node.form == QN_LAYOUT_EMPTY) {
        tree->layout->pending.items[index].as.text = last_node(tree)->as.text;
        tree->layout->pending.items[index].is_null = last_node(tree)->kind == QN_DOC_NULL;
    }
    return qn_layout_close(tree->layout, index, tree->scanner.previous_end);
}

// Most nodes are scalars without an anchor, a tag or a header, whose layout is just their token.
static bool read_word_with_layout(yaml_reader *tree, open_node *parent) {
    qn_layout_node *node = QN_APPEND(tree->load, &tree->layout->pending);
    if (node == NULL) {
        return false;
    }
    const qn_yaml_token *token = &tree->scanner.token;
    *node = (qn_layout_node){.before = (uint32_t)tree->scanner.previous_end,
                             .start = (uint32_t)token->start,
                             .content = (uint32_t)token->start,
                             .end = (uint32_t)token->end,
                             .form = QN_LAYOUT_SCALAR};
    if (!read_scalar(tree, parent, place_of(tree, token->start), (node_properties){0})) {
        return false;
    }
    node->as.text = last_node(tree)->as.text;
    node->is_null = last_node(tree)->kind == QN_DOC_NULL;
    return true;
}

// Adds one node to `pending`. It is empty if the next token begins none; the caller judges that
// token.
static bool read_node(yaml_reader *tree, open_node *parent, size_t offset_if_empty) {
    if (tree->layout != NULL && is_next(tree, FYTT_SCALAR) &&
        !qn_yaml_token_is_block(&tree->scanner.token)) {
        return read_word_with_layout(tree, parent);
    }
    const size_t before = tree->scanner.previous_end;
    const size_t start = tree->scanner.token.start;
    node_properties given = {0};
    if (is_next(tree, FYTT_ANCHOR) || is_next(tree, FYTT_TAG)) {
        offset_if_empty = start;
        if (!read_properties(tree, place_of(tree, start), &given)) {
            return false;
        }
    }
    if (tree->layout != NULL) {
        return read_with_layout(tree, parent, before, start, offset_if_empty, given);
    }
    return read_content(tree, parent, start, offset_if_empty, given);
}

static bool is_between_documents(const yaml_reader *tree) {
    return is_next(tree, FYTT_STREAM_START) || is_next(tree, FYTT_VERSION_DIRECTIVE) ||
           is_next(tree, FYTT_TAG_DIRECTIVE) || is_next(tree, FYTT_DOCUMENT_START) ||
           is_next(tree, FYTT_DOCUMENT_END);
}

// Empty documents do not count.
static bool read_document(yaml_reader *tree, qn_doc_node *root) {
    open_node outside = {0};
    tree->pending.count = 0;
    if (!read_node(tree, &outside, tree->scanner.token.start)) {
        return false;
    }
    if (!is_next(tree, FYTT_STREAM_END) && !is_between_documents(tree)) {
        return fail_token(tree, NULL, "the end of the document");
    }
    const qn_doc_node *node = last_node(tree);
    if (tree->layout != NULL) {
        const qn_layout_node *laid_out =
            &tree->layout->pending.items[--tree->layout->pending.count];
        if (root->kind == QN_DOC_NULL && laid_out->form != QN_LAYOUT_EMPTY) {
            tree->layout_root = *laid_out;
        }
    }
    if (node->kind == QN_DOC_NULL) {
        return true;
    }
    if (root->kind != QN_DOC_NULL) {
        return qn_load_fail(tree->load, node->place, QN_ERROR_INVALID,
                            "a second YAML document starts here; a scene has only one");
    }
    *root = *node;
    return true;
}

static bool read_documents(yaml_reader *tree, qn_doc_node *root) {
    while (!is_next(tree, FYTT_STREAM_END)) {
        bool read = is_between_documents(tree) ? advance(tree) : read_document(tree, root);
        if (!read) {
            return false;
        }
    }
    return true;
}

// Takes a reader that is yet to be used, whose source is decoded.
static bool parse(yaml_reader *tree, qn_doc_node *root) {
    assert(root->kind == QN_DOC_NULL);
    qn_load *load = tree->load;
    const qn_source *source = tree->source;
    tree->cursor = QN_SOURCE_START;
    tree->has_tabs = source->length > 0 && memchr(source->text, '\t', source->length) != NULL;
    bool parsed = qn_yaml_scanner_open(&tree->scanner, load, source) && read_documents(tree, root);
    if (parsed && tree->trivia != NULL) {
        look_for_comment(tree, tree->scanner.previous_end, source->length);
    }
    qn_yaml_scanner_close(&tree->scanner);
    qn_heap_free(load->heap, tree->pending.items);
    qn_dictionary_free(load->heap, &tree->anchors);
    return parsed;
}

bool qn_yaml_parse(qn_load *load, qn_source *source, qn_doc_node *root, qn_yaml_trivia *trivia) {
    yaml_reader tree = {.load = load, .source = source, .trivia = trivia};
    return qn_source_decode(load, source) && parse(&tree, root);
}

bool qn_yaml_parse_with_layout(qn_load *load, qn_source *source, qn_doc_node *root,
                               qn_layout_node *layout) {
    if (!qn_source_decode(load, source)) {
        return false;
    }
    qn_layout_builder builder = {.load = load, .source = source};
    const uint32_t end = (uint32_t)source->length;
    yaml_reader tree = {.load = load, .source = source, .layout = &builder};
    tree.layout_root = (qn_layout_node){
        .as.text = "", .before = end, .start = end, .content = end, .end = end, .is_null = true};
    const bool parsed = parse(&tree, root);
    *layout = tree.layout_root;
    qn_layout_builder_free(&builder);
    return parsed;
}
