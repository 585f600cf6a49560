#include "inspect/reply.h"

#include <quoin/inspect.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PATH = 256,
    MAX_NUMBER = 32,
};

void qn_reply_free(qn_reply *reply) {
    qn_memory_resize(reply->world, reply->bytes, 0);
    qn_memory_resize(reply->world, reply->references, 0);
}

// Lengthens the reply, and gives the new bytes, with one more for a zero. Null on failure.
static char *extend(qn_reply *reply, size_t length) {
    if (!reply->failed && length > QN_MAX_INSPECT_REPLY - reply->length) {
        qn_fail(reply->world, QN_ERROR_LIMIT, "the reply would pass 16 MiB; ask for less");
        reply->failed = true;
    }
    if (!reply->failed && reply->length + length >= reply->capacity) {
        size_t capacity = 2 * (reply->length + length) + 1024;
        char *bytes = qn_memory_resize(reply->world, reply->bytes, capacity);
        reply->failed = bytes == NULL;
        reply->bytes = bytes != NULL ? bytes : reply->bytes;
        reply->capacity = bytes != NULL ? capacity : reply->capacity;
    }
    if (reply->failed) {
        return NULL;
    }
    reply->length += length;
    return reply->bytes + reply->length - length;
}

static void add(qn_reply *reply, const char *text) {
    char *room = extend(reply, strlen(text));
    if (room != NULL) {
        memcpy(room, text, strlen(text) + 1);
    }
}

static void begin(qn_reply *reply, const char *key) {
    if (reply->length > 0 && strchr("[{:", reply->bytes[reply->length - 1]) == NULL) {
        add(reply, ",");
    }
    if (key != NULL) {
        add(reply, "\"");
        add(reply, key);
        add(reply, "\":");
    }
}

void qn_reply_open(qn_reply *reply, const char *key, const char *bracket) {
    begin(reply, key);
    add(reply, bracket);
}

void qn_reply_close(qn_reply *reply, const char *bracket) {
    add(reply, bracket);
}

// Writes it so that it ends at `end`, and gives its start. A plot has too many for snprintf.
static char *write_digits(char *end, uint64_t number) {
    do {
        *--end = (char)('0' + number % 10);
    } while ((number /= 10) != 0);
    return end;
}

void qn_reply_count(qn_reply *reply, const char *key, uint64_t count) {
    char text[MAX_NUMBER] = "";
    qn_reply_open(reply, key, write_digits(&text[MAX_NUMBER - 1], count));
}

void qn_reply_flag(qn_reply *reply, const char *key, bool flag) {
    qn_reply_open(reply, key, flag ? "true" : "false");
}

// Gives room for a value of this length. Null on failure, and if it was too large.
static char *begin_value(qn_reply *reply, const char *key, size_t length) {
    begin(reply, key);
    if (length <= QN_MAX_INSPECT_VALUE) {
        return extend(reply, length);
    }
    add(reply, "{");
    qn_reply_count(reply, "$omitted", length);
    add(reply, "}");
    return NULL;
}

static bool print(qn_reply *reply, const char *key, const qn_type *type, const void *value) {
    char brief[128];
    size_t length = qn_print_value(reply->world, type, value, QN_PRINT_EXACT, brief, sizeof brief);
    char *room = begin_value(reply, key, length);
    if (room != NULL && length < sizeof brief) {
        memcpy(room, brief, length);
    } else if (room != NULL) {
        qn_print_value(reply->world, type, value, QN_PRINT_EXACT, room, length + 1);
    }
    return room != NULL;
}

void qn_reply_text(qn_reply *reply, const char *key, const char *text) {
    if (text == NULL) {
        qn_reply_open(reply, key, "null");
    } else {
        print(reply, key, qn_type_primitive(QN_KIND_STRING), (const void *)&text);
    }
}

void qn_reply_real(qn_reply *reply, const char *key, double real) {
    print(reply, key, qn_type_primitive(QN_KIND_F64), &real);
}

