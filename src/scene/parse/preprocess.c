// A change that is harmless wherever it falls, in quotes or in a comment too, is made throughout.
// The others need one walk over the text, which finds where each scalar ends and judges nothing.
#include "scene/parse/preprocess.h"

#include <string.h>

#define WHITE_SPACE " \t\r\n"

enum {
    LONGEST_ROW = 1024, // how much of a line between brackets libfyaml gets before a line break
    NO_PARENT = -1,
};

typedef struct preprocessor {
    qn_load *load;
    const qn_source *source;
    qn_preprocessed *made;
    char *at;
    const char *end;
    const char *line; // where libfyaml will see the line begin
    char previous;    // the first byte of the last token, or zero for a scalar without quotes
    char *previous_end;
    const char *key;                     // where the key begins, should a colon follow on this line
    ptrdiff_t parent_indent;             // the column of the last key or dash outside brackets
    size_t depth;                        // in brackets
    bool has_explicit_key;               // so far
    bool is_map[QN_MAX_SCENE_DEPTH + 1]; // by depth; a deeper text is refused anyway
} preprocessor;

static bool begins_line(const char *text, const char *at) {
    while (at > text && at[-1] == ' ') {
        at--;
    }
    return at == text || qn_is_line_break(at[-1]);
}

static void replace_tabs(char *text) {
    char *tab = strchr(text, '\t');
    while (tab != NULL) {
        size_t length = strspn(tab, " \t");
        if (!begins_line(text, tab)) {
            // After a colon, a tab can also make libfyaml 0.7.12 free a key twice.
            memset(tab, ' ', length);
        } else if (qn_is_line_break(tab[length])) {
            // Spaces would count as indentation at the start of a block of text.
            memset(tab, '\n', length);
        } else if (tab[length] == '#') {
            memset(tab, '#', length);
        }
        tab = strchr(tab + length, '\t');
    }
}

static void replace_lone_dashes(char *text) {
    for (char *dash = strchr(text, '-'); dash != NULL; dash = strchr(dash + 1, '-')) {
        if (dash[1] == ',' || dash[1] == ']' || dash[1] == '}') {
            *dash = 'x';
        }
    }
}

static bool is_among(char byte, const char *set) {
    return byte != '\0' && strchr(set, byte) != NULL;
}

static bool is_white(char byte) {
    return qn_is_blank(byte) || qn_is_line_break(byte);
}

static bool is_flow_indicator(char byte) {
    return byte == ',' || byte == '[' || byte == ']' || byte == '{' || byte == '}';
}

// Notes a byte to go before the next one. The load stops if there is no memory for that.
static void insert(preprocessor *walk, char byte) {
    qn_preprocessed *made = walk->made;
    size_t offset = (size_t)(walk->at - made->text) + made->insertions.count;
    qn_load_push(walk->load, &made->insertions, (qn_inserted_byte){(uint32_t)offset, byte});
}

// Overwrites a line break of YAML 1.1, if one comes next.
static void replace_unicode_break(preprocessor *walk, char byte) {
    if ((unsigned char)*walk->at >= 0x80) {
        memset(walk->at, byte, qn_unicode_break_length(walk->at, walk->end));
    }
}

static void pass_comment(preprocessor *walk) {
    if (walk->at > walk->made->text && !is_white(walk->at[-1])) {
        insert(walk, ' ');
    }
    walk->at += strcspn(walk->at, "\r\n");
}

static void pass_gap(preprocessor *walk) {
    while (is_white(*walk->at) || *walk->at == '#') {
        if (*walk->at == '#') {
            pass_comment(walk);
        } else if (qn_is_line_break(*walk->at++)) {
            walk->line = walk->at;
            walk->at += strspn(walk->at, " ");
            walk->key = NULL;
        }
    }
}

static void pass_quoted(preprocessor *walk) {
    char quote = *walk->at++;
    bool escaped = false;
    for (; walk->at < walk->end; walk->at++) {
        if (*walk->at == '\t') {
            *walk->at = ' ';
        } else if (quote == '\'') {
            replace_unicode_break(walk, ' ');
        }
        if (escaped) {
            escaped = false;
        } else if (quote == '"' ? *walk->at == '\\' : strncmp(walk->at, "''", 2) == 0) {
            escaped = true;
        } else if (*walk->at == quote) {
            walk->at++;
            return;
        }
    }
}

static bool is_document_marker(const char *line) {
    return (strncmp(line, "---", 3) == 0 || strncmp(line, "...", 3) == 0) && is_white(line[3]);
}

// Where a scalar without quotes goes on after the white space that comes next, or null.
static char *find_next_word(const preprocessor *walk) {
    const char *line = NULL;
    char *word = walk->at;
    for (; is_white(*word); word++) {
        if (qn_is_line_break(*word)) {
            line = word + 1;
        }
    }
    if (*word == '#' || (word == line && is_document_marker(line))) {
        return NULL;
    }
    bool is_outdented = line != NULL && walk->depth == 0 && word - line <= walk->parent_indent;
    return is_outdented ? NULL : word;
}

