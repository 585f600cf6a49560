#include "scene/parse/fyaml.h"

#include <errno.h>

bool qn_fyaml_open(qn_load *load, const char *text, size_t length, qn_fyaml *library) {
    // With no stream to write to, libfyaml prints nothing.
    *library = (qn_fyaml){.errors = fy_diag_create(&(struct fy_diag_cfg){.level = FYET_ERROR})};
    if (library->errors == NULL) {
        return qn_load_fail_memory(load);
    }
    fy_diag_set_collect_errors(library->errors, true);
    // Its mode for JSON would refuse the comments and last commas that a .json scene may have.
    struct fy_parse_cfg config = {.flags = FYPCF_QUIET | FYPCF_DEFAULT_VERSION_1_2 |
                                           FYPCF_JSON_NONE | FYPCF_SLOPPY_FLOW_INDENTATION,
                                  .diag = library->errors};
    library->parser = fy_parser_create(&config);
    if (library->parser == NULL || fy_parser_set_string(library->parser, text, length) != 0) {
        return qn_load_fail_memory(load);
    }
    // Only errno tells a failed allocation from the errors that libfyaml does not describe.
    errno = 0;
    return true;
}

void qn_fyaml_close(const qn_fyaml *library) {
    fy_parser_destroy(library->parser);
    fy_diag_destroy(library->errors);
}
