#include "inspect/core/reply.h"
#include "sdk/core.h"

#include <quoin/inspect.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_PATH = 256,
    MAX_HANDLE = 24,
    USUAL_VALUE = 128, // bytes, printed
};

// In Jansson's tree, a printed value is a string of a zero byte and the value's offset. No other
// string has a zero byte, so nothing else in Jansson's output begins like this.
#define PLACEHOLDER "\"\\u0000"

static void fail_for_memory(qn_reply *reply) {
    if (!reply->failed) {
        qn_world_out_of_memory(reply->world);
        reply->failed = true;
    }
}

static void fail_for_length(qn_reply *reply) {
    if (!reply->failed) {
        qn_fail(reply->world, QN_ERROR_LIMIT, "the reply would pass 16 MiB; ask for less");
        reply->failed = true;
    }
}

// Fails the reply if one of its writers has lost text. Returns whether the reply goes on.
static bool check_whole(qn_reply *reply, const qn_writer *writer) {
    if (writer->length > writer->limit) {
        fail_for_length(reply);
    } else if (!qn_writer_is_whole(writer)) {
        fail_for_memory(reply);
    }
    return !reply->failed;
}

void qn_reply_begin(qn_reply *reply) {
    const qn_heap *heap = qn_world_heap(reply->world);
    // All that is printed ends up in the reply, so one that will be too long is stopped early.
    reply->printed = qn_writer_growing(heap, QN_MAX_INSPECT_REPLY);
    reply->text = qn_writer_growing(heap, QN_MAX_INSPECT_REPLY);
    reply->members = json_object();
    const size_t shortest = strlen("{\"entity\":\"\"}") + MAX_HANDLE;
    if (reply->members == NULL || qn_writer_reserve(&reply->text, shortest) == NULL) {
        fail_for_memory(reply);
    }
}

void qn_reply_only_entity(qn_reply *reply, qn_entity entity) {
    reply->only_entity = entity;
}

void qn_reply_free(qn_reply *reply) {
    json_decref(reply->members);
    qn_writer_free(&reply->printed);
    qn_writer_free(&reply->text);
    qn_heap_free(qn_world_heap(reply->world), reply->references.items);
}

void qn_reply_set(qn_reply *reply, json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) {
        fail_for_memory(reply);
    }
}

void qn_reply_add(qn_reply *reply, const char *key, json_t *value) {
    qn_reply_set(reply, reply->members, key, value);
}

void qn_reply_append(qn_reply *reply, json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0) {
        fail_for_memory(reply);
    }
}

json_t *qn_reply_count(uint64_t count) {
    assert(count <= INT64_MAX);
    return json_integer((json_int_t)count);
}

static void format_handle(qn_entity entity, char handle[MAX_HANDLE]) {
    qn_scalar_format(qn_type_primitive(QN_KIND_ENTITY), &entity, handle, MAX_HANDLE);
}

json_t *qn_reply_handle(qn_entity entity) {
    if (entity == 0) {
        return json_null();
    }
    char handle[MAX_HANDLE];
    format_handle(entity, handle);
    return json_string(handle);
}

json_t *qn_reply_keep_printed(qn_reply *reply, size_t start) {
    qn_write_bytes(&reply->printed, "", 1);
    if (!check_whole(reply, &reply->printed)) {
        return NULL;
    }
    char placeholder[16] = "";
    int digits = snprintf(placeholder + 1, sizeof placeholder - 1, "%u", (unsigned)start);
    return json_stringn(placeholder, 1 + (size_t)digits);
}

static json_t *omit(size_t length) {
    return json_pack("{s:o}", "$omitted", qn_reply_count(length));
}

static void note(qn_entity *reference, void *context) {
    qn_reply *reply = context;
    if (!reply->failed && qn_alive(reply->world, *reference) &&
        !qn_push(qn_world_heap(reply->world), &reply->references, *reference)) {
        fail_for_memory(reply);
    }
}

json_t *qn_reply_value(qn_reply *reply, const qn_type *type, const void *value) {
    if (value == NULL) {
        return json_null();
    }
    char brief[USUAL_VALUE];
    size_t length = qn_print_value(reply->world, type, value, QN_PRINT_EXACT, brief, sizeof brief);
    if (length > QN_MAX_INSPECT_VALUE) {
        return omit(length);
    }
    size_t start = reply->printed.length;
    if (length < sizeof brief) {
        qn_write_bytes(&reply->printed, brief, length);
    } else {
        QN_WRITE_PRINTED(&reply->printed, qn_print_value, reply->world, type, value,
                         QN_PRINT_EXACT);
    }
    qn_value_visit_entities(type, (void *)value, note, reply);
    return qn_reply_keep_printed(reply, start);
}

