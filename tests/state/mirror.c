#include "mirror.h"

#include "state/diff/format.h"
#include "support/dump.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

mirror mirror_open(qn_world *sender, qn_world *receiver, const char *filter,
                   const char *const *components) {
    mirror stream = {.sender = sender, .receiver = receiver, .filter = filter, .where = ""};
    for (; components[stream.count] != NULL; stream.count++) {
        stream.components[stream.count] = components[stream.count];
    }
    stream.writer = qn_diff_writer_create(sender, &(qn_selection_desc){filter, components});
    stream.reader = qn_diff_reader_create(receiver, NULL);
    if (stream.writer == NULL || stream.reader == NULL) {
        fail_test("%s", qn_last_error(sender)->message);
    }
    return stream;
}

void mirror_close(mirror *stream) {
    qn_diff_writer_destroy(stream->writer);
    qn_diff_reader_destroy(stream->reader);
}

qn_bytes mirror_write(mirror *stream) {
    qn_bytes diff;
    if (qn_diff_write(stream->writer, &diff) != QN_OK) {
        fail_test("%s: %s", stream->where, qn_last_error(stream->sender)->message);
    }
    return diff;
}

size_t mirror_send(mirror *stream) {
    qn_bytes diff = mirror_write(stream);
    if (qn_diff_apply(stream->reader, diff) != QN_OK) {
        fail_test("%s: %s", stream->where, qn_last_error(stream->receiver)->message);
    }
    return diff.length;
}

size_t mirror_sync(mirror *stream) {
    size_t length = mirror_send(stream);
    mirror_check(stream);
    return length;
}

void mirror_seal(uint8_t *bytes, size_t length) {
    for (int i = 0; i < 4; i++) {
        bytes[QN_DIFF_AT_LENGTH + i] = (uint8_t)(length >> 8 * i);
    }
    uint32_t checksum = qn_diff_checksum(bytes, length - QN_DIFF_TRAILER);
    for (size_t i = 0; i < 4; i++) {
        bytes[length - QN_DIFF_TRAILER + i] = (uint8_t)(checksum >> 8 * i);
    }
}

typedef struct checking {
    const mirror *stream;
    qn_query *selected;
    const qn_component_info *sent;
    const qn_component_info *got;
    qn_entity entity;
} checking;

_Noreturn static void differ(const checking *c, const char *how) {
    fail_test("%s: filter %s, #%u.%u, %s: %s", c->stream->where, qn_query_text(c->selected),
              qn_entity_slot(c->entity), qn_entity_generation(c->entity),
              c->sent != NULL ? c->sent->name : "itself", how);
}

static qn_entity copy_of(const checking *c, qn_entity entity) {
    qn_entity copy = qn_diff_entity(c->stream->reader, entity);
    if ((copy != 0) != (qn_query_match(c->selected, entity, NULL) == QN_MATCH_YES)) {
        differ(c, copy != 0 ? "a copy is left over" : "a copy is missing");
    }
    return copy;
}

static bool agrees(const checking *c, const qn_type *type, const char *sent, const qn_type *own,
                   const char *got, double step) {
    bool same = true;
    if (type->kind == QN_KIND_STRUCT) {
        for (size_t i = 0; i < type->count; i++) {
            const qn_field *field = &type->fields[i];
            const qn_field *other = qn_type_field(own, field->name, strlen(field->name));
            same &= field->not_replicated ||
                    agrees(c, field->type, sent + field->offset, other->type, got + other->offset,
                           field->step != 0 ? field->step : step);
        }
        return same;
    }
    if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        qn_list a = {(void *)sent, (uint32_t)type->count, 0};
        qn_list b = {(void *)got, (uint32_t)own->count, 0};
        if (type->kind == QN_KIND_LIST) {
            memcpy(&a, sent, sizeof a);
            memcpy(&b, got, sizeof b);
        }
        for (size_t i = 0; i < a.count && i < b.count; i++) {
            same &= agrees(c, type->element, (char *)a.items + i * type->element->size,
                           own->element, (char *)b.items + i * own->element->size, step);
        }
        return same && a.count == b.count;
    }
    qn_scalar a = qn_scalar_read(type, sent);
    qn_scalar b = qn_scalar_read(own, got);
    if (type->kind == QN_KIND_ENTITY) {
        return copy_of(c, a.kind == QN_SCALAR_NULL ? 0 : a.as.entity) ==
               (b.kind == QN_SCALAR_NULL ? 0 : b.as.entity);
    }
    return qn_value_equal(type, sent, got) ||
           (a.kind == QN_SCALAR_REAL && step != 0 && fabs(a.as.real - b.as.real) <= step);
}

