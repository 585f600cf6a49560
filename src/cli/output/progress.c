// A thread keeps the time, since parsing, compressing and syncing a file call nobody back.
#define _POSIX_C_SOURCE 200809L

#include "cli/output/progress.h"
#include "cli/support/text.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

static void *tick(void *context) {
    progress *task = context;
    qn_writer line = text_writer();
    struct pollfd end = {.fd = task->wake[0], .events = POLLIN};
    for (int seconds = 1; poll(&end, 1, 1000) == 0; seconds++) {
        int percent = atomic_load(&task->percent);
        qn_write_format(&line, "quoin: %s ", task->verb);
        text_write_printable(&line, task->path);
        qn_write_format(&line, ": %d s", seconds);
        if (percent >= 0) {
            qn_write_format(&line, ", %d%%", percent);
        }
        qn_write_text(&line, "\n");
        (void)text_flush(&line, stderr);
    }
    qn_writer_free(&line);
    return NULL;
}

void progress_begin(progress *task, const char *verb, const char *path, bool large) {
    *task = (progress){.verb = verb, .path = path, .percent = -1};
    if (!large || pipe(task->wake) != 0) {
        return;
    }
    // Ctrl-C is for the main thread.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    task->ticking = pthread_create(&task->thread, NULL, tick, task) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!task->ticking) {
        close(task->wake[0]);
        close(task->wake[1]);
    }
}

void progress_end(progress *task) {
    if (task->ticking) {
        close(task->wake[1]);
        pthread_join(task->thread, NULL);
        close(task->wake[0]);
    }
}

void progress_note(double share, void *context) {
    atomic_store(&((progress *)context)->percent, (int)(100 * share));
}
