// What every step of reading or writing a scene shares: its memory and its list of problems.
//
// A step goes on after a problem, so that a writer sees many of them at once. It stops early only
// when `stopped` is set: by a passed limit, by too many problems, or when memory runs out.
#ifndef QUOIN_SCENE_COMMON_LOAD_H
#define QUOIN_SCENE_COMMON_LOAD_H

#include "scene/common/place.h"
#include "sdk/memory.h"
#include "sdk/text.h"

#include <quoin/quoin.h>
#include <quoin/scene.h>

#include <assert.h>
#include <string.h>

typedef struct qn_load_problem {
    qn_status status;
    qn_place place;
    const char *message;
    const char *file;
} qn_load_problem;

typedef struct qn_load {
    qn_world *world;
    const qn_heap *heap;
    const char *name; // of the file that places are in at the moment
    const char *top_name;
    qn_error_handler on_error; // the world's, which is silenced until the load ends

    qn_arena scratch;       // lasts until the load ends
    uint32_t added_columns; // put before the first line by us, and so left out of places
    QN_VECTOR(const char *) place_names; // what messages call the places that have no line
    size_t value_bytes;
    bool stopped; // nothing more is worth looking at
    bool out_of_memory;
    bool too_many_problems;
    size_t problem_attempts;
    size_t problem_count;
    qn_load_problem problems[QN_MAX_SCENE_PROBLEMS]; // by file, and in the order of their places
} qn_load;

// For a call that only needs memory. It leaves the world's error handler alone, so a system on a
// worker thread may use it, and it needs no qn_load_end as long as its scratch memory is unused.
qn_load qn_load_make(qn_world *world);

// Silences the world's error handler, so that the problems can be reported together.
void qn_load_begin(qn_load *load, qn_world *world, const char *name);

// For another try: forgets every problem but a lack of memory.
void qn_load_forget_problems(qn_load *load);

// The same, and frees the scratch memory.
void qn_load_restart(qn_load *load);

// Reports the problems, if any, to the world and to `desc`, which may be null.
qn_status qn_load_end(qn_load *load, const qn_scene_desc *desc);

static inline bool qn_load_failed(const qn_load *load) {
    return load->stopped || load->problem_count > 0;
}

// Escapes control characters, so that a quoted text cannot steer a terminal or forge a line.
void qn_copy_printable(char *to, size_t capacity, const char *from);

// Makes a place for what has no line. Messages about it begin with a copy of `label`.
qn_place qn_load_named_place(qn_load *load, const char *label);

// Turns to the place's file, for a problem that is about to be recorded at the place returned.
static inline qn_place qn_load_enter_file(qn_load *load, qn_file_place where) {
    load->name = where.file;
    return where.place;
}

// These record a problem and return false. A passed limit also stops the load.
bool qn_load_fail(qn_load *load, qn_place place, qn_status status, const char *format, ...)
    QN_PRINTF(4, 5);
bool qn_load_fail_memory(qn_load *load);
// Takes the failure of the last call into the core, and puts `subject`, unless null, before it.
bool qn_load_fail_from_core(qn_load *load, qn_place place, const char *subject);
// For a name that is not a known `what`, once the known ones have been offered to `suggestion`.
bool qn_load_fail_unknown(qn_load *load, qn_place place, const char *what,
                          const qn_suggestion *suggestion);

// Counts `count` values of `size` bytes towards QN_MAX_SCENE_VALUE_BYTES.
bool qn_load_count_bytes(qn_load *load, qn_place place, size_t count, size_t size);

// The rest is the support layer's memory, with a failure recorded in the load. Each call then gives
// null or false.

// Reports to the world, as qn_memory_resize would, and stops the load. Returns false.
bool qn_load_allocation_failed(qn_load *load);

static inline bool qn_load_allocated(qn_load *load, bool succeeded) {
    return succeeded || qn_load_allocation_failed(load);
}

void *qn_load_resize(qn_load *load, void *block, size_t size);

typedef QN_VECTOR(char) qn_char_list;
typedef QN_VECTOR(uint32_t) qn_index_list;

// A load has many vectors and they are short-lived, so each skips the first few steps of growth.
#define QN_LOAD_FIRST_CAPACITY 32

#define qn_load_reserve(load, vector, needed)                         \
    qn_load_allocated(load, (size_t)(needed) <= (vector)->capacity || \
                                qn_reserve((load)->heap, vector,      \
                                           QN_MAX((size_t)(needed), QN_LOAD_FIRST_CAPACITY)))
#define qn_load_push(load, vector, ...)                                                   \
    qn_load_allocated(load, qn_load_reserve(load, vector, (size_t)(vector)->count + 1) && \
                                ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

// Adds one or more uninitialised items to a vector, and gives the first.
#define QN_EXTEND(load, vector, added)                                        \
    (qn_load_reserve(load, vector, (size_t)(vector)->count + (added))         \
         ? (vector)->items + ((vector)->count += (uint32_t)(added)) - (added) \
         : NULL)
#define QN_APPEND(load, vector) QN_EXTEND(load, vector, 1)

static inline void *qn_load_take(qn_load *load, qn_arena *arena, size_t size, size_t align) {
    void *piece = qn_arena_take(load->heap, arena, size, align);
    qn_load_allocated(load, piece != NULL);
    return piece;
}

static inline char *qn_load_copy_text(qn_load *load, qn_arena *arena, const char *text,
                                      size_t length) {
    char *copy = qn_arena_string(load->heap, arena, text, length);
    qn_load_allocated(load, copy != NULL);
    return copy;
}

// Uninitialised items that last until the load ends.
#define QN_SCRATCH(load, T, count) \
    ((T *)qn_load_take(load, &(load)->scratch, (count) * sizeof(T), _Alignof(T)))

#endif
