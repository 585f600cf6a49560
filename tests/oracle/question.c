#include "question.h"

#include <stdio.h>
#include <string.h>

enum {
    THIS = 0
};

// Entities are numbered. Number n is the row `en` in SQL, and if it is a variable, `@vn` in Quoin.
typedef struct writer {
    question *asked;
    random_source *random;
    int entity_count;
    int variables_left;
    int negations[MAX_ENTITIES]; // around each variable as a whole
} writer;

// Where a term stands.
typedef struct scope {
    int subject; // the entity that a bare term speaks of
    int variables[MAX_VARIABLES + 1];
    int variable_count; // those that can be named here, with @this
    int depth;          // how much further terms may nest
    int negations;      // around it
    bool braced;
} scope;

typedef struct short_text {
    char text[320];
} short_text;

typedef enum distance {
    ONE_LINK,
    SOME_LINKS, // Relation+
    ANY_LINKS,  // Relation*
} distance;

typedef struct route {
    const char *relation;
    distance distance;
} route;

static const char *const distance_signs[] = {"", "+", "*"};
static const char *const operators[] = {"==", "!=", "<", "<=", ">", ">="};

void phrase_add(phrase *words, const char *format, ...) {
    size_t room = sizeof words->text - words->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(words->text + words->length, room, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, room - 1);
    words->length += (size_t)length;
}

QN_PRINTF(1, 2) static short_text spell(const char *format, ...) {
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, sizeof result.text - 1);
    return result;
}

#define QUOIN(w, ...) phrase_add(&(w)->asked->quoin, __VA_ARGS__)
#define SQL(w, ...) phrase_add(&(w)->asked->sql, __VA_ARGS__)

static void say(writer *w, const char *quoin, const char *sql) {
    QUOIN(w, "%s", quoin);
    SQL(w, "%s", sql);
}

static int below(writer *w, int limit) {
    return random_below(w->random, limit);
}

static bool one_in(writer *w, int times) {
    return random_one_in(w->random, times);
}

static void note(writer *w, question_feature feature) {
    w->asked->uses[feature] = true;
}

static short_text name_of(int variable) {
    return variable == THIS ? spell("@this") : spell("@v%d", variable);
}

static int pick_variable(writer *w, scope at) {
    return at.variables[below(w, at.variable_count)];
}

static const char *pick_operator(writer *w) {
    return operators[below(w, (int)COUNT_OF(operators))];
}

static const twin_relation *pick_relation(writer *w) {
    const twin_relation *relation = &twin_relations[below(w, RELATION_COUNT + 2) % RELATION_COUNT];
    if (relation->is.symmetric) {
        note(w, USES_SYMMETRIC);
    }
    return relation;
}

static const char *pick_relation_with_one_target(writer *w) {
    static const char *const names[] = {"IsA", "IsA", "ChildOf", "Follows", "Married"};
    return names[below(w, (int)COUNT_OF(names))];
}

static route pick_route(writer *w) {
    route way = {pick_relation(w)->name, ONE_LINK};
    note(w, USES_LINK);
    if (one_in(w, 4)) {
        way.distance = SOME_LINKS;
        note(w, USES_TRANSITIVE);
    } else if (one_in(w, 5)) {
        way.distance = ANY_LINKS;
        note(w, USES_INHERITANCE);
    }
    return way;
}

// The set of the handles at one end of a route, given the entity at the other.
static short_text far_ends(route way, int entity, bool backwards) {
    short_text itself = spell(" UNION ALL SELECT e%d.id", entity);
    return spell("(SELECT %s FROM %s WHERE relation = '%s' AND %s = e%d.id%s)",
                 backwards ? "source" : "target", way.distance == ONE_LINK ? "link" : "reach",
                 way.relation, backwards ? "target" : "source", entity,
                 way.distance == ANY_LINKS ? itself.text : "");
}

// The handle of the entity whose component `Relation*:Component` reads.
static short_text holder_of(const char *relation, const char *component, const char *entity) {
    return spell("(SELECT holder FROM heir WHERE relation = '%s' AND component = '%s'"
                 " AND heir.entity = %s)",
                 relation, component, entity);
}

// Whether a search can find a row for the match, or for a variable.
static short_text is_visible(const char *row, int variable) {
    return spell("NOT ($hide%d AND %s.Disabled)", variable, row);
}

static short_text is_shown(int variable) {
    short_text row = spell("e%d", variable);
    return spell("($linked%d OR %s)", variable, is_visible(row.text, variable).text);
}

