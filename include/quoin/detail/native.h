// What the C++ headers ask of the library. Nothing here is for direct use, and any change to it
// raises QN_ABI_VERSION.
//
// The headers describe a type or a query in constants, and all that is not hot is done in here. So
// a C++ file compiles quickly, and the programs that share a world share one account of it.
#ifndef QUOIN_DETAIL_NATIVE_H
#define QUOIN_DETAIL_NATIVE_H

#include "../component.h"
#include "../system.h"

QN_BEGIN_DECLARATIONS

// The members of qn_component_options, as bits.
enum {
    QN_IS_SPARSE_ = 1 << 0,
    QN_IS_TRANSIENT_ = 1 << 1,
    QN_IS_HIDING_ = 1 << 2,
    QN_IS_RELATION_ = 1 << 3,
    QN_IS_MANY_ = 1 << 4,
    QN_IS_OWNED_ = 1 << 5,
    QN_IS_ACYCLIC_ = 1 << 6,
    QN_IS_SYMMETRIC_ = 1 << 7,
    QN_IS_MOVE_ONLY_ = 1 << 8 // only the headers read this one
};

// Part of a longer text.
typedef struct qn_native_name_ {
    const char *text;
    size_t length;
} qn_native_name_;

struct qn_native_entry_;

// An executable or a shared library, with those of its types that have hooks.
typedef struct qn_native_library_ {
    const struct qn_native_entry_ *first;
} qn_native_library_;

typedef struct qn_native_type_ {
    uint64_t id;
    uint64_t identity;  // tells it from other types of its name
    uint64_t signature; // and from its own other layouts
    qn_native_name_ name;
    qn_native_name_ spelling; // with its namespaces
    size_t size;
    size_t align;
    unsigned options;
    const qn_type *declared; // by the C macros, or null
    // Or null. It adds the fields to a description that has its name, size, alignment and hooks.
    // False: out of memory.
    bool (*describe)(qn_type *type);
    // Or null. It makes the default value, of a type without hooks.
    void (*construct)(void *value, void *unused);
    qn_hooks hooks;
    const qn_native_library_ *library; // where all of this lies
} qn_native_type_;

typedef struct qn_native_entry_ {
    const qn_native_type_ *type;
    const struct qn_native_entry_ *next;
} qn_native_entry_;

// A component is *claimed* by the first type that is used under its name.
//
// The first call registers and claims it, unless that has been done. The second registers it again,
// with what `more` has beside its type, and the third migrates it.
QN_API qn_status qn_native_claim_(qn_world *world, const qn_native_type_ *type, unsigned options);
QN_API qn_status qn_native_register_(qn_world *world, const qn_native_type_ *type, unsigned options,
                                     const qn_component_desc *more);
QN_API qn_status qn_native_migrate_(qn_world *world, const qn_native_type_ *type);

// For a read. `*found` says whether the component is registered. It fails if its values are not
// of this type.
QN_API qn_status qn_native_find_(const qn_world *world, const qn_native_type_ *type, bool *found);

typedef enum qn_native_verb_ {
    QN_NATIVE_SPAWN_,
    QN_NATIVE_SET_,
    QN_NATIVE_ADD_,
    QN_NATIVE_REMOVE_,
    QN_NATIVE_SWITCH_ON_,
    QN_NATIVE_SWITCH_OFF_,
    QN_NATIVE_SET_RESOURCE_,
    QN_NATIVE_REMOVE_RESOURCE_,
    QN_NATIVE_EMIT_,
    // The last value of each of these is a relation.
    QN_NATIVE_BUBBLE_,
    QN_NATIVE_LINK_,
    QN_NATIVE_UNLINK_,
    QN_NATIVE_UNLINK_ALL_,
} qn_native_verb_;

#define QN_NATIVE_MOST_VALUES_ 64

typedef struct qn_native_value_ {
    const qn_native_type_ *type;
    const void *data;
    // For a type with hooks: makes the value in the world's memory, from whatever `data` is. It
    // reports its own failure.
    bool (*make)(const qn_world *world, void *to, const void *data);
} qn_native_value_;

