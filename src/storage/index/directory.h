// Directories: the arrays by table through which a component's column is found in one step.
//
// A directory has an entry for every table of the world, so not every component can have one. A
// component gets one when its columns and rows outweigh it, or while the world has few. Any other
// is found by a search of the table's columns, and its inlined calls go to the library. So whether
// a component has a directory decides speed alone, and one can be dropped at any time.
#ifndef QUOIN_STORAGE_INDEX_DIRECTORY_H
#define QUOIN_STORAGE_INDEX_DIRECTORY_H

#include "storage/layout/store.h"

// What a column adds to its component's weight, on top of one for each row that it has room for.
#define QN_COLUMN_WEIGHT 16

// Gives a component a directory, if it is due one with `more` on top of its weight.
bool qn_directory_offer(qn_store *store, qn_info *info, size_t more);
void qn_directory_drop(qn_store *store, qn_info *info);

// Enters a table's column in its component's directory, if that has one.
void qn_directory_enter(qn_column *column);

// Forgets all of a component's columns and edges, so that they can be entered anew.
void qn_directory_clear(qn_info *info);

// Makes room for so many tables, and decides anew which components have a directory.
bool qn_directories_resize(qn_store *store, uint32_t size);

#endif
