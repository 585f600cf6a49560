#include "cli/shell/complete.h"
#include "cli/shell/request.h"
#include "cli/shell/verbs.h"
#include "cli/support/text.h"
#include "sdk/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_in_name(char c) {
    return qn_is_name_start(c) || qn_is_digit(c);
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
    const char *at = strstr(line, "mut ");
    // It must be a word of its own, and not the end of a name.
    while (at != NULL && back_over_name(line, at) != at) {
        at = strstr(at + 1, "mut ");
    }
    if (at == NULL) {
        return NULL;
    }
    while (strncmp(at, "mut ", 4) == 0 || strncmp(at, "res ", 4) == 0) {
        at += 4 + strspn(at + 4, " ");
    }
    return type_named(world, at);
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
        if (index == line || index[-1] != '[') {
            return NULL;
        }
        return element_of(type_before(world, line, index - 1, depth + 1));
    }
    const char *name = back_over_name(line, end);
    if (name == end) {
        return writable_type(world, line);
    }
    if (name == line || name[-1] != '.') {
        return type_named(world, name);
    }
    const qn_type *parent = type_before(world, line, name - 1, depth + 1);
    if (parent == NULL || parent->kind != QN_KIND_STRUCT) {
        return NULL;
    }
    const qn_field *field = qn_type_field(parent, name, (size_t)(end - name));
    return field != NULL ? field->type : NULL;
}

static void offer(completion *found, const char *typed, const char *name) {
    if (strncmp(name, typed, found->typed) == 0) {
        push_or_exit(&found->names, name);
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
        if (type != NULL && type->kind == QN_KIND_STRUCT) {
            for (size_t i = 0; i < type->count; i++) {
                offer(&found, typed, type->fields[i].name);
            }
        }
    } else if (typed - line >= 3 && strncmp(typed - 3, " --", 3) == 0) {
        for (size_t i = 0; request_option_name(i) != NULL; i++) {
            offer(&found, typed, request_option_name(i) + 2);
        }
    } else {
        for (size_t i = 0; qn_component_at(world, i) != NULL; i++) {
            offer(&found, typed, qn_component_at(world, i)->name);
        }
        bool is_first_word = typed == line + strspn(line, " ");
        if (is_first_word) {
            for (size_t i = 0; verb_name(i) != NULL; i++) {
                offer(&found, typed, verb_name(i));
            }
        }
    }
    if (found.names.count > 0) {
        const char **names = found.names.items;
        qsort((void *)names, found.names.count, sizeof *names, compare_names);
        // What the first and the last share, all between them do.
        found.shared = shared_length(names[0], names[found.names.count - 1]);
    }
    return found;
}
