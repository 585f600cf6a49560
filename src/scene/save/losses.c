#define _POSIX_C_SOURCE 200809L

#include "scene/save/losses.h"
#include "scene/file/read.h"
#include "scene/resolve/document.h"
#include "scene/resolve/resolve.h"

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

static void fail_loss_of_key(qn_load *load, const qn_doc_node *key) {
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
static void find_other_section(qn_load *load, const qn_doc_node *root) {
    for (size_t i = 0; i < qn_doc_pairs(root); i++) {
        if (!is_saved_section(qn_doc_key(root, i)->as.text)) {
            fail_loss_of_key(load, qn_doc_key(root, i));
            return;
        }
    }
}

// The document's depth bounds the recursion, here and below.
static void find_unsaved_words(qn_load *load, const qn_doc_node *entities, bool *is_found) {
    for (size_t i = 0; i < qn_doc_pairs(entities); i++) {
        const qn_doc_node *body = qn_doc_value(entities, i);
        for (size_t j = 0; j < qn_doc_pairs(body); j++) {
            const qn_doc_node *key = qn_doc_key(body, j);
            for (size_t word = 0; word < UNSAVED_WORD_COUNT; word++) {
                if (!is_found[word] && strcmp(key->as.text, unsaved_words[word]) == 0) {
                    is_found[word] = true;
                    fail_loss_of_key(load, key);
                }
            }
        }
        find_unsaved_words(load, qn_doc_find(body, "children"), is_found);
    }
}

static bool may_have_binding(const qn_doc_node *node) {
    if (qn_doc_has_text(node)) {
        return node->as.text[0] == '@';
    }
    for (size_t i = 0; i < node->count; i++) {
        const qn_doc_node *item =
            node->kind == QN_DOC_MAP ? qn_doc_value(node, i) : &node->as.items[i];
        if (may_have_binding(item)) {
            return true;
        }
    }
    return false;
}

// "@ada" in a string is only text, which a save keeps. It takes the types to tell the two apart.
static void find_binding(qn_load *load, const char *path, qn_description *description) {
    const qn_scene_desc desc = {.path = path, .allow_unbound = true};
    qn_description_read(load, &desc, NULL, NULL, description);
    if (description->bindings.count > 0) {
        const qn_described_binding *first = description->bindings.items;
        qn_load_fail(load, first->where.place, QN_ERROR_CONFLICT,
                     "a save over this file would lose its \"@%.100s\"", first->name);
    } else if (qn_load_failed(load)) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_CONFLICT,
                     "this file has what may be an \"@name\", which a save over it would lose");
    }
}

static bool read_document(qn_load *load, const char *path, qn_doc_node *root,
                          qn_yaml_trivia *trivia) {
    qn_source source;
    bool read = qn_source_open(load, &(qn_scene_desc){.path = path}, QN_NOWHERE, &source);
    if (read) {
        read = qn_document_parse(load, &source, root, trivia) &&
               (root->kind == QN_DOC_MAP || root->kind == QN_DOC_NULL);
        if (!read) {
            fail_no_scene(load);
        }
    }
    qn_source_free(load->world, &source);
    return read;
}

void qn_find_save_losses(qn_load *load, const char *path, qn_description *description) {
    // Opening a pipe would wait for its writer. A save refuses all but regular files by itself.
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return;
    }
    qn_doc_node root;
    qn_yaml_trivia trivia = {0};
    if (!read_document(load, path, &root, &trivia)) {
        return;
    }
    if (trivia.comment.line > 0) {
        fail_loss(load, trivia.comment, "comments");
    }
    if (trivia.anchor.line > 0) {
        fail_loss(load, trivia.anchor, "anchors");
    }
    find_other_section(load, &root);
    bool is_found[UNSAVED_WORD_COUNT] = {false};
    find_unsaved_words(load, qn_doc_find(&root, "entities"), is_found);
    // This reads the file again, so it is left for when nothing else decides.
    if (!qn_load_failed(load) && may_have_binding(&root)) {
        find_binding(load, path, description);
    }
}