static int new_entity(writer *w) {
    assert_true(w->entity_count < MAX_ENTITIES);
    return w->entity_count++;
}

static void write_term(writer *w, scope at);

static void write_presence(writer *w, scope at) {
    static const char *const names[] = {"Enemy", "Boss", "Health", "Mana", "Position"};
    if (one_in(w, 5)) {
        route way = {pick_relation(w)->name, ONE_LINK};
        QUOIN(w, "%s", way.relation);
        SQL(w, "EXISTS %s", far_ends(way, at.subject, false).text);
        return;
    }
    const char *name = names[below(w, (int)COUNT_OF(names))];
    if (one_in(w, 10) && !(at.braced && at.subject == THIS)) {
        name = "Disabled";
        note(w, USES_HIDDEN);
        w->asked->sees_hidden[at.subject] = true;
    }
    QUOIN(w, "%s", name);
    SQL(w, "e%d.%s", at.subject, name);
}

// One side of a comparison, in SQL.
typedef struct operand {
    short_text present;
    short_text value;
} operand;

static operand operand_of(int entity, const twin_field *field) {
    return (operand){spell("e%d.%s", entity, field->component),
                     spell("e%d.%s", entity, field->name)};
}

static operand write_field(writer *w, scope at, bool may_reach) {
    const twin_field *field = &twin_fields[below(w, FIELD_COUNT + 2) % FIELD_COUNT];
    int entity = at.subject;
    if (may_reach && one_in(w, 6)) {
        note(w, USES_INHERITANCE);
        const char *relation = pick_relation_with_one_target(w);
        short_text holder = holder_of(relation, field->component, spell("e%d.id", entity).text);
        QUOIN(w, "%s*:%s.%s", relation, field->component, field->name);
        return (operand){spell("%s NOT NULL", holder.text),
                         spell("(SELECT %s FROM entity WHERE id = %s)", field->name, holder.text)};
    }
    if (may_reach && (at.variable_count > 1 || at.braced) && one_in(w, 2)) {
        entity = pick_variable(w, at);
        QUOIN(w, "%s:", name_of(entity).text);
    }
    QUOIN(w, "%s.%s", field->component, field->name);
    return operand_of(entity, field);
}

// It is false if a side is missing. With a NaN, only != holds.
static void compare_in_sql(writer *w, operand left, const char *sign, operand right) {
    SQL(w, "(%s AND %s AND coalesce(%s %s %s, %d))", left.present.text, right.present.text,
        left.value.text, sign, right.value.text, strcmp(sign, "!=") == 0);
}

static void write_comparison(writer *w, scope at) {
    note(w, USES_COMPARISON);
    operand left = write_field(w, at, one_in(w, 2));
    const char *sign = pick_operator(w);
    short_text number = one_in(w, 3) ? spell("$limit") : spell("%d", below(w, VALUES));
    QUOIN(w, " %s %s", sign, number.text);
    compare_in_sql(w, left, sign, (operand){spell("1"), number});
}

static void write_two_fields(writer *w, scope at) {
    note(w, USES_TWO_FIELDS);
    operand left = write_field(w, at, one_in(w, 2));
    const char *sign = pick_operator(w);
    QUOIN(w, " %s ", sign);
    compare_in_sql(w, left, sign, write_field(w, at, true));
}

static void write_link_data(writer *w, scope at) {
    const char *relation = one_in(w, 2) ? "Likes" : "Allied";
    const char *sign = pick_operator(w);
    int weight = below(w, VALUES);
    QUOIN(w, "%s.weight %s %d", relation, sign, weight);
    SQL(w, "EXISTS (SELECT 1 FROM link WHERE relation = '%s' AND source = e%d.id AND weight %s %d)",
        relation, at.subject, sign, weight);
}

static void write_link_to_parameter(writer *w, scope at) {
    route way = pick_route(w);
    QUOIN(w, "%s%s[$target]", way.relation, distance_signs[way.distance]);
    SQL(w, "$target IN %s", far_ends(way, at.subject, false).text);
}

// A link can lead to a disabled entity. One that must not be there shows nothing more.
static void note_target(writer *w, scope at, int variable) {
    if (variable != THIS && at.negations == w->negations[variable]) {
        w->asked->linked[variable] = true;
    }
}

static void link_to_variable(writer *w, scope at, int source, int variable) {
    note_target(w, at, variable);
    route way = pick_route(w);
    QUOIN(w, "%s%s[%s]", way.relation, distance_signs[way.distance], name_of(variable).text);
    SQL(w, "e%d.id IN %s", variable, far_ends(way, source, false).text);
}

