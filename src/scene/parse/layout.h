// A document as it is written: where each node stands in the source, with aliases and merge keys
// left as they are. The parser makes one on request, beside its tree and in the same memory.
#ifndef QUOIN_SCENE_PARSE_LAYOUT_H
#define QUOIN_SCENE_PARSE_LAYOUT_H

#include "scene/common/dictionary.h"
#include "scene/file/source.h"

typedef enum qn_layout_form {
    QN_LAYOUT_EMPTY,
    QN_LAYOUT_SCALAR,
    QN_LAYOUT_ALIAS,
    QN_LAYOUT_MAP,
    QN_LAYOUT_SEQUENCE,
} qn_layout_form;

typedef struct qn_layout_anchor qn_layout_anchor;

// Positions are offsets in the decoded source.
typedef struct qn_layout_node {
    union {
        const char *text;             // at the same address as that of the tree's node
        struct qn_layout_node *items; // of a map: each key, then its value
    } as;
    qn_layout_anchor *anchor; // that it defines or, for an alias, names
    uint32_t count;           // of items, or of pairs
    uint32_t before;          // the end of the token before it, such as its colon or its dash
    uint32_t start;           // with its anchor and its tag
    uint32_t content;         // without them; of an indented collection, the end of the last token
                              // before its first entry
    uint32_t end;             // of an indented collection, the end of its last line
    uint8_t form;
    bool indented;
    bool is_null;
    bool has_anchors; // it is or holds an anchor or an alias
} qn_layout_node;

struct qn_layout_anchor {
    const char *name;
    qn_layout_node node;
    bool has_aliases;
};

// Zero but for the first two, to begin with.
typedef struct qn_layout_builder {
    qn_load *load;
    const qn_source *source;
    QN_VECTOR(qn_layout_node) pending; // each open node, followed by its items so far
    qn_dictionary anchors;
} qn_layout_builder;

// Adds a node whose `end` is not known yet, and returns its index in `pending`, or QN_NO_INDEX.
// `anchor` is the name that it defines, or null.
uint32_t qn_layout_open(qn_layout_builder *builder, qn_layout_node node, const char *anchor);

// Ends that node, whose last token ends at `end`. What was added after it becomes its items.
bool qn_layout_close(qn_layout_builder *builder, uint32_t index, size_t end);

void qn_layout_builder_free(qn_layout_builder *builder);

// The node itself or, for an alias, the one that it stands for.
static inline const qn_layout_node *qn_layout_resolve(const qn_layout_node *node) {
    return node->form == QN_LAYOUT_ALIAS ? &node->anchor->node : node;
}

static inline bool qn_layout_is_collection(const qn_layout_node *node) {
    return node->form == QN_LAYOUT_MAP || node->form == QN_LAYOUT_SEQUENCE;
}

// The value of a map's pair, or a sequence's item.
static inline const qn_layout_node *qn_layout_value(const qn_layout_node *node, size_t position) {
    assert(qn_layout_is_collection(node) && position < node->count);
    return &node->as.items[node->form == QN_LAYOUT_MAP ? 2 * position + 1 : position];
}

static inline const qn_layout_node *qn_layout_key(const qn_layout_node *map, size_t position) {
    assert(map->form == QN_LAYOUT_MAP && position < map->count);
    return &map->as.items[2 * position];
}

#endif
