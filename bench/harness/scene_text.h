// The scene of scene_load: a tree of named nodes, each with a Position and a Velocity.
#ifndef BENCH_SCENE_TEXT_H
#define BENCH_SCENE_TEXT_H

#include "data.h"

// The caller frees the text.
char *make_scene_yaml(size_t count);
char *make_scene_json(size_t count); // in flecs' format

// The same scene in files. The top one has three levels of the tree, and each of the 100 nodes on
// the last of those has what is below it in the file `n<i>.yaml`.
enum {
    FIRST_MOUNT = 1 + TREE_WIDTH,
    MOUNT_COUNT = TREE_WIDTH * TREE_WIDTH,
};
char *make_top_yaml(size_t count);
char *make_nested_yaml(size_t count, size_t mount);

// Node i is named `n<i>`, and each field is a whole number and a half. A node's checksum is i plus
// those whole numbers, which a bare parser can find too without converting floats.
uint64_t scene_node_checksum(const char *name, const Position *position, const Velocity *velocity);

#endif
