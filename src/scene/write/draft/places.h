// Finding where an entity stands in the draft of a file, and making a place for one that has none.
#ifndef QUOIN_SCENE_WRITE_DRAFT_PLACES_H
#define QUOIN_SCENE_WRITE_DRAFT_PLACES_H

#include "scene/write/state.h"

qn_file_scope *qn_top_scope(const qn_write_back *w);

// Null for a model.
qn_draft_file *qn_file_of(const qn_write_back *w, const qn_file_scope *scope);

// The first layer of an entity that the files list, or QN_NO_INDEX for any other.
uint32_t qn_first_layer(qn_write_back *w, uint32_t index);

// The use of a file that brings such an entity in.
qn_file_scope *qn_home_scope(qn_write_back *w, uint32_t index);

// Whether a scope is another one, or nests it.
bool qn_scope_encloses(const qn_file_scope *outer, const qn_file_scope *inner);

// The entity that a scope is nested in, as one of the write-back's; QN_NO_INDEX for the top.
uint32_t qn_scope_mount(const qn_write_back *w, const qn_file_scope *scope);

// The innermost scope at or around this one that the write-back may edit.
qn_file_scope *qn_editable_scope(const qn_write_back *w, qn_file_scope *scope);

// All that follow give null once the load has stopped.

// A section of the scope's file, as an open map. It is added if it is missing.
qn_draft *qn_open_section(qn_write_back *w, const qn_file_scope *scope, const char *name);

// The entry that a layer was read from, even if it has been moved or removed since.
qn_draft_entry *qn_entry_of_layer(qn_write_back *w, uint32_t layer);

// The entity's entry in the scope's file. If it has none, it gets one under its holder.
qn_draft_entry *qn_entry_in(qn_write_back *w, uint32_t index, qn_file_scope *scope);

// Moves that entry under the holder that the entity has now.
qn_draft_entry *qn_move_entry(qn_write_back *w, uint32_t index, qn_file_scope *scope);

// The map of an entity's components, opened.
qn_draft *qn_open_body(qn_write_back *w, qn_draft_file *file, qn_draft_entry *entry);

// Takes an emptied `children` out of the bodies that were opened, and keeps one last that was so.
void qn_tidy_bodies(qn_write_back *w);

#endif
