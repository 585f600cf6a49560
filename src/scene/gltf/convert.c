// Writing out a glTF scene's nodes as entities. A failed allocation stops the load and leaves null
// nodes behind, so it is looked for only at the end.
#include "scene/gltf/convert.h"
#include "scene/common/dictionary.h"
#include "scene/file/paths.h"
#include "scene/gltf/file.h"
#include "scene/gltf/graph.h"
#include "scene/gltf/json.h"
#include "scene/gltf/mesh.h"
#include "scene/gltf/transform.h"

enum {
    // No type reaches deeper into a value, through a sequence of links and a link.
    MAX_DEPTH = QN_MAX_TYPE_DEPTH + 4,
    OWN_KEYS = 6, // Name, Transform, GltfNode, QN_MESH_KEY, ChildOf, children
    MAX_NUMBER = 40,
};

static const char types_text[] =
    "{\"Transform\": {\"translation\": [\"f32\", 3],"
    "  \"rotation\": {\"type\": [\"f32\", 4], \"default\": [0, 0, 0, 1]},"
    "  \"scale\": {\"type\": [\"f32\", 3], \"default\": [1, 1, 1]}},"
    " \"GltfNode\": {\"index\": \"u32\", \"mesh\": {\"type\": \"i32\", \"default\": -1}}}";

static const char *const transform_fields[] = {"translation", "rotation", "scale"};

typedef struct gltf_converter {
    qn_load *load;
    qn_gltf_graph graph;
    const qn_type *own_transform; // or null
    qn_place place;               // given to every node that is made
    qn_char_list path;
    const qn_mesh_fingerprint *meshes;
    qn_dictionary repeated_ids; // each id of the scene's nodes, to non-null if several have it
} gltf_converter;

static qn_doc_node null_node(const gltf_converter *work) {
    return (qn_doc_node){.as.text = "null", .place = work->place, .count = 4, .kind = QN_DOC_NULL};
}

// The text must last as the load does.
static qn_doc_node word(const gltf_converter *work, const char *text) {
    return (qn_doc_node){.as.text = text,
                         .place = work->place,
                         .count = (uint32_t)strlen(text),
                         .kind = QN_DOC_SCALAR,
                         .quoted = true};
}

static qn_doc_node copy_word(const gltf_converter *work, const char *text) {
    const char *copy = qn_load_copy_text(work->load, &work->load->scratch, text, strlen(text));
    return copy != NULL ? word(work, copy) : null_node(work);
}

static qn_doc_node number(const gltf_converter *work, qn_kind kind, const void *value) {
    char text[MAX_NUMBER];
    qn_scalar_format(qn_type_primitive(kind), value, text, sizeof text);
    return copy_word(work, text);
}

// An empty map or sequence, with space for `capacity` pairs or items.
static qn_doc_node collection(const gltf_converter *work, qn_doc_kind kind, size_t capacity) {
    qn_doc_node *items =
        QN_SCRATCH(work->load, qn_doc_node, kind == QN_DOC_MAP ? 2 * capacity : capacity);
    if (items == NULL) {
        return null_node(work);
    }
    return (qn_doc_node){.as.items = items, .place = work->place, .kind = (uint8_t)kind};
}

static void add_item(qn_doc_node *sequence, qn_doc_node item) {
    if (sequence->kind == QN_DOC_SEQUENCE) {
        sequence->as.items[sequence->count++] = item;
    }
}

static void add_pair(qn_doc_node *map, qn_doc_node key, qn_doc_node value) {
    if (map->kind == QN_DOC_MAP) {
        map->as.items[2 * (size_t)map->count] = key;
        map->as.items[2 * (size_t)map->count++ + 1] = value;
    }
}

static qn_doc_node convert_string(const gltf_converter *work, const json_t *string) {
    if (!qn_gltf_text_is_readable(string)) {
        return (qn_doc_node){.as.text = "", .place = work->place, .kind = QN_DOC_UNREADABLE};
    }
    return copy_word(work, json_string_value(string));
}

static qn_doc_node convert(const gltf_converter *work, json_t *json, size_t depth) {
    if (json_is_array(json) && depth < MAX_DEPTH) {
        qn_doc_node sequence = collection(work, QN_DOC_SEQUENCE, json_array_size(json));
        for (size_t i = 0; i < json_array_size(json); i++) {
            add_item(&sequence, convert(work, json_array_get(json, i), depth + 1));
        }
        return sequence;
    }
    if (json_is_object(json) && depth < MAX_DEPTH) {
        qn_doc_node map = collection(work, QN_DOC_MAP, json_object_size(json));
        for (void *at = json_object_iter(json); at != NULL; at = json_object_iter_next(json, at)) {
            qn_doc_node key = copy_word(work, json_object_iter_key(at));
            add_pair(&map, key, convert(work, json_object_iter_value(at), depth + 1));
        }
        return map;
    }
    if (json_is_integer(json)) {
        return number(work, QN_KIND_I64, &(int64_t){json_integer_value(json)});
    }
    if (json_is_real(json)) {
        return number(work, QN_KIND_F64, &(double){json_real_value(json)});
    }
    if (json_is_boolean(json)) {
        return word(work, json_is_true(json) ? "true" : "false");
    }
    return json_is_string(json) ? convert_string(work, json) : null_node(work);
}

