#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace skewscope {

/// Integers in as little space as their values allow: none while all are equal, as most of a stage's metrics are,
/// then 32-bit offsets from the first, then 64 bits. Reads and amortised writes are O(1). Thirty columns come with
/// each stage, so a column takes 16 bytes, and needs no allocation for two rows.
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
            delete[](m_storage.words - baseWords);
    }

    std::size_t size() const { return m_size; }
    bool isConstant() const { return m_width == Width::None; }

    std::int64_t operator[](std::size_t row) const
    {
        if (isNarrow())
            return heapBase() + m_storage.words[row];
        if (m_width == Width::Wide)
            return load(m_storage.words + 2 * row);
        return m_storage.first + (row == 1 ? m_secondOrCapacity : 0);
    }

    /// Sets a row. Rows that this skips hold some earlier value until they are set. The rows expected are only a
    /// hint: nothing is allocated far ahead of those that come.
    void put(std::size_t row, std::int64_t value, std::size_t expectedRows = 0)
    {
        std::int32_t offset = 0;
        if (isNarrow() && row < capacity() && !__builtin_sub_overflow(value, heapBase(), &offset))
            m_storage.words[row] = offset;
        else if (!isConstant() || value != m_storage.first)
            putAnyValue(row, value, expectedRows);
        if (row >= m_size)
            m_size = static_cast<std::uint32_t>(row + 1);
    }

    /// Calls visit(row, value) for each row, with the choice of storage made once.
    template <typename Visit>
    void forEach(Visit visit) const
    {
        const std::size_t size = m_size;
        if (isNarrow()) {
            const std::int64_t base = heapBase();
            const std::int32_t* offsets = m_storage.words;
            for (std::size_t row = 0; row < size; ++row)
                visit(row, base + offsets[row]);
        } else {
            const bool isFixed = isConstant();
            const std::int64_t fixed = isFixed ? m_storage.first : 0;
            for (std::size_t row = 0; row < size; ++row)
                visit(row, isFixed ? fixed : (*this)[row]);
        }
    }

private:
    enum class Width : std::uint8_t { None, Pair, Narrow, Wide };
    union Storage {
        std::int64_t first;
        std::int32_t* words; ///< one a row while narrow, two once wide. The base of the offsets lies before them
    };
    static constexpr std::size_t baseWords = 2;

    static std::int64_t load(const std::int32_t* words)
    {
        std::int64_t value = 0;
        std::memcpy(&value, words, sizeof value);
        return value;
    }
    bool isNarrow() const { return m_width == Width::Narrow; }
    bool isOnHeap() const { return m_width >= Width::Narrow; }
    std::int64_t heapBase() const { return load(m_storage.words - baseWords); }
    std::int64_t base() const { return isOnHeap() ? heapBase() : m_storage.first; }
    std::size_t capacity() const { return static_cast<std::size_t>(m_secondOrCapacity); }
    void putAnyValue(std::size_t row, std::int64_t value, std::size_t expectedRows);
    void moveToHeap(const IntColumn& source, std::size_t rows, Width width);
    void swap(IntColumn& other) noexcept;

    Storage m_storage{};
    std::int32_t m_secondOrCapacity = 0; ///< the offset of row 1, or the rows for which the heap has room
    std::uint32_t m_size : 30 = 0;
    Width m_width : 2 = Width::None;
};

} // namespace skewscope
