# Writes embedded_text.c, which holds the FILES as embedded.h describes them.
foreach(path IN LISTS FILES)
    get_filename_component(name ${path} NAME_WE)
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND arrays "const char embedded_${name}[] = {${bytes}0};\n")
endforeach()
file(WRITE embedded_text.c "#include \"cli/session/embedded.h\"\n${arrays}")
