#include "model/analysis/memory.h"
#include "model/text/format.h"
#include "model/text/words.h"
#include "widgets/charts/computed.h"
#include "widgets/charts/plot/plot.h"
#include "widgets/charts/tooltip.h"
#include "widgets/controls/plaintext.h"

namespace skewscope {
namespace {

struct MemoryPart {
    const char* label;
    std::int64_t MemoryUse::*bytes;
    QColor colour;
};

std::array<MemoryPart, 3> memoryParts(const Theme& theme)
{
    return {{{"heap", &MemoryUse::heapBytes, busyColour(theme)},
             {"off-heap", &MemoryUse::offHeapBytes, theme.phases[1]},
             {"Python", &MemoryUse::pythonBytes, theme.healthy.fill}}};
}

std::int64_t peakBytes(const MemoryUse& use)
{
    return std::max<std::int64_t>(0, use.heapBytes) + std::max<std::int64_t>(0, use.offHeapBytes)
        + std::max<std::int64_t>(0, use.pythonBytes);
}

std::int64_t grantedBytes(const MemoryUse& use)
{
    return std::max(use.granted.containerBytes(), use.granted.heapBytes + use.granted.offHeapBytes);
}

MemoryReport memoryReportOf(const Profile& profile, const std::vector<std::size_t>& /*findings*/)
{
    return memoryOf(*profile.application);
}

/// The peak memory of the fullest executors and of the driver, against what each was granted.
class MemoryView : public View {
public:
    using View::View;

