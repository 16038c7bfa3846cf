#include "widgets/taskselection.h"

#include <functional>

namespace skewscope {
namespace {

/// For plain x86-64, std::popcount is a call into a library for each word.
Row countBits(std::uint64_t word)
{
    word -= (word >> 1) & 0x5555555555555555;
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
    return static_cast<Row>(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

} // namespace

TaskSelection::TaskSelection(std::span<const Row> rows)
{
    if (rows.empty())
        return;
    std::vector<std::uint64_t> words(std::ranges::max(rows) / rowsPerWord + 1);
    for (const Row row : rows)
        words[row / rowsPerWord] |= std::uint64_t{1} << (row % rowsPerWord);
    *this = fromWords(std::move(words));
}

TaskSelection TaskSelection::fromWords(std::vector<std::uint64_t> words)
{
    while (!words.empty() && words.back() == 0)
        words.pop_back();
    TaskSelection selection;
    for (const std::uint64_t word : words)
        selection.m_count += countBits(word);
    selection.m_storage = std::make_shared<const std::vector<std::uint64_t>>(std::move(words));
    selection.m_words = *selection.m_storage;
    return selection;
}

std::vector<Row> TaskSelection::rows() const
{
    std::vector<Row> result;
    result.reserve(m_count);
    forEach([&](Row row) { result.push_back(row); });
    return result;
}

std::optional<Row> TaskSelection::firstBelow(Row rowCount) const
{
    for (std::size_t word = 0; word < m_words.size(); ++word) {
        if (m_words[word] != 0) {
            const auto row = static_cast<Row>(word * rowsPerWord + std::countr_zero(m_words[word]));
            return row < rowCount ? std::optional(row) : std::nullopt;
        }
    }
    return {};
}

TaskSelection TaskSelection::intersected(const TaskSelection& other) const
{
    std::vector<std::uint64_t> words(std::min(m_words.size(), other.m_words.size()));
    for (std::size_t word = 0; word < words.size(); ++word)
        words[word] = m_words[word] & other.m_words[word];
    return fromWords(std::move(words));
}

TaskSelection TaskSelection::changedSince(const TaskSelection& earlier) const
{
    std::vector words(m_words.begin(), m_words.end());
    words.resize(std::max(words.size(), earlier.m_words.size()));
    std::ranges::transform(earlier.m_words, words, words.begin(), std::bit_xor());
    return fromWords(std::move(words));
}

bool TaskSelection::operator==(const TaskSelection& other) const
{
    return m_count == other.m_count && (m_storage == other.m_storage || std::ranges::equal(m_words, other.m_words));
}

} // namespace skewscope
