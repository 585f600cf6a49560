// Gathering a load's problems, and reporting them together when it ends.
#include "scene/common/load.h"
#include "sdk/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_PROBLEM = 512, // bytes in a message
    MAX_FILE_NAME = 400,
    // An alias repeats its anchor's problems. They are listed once, but each costs a search.
    MAX_ATTEMPTS = 10 * QN_MAX_SCENE_PROBLEMS,
};

qn_load qn_load_make(qn_world *world) {
    return (qn_load){.world = world, .heap = qn_world_heap(world)};
}

void qn_load_begin(qn_load *load, qn_world *world, const char *name) {
    *load = qn_load_make(world);
    load->name = name;
    load->top_name = name;
    load->on_error = qn_world_set_error_handler(world, (qn_error_handler){0});
}

void qn_load_forget_problems(qn_load *load) {
    load->problem_count = 0;
    load->problem_attempts = 0;
    load->too_many_problems = false;
    load->stopped = load->out_of_memory;
}

void qn_load_restart(qn_load *load) {
    qn_load_forget_problems(load);
    load->place_names.count = 0;
    load->value_bytes = 0;
    qn_arena_free(load->heap, &load->scratch);
}

bool qn_load_allocation_failed(qn_load *load) {
    qn_world_out_of_memory(load->world);
    return qn_load_fail_memory(load);
}

void *qn_load_resize(qn_load *load, void *block, size_t size) {
    void *resized = qn_heap_resize(load->heap, block, size, 1);
    qn_load_allocated(load, resized != NULL);
    return resized;
}

qn_place qn_load_named_place(qn_load *load, const char *label) {
    const char *copy = qn_load_copy_text(load, &load->scratch, label, strlen(label));
    if (copy == NULL || !qn_load_push(load, &load->place_names, copy)) {
        return QN_NOWHERE;
    }
    return (qn_place){.column = load->place_names.count};
}

void qn_copy_printable(char *to, size_t capacity, const char *from) {
    size_t used = 0;
    for (const unsigned char *at = (const unsigned char *)from; *at && used + 5 <= capacity;) {
        uint32_t code = 0;
        size_t length = qn_text_decode((const char *)at, SIZE_MAX, &code);
        if (length == 0 || code < 0x20 || (code >= 0x7F && code < 0xA0)) {
            used += (size_t)snprintf(to + used, capacity - used, "\\x%02X", *at++);
        } else {
            memcpy(to + used, at, length);
            used += length;
            at += length;
        }
    }
    to[used] = '\0';
}

static uint64_t order_of(qn_place place) {
    return (uint64_t)place.line << 32 | place.column;
}

static void add_problem(qn_load *load, qn_load_problem recorded) {
    size_t position = 0;
    while (position < load->problem_count && load->problems[position].file != recorded.file) {
        position++;
    }
    for (; position < load->problem_count; position++) {
        const qn_load_problem *other = &load->problems[position];
        if (other->file != recorded.file || order_of(other->place) > order_of(recorded.place)) {
            break;
        }
        if (order_of(other->place) == order_of(recorded.place) &&
            strcmp(other->message, recorded.message) == 0) {
            return;
        }
    }
    recorded.message =
        qn_load_copy_text(load, &load->scratch, recorded.message, strlen(recorded.message));
    if (recorded.message != NULL) {
        memmove(&load->problems[position + 1], &load->problems[position],
                (load->problem_count - position) * sizeof recorded);
        load->problems[position] = recorded;
        load->problem_count++;
    }
}

bool qn_load_fail(qn_load *load, qn_place place, qn_status status, const char *format, ...) {
    if (load->stopped) {
        return false;
    }
    if (load->problem_count == QN_MAX_SCENE_PROBLEMS || ++load->problem_attempts > MAX_ATTEMPTS) {
        load->too_many_problems = true;
        load->stopped = true;
        return false;
    }
    char raw[MAX_PROBLEM];
    size_t used = 0;
    if (place.line == 0 && place.column > 0 && place.column <= load->place_names.count) {
        const char *const *labels = load->place_names.items;
        used = (size_t)snprintf(raw, sizeof raw, "%.200s: ", labels[place.column - 1]);
    }
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw + used, sizeof raw - used, format, arguments);
    va_end(arguments);
    char message[MAX_PROBLEM];
    qn_copy_printable(message, sizeof message, raw);
    if (place.line == 1 && place.column > load->added_columns) {
        place.column -= load->added_columns;
    }
    add_problem(load, (qn_load_problem){status, place, message, load->name});
    load->stopped |= status == QN_ERROR_LIMIT;
    return false;
}

