// Building the tree from libyaml's events. Limits are checked as the events arrive, so a text that
// passes one is not read to its end.
#include "document.h"
#include "gltf.h"
#include "syntax.h"

#include <string.h>

enum {
    BYTES_PER_VALUE = 16
};

// What a node would amount to with its aliases written out.
typedef struct extent {
    size_t values;
    size_t depth;
} extent;

typedef struct anchor {
    qn_node node;
    extent extent;
    bool complete;
} anchor;

// A map or sequence that has yet to end.
typedef struct open_node {
    extent extent;
    uint32_t first_item;
    anchor *anchor;
} open_node;

typedef struct builder {
    qn_load *load;
    const qn_source *source;
    qn_source_cursor cursor;
    bool has_comments;
    qn_list pending; // qn_node: each open node, followed by its items so far
    qn_dictionary anchors;
    size_t aliased;
    qn_node *root;
    size_t depth;
    open_node open[QN_MAX_SCENE_DEPTH];
} builder;

static bool fail_depth(builder *tree, qn_place place) {
    return qn_load_fail(tree->load, place, QN_ERROR_LIMIT,
                        "maps and sequences may be nested at most %d deep", QN_MAX_SCENE_DEPTH);
}

// Null for a node without one, and on failure, which stops the load.
static anchor *add_anchor(builder *tree, const yaml_char_t *given) {
    if (given == NULL) {
        return NULL;
    }
    qn_load *load = tree->load;
    char *name = qn_region_text(load, &load->scratch, (const char *)given, strlen((char *)given));
    anchor *added = QN_SCRATCH(load, anchor, 1);
    void **slot = name && added ? qn_dictionary_put(load, &tree->anchors, name) : NULL;
    if (slot == NULL) {
        return NULL;
    }
    added->complete = false;
    *slot = added;
    return added;
}

// Nodes are made in place, at the end of `pending`: copying one just written stalls the processor.
static qn_node *begin_node(builder *tree) {
    return QN_APPEND(tree->load, &tree->pending, qn_node);
}

static bool end_document(builder *tree, const qn_node *node) {
    tree->pending.count = 0;
    if (node->kind == QN_NODE_NULL) {
        return true;
    }
    if (tree->root->kind != QN_NODE_NULL) {
        return qn_load_fail(tree->load, node->place, QN_ERROR_INVALID,
                            "a second YAML document starts here; a scene has only one");
    }
    *tree->root = *node;
    return true;
}

static bool end_node(builder *tree, const qn_node *node, extent size, anchor *named) {
    if (named != NULL) {
        *named = (anchor){*node, size, true};
    }
    if (tree->depth == 0) {
        return end_document(tree, node);
    }
    extent *parent = &tree->open[tree->depth - 1].extent;
    parent->values += size.values;
    parent->depth = size.depth >= parent->depth ? size.depth + 1 : parent->depth;
    return true;
}

// The field's type decides how a value reads, so YAML's own tags add nothing, !!binary aside. Any
// other tag was meant to do something.
static void check_tag(builder *tree, const yaml_char_t *given, qn_place place) {
    static const char standard[] = "tag:yaml.org,2002:";
    const char *tag = (const char *)given;
    if (tag != NULL && strcmp(tag, "!") != 0 && strncmp(tag, standard, sizeof standard - 1) != 0) {
        qn_load_fail(tree->load, place, QN_ERROR_INVALID,
                     "unknown YAML tag '%.100s'; put quotes around text that starts with !", tag);
    }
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

static bool on_scalar(builder *tree, const yaml_event_t *event) {
    qn_load *load = tree->load;
    qn_node *node = begin_node(tree);
    if (node == NULL) {
        return false;
    }
    *node = (qn_node){.place = qn_syntax_place(event->start_mark)};
    yaml_scalar_style_t style = event->data.scalar.style;
    char *given = (char *)event->data.scalar.value;
    size_t length = event->data.scalar.length;
    if (tree->source->masked) {
        length = qn_source_unmask(given, length, style == YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    }
    const yaml_char_t *tag = event->data.scalar.tag;
    bool binary = tag != NULL && strcmp((const char *)tag, "tag:yaml.org,2002:binary") == 0;
    if (binary) {
        length = decode_binary(load, node->place, given);
    }
    if ((binary || style == YAML_DOUBLE_QUOTED_SCALAR_STYLE) && memchr(given, 0, length) != NULL) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID, "text cannot hold a zero character");
        length = strlen(given);
    }
    node->as.text = qn_region_text(load, &load->scratch, given, length);
    if (node->as.text == NULL) {
        return false;
    }
    check_tag(tree, tag, node->place);
    node->count = (uint32_t)length;
    node->quoted = binary || style != YAML_PLAIN_SCALAR_STYLE ||
                   (tag != NULL && strcmp((const char *)tag, YAML_STR_TAG) == 0);
    node->kind =
        !node->quoted && spells_null(node->as.text, length) ? QN_NODE_NULL : QN_NODE_SCALAR;
    if (length == 0 && !node->quoted && tree->has_comments) {
        qn_source_seek(tree->source, &tree->cursor, node->place);
        node->hides_colour = qn_syntax_colour_follows(tree->source, tree->cursor.offset);
    }
    extent size = {1 + length / BYTES_PER_VALUE, 0};
    return end_node(tree, node, size, add_anchor(tree, event->data.scalar.anchor));
}

