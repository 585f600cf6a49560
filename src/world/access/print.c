#include "world/access/print.h"
#include "base/text.h"
#include "base/writer.h"

#include <quoin/entity.h>
#include <quoin/relation.h>
#include <quoin/value.h>

#include <math.h>
#include <string.h>

enum {
    REPLACEMENT = 0xFFFD,
    MAX_NUMBER = 64,
};

typedef struct printer {
    const qn_world *world;
    qn_print_style style;
    qn_writer out;
} printer;

// Passes one character, or one byte that starts none, which gives REPLACEMENT.
static uint32_t next_character(const char **text, const char *end) {
    uint32_t code = 0;
    const size_t size = qn_text_decode(*text, (size_t)(end - *text), &code);
    if (size == 0) {
        *text += 1;
        return REPLACEMENT;
    }
    *text += size;
    return code;
}

static bool needs_escape(uint32_t code) {
    bool controls = code < 0x20 || (code >= 0x7F && code <= 0x9F);
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return controls || breaks_or_reorders || code == REPLACEMENT;
}

static void write_escaped(qn_writer *out, const char *text, size_t length, bool quoted) {
    for (const char *end = text + length; text < end;) {
        const char *start = text;
        uint32_t code = next_character(&text, end);
        if (code == '\n' || code == '\t') {
            qn_write_text(out, code == '\n' ? "\\n" : "\\t");
        } else if (needs_escape(code)) {
            qn_write_format(out, "\\u%04x", (unsigned)code);
        } else if (quoted && (code == '"' || code == '\\')) {
            qn_write_format(out, "\\%c", *start);
        } else {
            qn_write_bytes(out, start, (size_t)(text - start));
        }
    }
}

static void write_text(qn_writer *out, const char *text, size_t length, bool quoted) {
    const char *quote = quoted ? "\"" : "";
    qn_write_text(out, quote);
    write_escaped(out, text, length, quoted);
    qn_write_text(out, quote);
}

// Whether a string could be taken for something else, or its ends be missed, without quotes.
static bool needs_quotes(const char *string) {
    for (const char *at = string; *at != '\0'; at++) {
        bool is_control = (unsigned char)*at < ' ';
        bool is_punctuation = strchr("\"\\,:[]{}", *at) != NULL;
        bool is_unseen_space = *at == ' ' && (at == string || at[1] == ' ' || at[1] == '\0');
        if (is_control || is_punctuation || is_unseen_space) {
            return true;
        }
    }
    return string[0] == '\0' || strcmp(string, "-") == 0 || strcmp(string, "null") == 0;
}

static void print_string(printer *to, const char *string) {
    write_text(&to->out, string, strlen(string),
               to->style != QN_PRINT_PLAIN || needs_quotes(string));
}

static void print_separator(printer *to, bool first) {
    if (!first) {
        qn_write_text(&to->out, to->style == QN_PRINT_PLAIN ? ", " : ",");
    }
}

static void print_key(printer *to, const char *name, bool first) {
    print_separator(to, first);
    print_string(to, name);
    qn_write_text(&to->out, to->style == QN_PRINT_PLAIN ? ": " : ":");
}

// A path too long for the stack gives way to the handle, which qn_lookup reads too.
static void print_entity(printer *to, qn_entity entity) {
    char path[QN_MAX_PRINTED_PATH + 1];
    if (entity == 0) {
        qn_write_text(&to->out, "null");
    } else if (to->style != QN_PRINT_EXACT &&
               qn_path(to->world, entity, path, sizeof path) < sizeof path) {
        print_string(to, path);
    } else {
        print_string(to, qn_entity_label(entity).text);
    }
}

