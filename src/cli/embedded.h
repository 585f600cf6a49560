// The text of each file in the folder `lua`, which the build compiles in.
#ifndef QUOIN_CLI_EMBEDDED_H
#define QUOIN_CLI_EMBEDDED_H

extern const char embedded_intercept[];
extern const char embedded_kinds[];
extern const char embedded_rerun[];

#endif