static void write_link_to_variable(writer *w, scope at) {
    link_to_variable(w, at, at.subject, pick_variable(w, at));
}

static void write_identity(writer *w, scope at) {
    note(w, USES_IDENTITY);
    int place = below(w, at.variable_count);
    int left = at.variables[place];
    const char *sign = one_in(w, 4) ? "==" : "!=";
    if (at.variable_count == 1 || one_in(w, 5)) {
        QUOIN(w, "%s %s $target", name_of(left).text, sign);
        SQL(w, "e%d.id %s $target", left, sign);
        return;
    }
    if (one_in(w, 3)) {
        sign = pick_operator(w);
    }
    int right = at.variables[(place + 1 + below(w, at.variable_count - 1)) % at.variable_count];
    QUOIN(w, "%s %s %s", name_of(left).text, sign, name_of(right).text);
    SQL(w, "e%d.id %s e%d.id", left, sign, right);
}

// The square of the distance from a point to the row `near`.
static short_text distance_from(const char *x, const char *y) {
    return spell("gap(near.x, %s, $wrap_x) * gap(near.x, %s, $wrap_x)"
                 " + gap(near.y, %s, $wrap_y) * gap(near.y, %s, $wrap_y)",
                 x, x, y, y);
}

// The slot decides between those that are equally near.
static void nearest_in_sql(writer *w, int entity, const char *among, const char *square,
                           int count) {
    SQL(w,
        "e%d.id IN (SELECT id FROM (SELECT near.id, %s AS square FROM entity near"
        " WHERE near.placed AND %s"
        " ORDER BY square, near.id & 0xFFFFFFFF LIMIT %d))",
        entity, square, among, count);
}

static void write_near_point(writer *w, scope at) {
    bool fixed = one_in(w, 3);
    short_text x = fixed ? spell("%d", below(w, SIDE)) : spell("$x");
    short_text square = distance_from(x.text, "$y");
    int amount = below(w, 8);
    if (one_in(w, 2)) {
        note(w, USES_NEAREST);
        QUOIN(w, "nearest(Position, %d, %s, $y)", amount + 1, x.text);
        nearest_in_sql(w, at.subject, is_visible("near", THIS).text, square.text, amount + 1);
        return;
    }
    note(w, USES_WITHIN);
    QUOIN(w, "within(Position, %d, %s, $y)", amount, x.text);
    SQL(w, "e%d.id IN (SELECT id FROM entity near WHERE placed AND %s <= %d)", at.subject,
        square.text, amount * amount);
}

static void write_box(writer *w, scope at) {
    note(w, USES_INSIDE);
    int left = below(w, SIDE) - 4;
    int right = left + below(w, SIDE + 3) - 1;
    int top = SIDE / 2 + below(w, SIDE);
    QUOIN(w, "inside(Position, %d, $y, %d, %d)", left, right, top);
    SQL(w, "(e%d.placed AND spans(%d, %d, e%d.x, $wrap_x) AND spans($y, %d, e%d.y, $wrap_y))",
        at.subject, left, right, at.subject, top, at.subject);
}

// The variable is among the neighbours of `centre`, which is not its own.
static void near_entity(writer *w, int centre, int variable) {
    note(w, USES_NEIGHBOURS);
    short_text square = distance_from(spell("e%d.x", centre).text, spell("e%d.y", centre).text);
    short_text among = spell("e%d.placed AND near.id != e%d.id AND %s", centre, centre,
                             is_visible("near", variable).text);
    int amount = 1 + below(w, 3);
    if (one_in(w, 2)) {
        QUOIN(w, "nearest(Position, %d, %s)", amount, name_of(variable).text);
        nearest_in_sql(w, variable, among.text, square.text, amount);
        return;
    }
    QUOIN(w, "within(Position, %d, %s)", amount, name_of(variable).text);
    SQL(w,
        "EXISTS (SELECT 1 FROM entity near WHERE near.id = e%d.id AND near.placed"
        " AND %s AND %s <= %d)",
        variable, among.text, square.text, amount * amount);
}

static void write_near_variable(writer *w, scope at) {
    near_entity(w, at.subject, pick_variable(w, at));
}

static void write_not(writer *w, scope at) {
    note(w, USES_NOT);
    at.negations++;
    say(w, "!(", "NOT (");
    write_term(w, at);
    say(w, ")", ")");
}

