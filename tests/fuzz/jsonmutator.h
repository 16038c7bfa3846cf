#pragma once

#include "model/text/ascii.h"

#include <QByteArrayList>

#include <random>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

namespace skewscope::test {

/// Most of libFuzzer's own edits break a line's JSON, and end at the parser. These keep it whole, and so reach what
/// is made of it.
class JsonMutator {
public:
    JsonMutator(QByteArray text, unsigned seed)
        : m_text(std::move(text))
        , m_random(seed)
    {
    }

    QByteArray mutated()
    {
        for (qsizetype edits = 1 + below(6); edits > 0; --edits) {
            const qsizetype kind = below(6);
            if (kind == 0)
                moveLine();
            else
                kind <= 2 ? editString() : replaceNumber();
        }
        return m_text;
    }

private:
    qsizetype below(qsizetype end) { return static_cast<qsizetype>(m_random() % static_cast<std::size_t>(end)); }

    QByteArrayView pickNumber()
    {
        using ascii::isDigit;
        const auto isStart = [&](char before, char c) {
            return std::string_view(":[,").find(before) != std::string_view::npos && isDigit(c);
        };
        const char* before =
            std::adjacent_find(m_text.constBegin() + below(m_text.size() + 1), m_text.constEnd(), isStart);
        const char* start = before == m_text.constEnd() ? before : before + 1;
        return {start, std::find_if_not(start, m_text.constEnd(), isDigit)};
    }

    void replaceNumber()
    {
        static const QByteArrayList extremes{
            "0",   "1", "-1", "2147483647", "4294967296", "32503679999999", "36028797018963967", "9223372036854775807",
            "null"};
        const QByteArrayView old = pickNumber();
        if (old.empty())
            return;
        const QByteArrayList choices{extremes[below(extremes.size())], pickNumber().toByteArray(),
                                     old.toByteArray() + "000",
                                     QByteArray::number(old.toULongLong() + m_random() % 300'000)};
        m_text.replace(old.data() - m_text.constData(), old.size(), choices[below(choices.size())]);
    }

    /// The inside of a string that is no key, up to its first escape.
    QByteArrayView pickString()
    {
        const char* last = m_text.constEnd();
        for (const char* at = m_text.constBegin() + below(m_text.size() + 1); last - at > 2; ++at) {
            if (at[1] != '"' || std::string_view(":[,").find(at[0]) == std::string_view::npos)
                continue;
            const char* end = std::find_if(at + 2, last, [](char c) { return c == '"' || c == '\\'; });
            if (last - end > 1 && end[1] != ':')
                return {at + 2, end};
        }
        return {};
    }

    /// Puts another of the strings in its place, as one operator for another, or a part of one in place of a part.
    void editString()
    {
        const auto partOf = [this](QByteArrayView text) {
            const qsizetype start = below(text.size() + 1);
            return text.sliced(start, below(std::min<qsizetype>(text.size() - start, 30) + 1));
        };
        const bool isWhole = below(3) == 0;
        const QByteArrayView old = isWhole ? pickString() : partOf(pickString());
        const QByteArray other = (isWhole ? pickString() : partOf(pickString())).toByteArray();
        if (!old.isNull())
            m_text.replace(old.data() - m_text.constData(), old.size(), other);
    }

    /// Drops one, repeats one elsewhere, or both.
    void moveLine()
    {
        QByteArrayList lines = m_text.split('\n');
        const qsizetype from = below(lines.size());
        const QByteArray line = below(3) == 0 ? lines[from] : lines.takeAt(from);
        if (below(3) != 0)
            lines.insert(below(lines.size() + 1), line);
        m_text = lines.join('\n');
    }

    QByteArray m_text;
    std::mt19937 m_random;
};

inline std::size_t mutateJson(char* data, std::size_t size, std::size_t capacity, unsigned seed)
{
    if (seed % 5 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    return JsonMutator({data, static_cast<qsizetype>(size)}, seed).mutated().toStdString().copy(data, capacity);
}

} // namespace skewscope::test
