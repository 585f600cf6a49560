// Paths of names: finding the entity of one, and writing that of an entity.
#include "base/text.h"
#include "type/shape.h"
#include "world/name/name_index.h"
#include "world/shard/shard.h"

// Among more siblings than this, a name is looked up in the index.
enum {
    MOST_SCANNED = 64
};

// One name of a path, with its escapes.
typedef struct path_name {
    const char *start;
    const char *end;
} path_name;

// Reads one character of a name. A backslash escapes only those that mean something in a path.
static char next_character(const char **at) {
    const char *text = *at;
    if (text[0] == '\\' && text[1] != '\0' && strchr("/\\#", text[1]) != NULL) {
        text++;
    }
    *at = text + 1;
    return *text;
}

// Null for a nameless entity.
static const char *name_of(const qn_core *core, qn_entity entity) {
    const qn_name *name = qn_value_of(&core->store, core->built_in.name, entity);
    const char *text = name == NULL ? "" : qn_string_load(&name->value);
    return text[0] == '\0' ? NULL : text;
}

static qn_entity parent_of(const qn_core *core, qn_entity entity) {
    return qn_links_target(core->built_in.child_of->links, entity);
}

static bool is_called(const qn_core *core, qn_entity entity, path_name wanted) {
    const char *name = name_of(core, entity);
    if (name == NULL) {
        return false;
    }
    for (const char *at = wanted.start; at < wanted.end; name++) {
        if (*name != next_character(&at)) {
            return false;
        }
    }
    return *name == '\0';
}

// Roots have no order, so of those with one name the lowest slot wins, however they are found.
static qn_entity lower_slot(qn_entity found, qn_entity other) {
    return found != 0 && qn_entity_slot(found) < qn_entity_slot(other) ? found : other;
}

static qn_entity scan_children(const qn_core *core, qn_entity parent, path_name wanted) {
    const qn_links *links = core->built_in.child_of->links;
    QN_FOR_LINKS(link, links, parent, QN_SOURCES) {
        qn_entity child = qn_link_at(links, link)->source;
        if (is_called(core, child, wanted)) {
            return child;
        }
    }
    return 0;
}

static uint32_t named_rows(const qn_core *core, const qn_table *table) {
    return qn_column_in(core->built_in.name, table->number) != NULL ? table->count : 0;
}

static qn_entity scan_roots(const qn_core *core, path_name wanted) {
    qn_entity found = 0;
    for (uint32_t i = 0; i < core->store.tables.listed.count; i++) {
        const qn_table *table = core->store.tables.listed.items[i];
        uint32_t rows = named_rows(core, table);
        for (uint32_t row = 0; row < rows; row++) {
            qn_entity entity = table->entities[row];
            if (parent_of(core, entity) == 0 && is_called(core, entity, wanted)) {
                found = lower_slot(found, entity);
            }
        }
    }
    return found;
}

static qn_entity find_in_index(const qn_core *core, qn_entity parent, path_name wanted) {
    uint64_t hash = QN_HASH_START;
    for (const char *at = wanted.start; at < wanted.end;) {
        hash = qn_hash_step(hash, (unsigned char)next_character(&at));
    }
    qn_entity found = 0;
    for (uint32_t slot = qn_name_index_first(core, parent, hash); slot != QN_NO_INDEX;
         slot = qn_name_index_next(core, slot)) {
        qn_entity entity = qn_entity_make(slot, core->store.index.records[slot].generation);
        if (parent_of(core, entity) == parent && is_called(core, entity, wanted)) {
            if (found != 0 && parent != 0) {
                // The first of two children wins, and the index does not know their order.
                return scan_children(core, parent, wanted);
            }
            found = lower_slot(found, entity);
        }
    }
    return found;
}

static bool is_long_scan(const qn_core *core, qn_entity parent) {
    if (parent != 0) {
        return qn_links_source_count(core->built_in.child_of->links, parent) > MOST_SCANNED;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < core->store.tables.listed.count; i++) {
        count += named_rows(core, core->store.tables.listed.items[i]);
        if (count > MOST_SCANNED) {
            return true;
        }
    }
    return false;
}

