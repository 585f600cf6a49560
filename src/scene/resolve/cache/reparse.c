// The limit on a document's depth bounds each recursion here.
#include "scene/resolve/cache/reparse.h"
#include "scene/parse/yaml.h"

#define END_OF_TEXT UINT32_MAX

// Some pairs in a row of a map of entities. Lines are those of the old text.
typedef struct entity_run {
    const qn_doc_node *map;
    size_t first;
    size_t end;
    uint32_t end_line; // that of the next key, in this map or an outer one; or END_OF_TEXT
    size_t depth;      // how many maps are around this one
} entity_run;

typedef struct tree_splicer {
    qn_load *load;
    entity_run run;
    qn_doc_node parsed;   // what stands in its place now
    uint32_t added_lines; // it wraps around if there are fewer
} tree_splicer;

// A map in braces begins before its first key.
static bool is_indented_map(const qn_doc_node *node) {
    if (qn_doc_pairs(node) == 0) {
        return false;
    }
    const qn_place key = qn_doc_key(node, 0)->place;
    return key.line == node->place.line && key.column == node->place.column;
}

// The line of the key at `index`, or past the last key the line at which the map ends.
static uint32_t line_of_key(const qn_doc_node *map, size_t index, uint32_t end_line) {
    return index < map->count ? qn_doc_key(map, index)->place.line : end_line;
}

static size_t count_keys_before(const qn_doc_node *map, uint32_t line) {
    size_t count = 0;
    while (count < map->count && qn_doc_key(map, count)->place.line < line) {
        count++;
    }
    return count;
}

// Finds the fewest entities that enclose the edit, among those under the key `name` of `holder` or
// deeper. `holder` ends at `end_line`. The run stays as it is if there are none.
static void narrow(const qn_doc_node *holder, const char *name, uint32_t end_line, size_t depth,
                   qn_text_edit edit, entity_run *run) {
    const qn_doc_node *map = qn_doc_find(holder, name);
    if (!is_indented_map(holder) || !is_indented_map(map)) {
        return;
    }
    const size_t position = (size_t)(map - holder->as.items) / 2;
    const uint32_t map_end = line_of_key(holder, position + 1, end_line);
    const size_t untouched = count_keys_before(map, edit.first_line);
    if (untouched == 0 || map_end <= edit.last_line) {
        return;
    }
    const size_t end = count_keys_before(map, edit.last_line + 1);
    *run = (entity_run){map, untouched - 1, end, line_of_key(map, end, map_end), depth + 1};
    if (end == untouched) {
        narrow(qn_doc_value(map, run->first), "children", run->end_line, depth + 2, edit, run);
    }
}

static size_t start_of_line(const qn_source *source, size_t offset) {
    while (offset > 0 && source->text[offset - 1] != '\n') {
        offset--;
    }
    return offset;
}

static size_t start_of_next_line(const qn_source *source, size_t offset) {
    const char *line_break = memchr(source->text + offset, '\n', source->length - offset);
    return line_break != NULL ? (size_t)(line_break + 1 - source->text) : source->length;
}

// The new text's lines in place of the run's.
static qn_source cut_out(const qn_source *source, qn_text_edit edit, const entity_run *run) {
    size_t start = start_of_line(source, edit.start);
    const uint32_t first_line = qn_doc_key(run->map, run->first)->place.line;
    for (uint32_t line = edit.first_line; line > first_line; line--) {
        assert(start > 0);
        start = start_of_line(source, start - 1);
    }
    size_t end = edit.end;
    for (uint32_t line = edit.last_line; line < run->end_line && end < source->length; line++) {
        end = start_of_next_line(source, end);
    }
    return (qn_source){.text = source->text + start, .length = end - start};
}

// What is not indented at all may end the document, which would go unnoticed in these lines alone.
static bool is_all_indented(const qn_source *lines) {
    for (size_t at = 0; at < lines->length; at = start_of_next_line(lines, at)) {
        const char first = lines->text[at];
        if (first != ' ' && first != '#' && !qn_is_line_break(first)) {
            return false;
        }
    }
    return true;
}

