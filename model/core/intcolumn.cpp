#include "model/core/intcolumn.h"

#include <new>

namespace skewscope {

IntColumn::IntColumn(const IntColumn& other)
{
    if (other.isOnHeap())
        moveToHeap(other, other.block()->base, other.block()->capacity, other.form());
    else
        m_word = other.m_word;
}

/// The source may be this column.
void IntColumn::moveToHeap(const IntColumn& source, std::int64_t base, std::size_t capacity, Form heapForm)
{
    const std::size_t rows = source.size();
    const std::size_t rowBytes = heapForm == Wide ? sizeof(std::int64_t) : sizeof(std::int32_t);
    auto* fresh = new (::operator new(sizeof(Block) + rowBytes * capacity))
        Block{base, static_cast<std::uint32_t>(rows), static_cast<std::uint32_t>(capacity)};
    std::int32_t* offsets = fresh->offsets();
    if (heapForm == Wide) {
        for (std::size_t row = 0; row < capacity; ++row) {
            const std::int64_t value = row < rows ? source[row] : base;
            std::memcpy(&offsets[2 * row], &value, sizeof value);
        }
    } else {
        source.forEach([&](std::size_t row, std::int64_t value) { offsets[row] = static_cast<int>(value - base); });
        std::fill(offsets + rows, offsets + capacity, 0);
    }
    if (isOnHeap())
        ::operator delete(block());
    m_word = reinterpret_cast<std::intptr_t>(fresh) + heapForm;
}

bool IntColumn::putIntoPair(std::size_t row, std::int64_t value)
{
    const bool hasSecond = row == 1 || size() == 2;
    const std::int64_t first = row == 0 || size() == 0 ? value : (*this)[0];
    const std::int64_t second = row == 0 && hasSecond ? (*this)[1] : value;
    constexpr std::uint64_t offsetMask = (1 << pairFirstShift) - (1 << pairOffsetShift);
    const std::uint64_t offset = static_cast<std::uint64_t>(second) - static_cast<std::uint64_t>(first);
    IntColumn pair;
    pair.m_word = first << pairFirstShift | static_cast<std::int64_t>(offset << pairOffsetShift & offsetMask)
        | int{hasSecond} << formBits | Pair;
    if (pair[0] != first || pair[1] != second)
        return false;
    m_word = pair.m_word;
    return true;
}

void IntColumn::putAnyValue(std::size_t row, std::int64_t value, std::size_t expectedRows)
{
    const std::size_t needed = std::max(size(), row + 1);
    if (!isOnHeap() && needed == 1 && std::in_range<std::int32_t>(value)) {
        m_word = 0;
        put(0, value);
        return;
    }
    if (!isOnHeap() && (needed == 1 || std::max(needed, expectedRows) == 2) && putIntoPair(row, value))
        return;

    const std::int64_t base = isOnHeap() ? block()->base : size() > 0 ? (*this)[0] : value;
    std::int32_t offset = 0;
    const Form heapForm = form() == Wide || __builtin_sub_overflow(value, base, &offset) ? Wide : Narrow;
    if (heapForm != form() || row >= block()->capacity) {
        moveToHeap(*this, base,
                   needed <= expectedRows ? std::min(expectedRows, 16 * needed + 256) : needed + needed / 4, heapForm);
    }
    block()->size = static_cast<std::uint32_t>(needed);
    if (heapForm == Narrow)
        block()->offsets()[row] = offset;
    else
        std::memcpy(&block()->offsets()[2 * row], &value, sizeof value);
}

} // namespace skewscope