void qn_reply_rough(qn_reply *reply, const char *key, double real) {
    double size = fabs(real);
    if (size >= 1e15 || (size < 1e-200 && size > 0)) {
        qn_reply_real(reply, key, real);
        return;
    }
    int places = size > 0 ? 14 - (int)floor(log10(size)) : 0;
    uint64_t digits = (uint64_t)llround(size * pow(10, places > 0 ? places : 0));
    for (; places > 0 && digits % 10 == 0; places--) {
        digits /= 10;
    }
    char text[MAX_NUMBER] = "";
    char *start = &text[MAX_NUMBER - 1];
    if (places > 0) {
        start = write_digits(start, (uint64_t)places);
        *--start = '-';
        *--start = 'e';
    }
    start = write_digits(start, digits);
    start[-1] = '-';
    qn_reply_open(reply, key, real < 0 ? start - 1 : start);
}

void qn_reply_handle(qn_reply *reply, const char *key, qn_entity entity) {
    print(reply, key, qn_type_primitive(QN_KIND_ENTITY), &entity);
}

static void note(qn_entity *reference, void *context) {
    qn_reply *reply = context;
    if (reply->failed || !qn_alive(reply->world, *reference)) {
        return;
    }
    if (reply->reference_count == reply->reference_capacity) {
        size_t capacity = 2 * reply->reference_count + 64;
        qn_entity *grown =
            qn_memory_resize(reply->world, reply->references, capacity * sizeof *grown);
        if (grown == NULL) {
            reply->failed = true;
            return;
        }
        reply->references = grown;
        reply->reference_capacity = capacity;
    }
    reply->references[reply->reference_count++] = *reference;
}

void qn_reply_reference(qn_reply *reply, const char *key, qn_entity entity) {
    qn_reply_handle(reply, key, entity);
    note(&entity, reply);
}

void qn_reply_value(qn_reply *reply, const char *key, const qn_type *type, const void *value) {
    if (value == NULL) {
        qn_reply_text(reply, key, NULL);
    } else if (print(reply, key, type, value)) {
        qn_value_visit_entities(type, (void *)value, note, reply);
    }
}

void qn_reply_component(qn_reply *reply, const char *key, qn_entity entity,
                        const qn_component_info *info) {
    const qn_world *world = reply->world;
    qn_component id = info->component;
    if (!info->is.relation) {
        qn_reply_value(reply, key, info->type, qn_get_id(world, entity, id, info->type->size));
        return;
    }
    size_t length = qn_print_component(world, entity, id, QN_PRINT_EXACT, NULL, 0);
    char *room = begin_value(reply, key, length);
    if (room != NULL) {
        qn_print_component(world, entity, id, QN_PRINT_EXACT, room, length + 1);
        for (qn_walk link = qn_targets_id(world, entity, id); qn_walk_next(&link);) {
            note(&(qn_entity){link.entity}, reply);
            qn_value_visit_entities(info->type, (void *)link.data, note, reply);
        }
    }
}

int qn_compare_entities(const void *a, const void *b) {
    qn_entity first = *(const qn_entity *)a;
    qn_entity second = *(const qn_entity *)b;
    return (first > second) - (first < second);
}

void qn_reply_paths(qn_reply *reply) {
    if (reply->reference_count == 0) {
        return;
    }
    qsort(reply->references, reply->reference_count, sizeof(qn_entity), qn_compare_entities);
    qn_reply_open(reply, "paths", "{");
    for (size_t i = 0; i < reply->reference_count && !reply->failed; i++) {
        const qn_entity *entity = &reply->references[i];
        if (i == 0 || entity[0] != entity[-1]) {
            char handle[24];
            char path[MAX_PATH + 1];
            qn_scalar_format(qn_type_primitive(QN_KIND_ENTITY), entity, handle, sizeof handle);
            bool fits = qn_path(reply->world, *entity, path, sizeof path) < sizeof path;
            qn_reply_text(reply, handle, fits ? path : handle);
        }
    }
    qn_reply_close(reply, "}");
}
