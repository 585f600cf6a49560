#define _POSIX_C_SOURCE 200809L

#include "transport/token/secret.h"

#include "sdk/text.h"
#include "sdk/world_memory.h"

#include <openssl/crypto.h>

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MOST_FILE_BYTES 2048

static const char *const names[] = {[SECRET_KEY] = "key", [SECRET_TOKEN] = "token"};
static const char *const prefixes[] = {
    [SECRET_KEY] = "quoin-key-", [SECRET_TOKEN] = "quoin-token-"};

void qn_hex_write(const uint8_t *bytes, size_t size, char *hex) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = digits[bytes[i] >> 4];
        hex[2 * i + 1] = digits[bytes[i] & 15];
    }
    hex[2 * size] = '\0';
}

bool qn_hex_read(const char *hex, size_t length, uint8_t *bytes, size_t size) {
    if (length != 2 * size) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        unsigned high = qn_digit_value(hex[2 * i]);
        unsigned low = qn_digit_value(hex[2 * i + 1]);
        if (high > 15 || low > 15) {
            return false;
        }
        bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

bool qn_secret_is_given(secret_source source) {
    return source.text != NULL || source.file != NULL;
}

void qn_secret_spell(secret_kind kind, const uint8_t *bytes, size_t size, qn_secret *secret) {
    size_t start = strlen(prefixes[kind]);
    assert(start + 2 * size < sizeof secret->text);
    memcpy(secret->text, prefixes[kind], start);
    qn_hex_write(bytes, size, secret->text + start);
}

static bool begins_as(const char *text, secret_kind kind) {
    return strncmp(text, prefixes[kind], strlen(prefixes[kind])) == 0;
}

// Returns what is wrong with it, or null.
static const char *parse(secret_kind kind, const char *text, uint8_t *bytes, size_t size) {
    while (qn_is_space(*text)) {
        text++;
    }
    size_t length = strlen(text);
    while (length > 0 && qn_is_space(text[length - 1])) {
        length--;
    }
    if (length == 0) {
        return "it is empty";
    }
    if (begins_as(text, kind)) {
        size_t start = strlen(prefixes[kind]);
        bool is_whole = qn_hex_read(text + start, length - start, bytes, size);
        return is_whole ? NULL : "it is cut short or damaged";
    }
    if (kind == SECRET_KEY) {
        return begins_as(text, SECRET_TOKEN) ? "it is a token"
                                             : "it does not begin with 'quoin-key-'";
    }
    return begins_as(text, SECRET_KEY) ? "it is a key, which no player should have"
                                       : "it does not begin with 'quoin-token-'";
}

// A path is shown in messages, so one that is really a secret must not get that far.
static bool check_path(const qn_world *world, const char *path) {
    for (size_t kind = 0; kind < sizeof prefixes / sizeof *prefixes; kind++) {
        const char *found = strstr(path, prefixes[kind]);
        if (found != NULL && strspn(found + strlen(prefixes[kind]), "0123456789abcdef") >= 32) {
            qn_fail(world, QN_ERROR_INVALID, "a %s itself was given where a file's name belongs",
                    names[kind]);
            return false;
        }
    }
    return true;
}

// A secret is ASCII. Leaving out a byte order mark and the zeros reads it from UTF-16 too.
static void narrow(char *text, size_t length) {
    size_t at = 0;
    while (at < length && at < 3 && (uint8_t)text[at] >= 0x80) {
        at++;
    }
    size_t kept = 0;
    for (; at < length; at++) {
        if (text[at] != '\0') {
            text[kept++] = text[at];
        }
    }
    text[kept] = '\0';
}

// The stream has no buffer, which would keep a copy.
static bool read_file(const qn_world *world, secret_kind kind, const char *path, char *text) {
    if (!check_path(world, path)) {
        return false;
    }
    FILE *file = fopen(path, "rb");
    int error = errno;
    if (file != NULL) {
        (void)setvbuf(file, NULL, _IONBF, 0);
        size_t length = fread(text, 1, MOST_FILE_BYTES, file);
        error = ferror(file) ? errno : 0;
        (void)fclose(file);
        narrow(text, length);
    }
    if (file == NULL || error != 0) {
        qn_fail(world, QN_ERROR_IO, "cannot read a %s from %s: %s", names[kind], path,
                strerror(error));
        return false;
    }
    return true;
}

bool qn_secret_read(const qn_world *world, secret_kind kind, secret_source source, uint8_t *bytes,
                    size_t size) {
    const char *name = names[kind];
    if ((source.text != NULL) == (source.file != NULL)) {
        qn_fail(world, QN_ERROR_INVALID, "give one of %s and %s_file", name, name);
        return false;
    }
    if (source.text != NULL) {
        const char *fault = parse(kind, source.text, bytes, size);
        if (fault != NULL) {
            qn_fail(world, QN_ERROR_INVALID, "that is no %s: %s", name, fault);
        }
        return fault == NULL;
    }
    char text[MOST_FILE_BYTES + 1];
    bool is_read = read_file(world, kind, source.file, text);
    const char *fault = is_read ? parse(kind, text, bytes, size) : NULL;
    OPENSSL_cleanse(text, sizeof text);
    if (fault != NULL) {
        qn_fail(world, QN_ERROR_INVALID, "%s holds no %s: %s", source.file, name, fault);
    }
    return is_read && fault == NULL;
}

// Returns zero, or the error's number.
static int write_line(int file, const char *line) {
    int error = dprintf(file, "%s\n", line) < 0 || fsync(file) != 0 ? errno : 0;
    if (close(file) != 0 && error == 0) {
        error = errno;
    }
    return error;
}

qn_status qn_secret_save(const qn_world *world, const char *path, const char *secret) {
    if (path == NULL || !check_path(world, path)) {
        return path != NULL ? qn_last_failure(world)
                            : qn_fail(world, QN_ERROR_INVALID, "the path is null");
    }
    if (secret == NULL || (!begins_as(secret, SECRET_KEY) && !begins_as(secret, SECRET_TOKEN))) {
        return qn_fail(world, QN_ERROR_INVALID, "cannot write %s: that is no key or token", path);
    }
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 && errno == EEXIST) {
        return qn_fail(world, QN_ERROR_CONFLICT, "%s exists, and a secret replaces no file", path);
    }
    int error = file < 0 ? errno : write_line(file, secret);
    if (error == 0) {
        return QN_OK;
    }
    if (file >= 0) {
        (void)unlink(path);
    }
    return qn_fail(world, QN_ERROR_IO, "cannot write %s: %s", path, strerror(error));
}
