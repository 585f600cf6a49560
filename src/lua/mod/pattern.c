#include "lua/mod/pattern.h"
#include "lua/runtime/error.h"

#include <ctype.h>
#include <string.h>

// Lua's own limits are no higher, so it refuses whatever these do.
enum {
    MOST_CAPTURES = 32,
    MOST_DEPTH = 200,
};

typedef enum capture_state {
    CAPTURE_OPEN,
    CAPTURE_CLOSED,
    CAPTURE_POSITION,
} capture_state;

typedef struct capture {
    capture_state state;
    size_t start;
    size_t end;
} capture;

typedef struct rehearsal {
    const qn_pattern_search *search;
    int depth;
    size_t capture_count;
    capture captures[MOST_CAPTURES];
} rehearsal;

// An offset in the subject, and one in the pattern.
typedef struct cursor {
    size_t text;
    size_t item;
} cursor;

// The item that stands for one character: a literal, a dot, a class or a set.
typedef struct single {
    size_t first;
    size_t end;
} single;

enum {
    PAST_END = -1
};

static int pattern_at(const rehearsal *r, size_t offset) {
    const qn_pattern_search *search = r->search;
    return offset < search->pattern_length ? (unsigned char)search->pattern[offset] : PAST_END;
}

static int subject_at(const rehearsal *r, size_t offset) {
    const qn_pattern_search *search = r->search;
    return offset < search->subject_length ? (unsigned char)search->subject[offset] : PAST_END;
}

static void spend(const rehearsal *r, size_t steps) {
    r->search->spend(r->search->L, steps);
}

static _Noreturn void refuse(const rehearsal *r, const char *fault) {
    lua_State *L = r->search->L;
    qn_lua_raise(L, "%smalformed pattern (%s)", qn_lua_where(L).text, fault);
}

static single read_single(const rehearsal *r, size_t first) {
    size_t at = first + 1;
    if (pattern_at(r, first) == '%') {
        if (pattern_at(r, at) == PAST_END) {
            refuse(r, "ends with '%'");
        }
        return (single){first, at + 1};
    }
    if (pattern_at(r, first) != '[') {
        return (single){first, at};
    }
    at += pattern_at(r, at) == '^';
    // The first member may be a closing bracket.
    size_t first_member = at;
    while (at == first_member || pattern_at(r, at) != ']') {
        if (pattern_at(r, at) == PAST_END) {
            refuse(r, "missing ']'");
        }
        at += pattern_at(r, at) == '%' ? 2 : 1;
    }
    return (single){first, at + 1};
}

static int is_zero(int character) {
    return character == 0;
}

// `letter` follows a percent sign.
static bool is_in_class(int character, int letter) {
    static const char letters[] = "acdglpsuwxz";
    static int (*const tests[])(int) = {isalpha, iscntrl, isdigit, isgraph,  islower, ispunct,
                                        isspace, isupper, isalnum, isxdigit, is_zero};
    const char *found = memchr(letters, tolower(letter), sizeof letters - 1);
    if (found == NULL) {
        return character == letter;
    }
    bool is_complement = isupper(letter) != 0;
    return (tests[found - letters](character) != 0) != is_complement;
}

static bool is_in_set(const rehearsal *r, int character, single set) {
    size_t closing = set.end - 1;
    bool is_complement = pattern_at(r, set.first + 1) == '^';
    size_t at = set.first + 1 + is_complement;
    while (at < closing) {
        int member = pattern_at(r, at);
        bool found = member == character;
        if (member == '%') {
            found = is_in_class(character, pattern_at(r, at + 1));
            at += 2;
        } else if (pattern_at(r, at + 1) == '-' && at + 2 < closing) {
            found = member <= character && character <= pattern_at(r, at + 2);
            at += 3;
        } else {
            at++;
        }
        if (found) {
            return !is_complement;
        }
    }
    return is_complement;
}

static bool accepts(const rehearsal *r, single item, size_t text) {
    // A set is gone through member by member.
    spend(r, 1 + (item.end - item.first) / 8);
    int character = subject_at(r, text);
    int first = pattern_at(r, item.first);
    if (character == PAST_END) {
        return false;
    }
    if (first == '%') {
        return is_in_class(character, pattern_at(r, item.first + 1));
    }
    if (first == '[') {
        return is_in_set(r, character, item);
    }
    return first == '.' || first == character;
}

static size_t match_rest(rehearsal *r, cursor at);

static size_t open_capture(rehearsal *r, cursor at) {
    if (r->capture_count == MOST_CAPTURES) {
        refuse(r, "too many captures");
    }
    bool is_position = pattern_at(r, at.item + 1) == ')';
    r->captures[r->capture_count++] =
        (capture){.state = is_position ? CAPTURE_POSITION : CAPTURE_OPEN, .start = at.text};
    size_t end = match_rest(r, (cursor){at.text, at.item + 1 + is_position});
    r->capture_count--;
    return end;
}

static size_t close_capture(rehearsal *r, cursor at) {
    size_t count = r->capture_count;
    while (count > 0 && r->captures[count - 1].state != CAPTURE_OPEN) {
        count--;
    }
    if (count == 0) {
        refuse(r, "a ')' closes no capture");
    }
    capture *closed = &r->captures[count - 1];
    closed->state = CAPTURE_CLOSED;
    closed->end = at.text;
    size_t end = match_rest(r, (cursor){at.text, at.item + 1});
    closed->state = CAPTURE_OPEN;
    return end;
}