static void pass_plain(preprocessor *walk) {
    bool in_brackets = walk->depth > 0;
    walk->at++;
    while (walk->at < walk->end) {
        char byte = *walk->at;
        if ((byte == ':' && is_white(walk->at[1])) || (in_brackets && is_flow_indicator(byte))) {
            return;
        }
        char *next = is_white(byte) ? find_next_word(walk) : walk->at + 1;
        if (next == NULL) {
            return;
        }
        walk->at = next;
    }
}

static void pass_anchor_or_alias(preprocessor *walk) {
    walk->at++;
    while (!is_white(*walk->at) && !is_flow_indicator(*walk->at)) {
        // YAML 1.2 would take a key's colon for a part of the name.
        if (*walk->at == ':' && is_white(walk->at[1])) {
            insert(walk, ' ');
            return;
        }
        walk->at++;
    }
}

static void pass_tag(preprocessor *walk) {
    bool may_hold_commas = walk->depth == 0 || walk->at[1] == '<';
    walk->at += strcspn(walk->at, may_hold_commas ? WHITE_SPACE : WHITE_SPACE ",]}");
}

// Moves a block's header up behind the key, dash, anchor or tag that it belongs to.
static void join_header(preprocessor *walk) {
    if (is_among(walk->previous, ":-?&!") && walk->previous_end < walk->line &&
        walk->at - walk->line >= walk->parent_indent) {
        memset(walk->previous_end, ' ', (size_t)(walk->at - walk->previous_end));
    }
}

// The indentation of the first line after this one that is not blank, or zero if there is none.
static ptrdiff_t find_block_indent(const preprocessor *walk) {
    const char *at = walk->at + strcspn(walk->at, "\r\n");
    const char *line = at;
    while (at < walk->end) {
        size_t length = qn_is_line_break(*at) ? 1 : qn_unicode_break_length(at, walk->end);
        if (length > 0) {
            at += length;
            line = at;
        } else if (*at == ' ') {
            at++;
        } else {
            return at - line;
        }
    }
    return 0;
}

// Returns how far the block's text is indented.
static ptrdiff_t pass_block_header(preprocessor *walk) {
    const char *digit = NULL;
    for (walk->at++; is_among(*walk->at, "+-0123456789"); walk->at++) {
        if (*walk->at != '+' && *walk->at != '-') {
            digit = walk->at;
        }
    }
    ptrdiff_t indent =
        digit != NULL ? walk->parent_indent + (*digit - '0') : find_block_indent(walk);
    if (digit == NULL && indent <= walk->parent_indent) {
        // The block is empty, and libfyaml finds its end only if the header states an indentation.
        insert(walk, '1');
        indent = walk->parent_indent + 1;
    }
    if (*walk->at == '#') {
        pass_comment(walk);
    }
    walk->at += strcspn(walk->at, "\r\n");
    return indent;
}

// Stops at the line break before the first line that is not the block's.
static void pass_block(preprocessor *walk) {
    join_header(walk);
    ptrdiff_t indent = pass_block_header(walk);
    while (walk->at + 1 < walk->end) {
        char *line_break = walk->at++;
        ptrdiff_t spaces = (ptrdiff_t)strspn(walk->at, " ");
        walk->at += spaces;
        replace_unicode_break(walk, '\n');
        if (spaces < indent && !qn_is_line_break(*walk->at)) {
            walk->at = line_break;
            return;
        }
        while (!qn_is_line_break(*walk->at)) {
            walk->at++;
            replace_unicode_break(walk, '\n');
        }
    }
}

static void break_line(preprocessor *walk, ptrdiff_t indent) {
    insert(walk, '\n');
    for (ptrdiff_t i = 0; i < indent; i++) {
        insert(walk, ' ');
    }
    walk->line = walk->at;
}

// libfyaml takes an anchor or a tag for the start of a key until a line ends outside brackets.
static void break_after_properties(preprocessor *walk) {
    bool is_indented = walk->key - walk->line > walk->parent_indent;
    if (is_among(walk->previous, "&!") && walk->key < walk->at && is_indented) {
        break_line(walk, walk->parent_indent + 1);
    }
}

// Blanks what follows the bracket that was just passed, if the tokens there are known.
static size_t blank_known_tokens(preprocessor *walk) {
    // After a `?`, libfyaml may read a colon otherwise than it does in a pattern by itself.
    if (walk->has_explicit_key) {
        return 0;
    }
    const size_t bracket = (size_t)(walk->at - walk->made->text) - 1;
    size_t length = qn_patterns_match(walk->load, &walk->made->patterns, walk->source, bracket);
    memset(walk->at, ' ', length);
    return length;
}

