// While a line is read, the signals are blocked except within the wait for a key. So the handlers
// only take notes, none comes unseen just before the wait, and libedit is never called from one.
#define _XOPEN_SOURCE 700

#include "cli/shell/keyboard.h"

#include <errno.h>
#include <signal.h>
#include <sys/select.h>
#include <unistd.h>
#include <wchar.h>

static const int caught[] = {SIGHUP, SIGTERM, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};

enum {
    CAUGHT_COUNT = sizeof caught / sizeof *caught
};

static volatile sig_atomic_t arrived[CAUGHT_COUNT];
static volatile sig_atomic_t interrupted;
static struct sigaction usual_actions[CAUGHT_COUNT];
static sigset_t usual_mask;

// A second one kills, since a script may never return. At the prompt the first ends the line.
static void on_interrupt(int number) {
    if (interrupted) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
    interrupted = 1;
}

static void on_signal(int number) {
    for (size_t i = 0; i < CAUGHT_COUNT; i++) {
        if (caught[i] == number) {
            arrived[i] = 1;
        }
    }
}

static void catch_signals(void) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    for (size_t i = 0; i < CAUGHT_COUNT; i++) {
        sigaddset(&blocked, caught[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &usual_mask);
    for (size_t i = 0; i < CAUGHT_COUNT; i++) {
        sigaction(caught[i], &(struct sigaction){.sa_handler = on_signal}, &usual_actions[i]);
    }
}

static void release_signals(void) {
    for (size_t i = 0; i < CAUGHT_COUNT; i++) {
        sigaction(caught[i], &usual_actions[i], NULL);
    }
    pthread_sigmask(SIG_SETMASK, &usual_mask, NULL);
}

// Lets the signal do what it would have done, to this process alone. If that is still running
// afterwards, another program may have had the terminal, so the line is drawn again.
static void pass_on(EditLine *editor, int number) {
    el_set(editor, EL_PREP_TERM, 0);
    release_signals();
    (void)raise(number);
    el_set(editor, EL_PREP_TERM, 1);
    catch_signals();
    el_resize(editor);
    (void)fputc('\r', stderr);
    el_set(editor, EL_REFRESH);
}

static void handle_signals(EditLine *editor) {
    for (size_t i = 0; i < CAUGHT_COUNT; i++) {
        if (!arrived[i]) {
            continue;
        }
        arrived[i] = 0;
        if (caught[i] == SIGWINCH) {
            el_resize(editor);
        } else {
            pass_on(editor, caught[i]);
        }
    }
}

// Returns as read does, and fails with EINTR on Ctrl-C.
static int read_byte(EditLine *editor, char *byte) {
    while (!interrupted) {
        fd_set input;
        FD_ZERO(&input);
        FD_SET(STDIN_FILENO, &input);
        if (pselect(STDIN_FILENO + 1, &input, NULL, NULL, NULL, &usual_mask) > 0) {
            return (int)read(STDIN_FILENO, byte, 1);
        }
        if (errno != EINTR) {
            return -1;
        }
        handle_signals(editor);
    }
    errno = EINTR;
    return -1;
}

static int read_key(EditLine *editor, wchar_t *key) {
    mbstate_t state = {0};
    for (;;) {
        char byte = 0;
        int count = read_byte(editor, &byte);
        if (count != 1) {
            *key = L'\0';
            return count;
        }
        size_t length = mbrtowc(key, &byte, 1, &state);
        if (length == (size_t)-1) {
            // What came before it was no character, but it may begin one.
            state = (mbstate_t){0};
            length = mbrtowc(key, &byte, 1, &state);
        }
        if (length == (size_t)-1) {
            state = (mbstate_t){0};
        } else if (length != (size_t)-2) {
            return 1;
        }
    }
}

void keyboard_attach(EditLine *editor) {
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    el_set(editor, EL_GETCFN, read_key);
}

const char *keyboard_read_line(EditLine *editor) {
    catch_signals();
    interrupted = 0;
    int length = 0;
    const char *line = el_gets(editor, &length);
    // A second Ctrl-C that is waiting by now was pressed at the prompt too, and must not kill.
    bool was_interrupted = interrupted;
    interrupted = 0;
    release_signals();
    if (was_interrupted) {
        interrupted = 1;
    }
    return line;
}

bool keyboard_interrupted(void) {
    return interrupted != 0;
}