static void print_scalar(printer *to, const qn_type *type, const void *value) {
    qn_scalar scalar = qn_scalar_read(type, value);
    if (scalar.kind == QN_SCALAR_STRING) {
        print_string(to, scalar.as.string);
    } else if (scalar.kind == QN_SCALAR_ENTITY) {
        print_entity(to, scalar.as.entity);
    } else if (to->style != QN_PRINT_PLAIN && scalar.kind == QN_SCALAR_REAL &&
               !isfinite(scalar.as.real)) {
        // JSON has no such numbers. JavaScript, Python and scenes all convert these strings.
        const char *infinity = scalar.as.real > 0 ? "Infinity" : "-Infinity";
        print_string(to, isnan(scalar.as.real) ? "NaN" : infinity);
    } else {
        char number[MAX_NUMBER];
        // A reader of JSON may keep numbers as doubles, which cannot hold every 64-bit integer.
        bool wide = type->kind == QN_KIND_I64 || type->kind == QN_KIND_U64;
        write_text(&to->out, number, qn_scalar_format(type, value, number, sizeof number),
                   wide && to->style == QN_PRINT_EXACT);
    }
}

static void print_value(printer *to, const qn_type *type, const void *value);

static void print_fields(printer *to, const qn_type *type, const void *value, bool first) {
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        print_key(to, field->name, first && i == 0);
        print_value(to, field->type, (const char *)value + field->offset);
    }
}

static void print_items(printer *to, const qn_type *element, const void *items, size_t count) {
    qn_write_text(&to->out, "[");
    for (size_t i = 0; i < count; i++) {
        print_separator(to, i == 0);
        print_value(to, element, (const char *)items + i * element->size);
    }
    qn_write_text(&to->out, "]");
}

static void print_value(printer *to, const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_STRUCT) {
        qn_write_text(&to->out, "{");
        print_fields(to, type, value, true);
        qn_write_text(&to->out, "}");
    } else if (type->kind == QN_KIND_ARRAY) {
        print_items(to, type->element, value, type->count);
    } else if (type->kind == QN_KIND_LIST) {
        const qn_list list = qn_list_view(type, value);
        print_items(to, type->element, list.items, list.count);
    } else {
        print_scalar(to, type, value);
    }
}

static void print_link(printer *to, const qn_type *type, const qn_walk *link) {
    if (to->style == QN_PRINT_PLAIN && type->count == 0) {
        print_entity(to, link->entity);
        return;
    }
    qn_write_text(&to->out, "{");
    print_key(to, "to", true);
    print_entity(to, link->entity);
    print_fields(to, type, link->data, false);
    qn_write_text(&to->out, "}");
}

static void print_links(printer *to, const qn_component_info *relation, qn_entity source) {
    if (relation->is.many) {
        qn_write_text(&to->out, "[");
    }
    bool first = true;
    for (qn_walk link = qn_targets_id(to->world, source, relation->component);
         qn_walk_next(&link);) {
        print_separator(to, first);
        print_link(to, relation->type, &link);
        first = false;
    }
    if (relation->is.many) {
        qn_write_text(&to->out, "]");
    }
}

// Returns false, having written nothing, if the entity has no value to print.
static bool print_component(printer *to, qn_entity entity, qn_component component) {
    const qn_component_info *info = qn_component_get_info(to->world, component);
    if (info == NULL || !qn_has_id(to->world, entity, component)) {
        return false;
    }
    if (info->is.relation) {
        print_links(to, info, entity);
        return true;
    }
    const void *value = qn_get_id(to->world, entity, component, info->type->size);
    if (value == NULL) {
        return false;
    }
    print_value(to, info->type, value);
    return true;
}

size_t qn_print_value(const qn_world *world, const qn_type *type, const void *value,
                      qn_print_style style, char *buffer, size_t capacity) {
    printer to = {world, style, qn_writer_make(buffer, capacity)};
    print_value(&to, type, value);
    return to.out.length;
}

size_t qn_print_component(const qn_world *world, qn_entity entity, qn_component component,
                          qn_print_style style, char *buffer, size_t capacity) {
    printer to = {world, style, qn_writer_make(buffer, capacity)};
    if (!print_component(&to, entity, component)) {
        qn_write_text(&to.out, "null");
    }
    return to.out.length;
}

size_t qn_print_text(const char *text, size_t length, qn_print_style style, char *buffer,
                     size_t capacity) {
    qn_writer out = qn_writer_make(buffer, capacity);
    write_text(&out, text, length, style != QN_PRINT_PLAIN);
    return out.length;
}
