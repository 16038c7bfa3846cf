#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace skewscope {

/// Integers in as little space as their values allow: none while all are equal, as most of a stage's metrics are,
/// then 32-bit offsets from the first, then 64 bits. Reads and amortised writes are O(1). Thirty columns come with
/// each stage, so a column is small, and needs no allocation for two rows.
class IntColumn {
public:
    IntColumn() = default;
    IntColumn(const IntColumn& other);
    IntColumn(IntColumn&& other) noexcept { swap(other); }
    IntColumn& operator=(IntColumn other) noexcept
    {
        swap(other);
        return *this;
    }
    ~IntColumn()
    {
        if (isOnHeap())
            delete[] m_storage.words;
    }

    std::size_t size() const { return m_size; }
    bool isConstant() const { return m_width == Width::None; }

    std::int64_t operator[](std::size_t row) const
    {
        if (isNarrow())
            return m_base + m_storage.words[row];
        if (m_width == Width::None)
            return m_base;
        return m_width == Width::Pair ? m_base + m_storage.pair[row] : wideAt(row);
    }

    /// Sets a row. Rows that this skips hold some earlier value until they are set. The rows expected are only a
    /// hint: nothing is allocated far ahead of those that come.
    void put(std::size_t row, std::int64_t value, std::size_t expectedRows = 0)
    {
        std::int32_t offset = 0;
        if (isNarrow() && row < m_capacity && !__builtin_sub_overflow(value, m_base, &offset))
            m_storage.words[row] = offset;
        else if (m_width != Width::None || value != m_base)
            putAnyValue(row, value, expectedRows);
        m_size = row < m_size ? m_size : static_cast<std::uint32_t>(row + 1);
    }

    /// Calls visit(row, value) for each row, with the choice of storage made once.
    template <typename Visit>
    void forEach(Visit visit) const
    {
        const std::int64_t base = m_base;
        const std::size_t size = m_size;
        if (isNarrow()) {
            const std::int32_t* offsets = m_storage.words;
            for (std::size_t row = 0; row < size; ++row)
                visit(row, base + offsets[row]);
        } else {
            const bool isFixed = isConstant();
            for (std::size_t row = 0; row < size; ++row)
                visit(row, isFixed ? base : (*this)[row]);
        }
    }

private:
    enum class Width : std::uint8_t { None, Pair, Narrow, Wide };
    union Storage {
        std::int32_t pair[2];
        std::int32_t* words; ///< one a row while narrow, two once wide
    };

    bool isNarrow() const { return m_width == Width::Narrow; }
    bool isOnHeap() const { return m_width >= Width::Narrow; }
    std::int64_t wideAt(std::size_t row) const
    {
        std::int64_t value = 0;
        std::memcpy(&value, &m_storage.words[2 * row], sizeof value);
        return value;
    }
    void putAnyValue(std::size_t row, std::int64_t value, std::size_t expectedRows);
    void moveToHeap(std::size_t rows, Width width);
    void swap(IntColumn& other) noexcept;

    std::int64_t m_base = 0;
    Storage m_storage{};
    std::uint32_t m_size = 0;
    std::uint32_t m_capacity : 30 = 0; ///< in rows, on the heap
    Width m_width : 2 = Width::None;
};

} // namespace skewscope
