#include "model/analysis/timespans.h"

#include "model/core/sorted.h"

namespace skewscope {

TimeSpans united(std::vector<TimeSpan> spans)
{
    sortMostlySorted(spans, &TimeSpan::startMs);
    std::size_t count = 0;
    for (const TimeSpan span : spans) {
        if (span.durationMs() <= 0)
            continue;
        if (count == 0 || span.startMs > spans[count - 1].endMs)
            spans[count++] = span;
        else
            spans[count - 1].endMs = std::max(spans[count - 1].endMs, span.endMs);
    }
    spans.resize(count);
    if (2 * count < spans.capacity())
        spans.shrink_to_fit();
    return spans;
}

void appendJoined(std::vector<TimeSpan>& spans, TimeSpan span)
{
    if (!spans.empty() && spans.back().overlaps(span))
        spans.back() = hullOf(spans.back(), span);
    else
        spans.push_back(span);
}

TimeSpans intersection(const TimeSpans& first, const TimeSpans& second)
{
    return difference(first, difference(first, second));
}

TimeSpans difference(const TimeSpans& kept, const TimeSpans& removed)
{
    TimeSpans result;
    auto next = removed.begin();
    for (TimeSpan rest : kept) {
        while (next != removed.end() && next->endMs <= rest.startMs)
            ++next;
        for (auto cut = next; cut != removed.end() && cut->startMs < rest.endMs; ++cut) {
            if (cut->startMs > rest.startMs)
                result.push_back({rest.startMs, cut->startMs});
            rest.startMs = cut->endMs;
        }
        if (rest.durationMs() > 0)
            result.push_back(rest);
    }
    return result;
}

std::int64_t totalMs(const std::vector<TimeSpan>& spans)
{
    std::int64_t total = 0;
    for (const TimeSpan& span : spans)
        total += span.durationMs();
    return total;
}

} // namespace skewscope
