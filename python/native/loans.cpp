#include "loans.hpp"

#include "arrays.hpp"

#include <algorithm>
#include <string_view>

static size_t digest_of(const Loan &loan) {
    return std::hash<std::string_view>()({loan.rows.data, loan.rows.count * loan.value_size});
}

// False if the warning was turned into an exception.
static bool warn_if_written(Loan &loan) {
    if (!loan.writable || loan.block == nullptr || digest_of(loan) == loan.digest) {
        return true;
    }
    loan.writable = false;
    nb::object kind = support("errors").attr("LostWriteWarning");
    return PyErr_WarnFormat(kind.ptr(), 2,
                            "a view of %s was written to after its batch had ended, which did not "
                            "change the world; take the array from a new batch",
                            loan.name.c_str()) == 0;
}

static void return_loan(void *holder) noexcept {
    const std::unique_ptr<std::shared_ptr<Loan>> loan(static_cast<std::shared_ptr<Loan> *>(holder));
    if (loan->use_count() > 1) {
        return;
    }
    nb::error_scope keep_error;
    try {
        if (!warn_if_written(**loan)) {
            PyErr_WriteUnraisable(nullptr);
        }
    } catch (const std::exception &) {
        // Python is exiting, and has nobody left to warn.
    }
}

// None if it is gone. It runs no Python code, and cannot fail.
static nb::object referent_of(const nb::object &reference) {
#if PY_VERSION_HEX >= 0x030d0000
    PyObject *referent = nullptr;
    return PyWeakref_GetRef(reference.ptr(), &referent) == 1 ? nb::steal(referent) : nb::none();
#else
    return nb::borrow(PyWeakref_GetObject(reference.ptr()));
#endif
}

nb::object lend(const std::shared_ptr<Loan> &loan, const qn_type *part, size_t offset) {
    const RowShape row = row_shape_of(part);
    std::vector<npy_intp> shape = row.dimensions;
    shape.insert(shape.begin(), static_cast<npy_intp>(loan->rows.count));
    std::vector<npy_intp> strides(shape.size(), static_cast<npy_intp>(loan->value_size));
    auto size = static_cast<npy_intp>(part->size);
    for (size_t i = 1; i < shape.size(); i++) {
        size /= shape[i];
        strides[i] = size;
    }

    // A capsule has no buffer, so NumPy refuses to make a read-only array over it writable.
    nb::capsule base(new std::shared_ptr<Loan>(loan), return_loan);
    const Array array{nb::steal(PyArray_New(
        &PyArray_Type, static_cast<int>(shape.size()), shape.data(), row.type, strides.data(),
        loan->rows.data + offset, 0, loan->writable ? NPY_ARRAY_WRITEABLE : 0, nullptr))};
    if (!array.object.is_valid() || PyArray_SetBaseObject(array.get(), base.release().ptr()) != 0) {
        throw nb::python_error();
    }

    if (loan->writable) {
        auto &arrays = loan->arrays;
        if (arrays.size() == arrays.capacity()) {
            const auto is_gone = [](const nb::object &one) { return referent_of(one).is_none(); };
            arrays.erase(std::remove_if(arrays.begin(), arrays.end(), is_gone), arrays.end());
            arrays.reserve(2 * arrays.size() + 4);
        }
        arrays.push_back(nb::weakref(array.object));
    }
    return array.object;
}

static bool is_returned(const std::shared_ptr<Loan> &loan) {
    return loan.use_count() == 1;
}

void mark_loans(Core &core) {
    for (const std::shared_ptr<Loan> &loan : core.loans) {
        if (loan->writable && loan->marked != core.scans) {
            qn_column_mark_id(core.world, loan->rows.first, loan->component, loan->rows.count);
            loan->marked = core.scans;
        }
    }
    core.loans.erase(std::remove_if(core.loans.begin(), core.loans.end(), is_returned),
                     core.loans.end());
}

static void make_read_only(Loan &loan) {
    for (const nb::object &reference : loan.arrays) {
        const Array array{referent_of(reference)};
        if (!array.object.is_none()) {
            PyArray_CLEARFLAGS(array.get(), NPY_ARRAY_WRITEABLE);
        }
    }
    loan.arrays.clear();
}

static uintptr_t address_of(const void *pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

static void forget_returned(std::vector<std::weak_ptr<Loan>> &detached) {
    const auto is_gone = [](const std::weak_ptr<Loan> &loan) { return loan.expired(); };
    detached.erase(std::remove_if(detached.begin(), detached.end(), is_gone), detached.end());
}

void end_loans(Core &core) {
    core.generation++;
    mark_loans(core);
    auto &loans = core.loans;
    // The loans from one column then stand together.
    std::sort(loans.begin(), loans.end(), [](const auto &a, const auto &b) {
        return address_of(a->rows.data) < address_of(b->rows.data);
    });
    // Whatever can fail comes before the world gives memory up.
    if (core.detached.size() + loans.size() > core.detached.capacity()) {
        forget_returned(core.detached);
        core.detached.reserve(2 * (core.detached.size() + loans.size()));
    }
    while (!loans.empty()) {
        const auto block =
            std::shared_ptr<qn_detached_block>(new qn_detached_block{}, [](qn_detached_block *old) {
                free(old->memory);
                delete old;
            });
        const Loan &last = *loans.back();
        if (qn_column_detach_id(core.world, last.rows.first, last.component, block.get()) !=
            QN_OK) {
            throw std::bad_alloc();
        }
        while (!loans.empty() && address_of(loans.back()->rows.data) >= address_of(block->memory)) {
            const std::shared_ptr<Loan> loan = std::move(loans.back());
            loans.pop_back();
            loan->block = block;
            if (loan->writable) {
                make_read_only(*loan);
                loan->digest = digest_of(*loan);
                core.detached.push_back(loan);
            }
        }
    }
}

void end_loans_or_doom(Core &core) noexcept {
    try {
        end_loans(core);
    } catch (const std::exception &) {
        core.doomed = true;
        core.loans.clear();
    }
}

void look_for_lost_writes(Core &core) {
    forget_returned(core.detached);
    for (const std::weak_ptr<Loan> &weak : core.detached) {
        const std::shared_ptr<Loan> loan = weak.lock();
        if (loan == nullptr) {
            continue;
        }
        // Ever less often, since most such arrays are only variables that were left over.
        loan->steps++;
        const bool is_due = (loan->steps & (loan->steps - 1)) == 0;
        if (is_due && !warn_if_written(*loan)) {
            throw nb::python_error();
        }
    }
}
