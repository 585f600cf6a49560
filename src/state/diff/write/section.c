#include "state/diff/write/section.h"

void qn_diff_enter_section(qn_diff_writer *writer, size_t item) {
    if (writer->section.item != item) {
        qn_put(&writer->out, &(uint8_t){QN_CODE_END}, writer->section.item != SIZE_MAX);
        qn_put_varint(&writer->out, item);
        writer->section = (qn_section){.item = item, .slot = -1, .form = QN_FORM_WHOLE};
    }
}

void qn_diff_put_slot(qn_diff_writer *writer, qn_entity entity) {
    qn_put_varint(&writer->out, qn_zigzag(qn_entity_slot(entity) - writer->section.slot));
    writer->section.slot = qn_entity_slot(entity);
}

bool qn_diff_capture(qn_diff_writer *writer, size_t item, const void *value) {
    writer->image.length = 0;
    qn_image_capture(&writer->schema->parts[item].wire, value,
                     qn_selection_translator(writer->selection), &writer->image);
    return qn_buffer_ensure(&writer->image, 0);
}