// An array converts to no struct, so a Transform with one in it is written by its own description.
static const qn_type *find_own_transform(const qn_world *world) {
    const qn_component_info *info =
        qn_component_get_info(world, qn_component_id("Transform", strlen("Transform")));
    if (info == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < 3; i++) {
        const qn_field *field =
            qn_type_field(info->type, transform_fields[i], strlen(transform_fields[i]));
        if (field != NULL && field->type->kind == QN_KIND_STRUCT) {
            return info->type;
        }
    }
    return NULL;
}

// A struct gets them by name, as some quaternions begin with w.
static qn_doc_node make_vector(const gltf_converter *work, const double *numbers, size_t count,
                               bool named) {
    static const char *const axes[] = {"x", "y", "z", "w"};
    qn_doc_node vector = collection(work, named ? QN_DOC_MAP : QN_DOC_SEQUENCE, count);
    for (size_t i = 0; i < count; i++) {
        qn_doc_node item = number(work, QN_KIND_F64, &numbers[i]);
        if (named) {
            add_pair(&vector, word(work, axes[i]), item);
        } else {
            add_item(&vector, item);
        }
    }
    return vector;
}

static qn_doc_node make_transform(const gltf_converter *work, const qn_gltf_node *node) {
    qn_gltf_transform transform;
    qn_gltf_read_transform(work->load, node->json, node->place, &transform);
    const double *vectors[] = {transform.translation, transform.rotation, transform.scale};
    const qn_type *own = work->own_transform;
    qn_doc_node map = collection(work, QN_DOC_MAP, 3);
    for (size_t i = 0; i < 3; i++) {
        const char *name = transform_fields[i];
        const qn_field *field = own != NULL ? qn_type_field(own, name, strlen(name)) : NULL;
        if (own == NULL || field != NULL) {
            bool named = field != NULL && field->type->kind == QN_KIND_STRUCT;
            size_t count = vectors[i] == transform.rotation ? 4 : 3;
            add_pair(&map, word(work, name), make_vector(work, vectors[i], count, named));
        }
    }
    return map;
}

static qn_doc_node make_indexes(const gltf_converter *work, uint32_t index, uint32_t mesh) {
    qn_doc_node map = collection(work, QN_DOC_MAP, 2);
    add_pair(&map, word(work, "index"), number(work, QN_KIND_U32, &index));
    add_pair(&map, word(work, "mesh"),
             mesh != QN_NO_INDEX ? number(work, QN_KIND_U32, &mesh) : word(work, "-1"));
    return map;
}

static qn_doc_node make_reference(gltf_converter *work, const char *key) {
    work->path.count = 0;
    return qn_outline_add_step(work->load, &work->path, key) ? copy_word(work, work->path.items)
                                                             : null_node(work);
}

static void find_repeated_ids(gltf_converter *work) {
    for (uint32_t i = 0; i < work->graph.count; i++) {
        const json_t *node = work->graph.nodes[work->graph.indexes[i]].json;
        qn_doc_node id = convert(work, json_object_get(json_object_get(node, "extras"), "id"), 0);
        if (id.kind != QN_DOC_SCALAR) {
            continue;
        }
        size_t known = work->repeated_ids.entries.count;
        void **slot = qn_dictionary_put(work->load, &work->repeated_ids, id.as.text);
        if (slot == NULL) {
            return;
        }
        if (work->repeated_ids.entries.count == known) {
            *slot = work;
        }
    }
}

// A URL, or a path on the artist's drive, only says where the object came from.
static bool names_nested_file(const char *text) {
    return strchr(text, ':') == NULL &&
           (qn_path_has_extension(text, ".yaml") || qn_path_has_extension(text, ".yml") ||
            qn_path_has_extension(text, ".json") || qn_path_has_extension(text, ".gltf") ||
            qn_path_has_extension(text, ".glb"));
}

// Whether an extra has one of a scene's own words for its key, but cannot mean what a scene would.
// An id is repeated where a modelling tool has copied it along with the object.
static bool is_foreign(const gltf_converter *work, const char *key, const qn_doc_node *value) {
    const bool is_text = value->kind == QN_DOC_SCALAR;
    if (strcmp(key, "id") == 0) {
        return !is_text || qn_dictionary_get(&work->repeated_ids, value->as.text) != NULL;
    }
    if (strcmp(key, "was") == 0) {
        return !is_text;
    }
    if (strcmp(key, "from") == 0) {
        return !is_text || !names_nested_file(value->as.text);
    }
    return strcmp(key, "children") == 0;
}

