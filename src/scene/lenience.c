#include "lenience.h"
#include "source.h"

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

// YAML 1.2 would take the colon for a part of the anchor's name. As a word, the alias ends at it.
static void replace_aliases_as_keys(char *text) {
    static const char name_bytes[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
    for (char *star = strchr(text, '*'); star != NULL; star = strchr(star + 1, '*')) {
        bool begins_word = star == text || strchr(" \t\r\n[{,", star[-1]) != NULL;
        const char *after = star + 1 + strspn(star + 1, name_bytes);
        if (begins_word && after > star + 1 && after[0] == ':' &&
            (qn_is_blank(after[1]) || qn_is_line_break(after[1]))) {
            *star = 'x';
        }
    }
}

void qn_lenience_prepare(char *text) {
    replace_tabs(text);
    replace_lone_dashes(text);
    replace_aliases_as_keys(text);
}

bool qn_lenience_excuse(char *at, const char *message) {
    if (*at == '#' && strstr(message, "invalid comment") != NULL) {
        memset(at, '\n', strcspn(at, "\r\n"));
        return true;
    }
    // Outside quotes this error is put after the tab, which therefore stays and is refused.
    if (*at == '\t' && strstr(message, "invalid tab used as indentation") != NULL) {
        memset(at, ' ', strspn(at, " \t"));
        return true;
    }
    return false;
}
