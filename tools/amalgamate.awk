# awk -v root=TREE -v out=FOLDER -f amalgamate.awk SOURCE... joins the core into quoin.h and quoin.c.
#
# A header's text takes the place of its first include. Where two files have a private name in
# common, the later one's gets a number; each file's macros end with it.

# Awk keeps one position for each path, so a file that is being copied must not be read here.
function exists(path,    line, found) {
    if (path in copied) {
        return 1
    }
    found = (getline line < path) >= 0
    close(path)
    return found
}

# The file of this tree that a line includes, or nothing.
function included(line, from,    parts, path) {
    if (line !~ /^#include ["<]/) {
        return ""
    }
    split(line, parts, /["<>]/)
    path = from
    sub(/[^\/]*$/, "", path)
    path = path parts[2]
    if (line ~ /</ || !exists(path)) {
        path = root (parts[2] ~ /^quoin\// ? "/include/" : "/src/") parts[2]
    }
    sub(/\/detail\/\.\.\//, "/", path)
    return exists(path) ? path : ""
}

# The name that a line declares at file scope, as clang-format lays such lines out, or nothing.
function declared(line) {
    if (line ~ /^(typedef )?(struct|union|enum) [a-z_]+ \{/) {
        sub(/ \{.*/, "", line)
    } else if (line ~ /^typedef .*\(\*/) {
        sub(/\).*/, "", line)
    } else if (line ~ /^(static|typedef|QN_[A-Z]+) / || (in_enum && line ~ /^    [A-Z]/)) {
        sub(/_Alignas\([^)]*\)/, "", line)
        sub(/ *([(=;,[]|\/\/).*/, "", line)
    } else {
        return ""
    }
    return match(line, /[A-Za-z_][A-Za-z_0-9]*$/) && line !~ /[ *]qn_[a-z_0-9]*$/ ? substr(line, RSTART) : ""
}

function choose_names(path,    line, name, own) {
    split("", renamed)
    while ((getline line < path) > 0) {
        name = declared(line)
        in_enum = line ~ /^(typedef )?enum .*\{$/ || (in_enum && line !~ /^\}/)
        if (name != "" && !(name in own)) {
            own[name] = 1
            if (++uses[name] > 1) {
                renamed[name] = name "_" uses[name]
            }
        }
    }
    close(path)
}

# Leaves strings, comments and members as they are.
function rename(line,    done, token) {
    while (match(line, /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'|\/\/.*|(\.|->)?[A-Za-z_0-9]+/)) {
        token = substr(line, RSTART, RLENGTH)
        done = done substr(line, 1, RSTART - 1) (token in renamed ? renamed[token] : token)
        line = substr(line, RSTART + RLENGTH)
    }
    return done line
}

# A header's structs may have members that bear a renamed name, and so may a source's own.
function copy(path, to,    line, header, is_source, macros, parts, in_struct) {
    copied[path] = 1
    is_source = path ~ /\.c$/
    print "\n// ---- " substr(path, length(root) + 2) "\n" > to
    while ((getline line < path) > 0) {
        if ((header = included(line, path)) != "") {
            if (!(header in copied)) {
                copy(header, to)
            }
            continue
        }
        if (is_source && line ~ /^#define [A-Za-z]/) {
            split(line, parts, /[ (]/)
            macros = macros "#undef " parts[2] "\n"
        }
        in_struct = in_struct && line !~ /^\}/
        print (!is_source ? line : in_struct ? rename_type(line) : rename(line)) > to
        in_struct = in_struct || line ~ /^(typedef )?(struct|union) .*\{$/
    }
    close(path)
    printf "%s", macros > to
}

# All of a member's declaration but its name.
function rename_type(line,    start, end) {
    if (!match(line, /[a-z_0-9]+(;|\[|\)\(| :)/)) {
        return rename(line)
    }
    start = RSTART
    end = RSTART + RLENGTH
    return rename(substr(line, 1, start - 1)) substr(line, start, end - start) rename(substr(line, end))
}

function begin_file(to,    line) {
    print "// The core of Quoin, joined from its sources. Do not edit it.\n//" > to
    while ((getline line < (root "/LICENSE")) > 0) {
        print (line == "" ? "//" : "// " line) > to
    }
    close(root "/LICENSE")
}

BEGIN {
    begin_file(out "/quoin.h")
    copy(root "/include/quoin/quoin.h", out "/quoin.h")

    # The file that calls the system goes last, so that its headers' macros reach no other.
    source = out "/quoin.c"
    begin_file(source)
    print "\n#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)" > source
    print "#define _POSIX_C_SOURCE 200809L\n#endif\n\n#include \"quoin.h\"" > source
    for (last = 0; last < 2; last++) {
        for (i = 1; i < ARGC; i++) {
            if ((ARGV[i] ~ /\/base\/thread\.c$/) == last) {
                choose_names(ARGV[i])
                copy(ARGV[i], source)
            }
        }
    }
}
