// A document as a tree, with aliases and merge keys already worked out. Both the YAML parser and
// the glTF converter make one, in the load's scratch memory.
#ifndef QUOIN_SCENE_PARSE_NODE_H
#define QUOIN_SCENE_PARSE_NODE_H

#include "scene/common/load.h"

// For YAML's !!binary, which gives a string any bytes.
#define QN_BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// In the limits on aliases and nested files, so many bytes of text count as one more value.
#define QN_BYTES_PER_VALUE 16

typedef enum qn_doc_kind {
    QN_DOC_NULL, // nothing, ~ or null, without quotes; it has its text as a scalar does
    QN_DOC_SCALAR,
    QN_DOC_SEQUENCE,
    QN_DOC_MAP, // its keys have text, and no two are equal
    // A model's string that no text can hold. It has no items, and is a problem only if it is read.
    QN_DOC_UNREADABLE,
    // A component that has been read already. Only a cached tree has any; see resolve/cache.
    QN_DOC_VALUE,
} qn_doc_kind;

#define QN_UNREADABLE_TEXT "text cannot hold a zero character, nor what is not Unicode"

typedef struct qn_doc_node {
    union {
        const char *text;          // ends in a zero byte, and holds no other
        struct qn_doc_node *items; // of a map: each key, then its value; aliases share them
        void *value;
    } as;
    qn_place place;
    union {
        uint32_t count; // of bytes, items or pairs
        struct {
            uint16_t type;   // among those of its cached file
            uint16_t weight; // of the nodes that it was read from
        } cached;            // of a QN_DOC_VALUE
    };
    uint8_t kind;
    bool quoted;
    bool hides_colour; // empty, and followed by a comment such as #ff0000
    bool optional;     // a key that is passed over if it names no component
} qn_doc_node;

// Makes a map from its keys and values as written, which it may overwrite.
bool qn_doc_make_map(qn_load *load, qn_doc_node *written, size_t pair_count, qn_doc_node *map);

static inline bool qn_doc_has_text(const qn_doc_node *node) {
    return node->kind == QN_DOC_SCALAR || node->kind == QN_DOC_NULL;
}

static inline const qn_doc_node *qn_doc_key(const qn_doc_node *map, size_t index) {
    assert(map->kind == QN_DOC_MAP && index < map->count);
    return &map->as.items[2 * index];
}

static inline const qn_doc_node *qn_doc_value(const qn_doc_node *map, size_t index) {
    assert(map->kind == QN_DOC_MAP && index < map->count);
    return &map->as.items[2 * index + 1];
}

// How many pairs a map has. Any other node has none.
static inline size_t qn_doc_pairs(const qn_doc_node *node) {
    return node != NULL && node->kind == QN_DOC_MAP ? node->count : 0;
}

// How many nodes stand in `items`, for a map or a sequence.
static inline size_t qn_doc_item_count(const qn_doc_node *node) {
    assert(node->kind != QN_DOC_VALUE && !qn_doc_has_text(node));
    return node->kind == QN_DOC_MAP ? 2 * (size_t)node->count : node->count;
}

// How many values a node stands for in a scene's limits. A long text counts as several, and a null
// pointer as none.
size_t qn_doc_weight(const qn_doc_node *node);

// Most keys differ in their first byte, which spares the call.
static inline bool qn_doc_same_text(const char *a, const char *b) {
    return a[0] == b[0] && strcmp(a, b) == 0;
}

// The value of a key, or null.
static inline const qn_doc_node *qn_doc_find(const qn_doc_node *map, const char *key) {
    for (size_t i = 0; i < qn_doc_pairs(map); i++) {
        if (qn_doc_same_text(qn_doc_key(map, i)->as.text, key)) {
            return qn_doc_value(map, i);
        }
    }
    return NULL;
}

// Records that `subject` should have been `expected`, and returns false.
bool qn_doc_fail(qn_load *load, const qn_doc_node *node, const char *subject, const char *expected);

// Whether the node is a map, or null, which stands for an empty one. A problem if not.
bool qn_doc_expect_map(qn_load *load, const qn_doc_node *node, const char *subject);

// Sorts a map's values into `values` by the position of their keys in `names`, which ends in null.
// An absent one is null, and another key is an unknown `what`.
bool qn_doc_options(qn_load *load, const qn_doc_node *map, const char *what,
                    const char *const *names, const qn_doc_node **values);

#endif
