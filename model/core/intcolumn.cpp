#include "model/core/intcolumn.h"

#include <algorithm>

namespace skewscope {

IntColumn::IntColumn(const IntColumn& other)
    : m_size(other.m_size)
{
    if (other.isOnHeap()) {
        moveToHeap(other, other.capacity(), other.m_width);
        return;
    }
    m_storage = other.m_storage;
    m_secondOrCapacity = other.m_secondOrCapacity;
    m_width = other.m_width;
}

void IntColumn::swap(IntColumn& other) noexcept
{
    std::swap(m_storage, other.m_storage);
    std::swap(m_secondOrCapacity, other.m_secondOrCapacity);
    const std::uint32_t size = m_size;
    const Width width = m_width;
    m_size = other.m_size;
    m_width = other.m_width;
    other.m_size = size;
    other.m_width = width;
}

/// The source may be this column.
void IntColumn::moveToHeap(const IntColumn& source, std::size_t rows, Width width)
{
    const std::size_t wordsPerRow = width == Width::Wide ? 2 : 1;
    auto* block = new std::int32_t[baseWords + wordsPerRow * rows]();
    std::int32_t* words = block + baseWords;
    const std::int64_t base = source.base();
    std::memcpy(block, &base, sizeof base);
    if (width == Width::Wide) {
        for (std::size_t row = 0; row < rows; ++row) {
            const std::int64_t value = row < source.size() ? source[row] : base;
            std::memcpy(&words[2 * row], &value, sizeof value);
        }
    } else if (source.isNarrow()) {
        std::copy_n(source.m_storage.words, source.size(), words);
    } else if (source.m_width == Width::Pair) {
        words[1] = source.m_secondOrCapacity;
    }
    if (isOnHeap())
        delete[](m_storage.words - baseWords);
    m_storage.words = words;
    m_secondOrCapacity = static_cast<std::int32_t>(rows);
    m_width = width;
}

void IntColumn::putAnyValue(std::size_t row, std::int64_t value, std::size_t expectedRows)
{
    const std::size_t needed = std::max(size(), row + 1);
    if (m_size == 0 || (needed == 1 && !isOnHeap())) {
        m_storage.first = value;
        return;
    }
    std::int32_t offset = 0;
    if (!isOnHeap() && std::max(needed, expectedRows) == 2) {
        const std::int64_t first = row == 0 ? value : (*this)[0];
        if (!__builtin_sub_overflow(row == 1 ? value : (*this)[1], first, &offset)) {
            m_storage.first = first;
            m_secondOrCapacity = offset;
            m_width = Width::Pair;
            return;
        }
    }
    const bool fitsNarrow = m_width != Width::Wide && !__builtin_sub_overflow(value, base(), &offset);
    if (const Width width = fitsNarrow ? Width::Narrow : Width::Wide; width != m_width || row >= capacity()) {
        moveToHeap(*this, needed <= expectedRows ? std::min(expectedRows, 16 * needed + 256) : needed + needed / 4,
                   width);
    }
    if (fitsNarrow)
        m_storage.words[row] = offset;
    else
        std::memcpy(&m_storage.words[2 * row], &value, sizeof value);
}

} // namespace skewscope
