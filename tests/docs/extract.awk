# Copies the samples of one Markdown page into the folder `out`, and prints their names. For the
# nth, <n>/main.<language> is the program, <n>/expected its output and <n>/files what it starts
# with. docs/internals/contributing.md states the convention; a page that breaks it is an error.

BEGIN {
    is_program["c"] = 1
    is_program["cpp"] = 1
    is_program["lua"] = 1
    is_program["python"] = 1
    is_data[""] = 1
    split("text yaml json sh console cmake c++", names)
    for (i in names) {
        is_data[names[i]] = 1
    }
}

function fail(message) {
    print FILENAME ":" start ": " message > "/dev/stderr"
    failed = 1
}

function write(path, text) {
    printf "%s", text > path
    close(path)
}

function append(path, text) {
    printf "%s", text >> path
    close(path)
}

function make_folder_for(path) {
    sub(/\/[^\/]*$/, "", path)
    gsub(/'/, "'\\''", path)
    system("mkdir -p '" path "'")
}

function add_sample(    folder, name) {
    folder = out "/" ++count
    make_folder_for(folder "/files/")
    if (language == "c" || language == "cpp") {
        if (body !~ /(^|\n)int main\(/) {
            fail("a C block must be a whole program, with main")
        }
        body = "#line " (start + 1) " \"" FILENAME "\"\n" body
    }
    write(folder "/main." language, body)
    for (name in files) {
        make_folder_for(folder "/files/" name)
        write(folder "/files/" name, files[name])
    }
    last_language = language
    print count "/main." language
}

function end_block() {
    if (language in is_program) {
        add_sample()
    } else if (language == "python continued" && last_language == "python") {
        language = "python"
        append(out "/" count "/main.python", "\n\n" body)
    } else if (!(language in is_data)) {
        fail("a block fenced \"" language "\" would go untested")
    } else if (follows_program && lead ~ /It prints:$/) {
        append(out "/" count "/expected", body)
    } else if (match(lead, /`[A-Za-z0-9_][A-Za-z0-9_\/-]*\.(yaml|json|gltf)`:$/) && language != "text") {
        files[substr(lead, RSTART + 1, RLENGTH - 3)] = body
    }
    follows_program = language in is_program
    lead = ""
}

{
    sub(/\r$/, "")
}

/^ *```/ {
    if (inside) {
        end_block()
    } else {
        indent = index($0, "`")
        language = substr($0, indent + 3)
        start = FNR
        body = ""
    }
    inside = !inside
    next
}

inside {
    body = body substr($0, indent) "\n"
    next
}

NF {
    lead = $0
}

END {
    if (inside) {
        fail("the block is never closed")
    }
    exit failed
}