bool qn_load_fail_memory(qn_load *load) {
    load->out_of_memory = true;
    load->stopped = true;
    return false;
}

bool qn_load_fail_from_core(qn_load *load, qn_place place, const char *subject) {
    const qn_error *error = qn_last_error(load->world);
    if (error->status == QN_ERROR_MEMORY) {
        return qn_load_fail_memory(load);
    }
    return qn_load_fail(load, place, error->status, "%s%s%s", subject ? subject : "",
                        subject ? ": " : "", error->message);
}

bool qn_load_fail_unknown(qn_load *load, qn_place place, const char *what,
                          const qn_suggestion *suggestion) {
    const char *name = suggestion->wanted;
    char hint[160] = "";
    if (strchr(name, ':') != NULL) {
        (void)snprintf(hint, sizeof hint, "; YAML needs a space after a colon");
    } else if (suggestion->nearest != NULL) {
        (void)snprintf(hint, sizeof hint, "; did you mean '%.100s'?", suggestion->nearest);
    }
    return qn_load_fail(load, place, QN_ERROR_NOT_FOUND, "unknown %s '%.100s'%s", what, name, hint);
}

bool qn_load_count_bytes(qn_load *load, qn_place place, size_t count, size_t size) {
    uint64_t bytes = (uint64_t)count * size;
    if (bytes > QN_MAX_SCENE_VALUE_BYTES - load->value_bytes) {
        return qn_load_fail(load, place, QN_ERROR_LIMIT, "the values take more than %d MiB",
                            QN_MAX_SCENE_VALUE_BYTES >> 20);
    }
    load->value_bytes += (size_t)bytes;
    return true;
}

// The world's one message: as many whole problems as fit.
typedef struct problem_summary {
    qn_error error;
    size_t used;
    size_t left_out;
} problem_summary;

static void summarise(problem_summary *all, const qn_scene_problem *problem) {
    size_t space = sizeof all->error.message - all->used - sizeof "\n(and 1000 more)";
    if (all->left_out > 0 || strlen(problem->text) + 1 >= space) {
        all->left_out++;
        return;
    }
    if (all->used == 0) {
        all->error.status = problem->status;
    }
    all->used += (size_t)snprintf(all->error.message + all->used, space, "%s%s",
                                  all->used > 0 ? "\n" : "", problem->text);
}

static void report(const qn_scene_desc *desc, qn_load_problem recorded, problem_summary *all) {
    char file[MAX_FILE_NAME];
    qn_copy_printable(file, sizeof file, recorded.file);
    char text[MAX_FILE_NAME + MAX_PROBLEM + 32];
    qn_place place = recorded.place.line > 0 ? recorded.place : QN_NOWHERE;
    if (place.line > 0) {
        (void)snprintf(text, sizeof text, "%s:%u:%u: %s", file, (unsigned)place.line,
                       (unsigned)place.column, recorded.message);
    } else {
        (void)snprintf(text, sizeof text, "%s: %s", file, recorded.message);
    }
    qn_scene_problem problem = {recorded.status, recorded.file,    place.line,
                                place.column,    recorded.message, text};
    summarise(all, &problem);
    if (desc != NULL && desc->on_problem != NULL) {
        desc->on_problem(&problem, desc->context);
    }
}

qn_status qn_load_end(qn_load *load, const qn_scene_desc *desc) {
    problem_summary all = {0};
    if (load->out_of_memory) {
        report(desc,
               (qn_load_problem){QN_ERROR_MEMORY, QN_NOWHERE, "out of memory", load->top_name},
               &all);
    }
    for (size_t i = 0; i < load->problem_count; i++) {
        report(desc, load->problems[i], &all);
    }
    if (load->too_many_problems) {
        const char *message = "too many problems; stopped looking for more";
        report(desc, (qn_load_problem){QN_ERROR_LIMIT, QN_NOWHERE, message, load->top_name}, &all);
    }
    qn_heap_free(load->heap, load->place_names.items);
    qn_arena_free(load->heap, &load->scratch);
    qn_world_set_error_handler(load->world, load->on_error);
    if (all.left_out > 0) {
        return qn_fail(load->world, all.error.status, "%s\n(and %zu more)", all.error.message,
                       all.left_out);
    }
    return all.used > 0 ? qn_fail(load->world, all.error.status, "%s", all.error.message) : QN_OK;
}