static void add_optional(const gltf_converter *work, const char *key, qn_doc_node value,
                         qn_doc_node *body) {
    qn_doc_node name = copy_word(work, key);
    name.optional = true;
    add_pair(body, name, value);
}

// Other tools keep their own notes in `extras`, so a key that names no component is passed over.
static void add_extras(const gltf_converter *work, json_t *extras, qn_doc_node *body) {
    for (void *at = json_object_iter(extras); at != NULL; at = json_object_iter_next(extras, at)) {
        qn_doc_node value = convert(work, json_object_iter_value(at), 0);
        if (!is_foreign(work, json_object_iter_key(at), &value)) {
            add_optional(work, json_object_iter_key(at), value, body);
        }
    }
}

static void add_mesh(const gltf_converter *work, uint32_t mesh, qn_doc_node *body) {
    const char *text = mesh != QN_NO_INDEX ? qn_mesh_text(work->load, work->meshes[mesh]) : NULL;
    if (text != NULL) {
        add_optional(work, QN_MESH_KEY, word(work, text), body);
    }
}

static void add_unless_extra(const gltf_converter *work, const json_t *extras, const char *key,
                             qn_doc_node value, qn_doc_node *body) {
    if (json_object_get(extras, key) == NULL) {
        add_pair(body, word(work, key), value);
    }
}

static qn_doc_node make_entities(gltf_converter *work, uint32_t first);

static qn_doc_node make_entity(gltf_converter *work, uint32_t position) {
    const qn_outline_item *item = &work->graph.items[position];
    uint32_t index = work->graph.indexes[position];
    const qn_gltf_node *node = &work->graph.nodes[index];
    json_t *extras = json_object_get(node->json, "extras");
    qn_doc_node body = collection(work, QN_DOC_MAP, OWN_KEYS + json_object_size(extras));
    if (node->name != NULL && node->name != item->key) {
        add_unless_extra(work, extras, "Name", word(work, node->name), &body);
    }
    add_unless_extra(work, extras, "Transform", make_transform(work, node), &body);
    add_unless_extra(work, extras, "GltfNode", make_indexes(work, index, node->mesh), &body);
    add_mesh(work, node->mesh, &body);
    if (item->parent != QN_NO_INDEX && json_object_get(extras, "ChildOf") != NULL) {
        qn_load_fail(work->load, node->place, QN_ERROR_CONFLICT,
                     "it has a parent, so its extras cannot give ChildOf too");
    } else {
        add_extras(work, extras, &body);
    }
    if (item->holder != item->parent) {
        add_pair(&body, word(work, "ChildOf"),
                 make_reference(work, work->graph.items[item->parent].key));
    }
    if (item->first != QN_NO_INDEX) {
        qn_doc_node key = word(work, "children");
        add_pair(&body, key, make_entities(work, item->first));
    }
    return body;
}

// The outline's levels bound the recursion.
static qn_doc_node make_entities(gltf_converter *work, uint32_t first) {
    const qn_gltf_graph *graph = &work->graph;
    size_t count = 0;
    for (uint32_t i = first; i != QN_NO_INDEX; i = graph->items[i].next) {
        count++;
    }
    qn_doc_node map = collection(work, QN_DOC_MAP, count);
    for (uint32_t i = first; i != QN_NO_INDEX; i = graph->items[i].next) {
        if (work->load->stopped) {
            break;
        }
        work->place = graph->nodes[graph->indexes[i]].place;
        qn_doc_node key = word(work, graph->items[i].key);
        add_pair(&map, key, make_entity(work, i));
    }
    return map;
}

static qn_doc_node make_scene(gltf_converter *work) {
    json_t *types = json_loads(types_text, 0, NULL);
    if (types == NULL) {
        qn_load_fail_memory(work->load);
    } else if (work->own_transform != NULL) {
        json_object_del(types, "Transform");
    }
    qn_doc_node scene = collection(work, QN_DOC_MAP, 2);
    add_pair(&scene, word(work, "types"), convert(work, types, 0));
    json_decref(types);
    qn_doc_node key = word(work, "entities");
    add_pair(&scene, key, make_entities(work, work->graph.count > 0 ? 0 : QN_NO_INDEX));
    return scene;
}

bool qn_gltf_parse(qn_load *load, qn_source *source, qn_doc_node *root) {
    gltf_converter work = {.load = load, .own_transform = find_own_transform(load->world)};
    json_t *file = qn_gltf_open(load, source);
    bool parsed = file != NULL && qn_gltf_read_graph(load, file, &work.graph);
    work.meshes = parsed ? qn_gltf_fingerprint_meshes(load, file) : NULL;
    if (work.meshes != NULL) {
        find_repeated_ids(&work);
        *root = make_scene(&work);
    }
    json_decref(file);
    qn_heap_free(load->heap, work.path.items);
    qn_dictionary_free(load->heap, &work.repeated_ids);
    return parsed && !load->stopped;
}
