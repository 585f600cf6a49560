// The shell on a pseudo-terminal.
#define _XOPEN_SOURCE 700

#include "running.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum {
    PAUSE = 10,      // milliseconds
    PATIENCE = 3000, // pauses
};

static pid_t child;
static int terminal;
static char screen[16384]; // what was shown and has not been passed over
static size_t shown;

static void read_screen(void) {
    if (poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, PAUSE) > 0) {
        ssize_t length = read(terminal, screen + shown, sizeof screen - 1 - shown);
        shown += length > 0 ? (size_t)length : 0;
        screen[shown] = '\0';
    }
}

static void expect(const char *words) {
    for (int i = 0; i < PATIENCE && strstr(screen, words) == NULL; i++) {
        read_screen();
    }
    assert_contains(screen, words);
    const char *rest = strstr(screen, words) + strlen(words);
    shown = strlen(rest);
    memmove(screen, rest, shown + 1);
}

// The editor shows its prompt before it takes the keys over from the terminal.
static void expect_prompt(void) {
    expect("quoin> ");
    struct termios mode;
    for (int i = 0; i < PATIENCE && tcgetattr(terminal, &mode) == 0 && (mode.c_lflag & ICANON);
         i++) {
        read_screen();
    }
}

static void type(const char *keys) {
    assert_int_equal(write(terminal, keys, strlen(keys)), strlen(keys));
}

static void ask(const char *keys, const char *answer) {
    type(keys);
    expect(answer);
    expect_prompt();
}

// `prepare`, unless null, is called in the new process before it becomes the shell.
static void start_after(void (*prepare)(void), const char *history) {
    terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    const char *name = ptsname(terminal);
    // Held until the child has it, since a terminal that nobody holds reads as hung up.
    int held = open(name, O_RDWR | O_NOCTTY);
    child = fork();
    if (child == 0) {
        setsid();
        int own = open(name, O_RDWR);
        for (int stream = 0; stream < 3; stream++) {
            dup2(own, stream);
        }
        close(terminal);
        setenv("TERM", "dumb", 1);
        setenv("LC_ALL", "C", 1);
        setenv("HOME", ".", 1);
        unsetenv("EDITRC");
        history == NULL ? unsetenv("QUOIN_HISTORY") : setenv("QUOIN_HISTORY", history, 1);
        if (prepare != NULL) {
            prepare();
        }
        execl(QUOIN_COMMAND, "quoin", "shell", "camp.yaml", (char *)NULL);
        _exit(127);
    }
    close(held);
    screen[shown = 0] = '\0';
}

static void start(const char *history) {
    start_after(NULL, history);
}

// Presses the key again and again.
static int wait_for_end(const char *key) {
    int status = -1;
    for (int i = 0; i < PATIENCE && child != 0; i++) {
        (void)!write(terminal, key, strlen(key));
        read_screen();
        poll(NULL, 0, PAUSE);
        child = waitpid(child, &status, WNOHANG) == child ? 0 : child;
    }
    return status;
}

static void finish(const char *keys) {
    type(keys);
    int status = wait_for_end("");
    if (status != 0) {
        fail_test("the shell ended with %#x after:\n%s", (unsigned)status, screen);
    }
    struct termios mode;
    assert_true(tcgetattr(terminal, &mode) == 0 && (mode.c_lflag & ICANON) &&
                (mode.c_lflag & ECHO));
    close(terminal);
}

static int end_child(void **state) {
    (void)state;
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    child = 0;
    return 0;
}

static int write_camp(void **state) {
    if (folder_enter(state) != 0) {
        return -1;
    }
    write_file("camp.yaml", "types:\n"
                            "  Health: {points: i32, poison: i32}\n"
                            "  Heading: {}\n"
                            "  Größe: {}\n"
                            "  Grüße: {}\n"
                            "  Spot: {east: f32}\n"
                            "  Route: {stops: [Spot]}\n"
                            "entities:\n"
                            "  chief: {Health: [80], Route: [[7]], Größe: }\n"
                            "  scout: {Health: [20]}\n");
    return 0;
}

static void tab_completes_verbs_components_and_fields(void **state) {
    (void)state;
    start("");
    expect_prompt();
    ask("cou\t Heal\t.poin\t > 50\n", "count Health.points > 50\r\n1\r\n");
    ask("count Ro\t.\t[0].\t == 7\n", "count Route.stops[0].east == 7\r\n1\r\n");
    ask("count Route[0].e\t > 7\n", "\r\n0\r\n");
    ask("json mut Health; .pois\t = 3\n", "\"points\":20,\"poison\":3}");
    ask("count G\tö\t\n", "count Größe\r\n1\r\n");
    ask("count Health.\t\t", "\r\npoints  poison\r\n");
    ask("son == 3\n", "\r\n2\r\n");
    ask("count Hea\t", "\r\nHeading  Health\r\n");
    ask("\025count Nothing.\t[1].\t\n", "column ");
    finish("\004");
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void lines_can_be_recalled_and_edited_and_in_the_next_shell_too(void **state) {
    (void)state;
    start(NULL);
    expect_prompt();
    ask("count Health.points > 50\n", "\r\n1\r\n");
    ask("count Heading\n", "\r\n0\r\n");
    ask("\033[A\033[A\177\1771\n", "\r\n2\r\n");
    finish("quit\n");
    assert_int_equal(mode_of(".quoin_history"), S_IFREG | 0600);

    start(NULL);
    expect_prompt();
    ask("\033[A\033[A\n", "\r\n2\r\n");
    ask("\022Headi\n", "\r\n0\r\n");
    finish("\004");
}

static void a_file_that_is_no_history_is_left_alone(void **state) {
    (void)state;
    start("camp.yaml");
    expect("the history will not be kept");
    expect_prompt();
    ask("count Health\n", "\r\n2\r\n");
    ask("\033[A\n", "\r\n2\r\n");
    finish("\004");
    assert_prints(QUOIN("query", "camp.yaml", "Health", "--count"), "2\n");
}

static void a_pipe_in_place_of_the_history_is_left_alone(void **state) {
    (void)state;
    assert_true(mkfifo("pipe", 0600) == 0 && chmod("pipe", 0666) == 0);
    start("pipe");
    expect("the history will not be kept: pipe: it is not a regular file");
    expect_prompt();
    finish("quit\n");
    assert_int_equal(mode_of("pipe"), S_IFIFO | 0666);
}

static void limit_file_size(void) {
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, 20});
}

