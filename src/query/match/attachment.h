// What a later layer makes for a query, such as an update, and what is destroyed along with it.
#ifndef QUOIN_QUERY_MATCH_ATTACHMENT_H
#define QUOIN_QUERY_MATCH_ATTACHMENT_H

#include "base/compiler.h"

// The first member of its owner.
typedef struct qn_attachment {
    struct qn_attachment *next;
    struct qn_attachment **link;                       // what points at it
    void (*destroy)(struct qn_attachment *attachment); // which must detach it
} qn_attachment;

QN_INLINE void qn_attach(qn_attachment **list, qn_attachment *attachment,
                         void (*destroy)(qn_attachment *attachment)) {
    *attachment = (qn_attachment){.next = *list, .link = list, .destroy = destroy};
    if (attachment->next != NULL) {
        attachment->next->link = &attachment->next;
    }
    *list = attachment;
}

QN_INLINE void qn_detach(qn_attachment *attachment) {
    *attachment->link = attachment->next;
    if (attachment->next != NULL) {
        attachment->next->link = attachment->link;
    }
}

#endif
