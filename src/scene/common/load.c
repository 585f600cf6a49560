// Gathering a load's problems, and reporting them together when it ends.
#include "scene/common/load.h"
#include "sdk/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_PROBLEM = 512, // bytes in a message
    MAX_FILE_NAME = 400,
    // An alias repeats its anchor's faults. They are listed once, but each costs a search.
    MAX_ATTEMPTS = 10 * QN_MAX_SCENE_PROBLEMS,
};

void qn_load_begin(qn_load *load, qn_world *world, const char *name) {
    *load = (qn_load){.world = world, .name = name, .top_name = name, .silenced = true};
    load->on_error = qn_world_set_error_handler(world, (qn_error_handler){0});
}

bool qn_load_failed(const qn_load *load) {
    return load->stopped || load->fault_count > 0;
}

qn_place qn_load_landmark(qn_load *load, const char *label) {
    const char *copy = qn_region_text(load, &load->scratch, label, strlen(label));
    const char **slot = copy != NULL ? QN_APPEND(load, &load->landmarks, const char *) : NULL;
    if (slot == NULL) {
        return QN_NOWHERE;
    }
    *slot = copy;
    return (qn_place){.column = load->landmarks.count};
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

static void add_fault(qn_load *load, qn_load_fault fault) {
    size_t position = 0;
    while (position < load->fault_count && load->faults[position].file != fault.file) {
        position++;
    }
    for (; position < load->fault_count; position++) {
        const qn_load_fault *other = &load->faults[position];
        if (other->file != fault.file || order_of(other->place) > order_of(fault.place)) {
            break;
        }
        if (order_of(other->place) == order_of(fault.place) &&
            strcmp(other->message, fault.message) == 0) {
            return;
        }
    }
    fault.message = qn_region_text(load, &load->scratch, fault.message, strlen(fault.message));
    if (fault.message != NULL) {
        memmove(&load->faults[position + 1], &load->faults[position],
                (load->fault_count - position) * sizeof fault);
        load->faults[position] = fault;
        load->fault_count++;
    }
}

bool qn_load_fail(qn_load *load, qn_place place, qn_status status, const char *format, ...) {
    if (load->stopped) {
        return false;
    }
    if (load->fault_count == QN_MAX_SCENE_PROBLEMS || ++load->fault_attempts > MAX_ATTEMPTS) {
        load->too_many_faults = true;
        load->stopped = true;
        return false;
    }
    char raw[MAX_PROBLEM];
    size_t used = 0;
    if (place.line == 0 && place.column > 0 && place.column <= load->landmarks.count) {
        const char *const *labels = load->landmarks.items;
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
    add_fault(load, (qn_load_fault){status, place, message, load->name});
    load->stopped |= status == QN_ERROR_LIMIT;
    return false;
}

bool qn_load_fail_memory(qn_load *load) {
    load->out_of_memory = true;
    load->stopped = true;
    return false;
}

bool qn_load_blame(qn_load *load, qn_place place, const char *subject) {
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

bool qn_load_charge(qn_load *load, qn_place place, size_t count, size_t size) {
    uint64_t bytes = (uint64_t)count * size;
    if (bytes > QN_MAX_SCENE_VALUE_BYTES - load->value_bytes) {
        return qn_load_fail(load, place, QN_ERROR_LIMIT, "the values take more than %d MiB",
                            QN_MAX_SCENE_VALUE_BYTES >> 20);
    }
    load->value_bytes += (size_t)bytes;
    return true;
}

// The world's one message: as many whole problems as fit.
typedef struct summary {
    qn_error error;
    size_t used;
    size_t left_out;
} summary;

static void summarise(summary *all, const qn_scene_problem *problem) {
    size_t room = sizeof all->error.message - all->used - sizeof "\n(and 1000 more)";
    if (all->left_out > 0 || strlen(problem->text) + 1 >= room) {
        all->left_out++;
        return;
    }
    if (all->used == 0) {
        all->error.status = problem->status;
    }
    all->used += (size_t)snprintf(all->error.message + all->used, room, "%s%s",
                                  all->used > 0 ? "\n" : "", problem->text);
}

static void report(const qn_scene_desc *desc, qn_load_fault fault, summary *all) {
    char file[MAX_FILE_NAME];
    qn_copy_printable(file, sizeof file, fault.file);
    char text[MAX_FILE_NAME + MAX_PROBLEM + 32];
    qn_place place = fault.place.line > 0 ? fault.place : QN_NOWHERE;
    if (place.line > 0) {
        (void)snprintf(text, sizeof text, "%s:%u:%u: %s", file, (unsigned)place.line,
                       (unsigned)place.column, fault.message);
    } else {
        (void)snprintf(text, sizeof text, "%s: %s", file, fault.message);
    }
    qn_scene_problem problem = {fault.status, fault.file,    place.line,
                                place.column, fault.message, text};
    summarise(all, &problem);
    if (desc != NULL && desc->on_problem != NULL) {
        desc->on_problem(&problem, desc->context);
    }
}

qn_status qn_load_end(qn_load *load, const qn_scene_desc *desc) {
    summary all = {0};
    if (load->out_of_memory) {
        report(desc, (qn_load_fault){QN_ERROR_MEMORY, QN_NOWHERE, "out of memory", load->top_name},
               &all);
    }
    for (size_t i = 0; i < load->fault_count; i++) {
        report(desc, load->faults[i], &all);
    }
    if (load->too_many_faults) {
        const char *message = "too many problems; stopped looking for more";
        report(desc, (qn_load_fault){QN_ERROR_LIMIT, QN_NOWHERE, message, load->top_name}, &all);
    }
    qn_load_free(load->world, load->landmarks.items);
    qn_region_free(load->world, &load->scratch);
    if (load->silenced) {
        qn_world_set_error_handler(load->world, load->on_error);
    }
    if (all.left_out > 0) {
        return qn_fail(load->world, all.error.status, "%s\n(and %zu more)", all.error.message,
                       all.left_out);
    }
    return all.used > 0 ? qn_fail(load->world, all.error.status, "%s", all.error.message) : QN_OK;
}
