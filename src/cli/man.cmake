# Writes quoin.1 from quoin.1.in and the help of the command at PROGRAM.
function(ask result)
    execute_process(COMMAND ${PROGRAM} ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

ask(help --help)
string(REGEX REPLACE ".*\nCommands:(\n(  [^\n]*\n)+).*" "\\1" names "${help}")
string(REGEX MATCHALL "\n  [a-z]+" names "${names}")
list(TRANSFORM names STRIP)

foreach(name IN LISTS names)
    ask(text ${name} --help)
    string(REPLACE "\\" "\\e" text "${text}")
    string(REGEX REPLACE "\n  --help [^\n]*" "" text "${text}")
    string(REGEX REPLACE "^Usage: (quoin [a-z]+)([^\n]*)\n\n([^\n]*)\n\nOptions:"
        ".SS ${name}\n\\\\fB\\1\\\\fR\\2\n.PP\n\\3." text "${text}")
    string(REGEX REPLACE "\n  (--[a-z-]+) ([A-Z]+) +([^\n]*)"
        "\n.TP\n\\\\fB\\1\\\\fR \\\\fI\\2\\\\fR\n\\3." text "${text}")
    string(REGEX REPLACE "\n  (--[a-z-]+) +([^\n]*)" "\n.TP\n\\\\fB\\1\\\\fR\n\\2." text "${text}")
    string(REGEX REPLACE "\n\nExample:\n(.*)" "\n.PP\nExample:\n.EX\n\\1.EE\n" text "${text}")
    string(REPLACE "-" "\\-" text "${text}")
    string(REPLACE "'" "\\(aq" text "${text}")
    string(APPEND COMMANDS "${text}")
endforeach()

ask(VERSION --version)
string(STRIP "${VERSION}" VERSION)
string(TIMESTAMP DATE %Y-%m-%d UTC)
file(REMOVE quoin.1)
configure_file(${CMAKE_CURRENT_LIST_DIR}/quoin.1.in quoin.1 @ONLY)
