#include "scene/resolve/cache/profile.h"

#include <xxhash.h>

enum {
    BLOCK_SIZE = 512
};

// Judges a byte by its neighbours. A line break stands in for one that the text lacks.
typedef bool byte_test(char before, char after);

static bool has_byte(const qn_source *source, char byte, byte_test *test) {
    const char *end = source->text + source->length;
    const char *at = memchr(source->text, byte, source->length);
    for (; at != NULL; at = memchr(at + 1, byte, (size_t)(end - at - 1))) {
        const char *before = at > source->text ? at - 1 : "\n";
        const char *after = at + 1 < end ? at + 1 : "\n";
        if (test(*before, *after)) {
            return true;
        }
    }
    return false;
}

static bool may_be_anchor(char before, char after) {
    (void)before;
    return !qn_is_space(after);
}

static bool may_be_merge_key(char before, char after) {
    (void)before;
    return after == '<';
}

static bool may_be_explicit_key(char before, char after) {
    (void)after;
    return qn_is_space(before) || before == '{' || before == '[' || before == ',';
}

// A byte order mark may stand before the first line.
static bool may_be_directive(char before, char after) {
    (void)after;
    return qn_is_line_break(before) || before == '\xBF';
}

static bool is_lone_return(char before, char after) {
    (void)before;
    return after != '\n';
}

// Anchors, merge keys and directives act on other lines, and an explicit key does in libfyaml. The
// bytes that could be any of them count even in a comment or in quotes, which only costs time.
static bool has_independent_lines(const qn_source *source) {
    const unsigned char first = (unsigned char)source->text[0];
    const bool is_utf16 = first == 0 || first >= 0xFE || source->text[1] == '\0';
    return !is_utf16 && !has_byte(source, '\r', is_lone_return) &&
           !has_byte(source, '&', may_be_anchor) && !has_byte(source, '<', may_be_merge_key) &&
           !has_byte(source, '?', may_be_explicit_key) && !has_byte(source, '%', may_be_directive);
}

static uint32_t count_line_breaks(const char *text, size_t length) {
    const char *end = text + length;
    uint32_t count = 0;
    const char *at = memchr(text, '\n', length);
    for (; at != NULL; at = memchr(at + 1, '\n', (size_t)(end - at - 1))) {
        count++;
    }
    return count;
}

bool qn_text_profile_make(qn_load *load, const qn_source *source, qn_text_profile *profile) {
    *profile = (qn_text_profile){0};
    const size_t count = source->length / BLOCK_SIZE;
    if (count < 2 || !has_independent_lines(source)) {
        return true;
    }
    uint64_t *hashes = QN_SCRATCH(load, uint64_t, 2 * count);
    if (hashes == NULL) {
        return false;
    }
    // Both cuts in one pass, so that the text is fetched from memory once.
    const size_t rest = source->length % BLOCK_SIZE;
    for (size_t i = 0; i < count; i++) {
        const char *block = source->text + i * BLOCK_SIZE;
        hashes[i] = XXH3_64bits(block, BLOCK_SIZE);
        hashes[2 * count - 1 - i] = XXH3_64bits(block + rest, BLOCK_SIZE);
    }
    *profile = (qn_text_profile){.length = source->length,
                                 .line_count = 1 + count_line_breaks(source->text, source->length),
                                 .block_count = (uint32_t)count,
                                 .hashes = hashes};
    return true;
}

static size_t count_equal(const uint64_t *a, const uint64_t *b, size_t most) {
    size_t count = 0;
    while (count < most && a[count] == b[count]) {
        count++;
    }
    return count;
}

qn_text_edit qn_text_edit_find(const qn_text_profile *old, const qn_text_profile *now,
                               const qn_source *source) {
    assert(old->block_count > 0 && now->block_count > 0 && now->length == source->length);
    // In a text that repeats itself, the same bytes must not count for both ends.
    const size_t most = QN_MIN(old->block_count, now->block_count);
    const size_t before = count_equal(old->hashes, now->hashes, most);
    const size_t after =
        count_equal(old->hashes + old->block_count, now->hashes + now->block_count, most - before);
    const size_t start = before * BLOCK_SIZE;
    const size_t end = source->length - after * BLOCK_SIZE;
    return (qn_text_edit){.first_line = 1 + count_line_breaks(source->text, start),
                          .last_line = old->line_count -
                                       count_line_breaks(source->text + end, source->length - end),
                          .start = start,
                          .end = end};
}
