#include "model/core/intcolumn.h"

#include <algorithm>
#include <iterator>

namespace skewscope {

IntColumn::IntColumn(const IntColumn& other)
    : m_base(other.m_base)
    , m_storage(other.m_storage)
    , m_size(other.m_size)
    , m_capacity(other.m_capacity)
    , m_width(other.m_width)
{
    if (!isOnHeap())
        return;
    const std::size_t wordsPerRow = m_width == Width::Wide ? 2 : 1;
    m_storage.words = new std::int32_t[wordsPerRow * m_capacity];
    std::copy_n(other.m_storage.words, wordsPerRow * m_capacity, m_storage.words);
}

void IntColumn::swap(IntColumn& other) noexcept
{
    std::swap(m_base, other.m_base);
    std::swap(m_storage, other.m_storage);
    std::swap(m_size, other.m_size);
    const std::uint32_t capacity = m_capacity;
    const Width width = m_width;
    m_capacity = other.m_capacity;
    m_width = other.m_width;
    other.m_capacity = capacity;
    other.m_width = width;
}

void IntColumn::moveToHeap(std::size_t rows, Width width)
{
    auto* words = new std::int32_t[width == Width::Wide ? 2 * rows : rows]();
    if (width == Width::Wide) {
        for (std::size_t row = 0; row < rows; ++row) {
            const std::int64_t value = row < m_size ? (*this)[row] : m_base;
            std::memcpy(&words[2 * row], &value, sizeof value);
        }
    } else if (m_width != Width::None) {
        std::copy_n(isOnHeap() ? m_storage.words : m_storage.pair, m_size, words);
    }
    if (isOnHeap())
        delete[] m_storage.words;
    m_storage.words = words;
    m_capacity = static_cast<std::uint32_t>(rows);
    m_width = width;
}

void IntColumn::putAnyValue(std::size_t row, std::int64_t value, std::size_t expectedRows)
{
    if (m_size == 0) {
        m_base = value;
        return;
    }
    const std::size_t needed = std::max<std::size_t>(m_size, row + 1);
    std::int32_t offset = 0;
    const bool fitsNarrow = m_width != Width::Wide && !__builtin_sub_overflow(value, m_base, &offset);
    if (fitsNarrow && !isOnHeap() && std::max(needed, expectedRows) <= std::size(m_storage.pair)) {
        m_storage.pair[row] = offset;
        m_width = Width::Pair;
        return;
    }
    if (const Width width = fitsNarrow ? Width::Narrow : Width::Wide; width != m_width || row >= m_capacity)
        moveToHeap(needed <= expectedRows ? std::min(expectedRows, 16 * needed + 256) : needed + needed / 4, width);
    if (fitsNarrow)
        m_storage.words[row] = offset;
    else
        std::memcpy(&m_storage.words[2 * row], &value, sizeof value);
}

} // namespace skewscope
