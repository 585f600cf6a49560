// Arrays over the world's memory.
//
// NumPy cannot be asked to give a pointer back, so each array's base holds a loan, and so does
// every view of it. Batches end before anything can move a row. A loan that is still held then
// takes the column's memory with it, and the world goes on with a copy. So a program that keeps no
// arrays never copies, and one that does can reach neither freed memory nor another entity.
//
// Such arrays become read-only. Views that were made of them cannot be found, so a write through
// one is noticed afterwards, and warned of.
#ifndef QUOIN_PYTHON_LOANS_HPP
#define QUOIN_PYTHON_LOANS_HPP

#include "core.hpp"

// Values of one component that lie in a row.
struct Rows {
    qn_entity first = 0;
    char *data = nullptr;
    size_t count = 0;
};

struct Loan {
    Rows rows;
    qn_component component = {};
    std::string name;
    size_t value_size = 0;
    bool writable = false;
    uint64_t marked = 0;            // Core::scans, when the rows were last marked as changed
    std::vector<nb::object> arrays; // weak references

    // Once it has ended:
    std::shared_ptr<void> block;
    size_t digest = 0;
    uint64_t steps = 0;
};

// An array of one part of each value, which must be numbers.
nb::object lend(const std::shared_ptr<Loan> &loan, const qn_type *part, size_t offset);

// Due before change marks are read, for writes that came after the last reading.
void mark_loans(Core &core);

// Due before any row can move. If it raises, none may.
void end_loans(Core &core);

// The same as the world ends. Without the memory for a copy, it frees nothing.
void end_loans_or_doom(Core &core) noexcept;

// Due after each step.
void look_for_lost_writes(Core &core);

#endif
