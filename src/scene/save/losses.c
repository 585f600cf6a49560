#define _POSIX_C_SOURCE 200809L

#include "scene/save/losses.h"
#include "scene/parse/node.h"

#include <sys/stat.h>

static const char *const saved_sections[] = {"quoin",     "types",    "relations",
                                             "resources", "entities", NULL};

// The keys of an entity that a save never writes.
static const char *const unsaved_words[] = {"id", "was", "from"};

enum {
    UNSAVED_WORD_COUNT = sizeof unsaved_words / sizeof *unsaved_words
};

static void fail_loss(qn_load *load, qn_place place, const char *what) {
    qn_load_fail(load, place, QN_ERROR_CONFLICT, "a save over this file would lose its %s", what);
}

static void fail_loss_of_key(qn_load *load, const qn_node *key) {
    qn_load_fail(load, key->place, QN_ERROR_CONFLICT,
                 "a save over this file would lose its '%.100s'", key->as.text);
}

static void fail_no_scene(qn_load *load) {
    qn_load_fail(load, QN_NOWHERE, QN_ERROR_CONFLICT,
                 "this file does not read as a scene, and a save over it would lose all of it");
}

static bool is_saved_section(const char *key) {
    for (size_t i = 0; saved_sections[i] != NULL; i++) {
        if (strcmp(key, saved_sections[i]) == 0) {
            return true;
        }
    }
    return false;
}

// That is "$schema" or, in another program's file, anything.
static void find_other_section(qn_load *load, const qn_node *root) {
    for (size_t i = 0; i < qn_node_pairs(root); i++) {
        if (!is_saved_section(qn_node_key(root, i)->as.text)) {
            fail_loss_of_key(load, qn_node_key(root, i));
            return;
        }
    }
}

// The document's depth bounds the recursion, here and below.
static void find_unsaved_words(qn_load *load, const qn_node *entities, bool *is_found) {
    for (size_t i = 0; i < qn_node_pairs(entities); i++) {
        const qn_node *body = qn_node_value(entities, i);
        for (size_t j = 0; j < qn_node_pairs(body); j++) {
            const qn_node *key = qn_node_key(body, j);
            for (size_t word = 0; word < UNSAVED_WORD_COUNT; word++) {
                if (!is_found[word] && strcmp(key->as.text, unsaved_words[word]) == 0) {
                    is_found[word] = true;
                    fail_loss_of_key(load, key);
                }
            }
        }
        find_unsaved_words(load, qn_node_find(body, "children"), is_found);
    }
}

static bool may_have_binding(const qn_node *node) {
    if (qn_node_has_text(node)) {
        return node->as.text[0] == '@';
    }
    for (size_t i = 0; i < node->count; i++) {
        const qn_node *item =
            node->kind == QN_NODE_MAP ? qn_node_value(node, i) : &node->as.items[i];
        if (may_have_binding(item)) {
            return true;
        }
    }
    return false;
}

// "@ada" in a string is only text, which a save keeps. It takes the types to tell the two apart.
static void find_binding(qn_load *load, const char *path, qn_description *description) {
    const qn_scene_desc desc = {.path = path, .allow_unbound = true};
    qn_description_read(load, &desc, NULL, description);
    if (description->bindings.count > 0) {
        const qn_described_binding *first = description->bindings.items;
        qn_load_fail(load, first->spot.place, QN_ERROR_CONFLICT,
                     "a save over this file would lose its \"@%.100s\"", first->name);
    } else if (qn_load_failed(load)) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_CONFLICT,
                     "this file has what may be an \"@name\", which a save over it would lose");
    }
}

static bool read_document(qn_load *load, const char *path, qn_node *root, qn_remarks *remarks) {
    qn_source source;
    bool read = qn_source_open(load, &(qn_scene_desc){.path = path}, QN_NOWHERE, &source);
    if (read) {
        read = qn_document_parse_with_remarks(load, &source, root, remarks) &&
               (root->kind == QN_NODE_MAP || root->kind == QN_NODE_NULL);
        if (!read) {
            fail_no_scene(load);
        }
    }
    qn_source_free(load->world, &source);
    return read;
}

void qn_handwriting_find(qn_load *load, const char *path, qn_description *description) {
    // Opening a pipe would wait for its writer. A save refuses all but regular files by itself.
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return;
    }
    qn_node root;
    qn_remarks remarks = {0};
    if (!read_document(load, path, &root, &remarks)) {
        return;
    }
    if (remarks.comment.line > 0) {
        fail_loss(load, remarks.comment, "comments");
    }
    if (remarks.anchor.line > 0) {
        fail_loss(load, remarks.anchor, "anchors");
    }
    find_other_section(load, &root);
    bool is_found[UNSAVED_WORD_COUNT] = {false};
    find_unsaved_words(load, qn_node_find(&root, "entities"), is_found);
    // This reads the file again, so it is left for when nothing else decides.
    if (!qn_load_failed(load) && may_have_binding(&root)) {
        find_binding(load, path, description);
    }
}