static void write_or(writer *w, scope at) {
    note(w, USES_OR);
    say(w, "(", "(");
    write_term(w, at);
    say(w, " | ", " OR ");
    write_term(w, at);
    say(w, ")", ")");
}

static void write_and(writer *w, scope at) {
    say(w, "(", "(");
    write_term(w, at);
    say(w, " ", " AND ");
    write_term(w, at);
    say(w, ")", ")");
}

static void write_braces(writer *w, scope at, int subject) {
    at.subject = subject;
    at.braced = true;
    say(w, "{", "(");
    write_term(w, at);
    say(w, "}", ")");
}

static void write_link_filter(writer *w, scope at) {
    route way = pick_route(w);
    int target = new_entity(w);
    QUOIN(w, "%s%s", way.relation, distance_signs[way.distance]);
    SQL(w, "EXISTS (SELECT 1 FROM entity e%d WHERE e%d.id IN %s AND ", target, target,
        far_ends(way, at.subject, false).text);
    write_braces(w, at, target);
    SQL(w, ")");
}

static void write_variable_filter(writer *w, scope at) {
    int variable = pick_variable(w, at);
    QUOIN(w, "%s", name_of(variable).text);
    write_braces(w, at, variable);
}

static void bind_from(writer *w, scope at, int source, int variable) {
    if (one_in(w, 6)) {
        near_entity(w, source, variable);
    } else {
        link_to_variable(w, at, source, variable);
    }
}

// The variable runs over all the entities that have a tag.
static void bind_untied(writer *w, int known, int variable) {
    note(w, USES_UNTIED_BINDING);
    const char *tag = one_in(w, 2) ? "Boss" : "Enemy";
    short_text name = name_of(variable);
    QUOIN(w, "(%s{%s} %s != %s)", name.text, tag, name.text, name_of(known).text);
    SQL(w, "(e%d.%s AND e%d.id != e%d.id)", variable, tag, variable, known);
}

static void bind_by_identity(writer *w, int known, int variable) {
    note(w, USES_IDENTITY);
    short_text name = name_of(variable);
    if (one_in(w, 2)) {
        QUOIN(w, "%s == %s", name.text, name_of(known).text);
        SQL(w, "e%d.id = e%d.id", variable, known);
        return;
    }
    // Alone, the first term would be refused as a likely slip.
    QUOIN(w, "(%s == $target %s != %s)", name.text, name.text, name_of(known).text);
    SQL(w, "(e%d.id = $target AND e%d.id != e%d.id)", variable, variable, known);
}

// By a reference in either direction, or by values, which an index can look up.
static void bind_by_field(writer *w, scope at, int known, int variable) {
    note(w, USES_FIELD_BINDING);
    if (one_in(w, 2)) {
        bool backwards = one_in(w, 2);
        int source = backwards ? variable : known;
        int target = backwards ? known : variable;
        note_target(w, at, target);
        QUOIN(w, "%s:Aim.prey == %s", name_of(source).text, name_of(target).text);
        SQL(w, "e%d.prey IS e%d.id", source, target);
        return;
    }
    const twin_field *left = &twin_fields[below(w, FIELD_COUNT)];
    const twin_field *right = &twin_fields[below(w, FIELD_COUNT)];
    const char *sign = one_in(w, 2) ? "==" : pick_operator(w);
    QUOIN(w, "%s:%s.%s %s %s:%s.%s", name_of(known).text, left->component, left->name, sign,
          name_of(variable).text, right->component, right->name);
    compare_in_sql(w, operand_of(known, left), sign, operand_of(variable, right));
}

// A term that ties a new variable to an entity that is known already.
static void write_binding(writer *w, scope at, int variable) {
    int known = pick_variable(w, at);
    if (one_in(w, 7)) {
        note(w, USES_EITHER_BINDING);
        say(w, "(", "(");
        write_binding(w, at, variable);
        say(w, " | ", " OR ");
        write_binding(w, at, variable);
        say(w, ")", ")");
    } else if (one_in(w, 12)) {
        bind_untied(w, known, variable);
    } else if (one_in(w, 14)) {
        bind_by_identity(w, known, variable);
    } else if (one_in(w, 6)) {
        bind_by_field(w, at, known, variable);
    } else if (one_in(w, 4)) {
        note(w, USES_REVERSE_BINDING);
        note_target(w, at, known);
        route way = pick_route(w);
        QUOIN(w, "%s{%s%s[%s]}", name_of(variable).text, way.relation, distance_signs[way.distance],
              name_of(known).text);
        SQL(w, "e%d.id IN %s", variable, far_ends(way, known, true).text);
    } else if (known != THIS) {
        QUOIN(w, "%s{", name_of(known).text);
        bind_from(w, at, known, variable);
        QUOIN(w, "}");
    } else {
        bind_from(w, at, at.subject, variable);
    }
}

