#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace skewscope {

/// Integers in as little space as their values allow: none while all are equal, as most of a stage's metrics are,
/// then 32-bit offsets from the first, then 64 bits. Reads and amortised writes are O(1). Thirty columns come with
/// each stage, so a column is one word, which holds equal values or two rows itself and else points to the heap.
class IntColumn {
public:
    IntColumn() = default;
    IntColumn(const IntColumn& other);
    IntColumn(IntColumn&& other) noexcept { std::swap(m_word, other.m_word); }
    IntColumn& operator=(IntColumn other) noexcept
    {
        std::swap(m_word, other.m_word);
        return *this;
    }
    ~IntColumn()
    {
        if (isOnHeap())
            ::operator delete(block());
    }

    std::size_t size() const
    {
        if (isOnHeap())
            return block()->size;
        return form() == Equal ? static_cast<std::uint32_t>(m_word) >> formBits : 1 + (m_word >> formBits & 1);
    }
    /// A column of equal values can still give false, where they are large or a row was once different.
    bool isConstant() const { return form() == Equal || (form() == Pair && secondOffset() == 0); }

    std::int64_t operator[](std::size_t row) const
    {
        if (form() == Narrow)
            return block()->base + block()->offsets()[row];
        if (form() == Equal)
            return m_word >> 32;
        if (form() == Pair)
            return (m_word >> pairFirstShift) + (row == 1 ? secondOffset() : 0);
        std::int64_t value = 0;
        std::memcpy(&value, block()->offsets() + 2 * row, sizeof value);
        return value;
    }

    /// Sets a row. Rows that this skips hold some earlier value until they are set. The rows expected are only a
    /// hint: nothing is allocated far ahead of those that come.
    void put(std::size_t row, std::int64_t value, std::size_t expectedRows = 0)
    {
        std::int32_t offset = 0;
        if (form() == Narrow && row < block()->capacity && !__builtin_sub_overflow(value, block()->base, &offset)) {
            block()->offsets()[row] = offset;
            block()->size = std::max(block()->size, static_cast<std::uint32_t>(row + 1));
        } else if (form() == Equal && (value == m_word >> 32 || (size() == 0 && std::in_range<std::int32_t>(value)))) {
            m_word = value << 32 | static_cast<std::int64_t>(std::max(size(), row + 1) << formBits);
        } else {
            putAnyValue(row, value, expectedRows);
        }
    }

    /// Calls visit(row, value) for each row, with the choice of storage made once.
    template <typename Visit>
    void forEach(Visit visit) const
    {
        const std::size_t rows = size();
        if (form() == Narrow) {
            const std::int64_t base = block()->base;
            const std::int32_t* offsets = block()->offsets();
            for (std::size_t row = 0; row < rows; ++row)
                visit(row, base + offsets[row]);
        } else {
            const bool isFixed = isConstant();
            const std::int64_t fixed = isFixed ? (*this)[0] : 0;
            for (std::size_t row = 0; row < rows; ++row)
                visit(row, isFixed ? fixed : (*this)[row]);
        }
    }

private:
    /// The lowest bits of the word. From the top down, the others hold:
    enum Form : std::uint8_t {
        Equal,  ///< the value in 32 bits, and the number of rows
        Pair,   ///< the first value in 43 bits, which fit a time; the second's offset in 18; whether there is a second
        Narrow, ///< the address of a Block with one offset for each row
        Wide,   ///< the address of a Block with a whole value in the place of two offsets
    };
    static constexpr int formBits = 2;
    static constexpr int pairFirstShift = 21;
    static constexpr int pairOffsetShift = formBits + 1;

    struct Block {
        std::int64_t base;
        std::uint32_t size;
        std::uint32_t capacity;

        std::int32_t* offsets() { return reinterpret_cast<std::int32_t*>(this + 1); }
    };

    Form form() const { return static_cast<Form>(m_word & Wide); }
    bool isOnHeap() const { return form() >= Narrow; }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the word holds an address
    Block* block() const { return reinterpret_cast<Block*>(m_word - form()); }
    std::int64_t secondOffset() const
    {
        return m_word << (64 - pairFirstShift) >> (64 - pairFirstShift + pairOffsetShift);
    }
    void putAnyValue(std::size_t row, std::int64_t value, std::size_t expectedRows);
    bool putIntoPair(std::size_t row, std::int64_t value);
    void moveToHeap(const IntColumn& source, std::int64_t base, std::size_t capacity, Form heapForm);

    std::int64_t m_word = 0;
};

} // namespace skewscope
