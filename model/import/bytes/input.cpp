#include "model/import/bytes/input.h"

#include <cstring>

namespace skewscope {

namespace {

constexpr qsizetype smallestFetch = 64 << 10;

class MemoryInput : public Input {
public:
    explicit MemoryInput(QByteArray bytes) { preload(std::move(bytes)); }

    // What is preloaded is all there is, so looking further must not move or grow it.
    bool isExhausted() const override { return true; }

protected:
    std::size_t fetch(std::span<char>) override { return 0; }
};

} // namespace

void Input::preload(QByteArray bytes)
{
    m_fetchedBytes = bytes.size();
    m_buffer = std::move(bytes);
}

std::string_view Input::peek(std::size_t atLeast)
{
    const auto wanted = static_cast<qsizetype>(atLeast);
    if (m_buffer.size() - m_unreadFrom < wanted && !isExhausted()) {
        qsizetype filled = m_buffer.size() - m_unreadFrom;
        if (m_unreadFrom > 0)
            std::memmove(m_buffer.data(), m_buffer.constData() + std::exchange(m_unreadFrom, 0),
                         static_cast<std::size_t>(filled));
        m_buffer.resize(std::max(wanted, filled + smallestFetch));
        if (m_buffer.capacity() > 8 * m_buffer.size()) // a look far ahead has been used up
            m_buffer.squeeze();
        while (filled < wanted) {
            const auto count =
                static_cast<qsizetype>(fetch(std::span(m_buffer.data() + filled, m_buffer.data() + m_buffer.size())));
            if (count == 0)
                break;
            filled += count;
            m_fetchedBytes += count;
        }
        m_buffer.resize(filled);
    }
    return {m_buffer.constData() + m_unreadFrom, m_buffer.constData() + m_buffer.size()};
}

QByteArray Input::take(std::size_t count)
{
    const qsizetype end = m_unreadFrom + static_cast<qsizetype>(count);
    QByteArray taken = std::exchange(m_buffer, QByteArray(m_buffer.constData() + end, m_buffer.size() - end));
    taken.resize(end);
    return std::move(taken.remove(0, std::exchange(m_unreadFrom, 0)));
}

std::size_t Input::read(std::span<char> space)
{
    std::size_t filled = peek(0).copy(space.data(), space.size());
    skip(filled);
    while (filled < space.size()) {
        const std::size_t count = fetch(space.subspan(filled));
        if (count == 0)
            break;
        filled += count;
        m_fetchedBytes += static_cast<std::int64_t>(count);
    }
    return filled;
}

void FilterInput::resumeAt(std::string_view magic)
{
    setHealth(Health::Corrupt);
    while (true) {
        const std::string_view bytes = m_source->peek(magic.size() + 1);
        const std::size_t found = bytes.find(magic, 1);
        if (found != std::string_view::npos || bytes.size() <= magic.size())
            return m_source->skip(std::min(found, bytes.size()));
        m_source->skip(bytes.size() - magic.size());
    }
}

std::unique_ptr<Input> memoryInput(QByteArray bytes)
{
    return std::make_unique<MemoryInput>(std::move(bytes));
}

} // namespace skewscope