// Moves a parsed node down by some lines. False if it lies too deep for the whole document.
static bool move_down(qn_doc_node *node, uint32_t lines, size_t depth) {
    node->place.line += lines;
    if (qn_doc_has_text(node)) {
        return true;
    }
    if (depth == QN_MAX_SCENE_DEPTH) {
        return false;
    }
    for (size_t i = 0; i < qn_doc_item_count(node); i++) {
        if (!move_down(&node->as.items[i], lines, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool parse_run(tree_splicer *work, qn_source lines) {
    const entity_run *run = &work->run;
    work->parsed = (qn_doc_node){.as.text = "", .kind = QN_DOC_NULL};
    if (!is_all_indented(&lines) || !qn_yaml_parse(work->load, &lines, &work->parsed, NULL) ||
        qn_load_failed(work->load)) {
        return false;
    }
    // Lines that begin with a space are never converted, so there is nothing to free.
    assert(lines.owned == NULL);
    const qn_place first = qn_doc_key(run->map, run->first)->place;
    const qn_place found = work->parsed.place;
    return is_indented_map(&work->parsed) && found.line == 1 && found.column == first.column &&
           move_down(&work->parsed, first.line - 1, run->depth);
}

static bool copy_nodes(const tree_splicer *work, const qn_doc_node *from, size_t count,
                       qn_doc_node *to);

// Making the map anew finds a key that the edit has repeated.
static bool splice(const tree_splicer *work, qn_doc_node *map) {
    const entity_run *run = &work->run;
    const size_t before = 2 * run->first;
    const size_t between = qn_doc_item_count(&work->parsed);
    const size_t after = 2 * (run->map->count - run->end);
    qn_doc_node *items = QN_SCRATCH(work->load, qn_doc_node, before + between + after);
    if (items == NULL) {
        return false;
    }
    memcpy(items + before, work->parsed.as.items, between * sizeof *items);
    return copy_nodes(work, run->map->as.items, before, items) &&
           copy_nodes(work, run->map->as.items + 2 * run->end, after, items + before + between) &&
           qn_doc_make_map(work->load, items, (before + between + after) / 2, map);
}

static bool copy_items(const tree_splicer *work, const qn_doc_node *from, qn_doc_node *to) {
    if (from == work->run.map) {
        return splice(work, to);
    }
    const size_t count = qn_doc_item_count(from);
    to->as.items = QN_SCRATCH(work->load, qn_doc_node, count);
    return to->as.items != NULL && copy_nodes(work, from->as.items, count, to->as.items);
}

static bool copy_nodes(const tree_splicer *work, const qn_doc_node *from, size_t count,
                       qn_doc_node *to) {
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
        if (from[i].place.line >= work->run.end_line) {
            to[i].place.line += work->added_lines;
        }
        const bool has_items = from[i].kind == QN_DOC_MAP || from[i].kind == QN_DOC_SEQUENCE;
        if (has_items && !copy_items(work, &from[i], &to[i])) {
            return false;
        }
    }
    return true;
}

bool qn_reparse(qn_load *load, const qn_cached_file *old, const qn_source *source,
                const qn_text_profile *now, qn_doc_node *root) {
    // Problems that are on record already could not be told from those of this attempt.
    if (old->profile.block_count == 0 || now->block_count == 0 || qn_load_failed(load)) {
        return false;
    }
    const qn_text_edit edit = qn_text_edit_find(&old->profile, now, source);
    tree_splicer work = {.load = load, .added_lines = now->line_count - old->profile.line_count};
    narrow(&old->root, "entities", END_OF_TEXT, 0, edit, &work.run);
    if (work.run.map == NULL) {
        return false;
    }
    if (parse_run(&work, cut_out(source, edit, &work.run)) &&
        copy_nodes(&work, &old->root, 1, root) && !qn_load_failed(load)) {
        return true;
    }
    qn_load_forget_problems(load);
    return false;
}
