// A fortified Lua raises its errors with __longjmp_chk, which gcc's ThreadSanitizer does not
// intercept. Its record of the stack then grows with each error until memory runs out. Linked into
// a program, this sends them through the call that it does intercept.
#undef _FORTIFY_SOURCE
#include <setjmp.h>

__attribute__((visibility("default"))) void __longjmp_chk(jmp_buf place, int value) {
    longjmp(place, value);
}
