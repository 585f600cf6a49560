#include "scene/write/files.h"
#include "scene/file/paths.h"
#include "scene/file/read.h"
#include "scene/file/same_file.h"
#include "scene/gltf/file.h"
#include "scene/parse/yaml.h"
#include "scene/resolve/document.h"
#include "scene/text/render.h"
#include "sdk/file/replace.h"

static bool looks_like_json(const qn_draft_file *draft) {
    const qn_layout_node *root = &draft->layout;
    return root->form == QN_LAYOUT_MAP && !root->indented && !root->has_anchors &&
           root->count > 0 && draft->source.text[qn_layout_key(root, 0)->start] == '"';
}

bool qn_files_parse(qn_load *load, qn_edited_files *files, const char *name, qn_source *source,
                    qn_doc_node *root) {
    if (qn_gltf_detect(name, source)) {
        return qn_document_parse(load, source, root, NULL);
    }
    qn_edited_file *file = QN_SCRATCH(load, qn_edited_file, 1);
    if (file == NULL || !qn_load_push(load, &files->list, file)) {
        return false;
    }
    *file = (qn_edited_file){
        .name = name,
        .bytes = *source,
        .draft = {.load = load, .source = {.text = source->text, .length = source->length}}};
    *source = (qn_source){0};
    *root = (qn_doc_node){.as.text = "", .place = {1, 1}, .kind = QN_DOC_NULL};
    qn_draft_file *draft = &file->draft;
    if (!qn_dictionary_set(load, &files->by_name, name, file) ||
        !qn_yaml_parse_with_layout(load, &draft->source, root, &draft->layout)) {
        return false;
    }
    draft->root.source = &draft->layout;
    draft->json = (qn_path_has_extension(name, ".json") && !draft->layout.indented &&
                   !draft->layout.has_anchors) ||
                  looks_like_json(draft);
    return true;
}

static void add_unit(qn_load *load, qn_char_list *bytes, uint32_t unit, bool big_endian) {
    char *to = QN_EXTEND(load, bytes, 2);
    if (to != NULL) {
        to[big_endian ? 0 : 1] = (char)(unit >> 8);
        to[big_endian ? 1 : 0] = (char)(unit & 0xFF);
    }
}

static void add_utf16(qn_load *load, qn_char_list *bytes, const char *text, size_t length,
                      bool big_endian) {
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        const size_t taken = qn_text_decode(text + at, length - at, &code);
        assert(taken > 0);
        at += taken;
        if (code > 0xFFFF) {
            add_unit(load, bytes, 0xD800 + ((code - 0x10000) >> 10), big_endian);
            code = 0xDC00 + (code & 0x3FF);
        }
        add_unit(load, bytes, code, big_endian);
    }
}

// The decoded text lies behind the byte order marks, in the bytes or in their conversion.
static bool encode(qn_load *load, qn_edited_file *file) {
    const qn_source *decoded = &file->draft.source;
    if (decoded->owned != NULL) {
        const bool big_endian = qn_source_is_big_endian(&file->bytes);
        add_utf16(load, &file->new_bytes, decoded->owned, (size_t)(decoded->text - decoded->owned),
                  big_endian);
        add_utf16(load, &file->new_bytes, file->text.items, file->text.count, big_endian);
        return !load->stopped;
    }
    const size_t marks = (size_t)(decoded->text - file->bytes.text);
    char *to = QN_EXTEND(load, &file->new_bytes, marks + file->text.count);
    if (to != NULL) {
        memcpy(to, file->bytes.text, marks);
        memcpy(to + marks, file->text.items, file->text.count);
    }
    return to != NULL;
}

bool qn_files_render(qn_load *load, qn_edited_files *files) {
    for (uint32_t i = 0; i < files->list.count; i++) {
        qn_edited_file *file = files->list.items[i];
        const qn_source *old = &file->draft.source;
        if (file->draft.root.kind == QN_DRAFT_KEPT && file->draft.respellings.count == 0) {
            continue;
        }
        load->name = file->name;
        if (!qn_draft_render(&file->draft, &file->text)) {
            return false;
        }
        file->is_edited = file->text.count != old->length ||
                          memcmp(file->text.items, old->text, old->length) != 0;
        if (file->is_edited && !encode(load, file)) {
            return false;
        }
    }
    load->name = load->top_name;
    return true;
}