// Makes a change, and first claims its components. On a world that queues, those claims wait in the
// queue too. A spawn writes `*entity`.
QN_API qn_status qn_native_change_(qn_world *world, qn_native_verb_ verb, qn_entity *entity,
                                   qn_entity target, const qn_native_value_ *values, size_t count);

typedef enum qn_native_role_ {
    QN_NATIVE_NOTHING_,
    QN_NATIVE_FETCH_,
    QN_NATIVE_FILTER_,
    QN_NATIVE_VIEW_,   // a further query of a system, which has `items` for its terms
    QN_NATIVE_SEARCH_, // one of a system's `searches`
} qn_native_role_;

// A piece of a query's text. In `pattern`, %t is the type, %r the relation and %v the variable.
// %a is the items parted by spaces, and %o by bars. A list of terms ends with null.
typedef struct qn_native_term_ {
    qn_native_role_ role;
    const char *pattern;
    const qn_native_type_ *type;
    const qn_native_type_ *relation;
    const char *variable;
    const struct qn_native_term_ *const *items;
} qn_native_term_;

// As qn_query_create and qn_system_add, with `text` and `query` for a further filter.
QN_API qn_query *qn_native_query_create_(qn_world *world, const qn_native_term_ *const *terms,
                                         const qn_query_desc *desc);
QN_API qn_status qn_native_system_add_(qn_world *world, const qn_native_term_ *const *terms,
                                       const qn_system_desc *desc);

// A query for one loop, which behaves as a new one. The world keeps the last few for the next time.
QN_API qn_query *qn_native_query_borrow_(qn_world *world, const qn_native_term_ *const *terms,
                                         const char *filter);
QN_API void qn_native_query_return_(qn_world *world, qn_query *query);

// An exception, on its way through the library from a callback to the call that has failed for it.
typedef struct qn_native_cause_ {
    void *thrown; // or null
    void (*release)(void *thrown);
} qn_native_cause_;

// Each is qn_fail with a cause, which it takes over. Of the parts of a system that fail with one
// message, the lowest counts. The second is for an observer, and fails the call that raised it.
QN_API qn_status qn_native_fail_(const qn_world *world, qn_status status, const char *message,
                                 qn_native_cause_ cause, uint32_t part);
QN_API void qn_native_fail_event_(qn_world *world, qn_status status, const char *message,
                                  qn_native_cause_ cause);

// Between these two, every cause is kept, and otherwise only the newest. If the first returns true,
// the second is due, and drops those that are left.
QN_API bool qn_native_await_begin_(qn_world *world);
QN_API void qn_native_await_end_(qn_world *world);

// After a step has failed. If its last error has no cause, an error that has one takes its place,
// so that another failure does not hide an exception.
QN_API void qn_native_prefer_cause_(qn_world *world);

// After a call on `world` has failed: gives its error, and hands over the cause if it has one.
QN_API qn_native_cause_ qn_native_take_failure_(const qn_world *world, qn_error *error);

// Rises with every failure of a call on this world, or in this system.
QN_API uint32_t qn_native_failures_(const qn_world *world);

// How often an observer has failed a call, since a spawn does not say. Zero on a world that queues.
QN_API uint64_t qn_native_event_failures_(const qn_world *world);

// Drops the causes that nobody awaits, before their code may be unloaded.
QN_API void qn_native_drop_causes_(qn_world *world);

// Says that a library stays loaded for as long as the world lasts, or for as long as the module in
// charge does. Without one, the second does nothing. When a library's last module is gone, the
// hooks that it gave are replaced by those of another that has the type.
QN_API qn_status qn_native_set_home_(qn_world *world, const qn_native_library_ *library);
QN_API qn_status qn_native_join_(qn_world *world, const qn_native_library_ *library);

// The world itself, which outlasts the one that a callback is handed.
QN_API qn_world *qn_native_root_(const qn_world *world);

// Whether systems other than exclusive ones are running.
QN_API bool qn_native_is_locked_(const qn_world *world);

// Whether the world is being destroyed, or has been.
QN_API bool qn_native_is_closing_(const qn_world *world);

// Writes a name that the world has not given before.
#define QN_NATIVE_NAME_SIZE_ 32
QN_API qn_status qn_native_name_observer_(qn_world *world, char name[QN_NATIVE_NAME_SIZE_]);

QN_END_DECLARATIONS

#endif
