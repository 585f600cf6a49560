# Reads QUOIN_VERSION and QUOIN_ABI_VERSION from the header, so that each stands in one place.
set(header ${CMAKE_CURRENT_LIST_DIR}/../include/quoin/base.h)
file(STRINGS ${header} definitions REGEX "^#define QN_(ABI_)?VERSION ")
string(REGEX MATCH "QN_VERSION \"([0-9.]+)\"" _ "${definitions}")
set(QUOIN_VERSION ${CMAKE_MATCH_1})
string(REGEX MATCH "QN_ABI_VERSION ([0-9]+)" _ "${definitions}")
set(QUOIN_ABI_VERSION ${CMAKE_MATCH_1})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