bool qn_files_lend(const qn_edited_files *files, const char *name, qn_source *source) {
    const qn_edited_file *file = qn_dictionary_get(&files->by_name, name);
    if (file == NULL) {
        return false;
    }
    if (file->is_edited) {
        *source = (qn_source){.text = file->new_bytes.items, .length = file->new_bytes.count};
    } else {
        *source = (qn_source){.text = file->bytes.text, .length = file->bytes.length};
    }
    return true;
}

static bool fail_writing(qn_load *load, const qn_edited_file *file, const char *cause) {
    load->name = file->name;
    return qn_load_fail(load, QN_NOWHERE, QN_ERROR_IO, "cannot write the file: %s", cause);
}

static bool is_as_read(qn_load *load, const qn_edited_file *file) {
    qn_source now;
    load->name = file->name;
    bool same = qn_source_open(load, &(qn_scene_desc){.path = file->name}, QN_NOWHERE, &now);
    if (same &&
        (now.length != file->bytes.length || memcmp(now.text, file->bytes.text, now.length) != 0)) {
        same = qn_load_fail(load, QN_NOWHERE, QN_ERROR_CONFLICT,
                            "the file was changed during the save; save again");
    }
    qn_source_free(load->world, &now);
    return same;
}

typedef struct pending_file {
    qn_edited_file *file;
    qn_staged_file staged;
} pending_file;

// Returns how many are staged.
static uint32_t stage(qn_load *load, const qn_edited_files *files, pending_file *pending) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < files->list.count; i++) {
        qn_edited_file *file = files->list.items[i];
        if (!file->is_edited) {
            continue;
        }
        // Through a symbolic link, a scene may nest one file under two names.
        for (uint32_t j = 0; j < count; j++) {
            if (qn_is_same_file(pending[j].file->name, file->name)) {
                fail_writing(load, file, "it has other edits under another name");
                return count;
            }
        }
        pending[count].file = file;
        const char *cause = qn_file_stage(&pending[count].staged, file->name, file->new_bytes.items,
                                          file->new_bytes.count);
        if (cause != NULL) {
            fail_writing(load, file, cause);
            break;
        }
        count++;
    }
    return count;
}

void qn_files_restore(qn_load *load, const qn_edited_files *files) {
    for (uint32_t i = 0; i < files->list.count; i++) {
        qn_edited_file *file = files->list.items[i];
        if (!file->is_replaced) {
            continue;
        }
        const char *cause = qn_file_replace(file->name, file->bytes.text, file->bytes.length);
        file->is_replaced = cause != NULL;
        if (cause != NULL) {
            load->name = file->name;
            qn_load_fail(load, QN_NOWHERE, QN_ERROR_IO, "this file keeps its new text: %s", cause);
        }
    }
}

bool qn_files_replace(qn_load *load, const qn_edited_files *files) {
    size_t edited = 0;
    for (uint32_t i = 0; i < files->list.count; i++) {
        edited += files->list.items[i]->is_edited;
    }
    pending_file *pending = QN_SCRATCH(load, pending_file, edited);
    if (pending == NULL) {
        return false;
    }
    const uint32_t count = stage(load, files, pending);
    bool sound = count == edited;
    for (uint32_t i = 0; i < count; i++) {
        sound = sound && is_as_read(load, pending[i].file);
    }
    // The top file goes last, as it may rely on what the others gain.
    for (uint32_t i = count; i-- > 0;) {
        if (!sound) {
            qn_file_discard(&pending[i].staged);
            continue;
        }
        const char *cause = qn_file_commit(&pending[i].staged);
        pending[i].file->is_replaced = cause == NULL;
        sound = cause == NULL || fail_writing(load, pending[i].file, cause);
    }
    if (!sound) {
        qn_files_restore(load, files);
    }
    load->name = load->top_name;
    return sound;
}

void qn_files_free(const qn_world *world, qn_edited_files *files) {
    const qn_heap *heap = qn_world_heap(world);
    for (uint32_t i = 0; i < files->list.count; i++) {
        qn_edited_file *file = files->list.items[i];
        qn_draft_file_free(&file->draft);
        qn_source_free(world, &file->bytes);
        qn_heap_free(heap, file->text.items);
        qn_heap_free(heap, file->new_bytes.items);
    }
    qn_heap_free(heap, files->list.items);
    qn_dictionary_free(heap, &files->by_name);
}
