#include "cli/session/declare.h"
#include "cli/support/text.h"

#include <quoin/space.h>

#include <string.h>

static bool declare_each(qn_world *world, const char *list,
                         bool (*declare)(qn_world *world, char *item)) {
    qn_writer item = text_writer();
    bool declared = true;
    while (declared && list != NULL) {
        const size_t length = strcspn(list, ",");
        item.length = 0;
        qn_write_bytes(&item, list, length);
        declared = declare(world, text_trim(item.buffer));
        list = list[length] == ',' ? list + length + 1 : NULL;
    }
    qn_writer_free(&item);
    return declared;
}

static bool declare_index(qn_world *world, char *field) {
    if (*field == '\0') {
        return !qn_fail(world, QN_ERROR_INVALID, "an index takes a field, as in: Player.id");
    }
    return qn_index_create(world, field) != NULL;
}

// Cuts off the first word, which is empty if there is none.
static const char *take_word(char **rest) {
    char *word = *rest + strspn(*rest, TEXT_SPACES);
    char *end = word + strcspn(word, TEXT_SPACES);
    *rest = *end != '\0' ? end + 1 : end;
    *end = '\0';
    return word;
}

static bool refuse_space(const qn_world *world) {
    return !qn_fail(world, QN_ERROR_INVALID,
                    "a space takes a component, and may take two or three fields and as many "
                    "lengths, as in: Position x z wrap 100 100");
}

static bool read_wrap(const qn_world *world, char *rest, double wrap[QN_MAX_AXES]) {
    size_t axis = 0;
    for (const char *word = take_word(&rest); *word != '\0'; word = take_word(&rest)) {
        if (axis == QN_MAX_AXES ||
            qn_read_real(word, strlen(word), false, &wrap[axis]) != QN_READING_OK) {
            return refuse_space(world);
        }
        axis++;
    }
    // One length alone might be meant for every axis, or for the first.
    return axis >= 2 || refuse_space(world);
}

static bool declare_space(qn_world *world, char *rest) {
    const char *name = take_word(&rest);
    if (*name == '\0') {
        return refuse_space(world);
    }
    const qn_component_info *info = qn_component_find(world, name, strlen(name));
    if (info == NULL) {
        return false;
    }
    qn_space_desc desc = {.component = info->component};
    const char *word = take_word(&rest);
    for (size_t axis = 0; *word != '\0' && strcmp(word, "wrap") != 0; axis++) {
        if (axis == QN_MAX_AXES) {
            return refuse_space(world);
        }
        desc.fields[axis] = word;
        word = take_word(&rest);
    }
    if (*word != '\0' && !read_wrap(world, rest, desc.wrap)) {
        return false;
    }
    return qn_space_create(world, &desc) == QN_OK;
}

bool declare_indexes(qn_world *world, const char *list) {
    return declare_each(world, list, declare_index);
}

bool declare_spaces(qn_world *world, const char *list) {
    return declare_each(world, list, declare_space);
}
