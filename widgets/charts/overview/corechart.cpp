#include "widgets/charts/overview/corechart.h"

#include "model/core/application.h"
#include "widgets/charts/plot/plot.h"

#include <numeric>

namespace skewscope {
namespace {

constexpr std::int64_t mostSlices = 1 << 15;

CoreUsage sampled(const Application& application, TimeSpan span)
{
    span.endMs = std::max(span.endMs, span.startMs + 1);
    return coreUsage(application, span, static_cast<int>(std::min(mostSlices, span.durationMs())));
}

bool isFineEnough(const CoreUsage& usage, const TimeScale& scale)
{
    const double sliceMs = static_cast<double>(usage.span.durationMs()) / static_cast<double>(usage.busy.size());
    return sliceMs <= 1 || sliceMs * scale.pixelsPerMs() <= 2;
}

/// Continues the outline of an area, which is level until this column.
void stepTo(Plot::Area& area, double column, double height)
{
    const double before = area.outline.empty() ? 0 : area.outline.back().y();
    if (height != before)
        area.outline.insert(area.outline.end(), {{column, before}, {column, height}});
}

} // namespace

CoreChart::CoreChart(std::shared_ptr<const Application> application)
    : m_application(std::move(application))
    , m_whole(sampled(*m_application, m_application->span()))
{
    const std::vector<double>& cores = knowsAvailable() ? m_whole.available : m_whole.busy;
    m_mostCores = std::max(1, qCeil(std::min(std::ranges::max(cores) - 1e-3, 1e9)));
}

const CoreUsage& CoreChart::usageFor(const TimeScale& scale) const
{
    const bool isCovered = !m_detail.busy.empty() && m_detail.span.startMs <= scale.span.startMs
        && scale.span.endMs <= m_detail.span.endMs;
    return isCovered && !isFineEnough(m_whole, scale) ? m_detail : m_whole;
}

CoreChart::Sample CoreChart::sampleAt(double x, const TimeScale& scale) const
{
    const CoreUsage& usage = usageFor(scale);
    const std::ptrdiff_t count = std::ssize(usage.busy);
    const auto sliceAt = [&](double position) {
        const double offsetMs = static_cast<double>(scale.span.startMs - usage.span.startMs)
            + (position - scale.plot.left()) / scale.pixelsPerMs();
        return static_cast<std::ptrdiff_t>(offsetMs / static_cast<double>(usage.span.durationMs())
                                           * static_cast<double>(count));
    };
    const std::ptrdiff_t first = std::clamp<std::ptrdiff_t>(sliceAt(x), 0, count - 1);
    const std::ptrdiff_t end = std::clamp(sliceAt(x + 1), first + 1, count);
    const auto mean = [&](const std::vector<double>& values) {
        return values.empty()
            ? 0
            : std::accumulate(values.begin() + first, values.begin() + end, 0.0) / static_cast<double>(end - first);
    };
    return {mean(usage.busy), mean(usage.available)};
}

void CoreChart::draw(QPainter& painter, const TimeScale& scale, const Theme& theme) const
{
    if (!isFineEnough(usageFor(scale), scale)) {
        const std::int64_t marginMs = 2 * scale.span.durationMs();
        m_detail = sampled(*m_application, {scale.span.startMs - marginMs, scale.span.endMs + marginMs});
    }
    const QRectF& plot = scale.plot;
    // One busy core of thousands still shows, since that is what a straggler looks like here.
    const auto heightOf = [&](double cores) {
        return cores < 0.01
            ? 0
            : qBound(cores > 0.9 ? 2.0 : 1.0, std::round(cores / m_mostCores * plot.height()), plot.height());
    };
    Plot::Area available{idleColour(theme)};
    Plot::Area busy{busyColour(theme)};
    for (int column = 0; column <= plot.width(); ++column) {
        const Sample sample = column < plot.width() ? sampleAt(plot.left() + column, scale) : Sample();
        stepTo(available, column, heightOf(sample.available));
        stepTo(busy, column, heightOf(sample.busy));
    }
    Plot chart(plot);
    chart.add(std::move(available));
    chart.add(std::move(busy));
    chart.draw(painter, theme);
}

} // namespace skewscope
