// Types and values from a line of text, in a scene's spelling.
#include "scene/file/read.h"
#include "scene/resolve/document.h"
#include "scene/resolve/type/catalog.h"
#include "scene/resolve/type/values.h"

#include <stdio.h>
#include <string.h>

static bool parse_text(qn_load *load, const char *text, qn_doc_node *root) {
    qn_source source;
    bool parsed = qn_source_open(load, &(qn_scene_desc){.text = text}, QN_NOWHERE, &source) &&
                  qn_document_parse(load, &source, root, NULL);
    qn_source_free(load->world, &source);
    return parsed;
}

// Whether a comma stands outside all brackets, quotes and comments, so that the text is the inside
// of a map in braces. Anything else is YAML as it is.
static bool lacks_braces(const char *text) {
    int depth = 0;
    for (const char *at = text; *at != '\0'; at++) {
        bool starts_word = at == text || strchr(" \t\r\n[{,", at[-1]) != NULL;
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (*at == ',' && depth == 0) {
            return true;
        }
        if (starts_word && (*at == '"' || *at == '\'' || *at == '#')) {
            at = strchr(at + 1, *at == '#' ? '\n' : *at);
            if (at == NULL) {
                return false;
            }
        }
    }
    return false;
}

static bool parse_fields(qn_load *load, const char *text, qn_doc_node *fields) {
    if (!lacks_braces(text)) {
        return parse_text(load, text, fields);
    }
    size_t size = strlen(text) + sizeof "{\n}";
    char *braced = QN_SCRATCH(load, char, size);
    if (braced == NULL) {
        return false;
    }
    (void)snprintf(braced, size, "{%s\n}", text);
    load->added_columns = 1;
    return parse_text(load, braced, fields);
}

const qn_type *qn_type_from_yaml(qn_world *world, const char *name, const char *text) {
    if (name == NULL || text == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "qn_type_from_yaml needs a name and a text");
        return NULL;
    }
    qn_load load;
    qn_load_begin(&load, world, name);
    qn_value_pool pool = {0};
    qn_type_table shared = {0};
    qn_catalog catalog = {.load = &load, .pool = &pool, .shared = &shared};
    qn_doc_node fields;
    qn_catalog_entry entry = {.name = name, .fields = &fields, .defines = true};
    const qn_type *type = NULL;
    if (parse_fields(&load, text, &fields) && qn_catalog_build(&catalog, &entry) &&
        !qn_load_failed(&load)) {
        type = qn_type_create(world, entry.actual);
        if (type == NULL) {
            qn_load_fail_from_core(&load, QN_NOWHERE, NULL);
        }
    }
    qn_catalog_free(&catalog);
    qn_type_table_free(world, &shared);
    qn_value_pool_free(world, &pool);
    qn_load_end(&load, NULL);
    return type;
}

static bool look_up(void *context, const qn_doc_node *node, qn_entity *entity) {
    qn_load *load = context;
    *entity = qn_lookup(load->world, 0, node->as.text);
    if (*entity != 0) {
        return true;
    }
    return qn_load_fail(load, node->place, QN_ERROR_NOT_FOUND, "no entity has the path '%.100s'",
                        node->as.text);
}

static void read_value(qn_load *load, const qn_doc_node *node, const qn_type *type, void *value) {
    if (qn_value_init(load->world, type, value) != QN_OK) {
        qn_load_fail_from_core(load, QN_NOWHERE, NULL);
        return;
    }
    qn_value_reader reader = {.load = load, .refer = look_up, .context = load};
    qn_doc_read(&reader, node, type->name != NULL ? type->name : "the value", type, value);
    if (qn_load_failed(load)) {
        qn_value_free(load->world, type, value);
    }
}

qn_status qn_value_from_yaml(qn_world *world, const qn_type *type, void *value, const char *text) {
    if (type == NULL || !(type->traits & QN_TRAIT_BUILT) || value == NULL || text == NULL) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "qn_value_from_yaml needs a built type, room for a value and a text");
    }
    qn_load load;
    qn_load_begin(&load, world, "<text>");
    qn_doc_node node;
    if (parse_text(&load, text, &node)) {
        read_value(&load, &node, type, value);
    }
    return qn_load_end(&load, NULL);
}
