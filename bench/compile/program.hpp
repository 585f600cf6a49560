// The program that cpp_compile builds with each library: 100 components and 30 systems.
//
// System n moves An by Bn and Cn, on one entity that has those three. Ten more entities have a Dn.
// After one step it reads every A and D, and prints their sum.
#ifndef BENCH_COMPILE_PROGRAM_HPP
#define BENCH_COMPILE_PROGRAM_HPP

#include <cstdio>

// clang-format off
#define TEN(step, tens) \
    step(tens##0) step(tens##1) step(tens##2) step(tens##3) step(tens##4) \
    step(tens##5) step(tens##6) step(tens##7) step(tens##8) step(tens##9)
#define EACH_SYSTEM(step) TEN(step, 1) TEN(step, 2) TEN(step, 3)
#define EACH_LONER(step) TEN(step, 1)

#define COMPONENT(name) struct name { float x = 0; float y = 0; };
#define DECLARE_TRIPLE(n) COMPONENT(A##n) COMPONENT(B##n) COMPONENT(C##n)
#define DECLARE_LONER(n) COMPONENT(D##n)
EACH_SYSTEM(DECLARE_TRIPLE)
EACH_LONER(DECLARE_LONER)

#define MOVE(n) [](A##n &a, const B##n &b, const C##n &c) { a.x += b.x * c.x; a.y += b.y * c.y; }
// clang-format on

#endif