json_t *qn_reply_text(qn_reply *reply, const char *text) {
    if (text == NULL) {
        return json_null();
    }
    return qn_reply_value(reply, qn_type_primitive(QN_KIND_STRING), (const void *)&text);
}

json_t *qn_reply_real(qn_reply *reply, double real) {
    return qn_reply_value(reply, qn_type_primitive(QN_KIND_F64), &real);
}

json_t *qn_reply_reference(qn_reply *reply, qn_entity entity) {
    note(&entity, reply);
    return qn_reply_handle(entity);
}

json_t *qn_reply_component(qn_reply *reply, qn_entity entity, const qn_component_info *info) {
    const qn_world *world = reply->world;
    qn_component id = info->component;
    if (!info->is.relation) {
        return qn_reply_value(reply, info->type, qn_get_id(world, entity, id, info->type->size));
    }
    size_t length = qn_print_component(world, entity, id, QN_PRINT_EXACT, NULL, 0);
    if (length > QN_MAX_INSPECT_VALUE) {
        return omit(length);
    }
    size_t start = reply->printed.length;
    QN_WRITE_PRINTED(&reply->printed, qn_print_component, world, entity, id, QN_PRINT_EXACT);
    for (qn_walk link = qn_targets_id(world, entity, id); qn_walk_next(&link);) {
        note(&(qn_entity){link.entity}, reply);
        qn_value_visit_entities(info->type, (void *)link.data, note, reply);
    }
    return qn_reply_keep_printed(reply, start);
}

static int compare_entities(const void *a, const void *b, void *context) {
    (void)context;
    qn_entity first = *(const qn_entity *)a;
    qn_entity second = *(const qn_entity *)b;
    return (first > second) - (first < second);
}

static void add_paths(qn_reply *reply) {
    size_t count = reply->references.count;
    // The sort's scratch space lies after the references.
    if (!qn_reserve(qn_world_heap(reply->world), &reply->references, 2 * count)) {
        fail_for_memory(reply);
        return;
    }
    qn_entity *entities = reply->references.items;
    qn_sorter sorter = {
        .size = sizeof *entities, .compare = compare_entities, .scratch = entities + count};
    qn_sort(&sorter, entities, count);
    json_t *paths = json_object();
    for (size_t i = 0; i < count; i++) {
        if (reply->failed) {
            break;
        }
        if (i > 0 && entities[i] == entities[i - 1]) {
            continue;
        }
        char handle[MAX_HANDLE];
        char path[MAX_PATH + 1];
        format_handle(entities[i], handle);
        bool fits = qn_path(reply->world, entities[i], path, sizeof path) < sizeof path;
        qn_reply_set(reply, paths, handle, qn_reply_text(reply, fits ? path : handle));
    }
    qn_reply_add(reply, "paths", paths);
}

// Writes Jansson's output, with the printed values in place of their placeholders.
static void write_filled_in(qn_reply *reply, const char *rest) {
    for (const char *found = strstr(rest, PLACEHOLDER); found != NULL;
         found = strstr(rest, PLACEHOLDER)) {
        char *closing_quote = NULL;
        size_t offset = strtoul(found + strlen(PLACEHOLDER), &closing_quote, 10);
        assert(*closing_quote == '"' && offset < reply->printed.length);
        qn_write_bytes(&reply->text, rest, (size_t)(found - rest));
        qn_write_text(&reply->text, reply->printed.buffer + offset);
        rest = closing_quote + 1;
    }
    qn_write_text(&reply->text, rest);
}

static int take_dumped(const char *bytes, size_t length, void *dumped) {
    qn_write_bytes(dumped, bytes, length);
    return qn_writer_is_whole(dumped) ? 0 : -1;
}

void qn_reply_finish(qn_reply *reply) {
    if (reply->references.count > 0) {
        add_paths(reply);
    }
    if (reply->failed) {
        return;
    }
    if (reply->only_entity != 0) {
        assert(json_object_size(reply->members) == 0);
        qn_write_text(&reply->text, "{\"entity\":\"");
        qn_write_entity(&reply->text, reply->only_entity);
        qn_write_text(&reply->text, "\"}");
        return;
    }
    // Jansson takes memory even to write this much.
    if (json_object_size(reply->members) == 0) {
        qn_write_text(&reply->text, "{}");
        return;
    }
    // A placeholder is at most 16 times as long as its value, which bounds the reply from below.
    qn_writer dumped =
        qn_writer_growing(qn_world_heap(reply->world), 16 * (size_t)QN_MAX_INSPECT_REPLY);
    bool is_dumped = json_dump_callback(reply->members, take_dumped, &dumped, JSON_COMPACT) == 0;
    if (check_whole(reply, &dumped) && is_dumped) {
        write_filled_in(reply, dumped.buffer);
        check_whole(reply, &reply->text);
    } else {
        fail_for_memory(reply);
    }
    qn_writer_free(&dumped);
}
