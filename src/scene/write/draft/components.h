// Choosing the files that a component's change goes into, and writing it there.
#ifndef QUOIN_SCENE_WRITE_DRAFT_COMPONENTS_H
#define QUOIN_SCENE_WRITE_DRAFT_COMPONENTS_H

#include "scene/write/draft/references.h"

// A key of an entity, or of the resources, in one file.
typedef struct qn_key_site {
    qn_write_site site;
    qn_draft *body;  // open; null after a failure
    const char *key; // the component's name, or the former one that the file uses
    bool overrides;  // an inner file gives the key too
} qn_key_site;

// Where to write a name or a list of links, which override as a whole: the outermost place that has
// the key, if it may be edited.
qn_key_site qn_open_whole_key(qn_write_back *w, uint32_t index, const qn_component_info *info);

// How the site's file describes a type, or null.
const qn_type *qn_written_type(const qn_write_site *site, const qn_component_info *info);

// Fails on a type that no file can hold.
bool qn_check_writable(qn_write_back *w, uint32_t index, const qn_component_info *info);

// Adds, changes or removes a component of an entity, or with QN_NO_INDEX a resource.
void qn_write_component(qn_write_back *w, uint32_t index, const qn_component_info *info);

#endif
