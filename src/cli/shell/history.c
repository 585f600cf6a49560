#define _XOPEN_SOURCE 700

#include "cli/shell/history.h"
#include "sdk/file/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HISTORY_LINES = 1000
};

static void give_up(shell_history *kept, const char *cause) {
    qn_writer out = text_writer();
    qn_write_text(&out, "quoin: the history will not be kept: ");
    text_write_printable(&out, kept->path.buffer);
    qn_write_text(&out, ": ");
    text_write_lines(&out, cause);
    (void)text_flush(&out, stderr);
    qn_writer_free(&out);
    qn_writer_free(&kept->path);
}

static void load(shell_history *kept) {
    struct stat file;
    if (kept->path.length == 0 || stat(kept->path.buffer, &file) != 0) {
        return;
    }
    if (S_ISCHR(file.st_mode)) {
        // To name the null device is the usual way to ask for no history.
        qn_writer_free(&kept->path);
    } else if (!S_ISREG(file.st_mode)) {
        give_up(kept, "it is not a regular file");
    } else if (file.st_size > 0) {
        HistEvent event;
        history(kept->lines, &event, H_CLEAR);
        if (history(kept->lines, &event, H_LOAD, kept->path.buffer) < 0) {
            give_up(kept, "it cannot be read as one");
        }
    }
}

// libedit's own save empties the file first, sets its mode and ignores a failed write. So it writes
// to a scratch file; a stream in memory will not do, as it has no mode to set.
static bool format_lines(History *lines, qn_writer *out) {
    FILE *scratch = tmpfile();
    if (scratch == NULL) {
        return false;
    }
    HistEvent event;
    bool done = history(lines, &event, H_SAVE_FP, scratch) >= 0 && fflush(scratch) == 0 &&
                !ferror(scratch) && fseek(scratch, 0, SEEK_SET) == 0;
    while (done && !feof(scratch)) {
        char chunk[BUFSIZ];
        qn_write_bytes(out, chunk, fread(chunk, 1, sizeof chunk, scratch));
        done = !ferror(scratch);
    }
    int error = errno;
    (void)fclose(scratch);
    errno = error;
    return done;
}

// A replaced file keeps its rights, so this is what makes a new history private.
static void create_if_absent(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        (void)close(file);
    }
}

static void save(shell_history *kept) {
    qn_writer bytes = text_writer();
    const char *cause = NULL;
    if (format_lines(kept->lines, &bytes)) {
        create_if_absent(kept->path.buffer);
        cause = qn_file_replace(kept->path.buffer, bytes.buffer, bytes.length);
    } else {
        cause = strerror(errno);
    }
    if (cause != NULL) {
        give_up(kept, cause);
    }
    qn_writer_free(&bytes);
}

bool shell_history_open(shell_history *kept) {
    *kept = (shell_history){.lines = history_init(), .path = text_writer()};
    if (kept->lines == NULL) {
        return false;
    }
    const char *chosen = getenv("QUOIN_HISTORY");
    const char *home = getenv("HOME");
    if (chosen != NULL) {
        qn_write_text(&kept->path, chosen);
    } else if (home != NULL && home[0] != '\0') {
        qn_write_format(&kept->path, "%s/.quoin_history", home);
    }
    HistEvent event;
    history(kept->lines, &event, H_SETSIZE, HISTORY_LINES);
    history(kept->lines, &event, H_SETUNIQUE, 1);
    load(kept);
    return true;
}

void shell_history_add(shell_history *kept, const char *line) {
    // The file is read again first, so that two shells do not lose each other's lines.
    load(kept);
    HistEvent event;
    history(kept->lines, &event, H_ENTER, line);
    if (kept->path.length > 0) {
        save(kept);
    }
}

void shell_history_close(shell_history *kept) {
    if (kept->lines != NULL) {
        history_end(kept->lines);
    }
    qn_writer_free(&kept->path);
}
