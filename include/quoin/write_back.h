// Writing a world's edits back into the text of a scene's files. Link with quoin-scene.
//
// A scene's changes are what differs between the world and what its files said when they were last
// applied. docs/guides/write-back.md is the guide.
#ifndef QUOIN_WRITE_BACK_H
#define QUOIN_WRITE_BACK_H

#include "save.h"
#include "scene.h"

QN_BEGIN_DECLARATIONS

// Zero chooses every change, and writes only the scene's top file.
typedef struct qn_write_back_desc {
    // Unless null, only the changes of these, even if there are none. They may have been despawned.
    const qn_entity *entities;
    size_t entity_count;
    // For components, relations and resources. A move or a new order is a change of ChildOf. Beside
    // an `allow` list, an entity is added or dropped only if `entities` has it.
    qn_scene_save_filter components;
    // Write the changes of a nested file's entities into that file, and so for all its uses.
    bool nested;
    // Take every entity and resource of the world as adopted, except the host, the entities above
    // it, those that are bound, other scenes' own, and the resources QuoinClock and QuoinRandom.
    bool adopt_all;
} qn_write_back_desc;

// Writes the chosen changes into the files' own text, and leaves every other byte. `desc` may be
// null. If a file has been edited since it was applied, the two edits are merged, and the file's is
// applied to the world as by a reload. Without changes, no file is read or written.
//
// It does all of that or nothing. It fails with QN_ERROR_CONFLICT if the file and the world have
// changed the same field, and with QN_ERROR_INVALID on what a file cannot express. Either message
// names the entity and the field. Where changes are queued, so is this call.
QN_API qn_status qn_scene_write_back(qn_world *world, qn_scene scene,
                                     const qn_write_back_desc *desc);

// Lists the changes that `desc`, which may be null, chooses. It reads no file, and does not see
// what is still queued. A spawn stands for an adopted entity with all that it has, and a link of
// ChildOf for a move. `visit` may read the world; any result but QN_OK ends the call, which returns
// it. Not for systems other than exclusive ones.
QN_API qn_status qn_scene_changes(qn_world *world, qn_scene scene, const qn_write_back_desc *desc,
                                  qn_status (*visit)(const qn_scene_change *change, void *context),
                                  void *context);

// What a write-back would do to one file. The texts are UTF-8 without a byte order mark, whatever
// the file's encoding. They end in a zero byte, and last until the callback returns.
typedef struct qn_scene_file_edit {
    const char *path;
    const char *before;
    const char *after;
    const char *diff; // between the two, in the unified format
} qn_scene_file_edit;

// Shows each file that qn_scene_write_back would change, or fails as that would on their content.
// It changes nothing. `visit` is as above. Not for systems other than exclusive ones.
QN_API qn_status qn_scene_preview(qn_world *world, qn_scene scene, const qn_write_back_desc *desc,
                                  qn_status (*visit)(const qn_scene_file_edit *edit, void *context),
                                  void *context);

// Hands an entity over to the scene: the next write-back adds it to the file, with all that is then
// below it. One without a parent becomes a child of the scene's host, if there is one. Adopting a
// resource's entity adds that resource. Where changes are queued, so is this call.
QN_API qn_status qn_scene_adopt(qn_world *world, qn_scene scene, qn_entity entity);

// Gives a live entity of the scene what the files say of one component or relation, or with the
// null component of all: all of that or nothing. What they do not list is removed. It reads no
// file. For an adopted entity that is not saved yet, the null component ends the adoption. Where
// changes are queued, so is this call.
QN_API qn_status qn_scene_revert(qn_world *world, qn_scene scene, qn_entity entity,
                                 qn_component component);

QN_END_DECLARATIONS

#endif
