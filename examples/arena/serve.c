// arena-server: the dedicated server.
#define _POSIX_C_SOURCE 200809L
#include "online.h"

#include <math.h>
#include <signal.h>
#include <time.h>

static volatile sig_atomic_t stopping;

static void stop(int number) {
    stopping = number;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    options o = {.server = {.wave = 1, .enemies = 4000}, .listen = "7777"};
    options_read(&o, argc, argv, "lkuiwetdfxyrsh");
    (void)signal(SIGINT, stop);
    (void)signal(SIGTERM, stop);

    static host h;
    const bool opened = host_open(&h, &o);
    double due = seconds();
    for (int64_t step = 0; opened && !stopping && (o.steps == 0 || step < o.steps); step++) {
        host_step(&h, seconds());
        due = fmax(due + STEP, seconds() - STEP);
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmax(due - seconds(), 0) * 1e9)}, NULL);
    }
    host_close(&h);
    return opened ? 0 : 1;
}
