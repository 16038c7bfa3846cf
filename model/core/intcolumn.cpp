#include "model/core/intcolumn.h"

#include <algorithm>

namespace skewscope {

void IntColumn::growAndPut(std::size_t row, std::int64_t value)
{
    if (m_size == 0) {
        m_base = value;
        return;
    }
    const std::size_t needed = std::max(m_size, row + 1);
    const std::size_t capacity =
        needed <= m_expectedRows ? std::min(m_expectedRows, 16 * needed + 256) : needed + needed / 4;

    std::int32_t offset = 0;
    if (m_width != Width::Wide && !__builtin_sub_overflow(value, m_base, &offset)) {
        m_narrow.reserve(capacity);
        m_narrow.resize(capacity);
        m_narrow[row] = offset;
        m_width = Width::Narrow;
        return;
    }
    std::vector<std::int64_t> wide(capacity, m_base);
    forEach([&](std::size_t at, std::int64_t old) { wide[at] = old; });
    wide[row] = value;
    m_wide = std::move(wide);
    m_narrow = std::vector<std::int32_t>();
    m_width = Width::Wide;
}

} // namespace skewscope
