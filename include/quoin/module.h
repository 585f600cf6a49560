// Modules: named parts of a program, each of which is replaced or removed as a whole.
//
// A module owns the systems, sets, observers and modules that are added while it is in charge: in
// its `define`, in its own exclusive systems and observers, and in the calls that those defer.
// None of these calls is for systems other than exclusive ones.
#ifndef QUOIN_MODULE_H
#define QUOIN_MODULE_H

#include "base.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_MODULE_DEPTH 32 // modules within modules

typedef struct qn_module_desc {
    const char *name;                                    // any text but the empty one
    qn_status (*define)(qn_world *world, void *context); // called once, before the call returns
    void *context;
    // Once the module and all that it owned are gone; not if defining it fails.
    void (*release)(void *context);

    // The first failure in one of its systems or observers switches it off, with the modules
    // within it. The error handler is told, but the step does not fail.
    bool contained;
    // Hears that it was switched off by a failure. It must not call into the world.
    void (*on_failure)(const char *message, void *context);
} qn_module_desc;

// Defines a module, or replaces the one of that name. While `define` runs, all that the old one
// owns is set aside, so its names are free and its observers are silent. If `define` succeeds, that
// is removed, and the new systems and observers have its place in the order. If not, the systems,
// sets, observers and modules are as before the call, whoever owned them, and its status is
// returned. What it did to entities and components stays, and so does what it switched on or off.
QN_API qn_status qn_module_define(qn_world *world, const qn_module_desc *desc);

// Removes a module with all that it owns.
QN_API qn_status qn_module_remove(qn_world *world, const char *name);

// While a module is off, its systems and observers are not called, nor those of the modules within
// it. Switching it on forgets its failure.
QN_API qn_status qn_module_enable(qn_world *world, const char *name, bool enabled);

// Switches a module off for a failure that only the caller knows of, and calls its `on_failure`.
// The error handler is not told. Nothing happens to one that has failed already.
QN_API qn_status qn_module_fail(qn_world *world, const char *name, const char *message);

// Calls `call` with the module in charge, and returns its status. A null `name` is for none.
QN_API qn_status qn_module_call(qn_world *world, const char *name,
                                qn_status (*call)(qn_world *world, void *context), void *context);

// Something else for a module to own, such as a loaded level.
typedef struct qn_possession {
    const char *key; // optional; for qn_module_keep
    void *thing;
    // When the module is removed or replaced, when this definition fails, or when the world is
    // destroyed; the newest first. Not if qn_module_own fails.
    void (*clean_up)(qn_world *world, void *thing);
} qn_possession;

// Gives it to the module that is in charge. It fails if there is none.
QN_API qn_status qn_module_own(qn_world *world, const qn_possession *possession);

// In `define`: takes over the oldest thing of that key that the old definition has left, which is
// then not cleaned up whether the new one succeeds or fails. Null if there is none, which is no
// failure, and on failure.
QN_API void *qn_module_keep(qn_world *world, const char *key);

// Its texts last until the module next changes.
typedef struct qn_module_info {
    const char *name;
    const char *parent; // the module that owns it, or null
    void *context;
    bool enabled;
    bool contained;
    const char *failure; // the message for which it was switched off, or null
} qn_module_info;

// The modules in the order defined; false past the last.
QN_API bool qn_module_at(const qn_world *world, size_t index, qn_module_info *info);

// The module of that name, and the one that is in charge. False if there is none, which is no
// failure.
QN_API bool qn_module_find(const qn_world *world, const char *name, qn_module_info *info);
QN_API bool qn_module_current(const qn_world *world, qn_module_info *info);

// The name of the module that owns a system or set, or an observer. Null if none does, or if there
// is no such thing, which is no failure.
QN_API const char *qn_module_of_system(const qn_world *world, const char *system);
QN_API const char *qn_module_of_observer(const qn_world *world, const char *observer);

QN_END_DECLARATIONS

#endif
