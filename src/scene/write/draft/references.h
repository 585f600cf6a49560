// Spelling references, and mending those that a new key or place would change.
#ifndef QUOIN_SCENE_WRITE_DRAFT_REFERENCES_H
#define QUOIN_SCENE_WRITE_DRAFT_REFERENCES_H

#include "scene/write/state.h"

// Where a value is being written.
typedef struct qn_write_site {
    qn_write_back *w;
    uint32_t index; // whose it is
    qn_file_scope *scope;
    qn_draft_file *file;
} qn_write_site;

// Makes the draft a reference to the entity, which is null if that is dead. It fails, naming
// `subject`, on one that the file has no word for.
bool qn_write_reference(const qn_write_site *site, qn_draft *draft, qn_entity target,
                        const char *subject);

// "@name", in the load's scratch memory. Null on failure.
const char *qn_spell_binding(qn_write_back *w, const char *name);

// An entity's path of keys from the top of a scope, in the load's scratch memory. Null if the scope
// cannot reach it, and on failure.
const char *qn_path_in_scope(qn_write_back *w, uint32_t index, const qn_file_scope *scope);

// Gives the references in the files that may be edited the texts that they need from now on.
bool qn_mend_references(qn_write_back *w);

#endif