// Returns the end of the digits; null if there are none, or the number is too large.
static const char *read_number(const char *at, uint32_t *number) {
    if (!qn_is_digit(*at)) {
        return NULL;
    }
    uint64_t value = 0;
    for (; qn_is_digit(*at); at++) {
        value = value * 10 + qn_digit_value(*at);
        if (value > UINT32_MAX) {
            return NULL;
        }
    }
    *number = (uint32_t)value;
    return at;
}

// Whether the whole name has the form #slot.generation.
static bool read_handle(path_name text, qn_entity *entity) {
    if (text.start[0] != '#') {
        return false;
    }
    uint32_t slot = 0;
    const char *dot = read_number(text.start + 1, &slot);
    if (dot == NULL || *dot != '.') {
        return false;
    }
    uint32_t generation = 0;
    if (read_number(dot + 1, &generation) != text.end) {
        return false;
    }
    *entity = qn_entity_make(slot, generation);
    return true;
}

static qn_entity find_child(const qn_world *world, qn_entity parent, path_name wanted) {
    const qn_core *core = world->core_;
    qn_entity entity;
    if (read_handle(wanted, &entity)) {
        bool fits = qn_store_record(&core->store, entity) != NULL &&
                    (parent == 0 || parent_of(core, entity) == parent);
        return fits ? entity : 0;
    }
    // A scan gives the same answer, so it also serves when the index cannot be had.
    if (is_long_scan(core, parent) && qn_name_index_ready(world)) {
        return find_in_index(core, parent, wanted);
    }
    return parent != 0 ? scan_children(core, parent, wanted) : scan_roots(core, wanted);
}

qn_entity qn_lookup(const qn_world *world, qn_entity parent, const char *path) {
    if (path == NULL || qn_need_whole(world, "look up a path") != QN_OK ||
        (parent != 0 && qn_need_alive(world, parent) == NULL)) {
        return 0;
    }
    for (path_name name = {path, path};; name.start = ++name.end) {
        while (*name.end != '\0' && *name.end != '/') {
            next_character(&name.end);
        }
        parent = find_child(world, parent, name);
        if (parent == 0 || *name.end == '\0') {
            return parent;
        }
    }
}

static void write_segment(const qn_core *core, qn_writer *writer, qn_entity entity) {
    const char *name = name_of(core, entity);
    qn_entity unused;
    if (name == NULL) {
        qn_write_entity(writer, entity);
        return;
    }
    // A name that looks like a handle would be read back as one.
    if (read_handle((path_name){name, name + strlen(name)}, &unused)) {
        qn_write_text(writer, "\\");
    }
    for (; *name != '\0'; name++) {
        if (*name == '/' || *name == '\\') {
            qn_write_text(writer, "\\");
        }
        qn_write_bytes(writer, name, 1);
    }
}

// A nameless entity is written as its handle, which needs nothing before it.
static qn_entity path_parent(const qn_core *core, qn_entity entity) {
    return name_of(core, entity) == NULL ? 0 : parent_of(core, entity);
}

static size_t segment_length(const qn_core *core, qn_entity entity) {
    qn_writer counter = qn_writer_make(NULL, 0);
    write_segment(core, &counter, entity);
    return counter.length;
}

size_t qn_path(const qn_world *world, qn_entity entity, char *buffer, size_t capacity) {
    const qn_core *core = world->core_;
    qn_writer writer = qn_writer_make(buffer, capacity);
    if (qn_store_record(&core->store, entity) == NULL) {
        qn_write_entity(&writer, entity);
        return writer.length;
    }
    size_t length = 0;
    for (qn_entity at = entity; at != 0; at = path_parent(core, at)) {
        length += segment_length(core, at) + (at != entity);
    }
    // The links lead upwards, so the path is written from its end.
    size_t end = length;
    for (qn_entity at = entity; at != 0; at = path_parent(core, at)) {
        writer.length = end - segment_length(core, at);
        size_t start = writer.length;
        write_segment(core, &writer, at);
        if (at != entity && end + 1 < capacity) {
            buffer[end] = '/';
        }
        end = start - 1;
    }
    if (capacity > 0) {
        buffer[QN_MIN(length, capacity - 1)] = '\0';
    }
    return length;
}
