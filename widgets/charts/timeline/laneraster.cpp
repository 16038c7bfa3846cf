#include "widgets/charts/timeline/laneraster.h"

#include "model/analysis/timespans.h"
#include "model/core/parallel.h"
#include "model/diagnosis/profile.h"

#include <cstring>
#include <tuple>

namespace skewscope {
namespace {

/// What a single selected task takes of its pixel, however many others are there.
constexpr float leastSelectedShare = 0.35F;
/// In pixels: how far a bar can lie from where its times put it.
constexpr int roundingSlack = 2;
// What a frame spends on a change of the selection: about a millisecond to find the changed tasks, and two to draw.
constexpr Row mostTasksLookedUp = 50'000;
constexpr double mostTasksRedrawn = 600'000;

/// Red, green, blue and a count of tasks, which the compiler adds as one vector.
struct alignas(16) Ink {
    std::array<std::int32_t, 4> parts{};

    std::int32_t count() const { return parts[3]; }
    Ink& operator+=(Ink other)
    {
        for (std::size_t part = 0; part < parts.size(); ++part)
            parts[part] += other.parts[part];
        return *this;
    }
    Ink& operator-=(Ink other)
    {
        for (std::size_t part = 0; part < parts.size(); ++part)
            parts[part] -= other.parts[part];
        return *this;
    }
};

using Band = LaneRaster::Band;

/// A shade's ink behind, and in front.
using InkPair = std::array<Ink, 2>;
constexpr InkPair noChange{};

Ink inkOf(const QColor& colour)
{
    return {{colour.red(), colour.green(), colour.blue(), 1}};
}

std::vector<Band> bandsOf(const LaneLayout& layout)
{
    std::vector<Band> bands;
    for (int lane = layout.firstVisibleLane(), end = layout.endVisibleLane(); lane < end; ++lane) {
        const auto rows = layout.pixelRows(lane);
        if (!bands.empty() && bands.back().rows == rows)
            bands.back().endLane = lane + 1;
        else if (rows.first < rows.second)
            bands.push_back({lane, lane + 1, rows, 0, qRound(layout.plot().width())});
    }
    return bands;
}

/// Marks in each band the columns that these tasks touch on its executors.
void markOutOfDate(const TaskSelection& rows, const TimelineFrame& frame, std::vector<Band>& bands)
{
    constexpr TimeSpan nothing{std::numeric_limits<TimeMs>::max(), std::numeric_limits<TimeMs>::min()};
    const TaskTable& tasks = frame.stage.stage->tasks;
    std::vector<TimeSpan> spanOfExecutor(frame.application.executors.size(), nothing);
    rows.forEachIn(0, tasks.size(), [&](Row row) {
        TimeSpan& span = spanOfExecutor[tasks.executor[row]];
        span = hullOf(span, {tasks.launchMs[row], tasks.endMs(row, frame.application.nowMs)});
    });

    const LaneIndex& index = frame.layout.index();
    const TimeScale& scale = frame.layout.scale();
    for (Band& band : bands) {
        TimeSpan span = nothing;
        for (int group = index.lanes()[band.firstLane].group; group <= index.lanes()[band.endLane - 1].group; ++group)
            span = hullOf(span, spanOfExecutor[index.groups()[group].executor]);
        if (span == nothing)
            continue;
        const auto columnAt = [&](TimeMs timeMs) {
            return static_cast<int>(scale.clampedX(timeMs) - scale.plot.left());
        };
        const int firstX = std::max(0, columnAt(span.startMs) - roundingSlack);
        band.firstX = band.endX > 0 ? std::min(band.firstX, firstX) : firstX;
        band.endX = std::clamp(columnAt(span.endMs) + roundingSlack, band.endX, qRound(scale.plot.width()));
    }
}

/// About how many tasks lie in the band's columns that are out of date.
double tasksToDraw(const Band& band, const LaneLayout& layout)
{
    std::size_t tasks = 0;
    for (int lane = band.firstLane; lane < band.endLane; ++lane)
        tasks += layout.index().lanes()[lane].bars.size();
    const double ms = (band.endX - band.firstX) / layout.scale().pixelsPerMs();
    return static_cast<double>(tasks) * ms / std::max(ms, static_cast<double>(layout.index().span().durationMs()));
}

/// Adds a task's ink where it starts and takes it away where it ends, so that its cost is the same at any width.
template <typename LayerOf>
void addBars(const LaneLayout& layout, std::span<const LaneIndex::Bar> bars, const TaskShades& shades,
             const InkPair* inks, LayerOf layerOf, InkPair* changes)
{
    constexpr int fractionBits = 32;
    constexpr int prefetchedBars = 128;
    const TimeSpan span = layout.scale().span;
    const std::int64_t startMs = span.startMs - layout.index().span().startMs;
    const std::int64_t lastX = std::llround(layout.plot().width()) - 1;
    const std::int64_t durationMs = span.durationMs();
    const std::int64_t pixelsPerMs = ((lastX + 1) << fractionBits) / durationMs;
    const std::int64_t narrowestWithGap = layout.laneHeight() >= 2 ? 3 : 6;

    if (bars.empty())
        return;
    const std::uint8_t* nextShade = &shades.shadeOfBar()[bars.data() - layout.index().bars().data()];
    for (const LaneIndex::Bar& bar : bars) {
        __builtin_prefetch(&bar + prefetchedBars, 0, 0);
        const std::int64_t left =
            std::min(std::max<std::int64_t>(bar.startMs - startMs, 0) * pixelsPerMs >> fractionBits, lastX);
        const std::int64_t width = (std::min(bar.endMs - startMs, durationMs) * pixelsPerMs >> fractionBits) - left;
        const std::int64_t right =
            left + width + static_cast<int>(width == 0) - static_cast<int>(width >= narrowestWithGap);
        const std::uint8_t shade = *nextShade++;
        const std::size_t layer = layerOf(bar.row, shade);
        const Ink ink = inks[shade][layer];
        changes[left][layer] += ink;
        changes[right][layer] -= ink;
    }
}

QRgb pixelOf(const InkPair& sums, float sharePerLane, float leastFrontShare)
{
    const auto backCount = static_cast<float>(sums[0].count());
    const auto frontCount = static_cast<float>(sums[1].count());
    if (backCount + frontCount == 0)
        return 0;
    const float opacity = frontCount > 0 ? 1 : 0.4F + 0.6F * std::min(1.0F, backCount * sharePerLane);
    const float frontShare =
        frontCount > 0 ? leastFrontShare + (1 - leastFrontShare) * frontCount / (backCount + frontCount) : 0;
    const float backFactor = opacity * (1 - frontShare) / std::max(1.0F, backCount);
    const float frontFactor = frontShare / std::max(1.0F, frontCount);
    const auto channel = [&](std::size_t part) {
        return static_cast<int>(static_cast<float>(sums[0].parts[part]) * backFactor
                                + static_cast<float>(sums[1].parts[part]) * frontFactor + 0.25F);
    };
    return qRgba(channel(0), channel(1), channel(2), qRound(opacity * 255));
}

/// Sums up the changes from the left, into the band's part of a line of pixels.
void resolve(const Band& band, const std::vector<InkPair>& changes, float leastFrontShare, QRgb* line)
{
    const float sharePerLane = 1 / static_cast<float>(band.endLane - band.firstLane);
    InkPair sums;
    QRgb pixel = 0;
    for (int x = 0; x < band.endX; ++x) {
        if (x == band.firstX || std::memcmp(&changes[x], &noChange, sizeof noChange) != 0) {
            sums[0] += changes[x][0];
            sums[1] += changes[x][1];
            pixel = x < band.firstX ? 0 : pixelOf(sums, sharePerLane, leastFrontShare);
        }
        if (x >= band.firstX)
            line[x] = pixel;
    }
}

void drawBands(const std::vector<Band>& bands, const TimelineFrame& frame, QImage& image)
{
    const LaneLayout& layout = frame.layout;
    const TaskSelection& selection = frame.state.selection();
    std::vector<InkPair> inks;
    std::vector<std::uint8_t> layerOfShade;
    for (const Shade& shade : frame.palette) {
        inks.push_back(
            {inkOf(selection.isEmpty() ? shade.colour : faded(shade.colour, frame.theme)), inkOf(shade.colour)});
        layerOfShade.push_back(shade.isInFront ? 1 : 0);
    }
    const auto byShade = [layers = layerOfShade.data()](Row, std::uint8_t shade) { return layers[shade]; };
    const auto bySelection = [selection](Row row, std::uint8_t) { return selection.contains(row) ? 1U : 0U; };

    const QRect plot = layout.plot().toRect();
    const auto width = static_cast<std::size_t>(plot.width());
    auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
    const auto drawBand = [&](const Band& band, std::vector<InkPair>& changes) {
        const TimeSpan span = layout.scale().spanBetween(plot.left() + band.firstX - roundingSlack,
                                                         plot.left() + band.endX + roundingSlack);
        std::ranges::fill(changes, noChange);
        for (int lane = band.firstLane; lane < band.endLane; ++lane) {
            const auto bars = layout.index().barsIn(lane, span);
            if (selection.isEmpty())
                addBars(layout, bars, frame.shades, inks.data(), byShade, changes.data());
            else
                addBars(layout, bars, frame.shades, inks.data(), bySelection, changes.data());
        }
        QRgb* const line = pixels + (band.rows.first - plot.top()) * width;
        resolve(band, changes, selection.isEmpty() ? 1 : leastSelectedShare, line);
        for (int row = 1; row < band.rows.second - band.rows.first; ++row)
            std::copy_n(line, width, line + row * width);
    };
    forEachSlice(bands.size(), layout.index().bars().size() + bands.size() * width,
                 [&](std::size_t first, std::size_t end) {
                     std::vector<InkPair> changes(width + 1);
                     for (const Band& band : std::span(bands).subspan(first, end - first))
                         drawBand(band, changes);
                 });
}

} // namespace

const QImage& LaneRaster::update(const TimelineFrame& frame)
{
    const LaneLayout& layout = frame.layout;
    const TaskSelection& selection = frame.state.selection();
    const Look look{layout.scale().span, layout.plot(), frame.state.lanes(), &frame.theme};
    const TaskSelection earlier = std::exchange(m_selection, selection);
    const bool looksTheSame = std::exchange(m_look, look) == look;
    if (!looksTheSame) {
        m_image = QImage(layout.plot().toRect().size(), QImage::Format_ARGB32_Premultiplied);
        m_image.fill(0);
        m_bands = bandsOf(layout);
    } else if (const TaskSelection changed = selection.changedSince(earlier);
               selection.isEmpty() == earlier.isEmpty() && changed.count() < mostTasksLookedUp) {
        markOutOfDate(changed, frame, m_bands);
    } else {
        for (Band& band : m_bands)
            std::tie(band.firstX, band.endX) = std::pair(0, m_image.width());
    }

    std::vector<Band> due;
    double tasks = 0;
    auto band = m_bands.begin();
    for (; band != m_bands.end() && (!looksTheSame || tasks < mostTasksRedrawn); ++band) {
        if (band->endX == 0)
            continue;
        tasks += tasksToDraw(due.emplace_back(*band), layout);
        band->endX = 0;
    }
    m_isBehind = std::any_of(band, m_bands.end(), [](const Band& waiting) { return waiting.endX > 0; });
    std::rotate(m_bands.begin(), band, m_bands.end()); // those that had to wait come first next time
    drawBands(due, frame, m_image);
    return m_image;
}

} // namespace skewscope
