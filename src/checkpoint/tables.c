#include "checkpoint/tables.h"
#include "checkpoint/history.h"

static bool is_needed(const qn_history *history, const qn_sheet *sheet, uint32_t index) {
    if (sheet->kind != QN_SHEET_TABLE || sheet->table->count > 0 || sheet->touched->rows > 0) {
        return true;
    }
    for (const qn_checkpoint *each = history->newest; each != NULL; each = each->older) {
        if (index < each->sheet_count && each->sheets[index].count > 0) {
            return true;
        }
    }
    return false;
}

void qn_history_release_tables(qn_core *core) {
    qn_history *history = core->history;
    if (history == NULL || history->newest == NULL) {
        return;
    }
    qn_mirror *mirror = &history->mirror;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < mirror->sheets.count; i++) {
        qn_sheet *sheet = mirror->sheets.items[i];
        bool needed = is_needed(history, sheet, i);

        // Each checkpoint's list goes by the mirror's, and closes the same gaps.
        for (qn_checkpoint *each = history->newest; each != NULL; each = each->older) {
            if (needed && i < each->sheet_count) {
                each->sheets[kept] = each->sheets[i];
            }
            if (i + 1 == each->sheet_count) {
                each->sheet_count = kept + needed;
            }
        }
        if (needed) {
            mirror->sheets.items[kept++] = sheet;
        } else {
            qn_sheet_free(&core->store, sheet);
        }
    }
    mirror->sheets.count = kept;
}

static void renumber_block(const qn_block *block, const uint32_t *numbers) {
    if (block == NULL || block->strip->sheet->kind != QN_SHEET_RECORDS) {
        return;
    }
    qn_record_ *records = (qn_record_ *)block->data;
    for (uint32_t row = 0; row < block->rows; row++) {
        records[row].table = numbers[records[row].table];
    }
}

// A block is either on the mirror's shelf or in one checkpoint's list, so each is met once.
void qn_history_renumber_tables(qn_core *core, const uint32_t *numbers) {
    const qn_history *history = core->history;
    if (history == NULL || history->newest == NULL) {
        return;
    }
    const qn_strip *records = history->mirror.sheets.items[0]->strips;
    for (uint32_t i = 0; i < records->shelves.capacity; i++) {
        renumber_block(records->shelves.items[i].kept, numbers);
    }
    for (const qn_checkpoint *each = history->newest; each != NULL; each = each->older) {
        for (const qn_block *block = each->blocks; block != NULL; block = block->next) {
            renumber_block(block, numbers);
        }
    }
}
