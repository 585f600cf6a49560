// Parsing YAML, and with it JSON, into a tree.
#ifndef QUOIN_SCENE_PARSE_YAML_H
#define QUOIN_SCENE_PARSE_YAML_H

#include "scene/file/source.h"
#include "scene/parse/layout.h"
#include "scene/parse/node.h"

// Where a text first has what leaves no trace in the tree. Nowhere if it has none.
typedef struct qn_yaml_trivia {
    qn_place comment;
    qn_place anchor;
} qn_yaml_trivia;

// Reads the source's one document into `root`, which starts as a null node and stays one if the
// source is empty. It goes on past problems that leave the tree usable, such as a repeated key.
// `trivia` is null, or starts as zero.
bool qn_yaml_parse(qn_load *load, qn_source *source, qn_doc_node *root, qn_yaml_trivia *trivia);

// The same, and gives the document's layout too. That of a source without one is empty, and stands
// at the end.
bool qn_yaml_parse_with_layout(qn_load *load, qn_source *source, qn_doc_node *root,
                               qn_layout_node *layout);

#endif