static bool on_alias(builder *tree, const yaml_event_t *event) {
    qn_place place = qn_syntax_place(event->start_mark);
    const char *name = (const char *)event->data.alias.anchor;
    const anchor *named = qn_dictionary_get(&tree->anchors, name);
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
    qn_node *node = begin_node(tree);
    if (node == NULL) {
        return false;
    }
    *node = named->node;
    node->place = place;
    return end_node(tree, node, named->extent, NULL);
}

static bool on_start(builder *tree, qn_node_kind kind, qn_place place, const yaml_char_t *name,
                     const yaml_char_t *tag) {
    if (tree->depth == QN_MAX_SCENE_DEPTH) {
        return fail_depth(tree, place);
    }
    check_tag(tree, tag, place);
    qn_node *node = begin_node(tree);
    if (node == NULL) {
        return false;
    }
    *node = (qn_node){.place = place, .kind = (uint8_t)kind};
    tree->open[tree->depth++] = (open_node){{1, 1}, tree->pending.count, add_anchor(tree, name)};
    return true;
}

static bool make_sequence(qn_load *load, const qn_node *items, uint32_t count, qn_node *sequence) {
    sequence->count = count;
    sequence->as.items = QN_SCRATCH(load, qn_node, count);
    if (sequence->as.items != NULL) {
        memcpy(sequence->as.items, items, count * sizeof *items);
    }
    return sequence->as.items != NULL;
}

static bool on_end(builder *tree) {
    const open_node *ended = &tree->open[--tree->depth];
    qn_node *items = (qn_node *)tree->pending.items + ended->first_item;
    qn_node *node = items - 1;
    uint32_t count = tree->pending.count - ended->first_item;
    tree->pending.count = ended->first_item;
    bool made = node->kind == QN_NODE_MAP ? qn_document_make_map(tree->load, items, count / 2, node)
                                          : make_sequence(tree->load, items, count, node);
    return made && end_node(tree, node, ended->extent, ended->anchor);
}

static bool on_event(builder *tree, const yaml_event_t *event) {
    qn_place place = qn_syntax_place(event->start_mark);
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return on_scalar(tree, event);
    case YAML_ALIAS_EVENT:
        return on_alias(tree, event);
    case YAML_MAPPING_START_EVENT:
        return on_start(tree, QN_NODE_MAP, place, event->data.mapping_start.anchor,
                        event->data.mapping_start.tag);
    case YAML_SEQUENCE_START_EVENT:
        return on_start(tree, QN_NODE_SEQUENCE, place, event->data.sequence_start.anchor,
                        event->data.sequence_start.tag);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        return on_end(tree);
    default:
        return true;
    }
}

static bool read_events(builder *tree, yaml_parser_t *parser) {
    for (bool ended = false; !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) {
            return qn_syntax_fail(tree->load, tree->source, parser);
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        bool usable = on_event(tree, &event);
        yaml_event_delete(&event);
        if (!usable || tree->load->stopped) {
            return false;
        }
    }
    return true;
}

bool qn_document_parse(qn_load *load, qn_source *source, qn_node *root) {
    *root = (qn_node){.as.text = "", .place = {1, 1}, .kind = QN_NODE_NULL};
    if (qn_gltf_detect(load->name, source)) {
        return qn_gltf_parse(load, source, root);
    }
    if (!qn_source_prepare(load, source)) {
        return false;
    }
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        return qn_load_fail_memory(load);
    }
    yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser, (const unsigned char *)source->text, source->length);
    builder tree = {.load = load,
                    .source = source,
                    .cursor = QN_SOURCE_START,
                    .has_comments = memchr(source->text, '#', source->length) != NULL,
                    .root = root};
    bool parsed =
        qn_load_grow(load, &tree.pending, 1, sizeof(qn_node)) && read_events(&tree, &parser);
    yaml_parser_delete(&parser);
    qn_load_free(load->world, tree.pending.items);
    qn_dictionary_free(load->world, &tree.anchors);
    return parsed;
}
