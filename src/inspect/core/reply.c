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

// Makes space for so many more bytes, and a zero after them.
static bool reserve(qn_reply *reply, qn_reply_buffer *buffer, size_t more) {
    size_t needed = buffer->count + more + 1;
    if (reply->failed || needed <= buffer->capacity) {
        return !reply->failed;
    }
    // Doubling stops at the longest reply. A reply is held twice, and would take four times its
    // size.
    size_t capacity = 2 * needed + 1024;
    if (needed <= QN_MAX_INSPECT_REPLY + 1) {
        capacity = QN_MIN(capacity, QN_MAX_INSPECT_REPLY + 1);
    }
    char *items = qn_heap_resize(qn_world_heap(reply->world), buffer->items, capacity, 1);
    if (items == NULL) {
        fail_for_memory(reply);
        return false;
    }
    buffer->items = items;
    buffer->capacity = (uint32_t)capacity;
    return true;
}

static bool check_length(qn_reply *reply, size_t length) {
    if (!reply->failed && length > QN_MAX_INSPECT_REPLY) {
        qn_fail(reply->world, QN_ERROR_LIMIT, "the reply would pass 16 MiB; ask for less");
        reply->failed = true;
    }
    return !reply->failed;
}

void qn_reply_begin(qn_reply *reply) {
    reply->members = json_object();
    if (reply->members == NULL) {
        fail_for_memory(reply);
    }
    reserve(reply, &reply->text, strlen("{}"));
}

void qn_reply_free(qn_reply *reply) {
    const qn_heap *heap = qn_world_heap(reply->world);
    json_decref(reply->members);
    qn_heap_free(heap, reply->printed.items);
    qn_heap_free(heap, reply->references.items);
    qn_heap_free(heap, reply->text.items);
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

// Space to print a value of this length into, or null. All that is printed ends up in the reply, so
// one that will be too long is stopped here, before it takes more memory.
static char *space_to_print(qn_reply *reply, size_t length) {
    if (!check_length(reply, reply->printed.count + length) ||
        !reserve(reply, &reply->printed, length)) {
        return NULL;
    }
    return reply->printed.items + reply->printed.count;
}

// Keeps what was just printed, and gives its placeholder.
static json_t *keep_printed(qn_reply *reply, size_t length) {
    char placeholder[16] = "";
    int digits =
        snprintf(placeholder + 1, sizeof placeholder - 1, "%u", (unsigned)reply->printed.count);
    reply->printed.count += (uint32_t)length + 1;
    return json_stringn(placeholder, 1 + (size_t)digits);
}

json_t *qn_reply_printed(qn_reply *reply, const char *json, size_t length) {
    char *space = space_to_print(reply, length);
    if (space == NULL) {
        return NULL;
    }
    memcpy(space, json, length);
    space[length] = '\0';
    return keep_printed(reply, length);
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
    char *space = space_to_print(reply, length);
    if (space == NULL) {
        return NULL;
    }
    if (length < sizeof brief) {
        memcpy(space, brief, length + 1);
    } else {
        qn_print_value(reply->world, type, value, QN_PRINT_EXACT, space, length + 1);
    }
    qn_value_visit_entities(type, (void *)value, note, reply);
    return keep_printed(reply, length);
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
    char *space = space_to_print(reply, length);
    if (space == NULL) {
        return NULL;
    }
    qn_print_component(world, entity, id, QN_PRINT_EXACT, space, length + 1);
    for (qn_walk link = qn_targets_id(world, entity, id); qn_walk_next(&link);) {
        note(&(qn_entity){link.entity}, reply);
        qn_value_visit_entities(info->type, (void *)link.data, note, reply);
    }
    return keep_printed(reply, length);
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

static void write_bytes(qn_reply *reply, const char *bytes, size_t length) {
    qn_reply_buffer *text = &reply->text;
    if (check_length(reply, text->count + length) && reserve(reply, text, length)) {
        memcpy(text->items + text->count, bytes, length);
        text->count += (uint32_t)length;
        text->items[text->count] = '\0';
    }
}

// Writes Jansson's output, with the printed values in place of their placeholders.
static void write_filled_in(qn_reply *reply, const char *rest) {
    for (const char *found = strstr(rest, PLACEHOLDER); found != NULL;
         found = strstr(rest, PLACEHOLDER)) {
        char *closing_quote = NULL;
        size_t offset = strtoul(found + strlen(PLACEHOLDER), &closing_quote, 10);
        assert(*closing_quote == '"' && offset < reply->printed.count);
        const char *value = reply->printed.items + offset;
        write_bytes(reply, rest, (size_t)(found - rest));
        write_bytes(reply, value, strlen(value));
        rest = closing_quote + 1;
    }
    write_bytes(reply, rest, strlen(rest));
}

typedef struct dumped_json {
    qn_reply *reply;
    qn_reply_buffer buffer;
} dumped_json;

static int take_dumped(const char *bytes, size_t length, void *context) {
    dumped_json *dumped = context;
    // A placeholder is at most 16 times as long as its value, which bounds the reply from below.
    if (!check_length(dumped->reply, dumped->buffer.count / 16) ||
        !reserve(dumped->reply, &dumped->buffer, length)) {
        return -1;
    }
    memcpy(dumped->buffer.items + dumped->buffer.count, bytes, length);
    dumped->buffer.count += (uint32_t)length;
    dumped->buffer.items[dumped->buffer.count] = '\0';
    return 0;
}

void qn_reply_finish(qn_reply *reply) {
    if (reply->references.count > 0) {
        add_paths(reply);
    }
    // Jansson takes memory even to write this much.
    if (json_object_size(reply->members) == 0) {
        write_bytes(reply, "{}", strlen("{}"));
        return;
    }
    dumped_json dumped = {.reply = reply};
    if (json_dump_callback(reply->members, take_dumped, &dumped, JSON_COMPACT) != 0) {
        fail_for_memory(reply);
    }
    if (!reply->failed) {
        write_filled_in(reply, dumped.buffer.items);
    }
    qn_heap_free(qn_world_heap(reply->world), dumped.buffer.items);
}
