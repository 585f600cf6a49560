#include "scene/resolve/document.h"
#include "scene/gltf/convert.h"
#include "scene/gltf/file.h"

bool qn_document_parse(qn_load *load, qn_source *source, qn_doc_node *root,
                       qn_yaml_trivia *trivia) {
    *root = (qn_doc_node){.as.text = "", .place = {1, 1}, .kind = QN_DOC_NULL};
    if (qn_gltf_detect(load->name, source)) {
        return qn_gltf_parse(load, source, root);
    }
    return qn_yaml_parse(load, source, root, trivia);
}
