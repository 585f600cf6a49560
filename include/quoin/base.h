// Handles, statuses and errors.
#ifndef QUOIN_BASE_H
#define QUOIN_BASE_H

#include "detail/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QN_VERSION "0.1.0"
// Counts changes to public and inlined layouts. It is also the shared libraries' SONAME version.
#define QN_ABI_VERSION 2

QN_BEGIN_DECLARATIONS

typedef struct qn_world qn_world;

// A slot in the low 32 bits and its generation in the high 32. Zero is null. Only a restore brings
// a handle back to life: a slot whose generation would wrap is retired.
typedef uint64_t qn_entity;

QN_INLINE uint32_t qn_entity_slot(qn_entity entity) {
    return (uint32_t)entity;
}

QN_INLINE uint32_t qn_entity_generation(qn_entity entity) {
    return (uint32_t)(entity >> 32);
}

// Names a component, relation or event type in every world and process: the 64-bit FNV-1a hash of
// its name. QN_ID(T) gives it at compile time and qn_component_id at run time. Zero is null.
typedef struct qn_component {
    uint64_t id;
    const char *name; // may be null; read only to name a component that is not registered
} qn_component;

// One component's value, as QN(T, ...) makes it. `size` must be the component's size. Null `data`
// stands for the defaults.
typedef struct qn_value {
    qn_component component;
    size_t size;
    const void *data;
} qn_value;

typedef enum qn_status {
    QN_OK = 0,
    QN_ERROR_MEMORY,    // an allocation failed
    QN_ERROR_DEAD,      // the entity is null, stale or from elsewhere
    QN_ERROR_NOT_FOUND, // no component, field, system or the like has that name
    QN_ERROR_INVALID,   // an argument or a text is malformed, or does not suit its use
    QN_ERROR_CONFLICT,  // two things cannot both hold: layouts, accesses, duplicates
    QN_ERROR_CYCLE,     // links, an order of systems or reactions would go round in a circle
    QN_ERROR_LIMIT,     // a stated limit was passed
    QN_ERROR_STATE,     // the call is not allowed at this moment
    QN_ERROR_IO,        // a file could not be read or written
} qn_status;

#define QN_MAX_ERROR_TEXT 1024

typedef struct qn_error {
    qn_status status;
    char message[QN_MAX_ERROR_TEXT]; // UTF-8; may run over several lines, and ends in no newline
} qn_error;

// The newest failure of a call on this world. Success does not clear it. Each running system has
// its own.
QN_API const qn_error *qn_last_error(const qn_world *world);

// Records and reports a failure as the library's own calls do, and returns `status`. For modules
// built on the core. The arguments may point into qn_last_error.
QN_API qn_status qn_fail(const qn_world *world, qn_status status, const char *format, ...)
    QN_PRINTF(3, 4);

QN_END_DECLARATIONS

#endif