static void a_history_that_cannot_be_written_stays_whole(void **state) {
    (void)state;
    const char *old = "_HiStOrY_V2_\ncount\\040Heading\\012\n";
    write_file("history", old);
    start_after(limit_file_size, "history");
    expect_prompt();
    ask("count Health\n", "the history will not be kept: history: ");
    finish("quit\n");
    char now[64];
    read_file("history", now, sizeof now);
    assert_string_equal(now, old);
}

static bool is_editing(void) {
    struct termios mode;
    assert_int_equal(tcgetattr(terminal, &mode), 0);
    return !(mode.c_lflag & ICANON);
}

static void report_signal(int number) {
    (void)number;
    static const char report[] = "the parent was signalled\n";
    (void)!write(STDERR_FILENO, report, sizeof report - 1);
}

// Stays in the shell's process group, as a script that starts it does, and tells what it sees.
static void stay_as_parent(void) {
    pid_t shell = fork();
    if (shell == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        (void)signal(SIGHUP, SIG_DFL);
        (void)signal(SIGQUIT, SIG_DFL);
        dprintf(STDERR_FILENO, "process %ld;", (long)getpid());
        return;
    }
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        sigaction(watched[i], &(struct sigaction){.sa_handler = report_signal}, NULL);
    }
    int status = 0;
    bool undisturbed = waitpid(shell, &status, 0) == shell;
    _exit(undisturbed && WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

static pid_t start_below_a_parent(void) {
    start_after(stay_as_parent, "");
    for (int i = 0; i < PATIENCE && strchr(screen, ';') == NULL; i++) {
        read_screen();
    }
    expect("process ");
    pid_t shell = (pid_t)strtol(screen, NULL, 10);
    assert_true(shell > 1);
    expect_prompt();
    return shell;
}

// ThreadSanitizer holds a signal back until the next call into libc that it intercepts. A busy loop
// makes none, and the shell waits for a key in pselect, which is not one.
static void skip_if_signals_are_held_back(void) {
#ifdef QUOIN_THREAD_SANITIZER
    skip();
#endif
}

static void a_signal_reaches_the_shell_alone_and_the_terminal_is_put_back(void **state) {
    (void)state;
    skip_if_signals_are_held_back();
    static const int fatal[] = {SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        pid_t shell = start_below_a_parent();
        assert_int_equal(kill(shell, SIGINT), 0);
        expect_prompt();
        type("count Hea");
        expect("count Hea");
        // No job control is at hand to stop this group, so the line is just drawn again.
        assert_int_equal(kill(shell, SIGTSTP), 0);
        expect("quoin> count Hea");
        assert_int_equal(kill(shell, SIGCONT), 0);
        expect("quoin> count Hea");
        assert_int_equal(kill(shell, SIGWINCH), 0);
        ask("lth\n", "\r\n2\r\n");
        assert_true(is_editing());
        assert_int_equal(kill(shell, fatal[i]), 0);
        int status = wait_for_end("");
        assert_true(WIFEXITED(status));
        assert_int_equal(WEXITSTATUS(status), fatal[i]);
        assert_false(is_editing());
        close(terminal);
    }
}

static void neither_an_error_nor_ctrl_c_ends_the_shell(void **state) {
    (void)state;
    skip_if_signals_are_held_back();
    start("");
    expect_prompt();
    ask("Helth\n", "did you mean 'Health'?");
    type("despawn Health");
    expect("despawn Health");
    ask("\003", "");
    type("step 4000000000\n");
    expect("step 4000000000\r\n");
    ask("\003", "");
    ask("count Health\n", "\r\n2\r\n");
    finish("\004");
}

static void a_second_ctrl_c_ends_a_script_that_never_returns(void **state) {
    (void)state;
    skip_if_signals_are_held_back();
    write_file("endless.lua", "io.stderr:write('begun\\n') while true do end");
    start("");
    expect_prompt();
    type("load endless.lua\n");
    expect("begun");
    int status = wait_for_end("\003");
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    close(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(tab_completes_verbs_components_and_fields, end_child),
        cmocka_unit_test_teardown(lines_can_be_recalled_and_edited_and_in_the_next_shell_too,
                                  end_child),
        cmocka_unit_test_teardown(a_file_that_is_no_history_is_left_alone, end_child),
        cmocka_unit_test_teardown(a_pipe_in_place_of_the_history_is_left_alone, end_child),
        cmocka_unit_test_teardown(a_history_that_cannot_be_written_stays_whole, end_child),
        cmocka_unit_test_teardown(a_signal_reaches_the_shell_alone_and_the_terminal_is_put_back,
                                  end_child),
        cmocka_unit_test_teardown(neither_an_error_nor_ctrl_c_ends_the_shell, end_child),
        cmocka_unit_test_teardown(a_second_ctrl_c_ends_a_script_that_never_returns, end_child),
    };
    return cmocka_run_group_tests(tests, write_camp, folder_leave);
}
