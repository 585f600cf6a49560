// Paths of names: finding the entity of one, and writing that of an entity.
#include "base/text.h"
#include "type/shape.h"
#include "world/name/name_index.h"

// Among more siblings than this, a name is looked up in the index.
enum {
    MOST_SCANNED = 64
};

// One name of a path, with its escapes.
typedef struct path_name {
    const char *start;
    const char *end;
} path_name;

static char next_character(const char **at) {
    *at += (*at)[0] == '\\' && (*at)[1] != '\0' && strchr("/\\#", (*at)[1]) != NULL;
    return *(*at)++;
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
    for (const char *at = wanted.start; name != NULL && at < wanted.end; name++) {
        if (*name != next_character(&at)) {
            return false;
        }
    }
    return name != NULL && *name == '\0';
}

static qn_entity lower_slot(qn_entity found, qn_entity other) {
    return found != 0 && qn_entity_slot(found) < qn_entity_slot(other) ? found : other;
}

static qn_entity scan(const qn_core *core, qn_entity parent, path_name wanted) {
    const qn_links *links = core->built_in.child_of->links;
    if (parent != 0) {
        QN_FOR_LINKS(link, links, parent, QN_SOURCES) {
            if (is_called(core, qn_link_at(links, link)->source, wanted)) {
                return qn_link_at(links, link)->source;
            }
        }
        return 0;
    }
    qn_entity found = 0;
    for (uint32_t i = 0; i < core->store.tables.listed.count; i++) {
        const qn_table *table = core->store.tables.listed.items[i];
        for (uint32_t row = 0;
             qn_column_in(core->built_in.name, table->number) && row < table->count; row++) {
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
                return scan(core, parent, wanted);
            }
            found = lower_slot(found, entity);
        }
    }
    return found;
}

static size_t count_candidates(const qn_core *core, qn_entity parent) {
    if (parent != 0) {
        return qn_links_source_count(core->built_in.child_of->links, parent);
    }
    size_t count = 0;
    for (uint32_t i = 0; count <= MOST_SCANNED && i < core->store.tables.listed.count; i++) {
        const qn_table *table = core->store.tables.listed.items[i];
        count += qn_column_in(core->built_in.name, table->number) != NULL ? table->count : 0;
    }
    return count;
}

static const char *read_number(const char *at, uint32_t *number) {
    uint64_t value = 0;
    const char *first = at;
    for (; qn_is_digit(*at) && value <= UINT32_MAX; at++) {
        value = value * 10 + qn_digit_value(*at);
    }
    *number = (uint32_t)value;
    return at > first && value <= UINT32_MAX ? at : NULL;
}

static bool read_handle(path_name text, qn_entity *entity) {
    uint32_t slot = 0;
    uint32_t generation = 0;
    const char *at = text.start[0] == '#' ? read_number(text.start + 1, &slot) : NULL;
    at = at != NULL && *at == '.' ? read_number(at + 1, &generation) : NULL;
    *entity = qn_entity_make(slot, generation);
    return at == text.end;
}

static qn_entity find_child(const qn_world *world, qn_entity parent, path_name wanted) {
    const qn_core *core = world->core_;
    qn_entity entity;
    if (read_handle(wanted, &entity)) {
        bool fits = qn_store_record(&core->store, entity) != NULL &&
                    (parent == 0 || parent_of(core, entity) == parent);
        return fits ? entity : 0;
    }
    bool indexed = count_candidates(core, parent) > MOST_SCANNED && qn_name_index_ready(world);
    return indexed ? find_in_index(core, parent, wanted) : scan(core, parent, wanted);
}

qn_entity qn_lookup(const qn_world *world, qn_entity parent, const char *path) {
    if (path == NULL || (parent != 0 && qn_need_alive(world, parent) == NULL)) {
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
    qn_write_text(writer, read_handle((path_name){name, name + strlen(name)}, &unused) ? "\\" : "");
    for (; *name != '\0'; name++) {
        qn_write_text(writer, *name == '/' || *name == '\\' ? "\\" : "");
        qn_write_bytes(writer, name, 1);
    }
}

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