static void check_values(const checking *c, const void *sent, const void *got) {
    if ((sent == NULL) != (got == NULL)) {
        differ(c, sent == NULL ? "it is left over" : "it is missing");
    }
    if (sent != NULL && !agrees(c, c->sent->type, sent, c->got->type, got, 0)) {
        print_error("%s\n%s\n", dump_value(c->sent->type, sent), dump_value(c->got->type, got));
        differ(c, "the values differ");
    }
}

static void check_list(const checking *c, qn_walk sent, qn_walk got) {
    while (qn_walk_next(&sent)) {
        qn_entity copy = copy_of(c, sent.entity);
        if (copy != 0 && (!qn_walk_next(&got) || got.entity != copy)) {
            differ(c, "a link is missing, or out of order");
        }
        if (copy != 0) {
            check_values(c, sent.data, got.data);
        }
    }
    if (qn_walk_next(&got)) {
        differ(c, "a link is left over");
    }
}

static void check_entity(const checking *c) {
    const qn_world *from = c->stream->sender;
    const qn_world *to = c->stream->receiver;
    qn_entity copy = copy_of(c, c->entity);
    if (c->sent == NULL) {
        return;
    }
    qn_component id = c->sent->component;
    if (c->sent->is.relation) {
        check_list(c, qn_sources_id(from, c->entity, id), qn_sources_id(to, copy, id));
        check_list(c, qn_targets_id(from, c->entity, id), qn_targets_id(to, copy, id));
    } else {
        check_values(c, qn_get_id(from, c->entity, id, c->sent->type->size),
                     qn_get_id(to, copy, id, c->got->type->size));
    }
}

static size_t check_entities(checking *c) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(c->selected); qn_next(&it); count += it.count) {
        for (size_t row = 0; row < it.count; row++) {
            c->entity = it.entities[row];
            check_entity(c);
        }
    }
    return count;
}

size_t mirror_check(const mirror *stream) {
    char text[256];
    (void)snprintf(text, sizeof text, "%s allow(Disabled)",
                   stream->filter != NULL ? stream->filter : "");
    checking c = {.stream = stream,
                  .selected = qn_query_create(stream->sender, &(qn_query_desc){.text = text})};
    size_t count = check_entities(&c);
    qn_query *all = qn_query_create(stream->receiver, &(qn_query_desc){.text = "allow(Disabled)"});
    if (qn_query_count(all) != count + stream->strangers) {
        differ(&c, "the receiver has another number of entities");
    }
    for (size_t i = 0; i < stream->count; i++) {
        bool resource = strncmp(stream->components[i], "res ", 4) == 0;
        const char *name = stream->components[i] + (resource ? 4 : 0);
        c.sent = qn_component_find(stream->sender, name, strlen(name));
        c.got = qn_component_find(stream->receiver, name, strlen(name));
        if (resource) {
            c.entity = 0;
            check_values(&c,
                         qn_get_resource_id(stream->sender, c.sent->component, c.sent->type->size),
                         qn_get_resource_id(stream->receiver, c.got->component, c.got->type->size));
        } else {
            check_entities(&c);
        }
    }
    qn_query_destroy(all);
    qn_query_destroy(c.selected);
    return count;
}