// The next three pass one item that leaves no choice, or return false.
static bool pass_balanced(const rehearsal *r, cursor *at) {
    int opening = pattern_at(r, at->item + 2);
    int closing = pattern_at(r, at->item + 3);
    if (closing == PAST_END) {
        refuse(r, "missing arguments to '%b'");
    }
    if (subject_at(r, at->text) != opening) {
        return false;
    }
    at->item += 4;
    at->text++;
    for (size_t open = 1; open > 0; at->text++) {
        spend(r, 1);
        int character = subject_at(r, at->text);
        if (character == PAST_END) {
            return false;
        }
        if (character == closing) {
            open--;
        } else if (character == opening) {
            open++;
        }
    }
    return true;
}

static bool pass_frontier(const rehearsal *r, cursor *at) {
    if (pattern_at(r, at->item + 2) != '[') {
        refuse(r, "missing '[' after '%f'");
    }
    single set = read_single(r, at->item + 2);
    spend(r, (set.end - set.first) / 4);
    at->item = set.end;
    // A zero stands for what is beyond either end.
    int before = at->text > 0 ? subject_at(r, at->text - 1) : 0;
    int after = at->text < r->search->subject_length ? subject_at(r, at->text) : 0;
    return !is_in_set(r, before, set) && is_in_set(r, after, set);
}

static bool pass_repeat_of_capture(const rehearsal *r, cursor *at) {
    size_t number = (size_t)(pattern_at(r, at->item + 1) - '0');
    if (number == 0 || number > r->capture_count || r->captures[number - 1].state == CAPTURE_OPEN) {
        refuse(r, "invalid capture index");
    }
    const capture *earlier = &r->captures[number - 1];
    if (earlier->state == CAPTURE_POSITION) {
        return false;
    }
    size_t length = earlier->end - earlier->start;
    const char *subject = r->search->subject;
    spend(r, length / 32);
    if (length > r->search->subject_length - at->text ||
        memcmp(subject + earlier->start, subject + at->text, length) != 0) {
        return false;
    }
    at->text += length;
    at->item += 2;
    return true;
}

// For `*` and `+`: the longest run after which the rest matches, down to `shortest_end`.
static size_t try_longest_first(rehearsal *r, single item, size_t text, size_t shortest_end) {
    size_t run_end = text + 1;
    while (accepts(r, item, run_end)) {
        run_end++;
    }
    for (;; run_end--) {
        size_t end = match_rest(r, (cursor){run_end, item.end + 1});
        if (end != QN_NO_MATCH || run_end == shortest_end) {
            return end;
        }
    }
}

static size_t try_shortest_first(rehearsal *r, single item, size_t text) {
    for (;; text++) {
        size_t end = match_rest(r, (cursor){text, item.end + 1});
        if (end != QN_NO_MATCH || !accepts(r, item, text)) {
            return end;
        }
    }
}

// Passes a single and its quantifier. If that settles the whole match, it returns false instead,
// and gives the result.
static bool pass_single(rehearsal *r, cursor *at, size_t *end) {
    single item = read_single(r, at->item);
    int quantifier = pattern_at(r, item.end);
    if (!accepts(r, item, at->text)) {
        at->item = item.end + 1;
        return quantifier == '*' || quantifier == '?' || quantifier == '-';
    }
    switch (quantifier) {
    case '*':
    case '+':
        *end = try_longest_first(r, item, at->text, at->text + (quantifier == '+'));
        return false;
    case '-':
        *end = try_shortest_first(r, item, at->text);
        return false;
    case '?':
        at->item = item.end + 1;
        *end = match_rest(r, (cursor){at->text + 1, at->item});
        return *end == QN_NO_MATCH;
    default:
        *at = (cursor){at->text + 1, item.end};
        return true;
    }
}

static size_t match_items(rehearsal *r, cursor at) {
    size_t end = QN_NO_MATCH;
    for (bool goes_on = true; goes_on;) {
        spend(r, 1);
        int first = pattern_at(r, at.item);
        int second = pattern_at(r, at.item + 1);
        if (first == PAST_END) {
            return at.text;
        }
        if (first == '(') {
            return open_capture(r, at);
        }
        if (first == ')') {
            return close_capture(r, at);
        }
        if (first == '$' && second == PAST_END) {
            return at.text == r->search->subject_length ? at.text : QN_NO_MATCH;
        }
        if (first == '%' && second == 'b') {
            goes_on = pass_balanced(r, &at);
        } else if (first == '%' && second == 'f') {
            goes_on = pass_frontier(r, &at);
        } else if (first == '%' && second >= '0' && second <= '9') {
            goes_on = pass_repeat_of_capture(r, &at);
        } else {
            goes_on = pass_single(r, &at, &end);
        }
    }
    return end;
}

static size_t match_rest(rehearsal *r, cursor at) {
    if (r->depth++ > MOST_DEPTH) {
        refuse(r, "too complex");
    }
    size_t end = match_items(r, at);
    r->depth--;
    return end;
}

size_t qn_pattern_rehearse(const qn_pattern_search *search, size_t start) {
    // The captures are left as they are, since a search begins anew at each character.
    rehearsal r;
    r.search = search;
    r.depth = 0;
    r.capture_count = 0;
    return match_rest(&r, (cursor){start, 0});
}
