// Bevy's spelling of a query: Query<(&mut Health, Option<&Armor>), Or<(With<A>, Changed<B>)>>.
#ifndef QUOIN_QUERY_SYNTAX_PARSE_BEVY_H
#define QUOIN_QUERY_SYNTAX_PARSE_BEVY_H

#include "query/syntax/parser.h"

// After `Query<`.
bool qn_parse_bevy(qn_parser *p);

#endif