static scope with_variable(scope at, int variable) {
    at.variables[at.variable_count++] = variable;
    return at;
}

// Half of the terms that follow a binding are sure to use its variable.
static void write_use(writer *w, scope at, int variable) {
    if (one_in(w, 2)) {
        QUOIN(w, "%s", name_of(variable).text);
        write_braces(w, at, variable);
    } else {
        write_term(w, at);
    }
}

// A variable that is not fetched only has to exist. Its binding may come after its use.
static void write_existence(writer *w, scope at) {
    if (w->variables_left == 0) {
        write_presence(w, at);
        return;
    }
    note(w, at.negations > 0 ? USES_NEGATED_VARIABLE : USES_UNFETCHED_VARIABLE);
    w->variables_left--;
    int variable = new_entity(w);
    w->negations[variable] = at.negations;
    QUOIN(w, "(");
    SQL(w, "EXISTS (SELECT 1 FROM entity e%d WHERE %s AND ", variable, is_shown(variable).text);
    if (one_in(w, 4)) {
        write_use(w, with_variable(at, variable), variable);
        say(w, " ", " AND ");
        write_binding(w, at, variable);
    } else {
        write_binding(w, at, variable);
        say(w, " ", " AND ");
        write_use(w, with_variable(at, variable), variable);
    }
    say(w, ")", ")");
}

static void write_absence(writer *w, scope at) {
    at.negations++;
    say(w, "!", "NOT ");
    write_existence(w, at);
}

typedef void term_writer(writer *w, scope at);

static void write_term(writer *w, scope at) {
    static term_writer *const nesting[] = {
        write_not,       write_not,       write_or,          write_or,      write_and,
        write_existence, write_existence, write_link_filter, write_absence,
    };
    static term_writer *const joining[] = {
        write_identity,         write_identity,         write_two_fields,    write_two_fields,
        write_link_to_variable, write_link_to_variable, write_near_variable,
    };
    static term_writer *const simple[] = {
        write_presence,   write_presence,   write_presence,  write_comparison,
        write_comparison, write_comparison, write_link_data, write_link_to_parameter,
        write_near_point, write_box,
    };
    bool has_variables = at.variable_count > 1;
    if (at.depth > 0 && !one_in(w, 3)) {
        at.depth--;
        if (has_variables && one_in(w, 5)) {
            write_variable_filter(w, at);
        } else {
            nesting[below(w, (int)COUNT_OF(nesting))](w, at);
        }
    } else if (has_variables ? one_in(w, 2) : w->variables_left > 0 && one_in(w, 10)) {
        joining[below(w, (int)COUNT_OF(joining))](w, at);
    } else {
        simple[below(w, (int)COUNT_OF(simple))](w, at);
    }
}

// Fetching twice counts once, so a label that is there already is refused.
static bool add_column(writer *w, column_kind kind, const twin_field *field, const char *label,
                       const char *sql) {
    question *asked = w->asked;
    for (size_t i = 0; i < asked->column_count; i++) {
        if (strcmp(asked->columns[i].label, label) == 0) {
            return false;
        }
    }
    assert_true(asked->column_count < MAX_COLUMNS);
    SQL(w, "%s%s AS c%zu", asked->column_count > 0 ? ", " : "", sql, asked->column_count);
    question_column *column = &asked->columns[asked->column_count++];
    *column = (question_column){.kind = kind, .field = field};
    assert_true(strlen(label) < sizeof column->label);
    memcpy(column->label, label, strlen(label));
    return true;
}

// Fetches a value from the entity whose handle is `holder`. Unless it is optional, it must be
// there.
static void fetch_value(writer *w, const char *prefix, const twin_field *field, const char *holder,
                        phrase *conditions) {
    short_text label = spell("%s%s.%s", prefix, field->component, field->name);
    short_text value = spell("(SELECT %s FROM entity WHERE id = %s)", field->name, holder);
    if (!add_column(w, COLUMN_FIELD, field, label.text, value.text)) {
        return;
    }
    bool optional = one_in(w, 2);
    QUOIN(w, " %s%s%s", optional ? "?" : "", prefix, field->component);
    if (optional) {
        note(w, USES_OPTIONAL);
    } else {
        phrase_add(conditions, " AND %s NOT NULL", value.text);
    }
}

