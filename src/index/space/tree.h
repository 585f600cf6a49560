// A tree of boxes around a fixed set of points, each of which is cut in two by its points' median.
//
// Its size and depth follow the number of points, however they lie. Its shape may depend on the
// order in which they came, so searches put what they find into an order of their own.
#ifndef QUOIN_INDEX_SPACE_TREE_H
#define QUOIN_INDEX_SPACE_TREE_H

#include "base/heap.h"
#include "index/space/geometry.h"

enum {
    QN_TREE_LEAF = 32, // the most points in one
    QN_TREE_DEPTH = 128
};

typedef struct qn_tree_node {
    qn_box box;
    uint32_t first; // of its points
    uint32_t count;
    uint32_t second;     // child; the first is the next node, and a leaf has zero here
    uint32_t least_slot; // of its points
} qn_tree_node;

typedef struct qn_tree {
    QN_VECTOR(qn_point) points;
    QN_VECTOR(qn_tree_node) nodes; // the root first; none without points
} qn_tree;

// Reorders its points and makes its nodes. False if memory runs out.
bool qn_tree_build(const qn_heap *heap, qn_tree *tree);
void qn_tree_free(const qn_heap *heap, qn_tree *tree);

#endif
