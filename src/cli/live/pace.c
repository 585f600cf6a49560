#define _POSIX_C_SOURCE 200809L

#include "cli/live/pace.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    (void)number;
    interrupted = 1;
}

void pace_catch_signals(void) {
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool pace_interrupted(void) {
    return interrupted;
}

double pace_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double pace_wait_until(double due, double period) {
    (void)fflush(stdout);
    double left = due - pace_now();
    if (left > 0) {
        time_t whole = (time_t)left;
        nanosleep(&(struct timespec){whole, (long)((left - (double)whole) * 1e9)}, NULL);
    }
    return left < -period ? due - left : due;
}
