#define _XOPEN_SOURCE 700

#include "cli/shell/prompt.h"
#include "cli/shell/complete.h"
#include "cli/shell/history.h"
#include "cli/shell/keyboard.h"
#include "cli/support/text.h"

#include <histedit.h>

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    LIST_WIDTH = 80
};

struct prompt {
    const qn_world *world;
    EditLine *editor;
    shell_history history;
};

static const char *prompt_text(EditLine *editor) {
    (void)editor;
    return "quoin> ";
}

static void list_choices(const completion *found) {
    size_t column = LIST_WIDTH;
    qn_writer out = text_writer();
    for (size_t i = 0; i < found->names.count; i++) {
        size_t width = text_width(found->names.items[i]);
        bool fits = column + 2 + width < LIST_WIDTH;
        qn_write_text(&out, fits ? "  " : "\n");
        text_write_printable(&out, found->names.items[i]);
        column = fits ? column + 2 + width : width;
    }
    qn_write_text(&out, "\n");
    (void)text_flush(&out, stderr);
    qn_writer_free(&out);
}

// Adds what all the choices share, or else lists them.
static unsigned char on_tab(EditLine *editor, wint_t key) {
    (void)key;
    prompt *at = NULL;
    el_get(editor, EL_CLIENTDATA, &at);
    const LineInfo *line = el_line(editor);
    qn_writer typed = text_writer();
    qn_write_bytes(&typed, line->buffer, (size_t)(line->cursor - line->buffer));
    completion found = complete(at->world, typed.buffer);
    unsigned char outcome = CC_REFRESH_BEEP;
    if (found.shared > found.typed) {
        typed.length = 0;
        qn_write_bytes(&typed, found.names.items[0] + found.typed, found.shared - found.typed);
        outcome = el_insertstr(editor, typed.buffer) == 0 ? CC_REFRESH : CC_ERROR;
    } else if (found.names.count > 1) {
        list_choices(&found);
        outcome = CC_REDISPLAY;
    }
    free((void *)found.names.items);
    qn_writer_free(&typed);
    return outcome;
}

// The editor draws on standard error, so that results can be redirected.
prompt *prompt_open(const qn_world *world) {
    text_use_unicode();
    prompt *at = resize_or_exit(NULL, 1, sizeof *at);
    *at = (prompt){.world = world, .editor = el_init("quoin", stdin, stderr, stderr)};
    if (at->editor == NULL || !shell_history_open(&at->history)) {
        prompt_close(at);
        return NULL;
    }
    keyboard_attach(at->editor);
    el_set(at->editor, EL_CLIENTDATA, at);
    el_set(at->editor, EL_PROMPT, prompt_text);
    el_set(at->editor, EL_EDITOR, "emacs");
    // The narrow form of this call leaks its two strings.
    el_wset(at->editor, EL_ADDFN, L"quoin-complete", L"Complete a name", on_tab);
    el_set(at->editor, EL_BIND, "^I", "quoin-complete", NULL);
    el_set(at->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(at->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(at->editor, EL_HIST, history, at->history.lines);
    el_source(at->editor, NULL);
    return at;
}

void prompt_close(prompt *at) {
    if (at->editor != NULL) {
        el_end(at->editor);
    }
    shell_history_close(&at->history);
    free(at);
}

const char *prompt_read(prompt *at) {
    const char *line = keyboard_read_line(at->editor);
    if (line == NULL) {
        (void)fputs("\n", stderr);
        return keyboard_interrupted() ? "" : NULL;
    }
    if (line[strspn(line, " \t\r\n")] != '\0') {
        shell_history_add(&at->history, line);
    }
    return line;
}
