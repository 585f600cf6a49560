// A YAML document as a tree, with aliases and merge keys already worked out.
#ifndef QUOIN_SCENE_PARSE_NODE_H
#define QUOIN_SCENE_PARSE_NODE_H

#include "scene/file/source.h"

// For YAML's !!binary, which gives a string any bytes.
#define QN_BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

typedef enum qn_node_kind {
    QN_NODE_NULL, // nothing, ~ or null, without quotes; it has its text as a scalar does
    QN_NODE_SCALAR,
    QN_NODE_SEQUENCE,
    QN_NODE_MAP, // its keys have text, and no two are equal
    // A model's string that no text can hold. It has no items, and is a problem only if it is read.
    QN_NODE_UNREADABLE,
} qn_node_kind;

#define QN_UNREADABLE_TEXT "text cannot hold a zero character, nor what is not Unicode"

typedef struct qn_node {
    union {
        const char *text;      // ends in a zero byte, and holds no other
        struct qn_node *items; // of a map: each key, then its value; aliases share them
    } as;
    qn_place place;
    uint32_t count; // of bytes, items or pairs
    uint8_t kind;
    bool quoted;
    bool hides_colour; // empty, and followed by a comment such as #ff0000
    bool optional;     // a key that is passed over if it names no component
} qn_node;

// Reads the source's one document into the load's scratch memory. An empty source is a null node.
// It goes on past problems that leave the tree usable, such as a repeated key.
bool qn_document_parse(qn_load *load, qn_source *source, qn_node *root);

// Where a text first has what leaves no trace in the tree. Nowhere if it has none.
typedef struct qn_remarks {
    qn_place comment;
    qn_place anchor;
} qn_remarks;

// As qn_document_parse, and fills in the remarks, which start as zero, unless they are null.
bool qn_document_parse_with_remarks(qn_load *load, qn_source *source, qn_node *root,
                                    qn_remarks *remarks);

// Makes a map from its keys and values as written, which it may overwrite.
bool qn_document_make_map(qn_load *load, qn_node *written, size_t pair_count, qn_node *map);

static inline bool qn_node_has_text(const qn_node *node) {
    return node->kind == QN_NODE_SCALAR || node->kind == QN_NODE_NULL;
}

static inline const qn_node *qn_node_key(const qn_node *map, size_t index) {
    return &map->as.items[2 * index];
}

static inline const qn_node *qn_node_value(const qn_node *map, size_t index) {
    return &map->as.items[2 * index + 1];
}

// How many pairs a map has. Any other node has none.
static inline size_t qn_node_pairs(const qn_node *node) {
    return node != NULL && node->kind == QN_NODE_MAP ? node->count : 0;
}

// The value of a key, or null.
const qn_node *qn_node_find(const qn_node *map, const char *key);

// Records that `subject` should have been `expected`, and returns false.
bool qn_node_fail(qn_load *load, const qn_node *node, const char *subject, const char *expected);

// Whether the node is a map, or null, which stands for an empty one. A problem if not.
bool qn_node_expect_map(qn_load *load, const qn_node *node, const char *subject);

// Sorts a map's values into `values` by the position of their keys in `names`, which ends in null.
// An absent one is null, and another key is an unknown `what`.
bool qn_node_options(qn_load *load, const qn_node *map, const char *what, const char *const *names,
                     const qn_node **values);

#endif
