#define _POSIX_C_SOURCE 200809L

#include "instructions.h"

#include "base/compiler.h"
#include "check.h"

#ifdef __linux__
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

long count_instructions(bool (*work)(void *context), void *context) {
    long count = 0;
#if defined(__linux__) && !defined(QUOIN_SANITIZED) && !QN_STRESS
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        bool traced = ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0;
        _exit(traced && !work(context));
    }
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        bool stepped = ++count < 1000000 && ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) == 0;
        if (!stepped) {
            kill(child, SIGKILL);
        }
    }
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 0);
#else
    (void)work;
    (void)context;
#endif
    return count;
}

static bool do_nothing(void *context) {
    (void)context;
    return true;
}

void need_instruction_counts(void) {
    if (count_instructions(do_nothing, NULL) == 0) {
        skip();
    }
}