    QString title() const override { return "Peak memory"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    int pictureHeight(int width, int limit) const override;
    QString text() const override;
    Hint hintAt(QPointF position) const override;

private:
    void drawBars(QPainter& painter, const Theme& theme, const QRectF& area);

    Computed<MemoryReport> m_report;
    std::vector<MemoryUse> m_shown; ///< from the bottom up
    std::optional<Plot> m_plot;
};

int MemoryView::pictureHeight(int /*width*/, int limit) const
{
    constexpr int wordsHeight = 130;
    const std::size_t executors = state().profile() ? state().profile()->application->executors.size() : 0;
    return std::min(limit, wordsHeight + 24 * static_cast<int>(std::min<std::size_t>(executors + 1, 12)));
}

void MemoryView::paint(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    m_plot.reset();
    const QRectF heading = drawTitle(painter, canvas, title());
    if (!state().profile())
        return drawReason(painter, canvas, reasonForNoTasks(state()), headerHeight);
    const MemoryReport* report = m_report.get(*this, canvas.medium, {}, memoryReportOf);
    if (!report || !report->hasPeaks())
        return drawReason(painter, canvas,
                          report ? sentences({report->advice.finding, report->advice.advice}) : "Reading the peaks…",
                          headerHeight);

    QRectF rest = canvas.rect.adjusted(0, headerHeight - 4, 0, 0);
    const QRectF legendBox = takeTop(rest, smallLineHeight);
    QRectF area =
        canvas.isInReport ? rest : drawFootnote(painter, {theme, rest}, report->advice.finding, report->advice.advice);

    m_shown = report->processes;
    std::erase_if(m_shown, [](const MemoryUse& use) { return peakBytes(use) == 0; });
    const std::size_t sampledCount = m_shown.size();
    std::ranges::stable_sort(m_shown, std::greater(),
                             [](const MemoryUse& use) { return std::pair(!isKnown(use.executor), peakBytes(use)); });
    m_shown.resize(std::min(sampledCount, static_cast<std::size_t>(std::max(1.0, (area.height() - 28) / 14))));
    std::ranges::reverse(m_shown);
    if (m_shown.size() < sampledCount)
        drawText(painter, {heading.topRight() + QPointF(10, 1), QPointF(canvas.rect.right(), heading.bottom())},
                 QString("the fullest %1 of %2").arg(m_shown.size()).arg(sampledCount),
                 {FontRole::Small, theme.mutedText});

    std::vector<LegendItem> legend;
    for (const MemoryPart& part : memoryParts(theme)) {
        if (std::ranges::any_of(m_shown, [&](const MemoryUse& use) { return use.*part.bytes > 0; }))
            legend.push_back(LegendItem::square(part.label, part.colour));
    }
    legend.push_back({"heap limit",
                      [&](QPainter& target, const QRectF& swatch) {
                          drawVerticalLine(target, swatch.right() - 1, swatch.top(), swatch.bottom(), theme.text);
                      },
                      2});
    legend.push_back(LegendItem::square("granted", idleColour(theme)));
    drawLegend(painter, legendBox, legend, theme);
    area.setHeight(std::min(area.height(), 28 + 30.0 * static_cast<double>(m_shown.size())));
    drawBars(painter, theme, area);
}

void MemoryView::drawBars(QPainter& painter, const Theme& theme, const QRectF& area)
{
    constexpr double thickness = 0.7;
    std::vector<Tick> names;
    std::int64_t mostBytes = 1;
    for (const MemoryUse& use : m_shown) {
        names.push_back({static_cast<double>(names.size()), shortened(oneLine(use.name), 18)});
        mostBytes =
            std::max({mostBytes, peakBytes(use) + std::max<std::int64_t>(0, use.granted.heapBytes - use.heapBytes),
                      grantedBytes(use)});
    }
    Plot& plot = m_plot.emplace(area, Axis::upTo(mostBytes, Unit::Bytes),
                                Axis::labelled(-0.6, static_cast<double>(names.size()) - 0.5, names));
    plot.hasGrid = false;
    const auto addBars = [&](const QColor& colour, bool isStacked, const auto& bytesOf) {
        Plot::Bars bars{colour, {}, thickness, isStacked, true};
        for (const MemoryUse& use : m_shown)
            bars.ends.emplace_back(std::max<std::int64_t>(0, std::invoke(bytesOf, use)), bars.ends.size());
        plot.add(bars);
    };
    addBars(idleColour(theme), false, grantedBytes);
    for (const MemoryPart& part : memoryParts(theme)) {
        const bool isHeap = part.bytes == &MemoryUse::heapBytes;
        addBars(part.colour, !isHeap, part.bytes);
        // What lies outside the heap cannot use the heap's spare room, so it starts at the heap's limit.
        if (isHeap)
            addBars(Qt::transparent, true, [](const MemoryUse& use) { return use.granted.heapBytes - use.heapBytes; });
    }
    Plot::Line limits{theme.text, {}, 1};
    for (const Tick& row : names) {
        const auto limit = static_cast<double>(m_shown[static_cast<std::size_t>(row.position)].granted.heapBytes);
        for (const double offset : {-thickness / 2, thickness / 2, qQNaN()}) {
            if (limit > 0)
                limits.points.emplace_back(limit, row.position + offset);
        }
    }
    plot.add(limits);
    plot.draw(painter, theme);
}

QString MemoryView::text() const
{
    const MemoryReport* report = m_report.last();
    return report ? sentences({report->advice.finding, report->advice.advice}) : QString();
}

Hint MemoryView::hintAt(QPointF position) const
{
    if (!m_plot || !m_plot->rect().contains(position))
        return {plainToolTip(text())};
    const MemoryUse& use =
        m_shown[std::clamp<std::ptrdiff_t>(qRound(m_plot->coordinatesAt(position).y()), 0, std::ssize(m_shown) - 1)];
    ToolTip tip(withCapital(use.name));
    for (const MemoryPart& part : memoryParts(Theme::light()))
        tip.row("Peak " + QString(part.label), formatBytes(use.*part.bytes));
    tip.row("Heap limit", formatBytes(use.granted.heapBytes));
    if (use.granted.offHeapBytes > 0)
        tip.row("Off-heap size", formatBytes(use.granted.offHeapBytes));
    if (isKnown(use.granted.containerBytes()))
        tip.row("Container", formatBytes(use.granted.containerBytes()));
    return {tip.note("The peaks need not fall at the same moment, and the heap's includes garbage.").html()};
}

} // namespace

std::unique_ptr<View> makeMemoryView(ViewState& state)
{
    return std::make_unique<MemoryView>(state);
}

} // namespace skewscope
