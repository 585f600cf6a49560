// Writing values, references and links. Every saved field is written, so that what loads does not
// depend on the reader's defaults.
#ifndef QUOIN_SCENE_SAVE_VALUES_H
#define QUOIN_SCENE_SAVE_VALUES_H

#include "scene/save/saver.h"

// Also a bool, or an enum's value that has no name.
void qn_emit_number(qn_emitter *out, const qn_type *type, const void *value);

void qn_saver_write_value(qn_saver *saver, const qn_type *type, const void *value);

void qn_saver_write_links(qn_saver *saver, qn_entity source, const qn_component_info *relation);

#endif
