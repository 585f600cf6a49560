// Reading one relation's links, and checking them by the rules that it has now.
#ifndef QUOIN_STATE_SNAPSHOT_READ_LINKS_H
#define QUOIN_STATE_SNAPSHOT_READ_LINKS_H

#include "state/snapshot/read/reader.h"

bool qn_read_links(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch);

#endif
