#include "widgets/charts/overview/spantrack.h"

#include <QPainter>

#include <queue>
#include <set>

namespace skewscope {
namespace {

constexpr double flattestLane = 3;
constexpr double captionedLane = 13;
constexpr double tallestLane = 20;
constexpr double narrowestRoundedBar = 12;

bool hasRoomFor(const std::vector<TimeSpan>& lane, TimeSpan span)
{
    return std::ranges::none_of(
        lane, [&](TimeSpan taken) { return taken.startMs < span.endMs && span.startMs < taken.endMs; });
}

} // namespace

SpanTrack::SpanTrack(std::vector<Item> items, Crowding crowding)
    : m_items(std::move(items))
    , m_crowding(crowding)
{
    std::ranges::stable_sort(m_items, {}, [](const Item& item) { return item.span.startMs; });
    // Items that are long enough for a caption choose first, the highest rank before the others, so that none of them
    // lands in a flat lane.
    constexpr int mostLongLanes = 8;
    TimeMs endMs = 0;
    for (const Item& item : m_items)
        endMs = std::max(endMs, item.span.endMs);
    std::vector<Item*> longItems;
    for (Item& item : m_items) {
        item.lane = unknown;
        if (item.span.durationMs() * 16 > endMs - m_items.front().span.startMs)
            longItems.push_back(&item);
    }
    std::ranges::stable_sort(longItems, std::greater(), &Item::rank);
    std::array<std::vector<TimeSpan>, mostLongLanes> longSpans;
    for (Item* item : longItems) {
        auto* free = std::ranges::find_if(longSpans, [&](const auto& spans) { return hasRoomFor(spans, item->span); });
        if (free == longSpans.end())
            continue;
        item->lane = static_cast<int>(free - longSpans.data());
        free->push_back(item->span);
        m_longLaneCount = std::max(m_longLaneCount, item->lane + 1);
    }

    using Busy = std::pair<TimeMs, int>;
    std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busyLanes;
    std::set<int> freeLanes;
    m_laneCount = std::max(1, m_longLaneCount);
    for (int lane = 0; lane < m_laneCount; ++lane)
        freeLanes.insert(lane);
    for (Item& item : m_items) {
        if (isKnown(item.lane))
            continue;
        for (; !busyLanes.empty() && busyLanes.top().first <= item.span.startMs; busyLanes.pop())
            freeLanes.insert(busyLanes.top().second);
        const auto isClear = [&](int lane) {
            return lane >= m_longLaneCount || hasRoomFor(longSpans.at(lane), item.span);
        };
        const auto free = std::ranges::find_if(freeLanes, isClear);
        item.lane = free != freeLanes.end() ? *free : m_laneCount++;
        freeLanes.erase(item.lane);
        busyLanes.emplace(item.span.endMs, item.lane);
    }
}

double SpanTrack::captionedHeight() const
{
    return m_longLaneCount * captionedLane + (m_laneCount > m_longLaneCount ? 2 * flattestLane : 0);
}

SpanTrack::Lanes SpanTrack::lanesIn(const QRectF& area) const
{
    if (const double height = std::min(tallestLane, std::floor(area.height() / m_laneCount)); height >= captionedLane)
        return {m_laneCount, m_laneCount, height, 0, std::round(area.center().y() - height * m_laneCount / 2)};
    const double flatRoom = std::min({area.height() * 0.45, 2 * flattestLane * (m_laneCount - 1),
                                      std::max(flattestLane, area.height() - m_longLaneCount * captionedLane)});
    const int tallCount = m_crowding == Crowding::FlattenAll
        ? 0
        : std::min(m_laneCount - 1, static_cast<int>((area.height() - flatRoom) / captionedLane));
    const double room = area.height() - tallCount * captionedLane;
    const int flatCount = std::clamp(static_cast<int>(room / flattestLane), 1, m_laneCount - tallCount);
    return {tallCount + flatCount, tallCount, captionedLane, std::max(flattestLane, std::floor(room / flatCount)),
            area.top()};
}

QRectF SpanTrack::rectOf(const Item& item, const TimeScale& scale, const Lanes& lanes)
{
    constexpr double narrowest = 2;
    const double left = std::min(std::floor(scale.clampedX(item.span.startMs)), scale.plot.right() - narrowest);
    const double width = std::max(narrowest, std::floor(scale.clampedX(item.span.endMs)) - left - 1);
    const int lane = lanes.folded(item.lane);
    const int tallAbove = std::min(lane, lanes.tallCount);
    return {left, lanes.top + tallAbove * lanes.tallHeight + (lane - tallAbove) * lanes.flatHeight, width,
            lane < lanes.tallCount ? lanes.tallHeight - 2 : lanes.flatHeight - 1};
}

QRectF SpanTrack::rectOf(const Item& item, const TimeScale& scale) const
{
    return item.span.overlaps(scale.span) ? rectOf(item, scale, lanesIn(scale.plot)) : QRectF();
}

void SpanTrack::draw(QPainter& painter, const TimeScale& scale, std::span<const QColor> colourOfRank,
                     const std::function<QString(const Item&)>& labelOf) const
{
    struct Layer {
        std::vector<QRectF> runs;
        std::vector<int> lastRunOfLane;
        std::vector<TimeMs> coveredMsOfLane; ///< what ends before this adds nothing to the last run
        std::vector<std::pair<QRectF, const Item*>> wide;
    };
    const Lanes lanes = lanesIn(scale.plot);
    std::vector<Layer> layers(colourOfRank.size(),
                              Layer{.lastRunOfLane = std::vector(lanes.count, -1),
                                    .coveredMsOfLane = std::vector(lanes.count, scale.span.startMs)});
    for (const Item& item : m_items) {
        Layer& layer = layers[item.rank];
        const int lane = lanes.folded(item.lane);
        if (item.span.endMs < layer.coveredMsOfLane[lane] || !item.span.overlaps(scale.span))
            continue;
        const QRectF rect = rectOf(item, scale, lanes);
        if (rect.width() >= narrowestRoundedBar && (item.lane < lanes.tallCount || lanes.count == m_laneCount)) {
            layer.wide.emplace_back(rect, &item);
            continue;
        }
        int& last = layer.lastRunOfLane[lane];
        if (last >= 0 && layer.runs[last].right() >= rect.left()) {
            layer.runs[last].setRight(std::max(layer.runs[last].right(), rect.right()));
        } else {
            last = static_cast<int>(layer.runs.size());
            layer.runs.push_back(rect);
        }
        layer.coveredMsOfLane[lane] = scale.timeAt(layer.runs[last].right() - 1);
    }

    for (std::size_t rank = 0; rank < layers.size(); ++rank) {
        const QColor& colour = colourOfRank[rank];
        painter.setRenderHint(QPainter::Antialiasing, false);
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawRects(layers[rank].runs.data(), static_cast<int>(layers[rank].runs.size()));
        for (const auto& [rect, item] : layers[rank].wide) {
            fillRounded(painter, rect, 2, colour);
            if (rect.height() >= 10)
                drawCaption(painter, rect.adjusted(4, 0, -2, 0), labelOf(*item), colour);
        }
    }
}

const SpanTrack::Item* SpanTrack::itemAt(QPointF position, const TimeScale& scale) const
{
    const Lanes lanes = lanesIn(scale.plot);
    const auto weight = [&](const Item& item) {
        return std::tuple(rectOf(item, scale, lanes).contains(position), item.rank, item.span.durationMs());
    };
    const TimeSpan near = scale.spanBetween(position.x() - 4, position.x() + 2);
    const Item* best = nullptr;
    for (const Item& item : m_items) {
        if (item.span.overlaps(near) && rectOf(item, scale, lanes).adjusted(-2, -1, 2, 2).contains(position)
            && (!best || weight(item) > weight(*best)))
            best = &item;
    }
    return best;
}

} // namespace skewscope
