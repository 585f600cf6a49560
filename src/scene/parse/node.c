#include "scene/parse/node.h"
#include "scene/common/dictionary.h"

#include <string.h>

// Up to so many keys, comparing each with each is quicker than hashing.
enum {
    SMALL_MAP = 8
};

typedef struct key_set {
    qn_doc_node *few[SMALL_MAP];
    size_t count;
    qn_dictionary rest;
} key_set;

// Returns the equal key that came first, which is `key` itself if it is new. Null on failure.
static qn_doc_node *add_key(qn_load *load, key_set *set, qn_doc_node *key) {
    for (size_t i = 0; i < set->count; i++) {
        if (qn_doc_same_text(set->few[i]->as.text, key->as.text)) {
            return set->few[i];
        }
    }
    if (set->count < SMALL_MAP) {
        set->few[set->count++] = key;
        return key;
    }
    void **first = qn_dictionary_put(load, &set->rest, key->as.text);
    if (first == NULL) {
        return NULL;
    }
    if (*first == NULL) {
        *first = key;
    }
    return *first;
}

static bool is_merge(const qn_doc_node *key) {
    return key->kind == QN_DOC_SCALAR && !key->quoted && key->count == 2 &&
           strcmp(key->as.text, "<<") == 0;
}

// The maps that the value of a merge key names.
static const qn_doc_node *merged_maps(const qn_doc_node *value, size_t *count) {
    *count = value->kind == QN_DOC_SEQUENCE ? value->count : 1;
    return value->kind == QN_DOC_SEQUENCE ? value->as.items : value;
}

static size_t count_merged_pairs(qn_load *load, const qn_doc_node *value) {
    size_t count = 0;
    size_t pairs = 0;
    const qn_doc_node *maps = merged_maps(value, &count);
    for (size_t i = 0; i < count; i++) {
        qn_doc_expect_map(load, &maps[i], "<<");
        pairs += qn_doc_pairs(&maps[i]);
    }
    return pairs;
}

static bool claim_key(qn_load *load, key_set *set, qn_doc_node *key) {
    if (!qn_doc_has_text(key)) {
        return qn_doc_fail(load, key, "a key", "text");
    }
    const qn_doc_node *first = add_key(load, set, key);
    if (first != NULL && first != key) {
        qn_load_fail(load, key->place, QN_ERROR_CONFLICT,
                     "repeated key '%.100s'; it is first on line %u", key->as.text,
                     (unsigned)first->place.line);
    }
    return first == key;
}

static void add_pair(qn_doc_node *map, const qn_doc_node *pair) {
    memcpy(&map->as.items[2 * (size_t)map->count++], pair, 2 * sizeof *pair);
}

static void merge(qn_load *load, key_set *set, const qn_doc_node *value, qn_doc_node *map) {
    size_t count = 0;
    const qn_doc_node *maps = merged_maps(value, &count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < qn_doc_pairs(&maps[i]); j++) {
            if (load->stopped) {
                break;
            }
            qn_doc_node *key = &maps[i].as.items[2 * j];
            size_t known = set->count + set->rest.entries.count;
            add_key(load, set, key);
            if (set->count + set->rest.entries.count > known) {
                add_pair(map, key);
            }
        }
    }
}

// A map's own keys win over merged ones wherever they stand, so they are all claimed first.
bool qn_doc_make_map(qn_load *load, qn_doc_node *written, size_t pair_count, qn_doc_node *map) {
    key_set set;
    set.count = 0;
    set.rest = (qn_dictionary){0};
    size_t kept = 0;
    size_t capacity = 0;
    for (size_t i = 0; i < pair_count; i++) {
        if (load->stopped) {
            break;
        }
        qn_doc_node *pair = &written[2 * kept];
        if (kept < i) {
            memcpy(pair, &written[2 * i], 2 * sizeof *pair);
        }
        if (is_merge(pair)) {
            capacity += count_merged_pairs(load, pair + 1);
            kept++;
        } else if (claim_key(load, &set, pair)) {
            capacity++;
            kept++;
        }
    }
    map->count = 0;
    map->as.items = QN_SCRATCH(load, qn_doc_node, 2 * capacity);
    for (size_t i = 0; i < kept; i++) {
        if (load->stopped) {
            break;
        }
        if (is_merge(&written[2 * i])) {
            merge(load, &set, &written[2 * i + 1], map);
        } else {
            add_pair(map, &written[2 * i]);
        }
    }
    if (set.count == SMALL_MAP) {
        qn_dictionary_free(load->heap, &set.rest);
    }
    return !load->stopped;
}

size_t qn_doc_weight(const qn_doc_node *node) {
    if (node == NULL) {
        return 0;
    }
    if (node->kind == QN_DOC_VALUE) {
        return node->cached.weight;
    }
    if (qn_doc_has_text(node)) {
        return 1 + node->count / QN_BYTES_PER_VALUE;
    }
    size_t weight = 1;
    for (size_t i = 0; i < qn_doc_item_count(node); i++) {
        weight += qn_doc_weight(&node->as.items[i]);
    }
    return weight;
}

bool qn_doc_fail(qn_load *load, const qn_doc_node *node, const char *subject,
                 const char *expected) {
    if (node->kind == QN_DOC_UNREADABLE) {
        return qn_load_fail(load, node->place, QN_ERROR_INVALID, "%.140s: " QN_UNREADABLE_TEXT,
                            subject);
    }
    if (node->kind == QN_DOC_SCALAR) {
        bool lacks_space = !node->quoted && strchr(node->as.text, ':') != NULL;
        return qn_load_fail(load, node->place, QN_ERROR_INVALID,
                            "%.140s: expected %s, not '%.100s'%s", subject, expected, node->as.text,
                            lacks_space ? "; YAML needs a space after a colon" : "");
    }
    const char *found = node->kind == QN_DOC_MAP ? "a map" : "a sequence";
    if (node->kind == QN_DOC_NULL) {
        found = node->count > 0 ? "null" : "an empty value";
    }
    return qn_load_fail(load, node->place, QN_ERROR_INVALID, "%.140s: expected %s, not %s", subject,
                        expected, found);
}

bool qn_doc_expect_map(qn_load *load, const qn_doc_node *node, const char *subject) {
    if (node->kind == QN_DOC_MAP || node->kind == QN_DOC_NULL) {
        return true;
    }
    return qn_doc_fail(load, node, subject, "a map");
}

bool qn_doc_options(qn_load *load, const qn_doc_node *map, const char *what,
                    const char *const *names, const qn_doc_node **values) {
    for (size_t i = 0; names[i] != NULL; i++) {
        values[i] = qn_doc_find(map, names[i]);
    }
    bool all_known = true;
    for (size_t i = 0; i < qn_doc_pairs(map); i++) {
        if (load->stopped) {
            break;
        }
        const qn_doc_node *key = qn_doc_key(map, i);
        qn_suggestion suggestion = {.wanted = key->as.text, .length = key->count};
        size_t name = 0;
        for (; names[name] != NULL && strcmp(names[name], key->as.text) != 0; name++) {
            qn_suggestion_offer(&suggestion, names[name]);
        }
        if (names[name] == NULL) {
            all_known = qn_load_fail_unknown(load, key->place, what, &suggestion);
        }
    }
    return all_known;
}
