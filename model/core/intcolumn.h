#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace skewscope {

/// Integers in as little space as their values allow: none while all are equal, as most of a stage's metrics are,
/// then 32-bit offsets from the first, then 64 bits. Reads and amortised writes are O(1).
class IntColumn {
public:
    std::size_t size() const { return m_size; }
    bool isConstant() const { return m_width == Width::None; }

    std::int64_t operator[](std::size_t row) const
    {
        if (m_width == Width::Narrow)
            return m_base + m_narrow[row];
        return m_width == Width::None ? m_base : m_wide[row];
    }

    /// Overwrites a row, or appends it where row == size().
    void put(std::size_t row, std::int64_t value)
    {
        if (m_width == Width::None && value == m_base)
            m_size += row == m_size ? 1 : 0;
        else if (m_width == Width::Narrow && fitsNarrow(value))
            store(m_narrow, row, static_cast<std::int32_t>(value - m_base));
        else
            putWidening(row, value);
    }

    /// Calls visit(row, value) for each row, with the choice of storage made once.
    template <typename Visit>
    void forEach(Visit visit) const
    {
        if (m_width != Width::Narrow) {
            for (std::size_t row = 0; row < m_size; ++row)
                visit(row, (*this)[row]);
            return;
        }
        const std::int64_t base = m_base;
        std::size_t row = 0;
        for (const std::int32_t offset : m_narrow)
            visit(row++, base + offset);
    }

    /// How many rows to allocate for, once the column needs storage.
    void expect(std::size_t rows) { m_expectedRows = rows; }

private:
    enum class Width : std::uint8_t { None, Narrow, Wide };

    bool fitsNarrow(std::int64_t value) const
    {
        std::int32_t offset = 0;
        return !__builtin_sub_overflow(value, m_base, &offset);
    }

    template <typename T>
    void store(std::vector<T>& values, std::size_t row, T value)
    {
        if (row < m_size) {
            values[row] = value;
            return;
        }
        values.push_back(value);
        ++m_size;
    }

    void putWidening(std::size_t row, std::int64_t value);

    Width m_width = Width::None;
    std::size_t m_size = 0;
    std::size_t m_expectedRows = 0;
    std::int64_t m_base = 0;
    std::vector<std::int32_t> m_narrow;
    std::vector<std::int64_t> m_wide;
};

} // namespace skewscope