static void pass_flow_indicator(preprocessor *walk) {
    if (walk->depth == 0) {
        break_after_properties(walk);
    }
    char byte = *walk->at++;
    if (byte == ']' || byte == '}') {
        walk->depth -= walk->depth > 0;
        return;
    }
    if (byte != ',' && ++walk->depth <= QN_MAX_SCENE_DEPTH) {
        walk->is_map[walk->depth] = byte == '{';
    }
    if (walk->depth > 0 && walk->at - walk->line > LONGEST_ROW) {
        // The space keeps a --- or a % from the start of the line.
        break_line(walk, 1);
    }
    if (byte != ',') {
        walk->at += blank_known_tokens(walk);
    }
}

// For a dash, a question mark or a colon that has white space after it.
static void pass_entry_indicator(preprocessor *walk) {
    if (walk->depth == 0) {
        walk->parent_indent = (*walk->at == ':' ? walk->key : walk->at) - walk->line;
    }
    walk->key = NULL;
    walk->at++;
}

static bool awaits_key_in_braces(const preprocessor *walk) {
    return walk->depth <= QN_MAX_SCENE_DEPTH && walk->is_map[walk->depth] &&
           is_among(walk->previous, "{,");
}

static void pass_token(preprocessor *walk) {
    char byte = *walk->at;
    walk->has_explicit_key |= byte == '?';
    if (walk->at == walk->line && is_document_marker(walk->at)) {
        walk->parent_indent = NO_PARENT;
        walk->key = NULL;
        walk->at += strlen("---");
    } else if (is_flow_indicator(byte)) {
        pass_flow_indicator(walk);
    } else if (byte == '"' || byte == '\'') {
        pass_quoted(walk);
    } else if ((byte == '-' || byte == '?' || byte == ':') && is_white(walk->at[1])) {
        pass_entry_indicator(walk);
    } else if (byte == ':' && walk->depth > 0 && !is_among(walk->previous, "[{,:")) {
        walk->at++; // as in JSON, where no space need follow
    } else if (byte == '?' && awaits_key_in_braces(walk)) {
        walk->at++;
        insert(walk, ' ');
    } else if (byte == '&' || byte == '*') {
        pass_anchor_or_alias(walk);
    } else if (byte == '!') {
        pass_tag(walk);
    } else if ((byte == '|' || byte == '>') && walk->depth == 0) {
        pass_block(walk);
    } else {
        pass_plain(walk);
        byte = '\0'; // it may begin as an indicator does
    }
    walk->previous = byte;
    walk->previous_end = walk->at;
}

static bool walk_text(qn_load *load, const qn_source *source, qn_preprocessed *made) {
    preprocessor walk = {.load = load,
                         .source = source,
                         .made = made,
                         .at = made->text,
                         .end = made->text + made->length,
                         .line = made->text,
                         .previous_end = made->text,
                         .parent_indent = NO_PARENT};
    for (pass_gap(&walk); walk.at < walk.end; pass_gap(&walk)) {
        if (walk.key == NULL) {
            walk.key = walk.at;
        }
        pass_token(&walk);
        if (load->stopped) {
            return false;
        }
    }
    return !load->stopped;
}

// Works from the end, so that each byte moves once.
static bool make_insertions(qn_load *load, qn_preprocessed *made) {
    const qn_inserted_byte *insertions = made->insertions.items;
    made->length += made->insertions.count;
    char *text = qn_load_resize(load, made->text, made->length + 1);
    if (text == NULL) {
        return false;
    }
    made->text = text;
    size_t end = made->length + 1;
    for (size_t shift = made->insertions.count; shift > 0; shift--) {
        qn_inserted_byte next = insertions[shift - 1];
        size_t start = (size_t)next.offset + 1;
        memmove(text + start, text + start - shift, end - start);
        text[next.offset] = next.byte;
        end = next.offset;
    }
    return true;
}

bool qn_preprocess(qn_load *load, const qn_source *source, qn_preprocessed *made) {
    // libfyaml looks past a backslash or a carriage return, so the text ends in a line of our own.
    static const char ending[] = "\n";
    *made = (qn_preprocessed){.length = source->length + strlen(ending)};
    made->text = qn_load_resize(load, NULL, made->length + 1);
    if (made->text == NULL) {
        return false;
    }
    memcpy(made->text, source->text, source->length);
    memcpy(made->text + source->length, ending, sizeof ending);
    replace_tabs(made->text);
    replace_lone_dashes(made->text);
    return walk_text(load, source, made) &&
           (made->insertions.count == 0 || make_insertions(load, made));
}

void qn_preprocessed_free(const qn_world *world, qn_preprocessed *text) {
    qn_heap_free(qn_world_heap(world), text->text);
    qn_heap_free(qn_world_heap(world), text->insertions.items);
    qn_patterns_free(qn_world_heap(world), &text->patterns);
}

size_t qn_preprocessed_origin(qn_preprocessed *text, size_t offset) {
    const qn_inserted_byte *insertions = text->insertions.items;
    while (text->passed < text->insertions.count && insertions[text->passed].offset < offset) {
        text->passed++;
    }
    while (text->passed > 0 && insertions[text->passed - 1].offset >= offset) {
        text->passed--;
    }
    return offset - text->passed;
}
