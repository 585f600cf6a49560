#define _XOPEN_SOURCE 700

#include "prompt.h"
#include "complete.h"
#include "text.h"

#include <histedit.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>

enum {
    HISTORY_LINES = 1000,
    LIST_WIDTH = 80,
};

struct prompt {
    const qn_world *world;
    EditLine *editor;
    History *lines;
    text history_path; // empty if the history is not kept
};

static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t reading;

// A second one during a line kills, since a script may never return.
static void on_interrupt(int number) {
    if (interrupted && !reading) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
    interrupted = 1;
}

bool prompt_interrupted(void) {
    return interrupted != 0;
}

static const char *prompt_text(EditLine *editor) {
    (void)editor;
    return "quoin> ";
}

static void list_choices(const completion *found) {
    size_t column = LIST_WIDTH;
    text out = {0};
    for (size_t i = 0; i < found->count; i++) {
        size_t width = text_width(found->names[i]);
        bool fits = column + 2 + width < LIST_WIDTH;
        text_add(&out, fits ? "  " : "\n");
        text_add_printable(&out, found->names[i]);
        column = fits ? column + 2 + width : width;
    }
    text_add(&out, "\n");
    (void)text_flush(&out, stderr);
    text_free(&out);
}

// Adds what all the choices share, or else lists them.
static unsigned char on_tab(EditLine *editor, wint_t key) {
    (void)key;
    prompt *at = NULL;
    el_get(editor, EL_CLIENTDATA, &at);
    const LineInfo *line = el_line(editor);
    text part = {0};
    text_add_bytes(&part, line->buffer, (size_t)(line->cursor - line->buffer));
    completion found = complete(at->world, part.bytes);
    unsigned char outcome = CC_REFRESH_BEEP;
    if (found.shared > found.typed) {
        part.length = 0;
        text_add_bytes(&part, found.names[0] + found.typed, found.shared - found.typed);
        outcome = el_insertstr(editor, part.bytes) == 0 ? CC_REFRESH : CC_ERROR;
    } else if (found.count > 1) {
        list_choices(&found);
        outcome = CC_REDISPLAY;
    }
    free((void *)found.names);
    text_free(&part);
    return outcome;
}

static void give_up_history(prompt *at, const char *why) {
    text out = {0};
    text_add(&out, "quoin: the history will not be kept: ");
    text_add_printable(&out, at->history_path.bytes);
    text_add(&out, why);
    (void)text_flush(&out, stderr);
    text_free(&out);
    text_free(&at->history_path);
}

// It is read again before each line is added, so that two shells do not lose each other's lines.
static void load_history(prompt *at) {
    HistEvent event;
    struct stat file;
    if (at->history_path.length == 0 || stat(at->history_path.bytes, &file) != 0 ||
        file.st_size == 0) {
        return;
    }
    history(at->lines, &event, H_CLEAR);
    if (history(at->lines, &event, H_LOAD, at->history_path.bytes) < 0) {
        give_up_history(at, " cannot be read as one\n");
    }
}

static void remember(prompt *at, const char *line) {
    HistEvent event;
    load_history(at);
    history(at->lines, &event, H_ENTER, line);
    if (at->history_path.length > 0 &&
        history(at->lines, &event, H_SAVE, at->history_path.bytes) < 0) {
        give_up_history(at, " cannot be written\n");
    }
}

static void open_history(prompt *at) {
    const char *chosen = getenv("QUOIN_HISTORY");
    const char *home = getenv("HOME");
    if (chosen != NULL) {
        text_add(&at->history_path, chosen);
    } else if (home != NULL && home[0] != '\0') {
        text_add(&at->history_path, home);
        text_add(&at->history_path, "/.quoin_history");
    }
    HistEvent event;
    history(at->lines, &event, H_SETSIZE, HISTORY_LINES);
    history(at->lines, &event, H_SETUNIQUE, 1);
    load_history(at);
    el_set(at->editor, EL_HIST, history, at->lines);
}

// The editor draws on standard error, so that results can be redirected.
prompt *prompt_open(const qn_world *world) {
    text_use_unicode();
    prompt *at = resize_or_exit(NULL, 1, sizeof *at);
    *at = (prompt){world, el_init("quoin", stdin, stderr, stderr), history_init(), {0}};
    if (at->editor == NULL || at->lines == NULL) {
        prompt_close(at);
        return NULL;
    }
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    el_set(at->editor, EL_CLIENTDATA, at);
    el_set(at->editor, EL_PROMPT, prompt_text);
    el_set(at->editor, EL_SIGNAL, 1);
    el_set(at->editor, EL_EDITOR, "emacs");
    // The narrow form of this call leaks its two strings.
    el_wset(at->editor, EL_ADDFN, L"quoin-complete", L"Complete a name", on_tab);
    el_set(at->editor, EL_BIND, "^I", "quoin-complete", NULL);
    el_set(at->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(at->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    open_history(at);
    el_source(at->editor, NULL);
    return at;
}

void prompt_close(prompt *at) {
    if (at->editor != NULL) {
        el_end(at->editor);
    }
    if (at->lines != NULL) {
        history_end(at->lines);
    }
    text_free(&at->history_path);
    free(at);
}

const char *prompt_read(prompt *at) {
    int length = 0;
    interrupted = 0;
    reading = 1;
    const char *line = el_gets(at->editor, &length);
    reading = 0;
    if (line == NULL) {
        (void)fputs("\n", stderr);
        return interrupted ? "" : NULL;
    }
    if (line[strspn(line, " \t\r\n")] != '\0') {
        remember(at, line);
    }
    return line;
}
