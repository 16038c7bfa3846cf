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

    /// Sets a row. Rows that this skips hold some earlier value until they are set.
    void put(std::size_t row, std::int64_t value)
    {
        std::int32_t offset = 0;
        if (row < m_narrow.size() && !__builtin_sub_overflow(value, m_base, &offset))
            m_narrow[row] = offset;
        else if (row < m_wide.size())
            m_wide[row] = value;
        else if (m_width != Width::None || value != m_base)
            growAndPut(row, value);
        m_size = row < m_size ? m_size : row + 1;
    }

    /// Calls visit(row, value) for each row, with the choice of storage made once.
    template <typename Visit>
    void forEach(Visit visit) const
    {
        const std::int64_t base = m_base;
        const std::size_t size = m_size;
        if (m_width == Width::Narrow) {
            const std::int32_t* offsets = m_narrow.data();
            for (std::size_t row = 0; row < size; ++row)
                visit(row, base + offsets[row]);
        } else {
            const std::int64_t* values = m_width == Width::Wide ? m_wide.data() : nullptr;
            for (std::size_t row = 0; row < size; ++row)
                visit(row, values ? values[row] : base);
        }
    }

    /// How many rows there will probably be. Only a hint: nothing is allocated far ahead of the rows that come.
    void expect(std::size_t rows) { m_expectedRows = rows; }

private:
    enum class Width : std::uint8_t { None, Narrow, Wide };

    void growAndPut(std::size_t row, std::int64_t value);

    Width m_width = Width::None;
    std::size_t m_size = 0;
    std::size_t m_expectedRows = 0;
    std::int64_t m_base = 0;
    std::vector<std::int32_t> m_narrow;
    std::vector<std::int64_t> m_wide;
};

} // namespace skewscope
