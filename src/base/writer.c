#include "base/writer.h"

#include "base/compiler.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LEAST_CAPACITY = 128
};

qn_writer qn_writer_make(char *buffer, size_t capacity) {
    if (capacity > 0) {
        buffer[0] = '\0';
    }
    return (qn_writer){.buffer = buffer, .capacity = capacity};
}

qn_writer qn_writer_growing(const qn_heap *heap, size_t limit) {
    return (qn_writer){.heap = heap, .limit = QN_MIN(limit, SIZE_MAX / 4)};
}

void qn_writer_free(qn_writer *writer) {
    assert(writer->heap != NULL || writer->buffer == NULL);
    qn_heap_free(writer->heap, writer->buffer);
    *writer = qn_writer_growing(writer->heap, writer->limit);
}

char *qn_writer_reserve(qn_writer *writer, size_t size) {
    if (writer->length < writer->capacity && size < writer->capacity - writer->length) {
        return writer->buffer + writer->length;
    }
    // To grow after some text was lost would leave a hole in it.
    if (writer->heap == NULL || !qn_writer_is_whole(writer) ||
        size > writer->limit - writer->length) {
        return NULL;
    }
    size_t capacity = QN_MIN(2 * (writer->length + size) + LEAST_CAPACITY, writer->limit + 1);
    char *buffer = qn_heap_resize(writer->heap, writer->buffer, capacity, 1);
    if (buffer == NULL) {
        return NULL;
    }
    writer->buffer = buffer;
    writer->capacity = capacity;
    buffer[writer->length] = '\0';
    return buffer + writer->length;
}

void qn_write_bytes(qn_writer *writer, const char *text, size_t length) {
    (void)qn_writer_reserve(writer, length);
    if (writer->length < writer->capacity) {
        size_t fits = QN_MIN(length, writer->capacity - writer->length - 1);
        memcpy(writer->buffer + writer->length, text, fits);
        writer->buffer[writer->length + fits] = '\0';
    }
    writer->length += length;
}

void qn_write_text(qn_writer *writer, const char *text) {
    qn_write_bytes(writer, text, strlen(text));
}

QN_PRINTF(1, 0)
static size_t print_list(const char *format, va_list arguments, char *buffer, size_t capacity) {
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(buffer, capacity, format, copy);
    va_end(copy);
    return (size_t)QN_MAX(length, 0);
}

void qn_write_format(qn_writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    QN_WRITE_PRINTED(writer, print_list, format, arguments);
    va_end(arguments);
}

void qn_write_quoted(qn_writer *writer, const char *text) {
    qn_write_text(writer, "\"");
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\') {
            qn_write_format(writer, "\\%c", *text);
        } else if ((unsigned char)*text < ' ' || *text == 0x7f) {
            qn_write_format(writer, "\\x%02x", (unsigned)*text);
        } else {
            qn_write_bytes(writer, text, 1);
        }
    }
    qn_write_text(writer, "\"");
}

void qn_write_entity(qn_writer *writer, qn_entity entity) {
    if (entity == 0) {
        qn_write_text(writer, "null");
    } else {
        qn_write_format(writer, "#%" PRIu32 ".%" PRIu32, qn_entity_slot(entity),
                        qn_entity_generation(entity));
    }
}

qn_label qn_entity_label(qn_entity entity) {
    qn_label label;
    qn_writer writer = qn_writer_make(label.text, sizeof label.text);
    qn_write_entity(&writer, entity);
    return label;
}

// The longest start of the text, of at most `most` bytes, that splits no character.
static size_t whole_characters(const char *text, size_t length, size_t most) {
    if (length <= most) {
        return length;
    }
    while (most > 0 && ((unsigned char)text[most] & 0xc0) == 0x80) {
        most--;
    }
    return most;
}

int qn_quoted_length(const char *text, size_t length) {
    return (int)whole_characters(text, length, 100);
}

qn_status qn_error_set_list(qn_error *error, qn_status status, const char *format,
                            va_list arguments) {
    char message[QN_MAX_ERROR_TEXT + 1] = "";
    (void)vsnprintf(message, sizeof message, format, arguments);
    size_t length = whole_characters(message, strlen(message), QN_MAX_ERROR_TEXT - 1);
    // It may quote any bytes, and must still be UTF-8.
    for (size_t i = 0, size = 0; i < length; i += QN_MAX(size, 1)) {
        size = qn_text_decode(message + i, length - i, &(uint32_t){0});
        if (size == 0) {
            message[i] = '?';
        }
    }
    memcpy(error->message, message, length);
    error->message[length] = '\0';
    error->status = status;
    return status;
}

qn_status qn_error_set(qn_error *error, qn_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    qn_error_set_list(error, status, format, arguments);
    va_end(arguments);
    return status;
}

qn_status qn_error_memory(qn_error *error) {
    qn_error_set(error, QN_ERROR_MEMORY, "out of memory");
    return QN_ERROR_MEMORY;
}

qn_status qn_error_unknown(qn_error *error, const char *what, const qn_suggestion *suggestion) {
    qn_error_set(error, QN_ERROR_NOT_FOUND, "unknown %s '%.*s'", what,
                 qn_quoted_length(suggestion->wanted, suggestion->length), suggestion->wanted);
    if (suggestion->nearest != NULL) {
        qn_error_set(error, QN_ERROR_NOT_FOUND, "%s; did you mean '%s'?", error->message,
                     suggestion->nearest);
    }
    return QN_ERROR_NOT_FOUND;
}
