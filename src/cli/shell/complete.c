#include "cli/shell/complete.h"
#include "cli/output/text.h"
#include "cli/shell/verbs.h"
#include "sdk/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_in_name(char c) {
    return (unsigned char)c >= 0x80 || qn_text_is_identifier((char[]){'_', c}, 2);
}

static size_t name_length(const char *at) {
    size_t length = 0;
    while (is_in_name(at[length])) {
        length++;
    }
    return length;
}

static const char *back_over_name(const char *line, const char *at) {
    while (at > line && is_in_name(at[-1])) {
        at--;
    }
    return at;
}

static const qn_type *type_named(const qn_world *world, const char *name) {
    const qn_component_info *info =
        qn_component_get_info(world, qn_component_id(name, name_length(name)));
    return info != NULL ? info->type : NULL;
}

// What an update means by a field without a component.
static const qn_type *writable_type(const qn_world *world, const char *line) {
    const char *at = line;
    while ((at = strstr(at, "mut ")) != NULL && back_over_name(line, at) != at) {
        at++;
    }
    while (at != NULL && (strncmp(at, "mut ", 4) == 0 || strncmp(at, "res ", 4) == 0)) {
        at += 4 + strspn(at + 4, " ");
    }
    return at != NULL ? type_named(world, at) : NULL;
}

static const qn_type *element_of(const qn_type *type) {
    while (type != NULL && type->kind == QN_KIND_STRUCT && type->count == 1) {
        type = type->fields[0].type;
    }
    return type != NULL ? type->element : NULL;
}

// The type of the path, such as `Route.points[2]`, that ends at `end`; null if it has none.
static const qn_type *type_before(const qn_world *world, const char *line, const char *end,
                                  int depth) {
    if (depth > QN_MAX_TYPE_DEPTH) {
        return NULL;
    }
    if (end > line && end[-1] == ']') {
        const char *index = back_over_name(line, end - 1);
        return index > line && index[-1] == '['
                   ? element_of(type_before(world, line, index - 1, depth + 1))
                   : NULL;
    }
    const char *name = back_over_name(line, end);
    if (name == end || name == line || name[-1] != '.') {
        return name == end ? writable_type(world, line) : type_named(world, name);
    }
    const qn_type *owner = type_before(world, line, name - 1, depth + 1);
    const qn_field *field = owner != NULL && owner->kind == QN_KIND_STRUCT
                                ? qn_type_field(owner, name, (size_t)(end - name))
                                : NULL;
    return field != NULL ? field->type : NULL;
}

static void offer(completion *found, const char *typed, const char *name) {
    if (strncmp(name, typed, found->typed) == 0) {
        found->names = resize_or_exit((void *)found->names, found->count + 1, sizeof name);
        found->names[found->count++] = name;
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static size_t shared_length(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] != '\0' && a[length] == b[length]) {
        length++;
    }
    while (length > 0 && ((unsigned char)a[length] & 0xC0) == 0x80) {
        length--;
    }
    return length;
}

completion complete(const qn_world *world, const char *line) {
    const char *typed = back_over_name(line, line + strlen(line));
    completion found = {.typed = strlen(typed)};
    if (typed > line && typed[-1] == '.') {
        const qn_type *type = type_before(world, line, typed - 1, 0);
        for (size_t i = 0; type != NULL && type->kind == QN_KIND_STRUCT && i < type->count; i++) {
            offer(&found, typed, type->fields[i].name);
        }
    } else {
        for (size_t i = 0; qn_component_at(world, i) != NULL; i++) {
            offer(&found, typed, qn_component_at(world, i)->name);
        }
        for (size_t i = 0; typed == line + strspn(line, " ") && verb_name(i) != NULL; i++) {
            offer(&found, typed, verb_name(i));
        }
    }
    if (found.count > 0) {
        qsort((void *)found.names, found.count, sizeof *found.names, compare_names);
        found.shared = shared_length(found.names[0], found.names[found.count - 1]);
    }
    return found;
}