static void fetch_through_link(writer *w, const twin_field *field, phrase *conditions) {
    route way = {.relation = pick_relation_with_one_target(w)};
    way.distance = (distance)below(w, 3);
    short_text holder = far_ends((route){way.relation, ONE_LINK}, THIS, false);
    if (way.distance == SOME_LINKS) {
        holder = holder_of(way.relation, field->component, holder.text);
    } else if (way.distance == ANY_LINKS) {
        holder = holder_of(way.relation, field->component, "e0.id");
    }
    note(w, way.distance == ANY_LINKS ? USES_INHERITANCE : USES_TARGET_FETCH);
    short_text prefix = spell("%s%s:", way.relation, distance_signs[way.distance]);
    fetch_value(w, prefix.text, field, holder.text, conditions);
}

static void write_fetches(writer *w, scope at, phrase *conditions) {
    say(w, "Entity", "SELECT ");
    add_column(w, COLUMN_MATCH, NULL, "Entity", "e0.id");
    for (int i = 1; i < at.variable_count; i++) {
        short_text name = name_of(at.variables[i]);
        short_text handle = spell("e%d.id", at.variables[i]);
        bool by_value = one_in(w, 2);
        if (by_value) {
            fetch_value(w, spell("%s:", name.text).text, &twin_fields[below(w, 2)], handle.text,
                        conditions);
        }
        if (!by_value || one_in(w, 2)) {
            QUOIN(w, " %s", name.text);
            add_column(w, COLUMN_VARIABLE, NULL, name.text, handle.text);
        }
    }
    if (one_in(w, 2)) {
        fetch_value(w, "", &twin_fields[below(w, 2)], "e0.id", conditions);
    }
    if (one_in(w, 3)) {
        fetch_through_link(w, &twin_fields[below(w, 2)], conditions);
    }
    if (one_in(w, 5)) {
        QUOIN(w, " has(Boss)");
        add_column(w, COLUMN_PRESENCE, NULL, "has(Boss)", "e0.Boss");
    }
}

void question_invent(question *asked, random_source *random, int depth, int variables) {
    *asked = (question){0};
    writer *w =
        &(writer){.asked = asked, .random = random, .entity_count = 1, .variables_left = variables};
    scope at = {.subject = THIS, .variables = {THIS}, .variable_count = 1, .depth = depth};
    int fetched = one_in(w, 2) ? 0 : 1 + one_in(w, 3);
    if (fetched > variables) {
        fetched = variables;
    }
    for (int i = 0; i < fetched; i++) {
        note(w, USES_FETCHED_VARIABLE);
        at = with_variable(at, new_entity(w));
        w->variables_left--;
    }

    phrase conditions = {0};
    write_fetches(w, at, &conditions);
    if (one_in(w, 4)) {
        note(w, USES_SORT);
        asked->sort_by = &twin_fields[below(w, FIELD_COUNT)];
        asked->descending = one_in(w, 2);
        SQL(w, ", e0.%s", asked->sort_by->name);
        phrase_add(&conditions, " AND e0.%s", asked->sort_by->component);
    }
    say(w, ",", " FROM entity e0");
    for (int variable = 1; variable <= fetched; variable++) {
        SQL(w, " CROSS JOIN entity e%d", variable);
    }
    SQL(w, " WHERE %s%s", is_shown(THIS).text, conditions.text);

    for (int variable = 1; variable <= fetched; variable++) {
        scope earlier = at;
        earlier.variable_count = variable;
        QUOIN(w, " ");
        SQL(w, " AND %s AND ", is_shown(variable).text);
        write_binding(w, earlier, variable);
    }
    for (int terms = below(w, 2) + (fetched == 0); terms > 0; terms--) {
        say(w, " ", " AND ");
        write_term(w, at);
    }
    if (one_in(w, 6)) {
        note(w, USES_HIDDEN);
        QUOIN(w, " allow(Disabled)");
        for (int entity = 0; entity < w->entity_count; entity++) {
            asked->sees_hidden[entity] = true;
        }
    }
    if (asked->sort_by != NULL) {
        SQL(w, " ORDER BY e0.%s %s NULLS LAST", asked->sort_by->name,
            asked->descending ? "DESC" : "ASC");
    }
}
