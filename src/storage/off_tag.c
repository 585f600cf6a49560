#include "storage/off_tag.h"

#include <quoin/toggle.h>

#include <assert.h>

#define PREFIX_LENGTH (sizeof QN_OFF_TAG_PREFIX - 1)

_Static_assert(PREFIX_LENGTH + QN_MAX_TOGGLED_NAME == QN_MAX_NAME, "a tag's name must fit");

qn_off_tag_name qn_off_tag_name_of(const qn_info *info) {
    qn_off_tag_name name = {QN_OFF_TAG_PREFIX};
    assert(qn_toggle_obstacle(info) == NULL);
    memcpy(name.text + PREFIX_LENGTH, info->name, strlen(info->name) + 1);
    return name;
}

bool qn_is_off_tag_name(const char *name) {
    return strncmp(name, QN_OFF_TAG_PREFIX, PREFIX_LENGTH) == 0;
}

const char *qn_toggle_obstacle(const qn_info *info) {
    if (info->links != NULL) {
        return "is a relation";
    }
    if (info->about.is.hides) {
        return "hides entities";
    }
    if (strncmp(info->name, "Quoin", strlen("Quoin")) == 0) {
        return "is the world's own";
    }
    return strlen(info->name) > QN_MAX_TOGGLED_NAME ? "has a name of more than 55 bytes" : NULL;
}

void qn_off_tag_stamp(const qn_store *store, const qn_info *tag, qn_entity entity, uint32_t tick) {
    qn_cell cell = qn_cell_of(tag->off_tag_of, entity, qn_record_of(store, entity));
    if (cell.column == NULL) {
        return;
    }
    if (qn_is_off(tag, entity)) {
        qn_column_mark(cell.column, cell.row, tick);
    } else {
        qn_column_mark_added(cell.column, cell.row, tick);
    }
}
