# Turns one public header into a page of the API reference. A header is a row of paragraphs, each a
# comment and what it describes. Names that end in an underscore, and all bodies, are left out.

# Marks names as code, and keeps Markdown from reading anything else into the text.
function prose(text,    pieces, count, i, piece, out) {
    count = split(text, pieces, "`")
    for (i = 1; i <= count; i++) {
        piece = pieces[i]
        if (i % 2 == 0) {
            out = out "`" piece "`"
            continue
        }
        gsub(/[\\*<$]/, "\\\\&", piece)
        gsub(/(qn_|QN|lua_|luaL_)[A-Za-z0-9_]*(\(([^()]|\([^()]*\))*\))?/, "`&`", piece)
        out = out piece
    }
    return out
}

# The name that a line of code declares at file scope, or nothing.
function declared(line) {
    sub(/ *\/\/.*/, "", line)
    if (line ~ /^(#define|QN_TAG\(|QN_SCALAR_MAKER_\()/) {
        sub(/^(#define +|[A-Z_]+\()/, "", line)
    } else if (line ~ /^(QN_API|QN_INLINE|typedef).*\(/) {
        sub(/\(.*/, "", line)
        sub(/.*[ *]/, "", line)
    } else if (line ~ /^(typedef|struct qn_)/) {
        sub(/ *[{;]$/, "", line)
        sub(/.*[ *]/, "", line)
    } else {
        return ""
    }
    return match(line, /^[A-Za-z0-9_]+/) ? substr(line, 1, RLENGTH) : ""
}

function add_code(line,    name, member, parts) {
    name = declared(line)
    if (name != "") {
        hidden = name ~ /_$/ || name ~ /^QUOIN_/
        if (!hidden && index(", " names ",", ", `" name "`,") == 0) {
            names = names (names == "" ? "" : ", ") "`" name "`"
        }
    }
    member = line
    sub(/ *\/\/.*/, "", member)
    if (hidden || line ~ /^QN_DESCRIBE/ || member ~ /^ .*_;$/) {
        return
    }
    if (line ~ /^QN_SCALAR_MAKER_/) {
        split(line, parts, ", ")
        line = "qn_scalar " name "(" parts[2] (parts[2] ~ /\*$/ ? "" : " ") "value);"
    } else if (line ~ /^#define [A-Za-z0-9_]+\(/ || line ~ /^#define.*\\$/) {
        sub(/\).*/, ")", line)
        hidden = 1
    } else if (line ~ /^QN_INLINE/) {
        sub(/ \{$/, ";", line)
        hidden = 1
    }
    if (name != "") {
        exported = line ~ /^QN_API/
    } else if (exported) {
        sub(/^       /, "", line)
    }
    sub(/^QN_(API|INLINE) /, "", line)
    code = code line "\n"
}

function end_paragraph() {
    if (!opened) {
        printf "%s", text
        opened = 1
    } else if (names != "") {
        printf "\n### %s\n\n```c\n%s```\n%s", names, code, text == "" ? "" : "\n" text
    } else if (!had_code && text != "") {
        printf "\n%s%s", text ~ /\./ ? "" : "## ", text
    }
    text = code = names = ""
    had_code = hidden = 0
}

FNR == 1 {
    header = FILENAME
    sub(/.*include\//, "", header)
    printf "# `<%s>`\n\n<!-- Made by tools/reference from the header; edit that. -->\n\n", header
}

# What differs between compilers is no part of the API.
/^#if/ && !/^#ifndef QUOIN_/ {
    conditional = 1
}

conditional {
    conditional = !/^#endif/
    next
}

/^(#ifndef|#endif|#include|QN_(BEGIN|END)_DECLARATIONS)/ {
    next
}

# A blank line within a struct ends nothing.
/^$/ && depth == 0 {
    end_paragraph()
    next
}

/^\/\// && !had_code {
    line = substr($0, 4)
    text = text (line ~ /^    / ? line : prose(line)) "\n"
    next
}

{
    had_code = 1
    depth += ($0 ~ /^[^ #].*\{$/) - ($0 ~ /^\}/)
    add_code($0)
}

END {
    end_paragraph()
}
