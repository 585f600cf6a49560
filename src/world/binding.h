// Calls for the binding of a script language.
#ifndef QUOIN_WORLD_BINDING_H
#define QUOIN_WORLD_BINDING_H

#include <quoin/component.h>

// Sets that do not wait for the queue. Each does what the plain call does, with one difference.
// Between qn_defer_begin and qn_defer_end, and in an observer, a value that is there already is
// overwritten at once, as through qn_get_mut. So a later read sees it, and a later write stands.
// Nothing moves, but pointers to the old value's strings and lists end.
//
// Set observers are called in the set's turn in the queue, and see the value as it is then. If a
// change that was queued earlier removes or replaces the value, it is set again in that turn, to
// what it was when the queue began to be applied.
//
// All else is queued as usual: a set that adds, one through the world of a loop or a system, and
// one that hands over a value with no `copy` hook.
QN_API qn_status qn_set_through_id(qn_world *world, qn_entity entity, qn_component component,
                                   size_t size, const void *data);
QN_API qn_status qn_set_resource_through_id(qn_world *world, qn_component component, size_t size,
                                            const void *data);
QN_API qn_status qn_link_through_id(qn_world *world, qn_entity source, qn_component relation,
                                    qn_entity target, size_t size, const void *data);

// The same three for a value of which a script has named only some fields. `given` has a byte for
// each of the value's, which is not zero within those fields; null stands for all of them. The rest
// of `data` must be the value that is there now, or else the defaults.
//
// Only a set that has to wait differs. If a value is there in its turn, as after a spawn or a set
// that was queued earlier, the other fields of that stay. A value with no `copy` hook is set whole,
// and so is any in a shard.
QN_API qn_status qn_set_fields_id(qn_world *world, qn_entity entity, qn_component component,
                                  size_t size, const void *data, const uint8_t *given);
QN_API qn_status qn_set_resource_fields_id(qn_world *world, qn_component component, size_t size,
                                           const void *data, const uint8_t *given);
QN_API qn_status qn_link_fields_id(qn_world *world, qn_entity source, qn_component relation,
                                   qn_entity target, size_t size, const void *data,
                                   const uint8_t *given);

// As qn_defer_end, but it drops all that is queued, and so moves no row. What was written at once
// stays, and no observer hears of it. Only for the outermost qn_defer_begin, and not for observers.
QN_API qn_status qn_defer_cancel(qn_world *world);

// Due before a write through a pointer that was asked for only to read, by a binding that marks the
// value afterwards. It shows the value to the history, if that is recording.
QN_API qn_status qn_prepare_write_id(qn_world *world, qn_entity entity, qn_component component);

// Calls the set observers of a value that was written in place, as one with no `copy` hook has to
// be. `target` is null but for a link's data. It is queued like a set, and does nothing if the
// value is not there in its turn. Fails if the entity is dead or the component unknown.
QN_API qn_status qn_announce_set_id(qn_world *world, qn_entity entity, qn_component component,
                                    qn_entity target);

// Marks as changed `count` values that lie in a row, from the one of `first` on, as those of a
// batch do. It is for writes that were made after a reader may have seen the batch's own marks.
// Refused while the history records, since it is too late to show it the values from before.
QN_API qn_status qn_column_mark_id(qn_world *world, qn_entity first, qn_component component,
                                   size_t count);

typedef struct qn_detached_block {
    void *memory; // null for a tag
    size_t size;
} qn_detached_block;

// Moves the array that holds the entity's value to new memory, and hands over the old, with the
// bytes that it had. So a language that cannot take a pointer back can let that point at a copy.
// Free the block with the world's allocator, before or after the world's end. The strings and lists
// in it stay the world's.
//
// It acts at once and is no change to any reader, but ends pointers and runs as a change of
// structure does. Refused for a type with a `move` hook. Not for observers, or for systems other
// than exclusive ones.
QN_API qn_status qn_column_detach_id(qn_world *world, qn_entity entity, qn_component component,
                                     qn_detached_block *block);

// How many bytes the world has ever asked of its allocator. A resize counts whole, and so does the
// memory that a checkpoint takes over from a freed one. The rise across a call that makes an object
// tells a garbage collector roughly what that weighs. Never fails. Not for systems other than
// exclusive ones.
QN_API uint64_t qn_memory_requested(const qn_world *world);

// Makes every allocation fail that would take qn_memory_requested past `ceiling`; zero lifts it.
// Returns the ceiling from before. Never fails. Not for systems other than exclusive ones.
QN_API uint64_t qn_memory_set_ceiling(qn_world *world, uint64_t ceiling);

// Makes qn_last_error say that nothing has failed, for failures that a script has dealt with.
QN_API void qn_forget_last_error(qn_world *world);

#endif
