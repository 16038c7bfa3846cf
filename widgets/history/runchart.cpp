#include "widgets/history/runchart.h"

#include "model/report/historyreport.h"
#include "model/text/format.h"
#include "widgets/charts/tooltip.h"
#include "widgets/export/picture.h"

#include <QDateTime>
#include <QPainter>

namespace skewscope {
namespace {

/// The two plots start here whatever their labels, so that each run's bars stand above each other.
constexpr double plotIndent = 64;

Plot alignedPlot(const QRectF& area, const Axis& x, const Axis& y)
{
    const double labelWidth = Plot(area, x, y).rect().left() - area.left();
    return {area.adjusted(std::max(0.0, plotIndent - labelWidth), 0, 0, 0), x, y};
}

bool isInSlowdown(const JobHistory& job, std::size_t run)
{
    return std::ranges::any_of(job.trend.slowdowns, [&](const Slowdown& slowdown) {
        return run >= slowdown.firstRun && run < slowdown.recoveredRun.value_or(job.runs.size());
    });
}

/// One bar for each pixel at most: the highest.
void addBar(Plot::Bars& bars, const Plot& plot, std::size_t run, std::int64_t value)
{
    const QPointF end(static_cast<double>(run), static_cast<double>(value));
    const double runsPerPixel = plot.coordinatesAt({1, 0}).x() - plot.coordinatesAt({0, 0}).x();
    bars.thickness = runsPerPixel > 0.3 ? std::max(1.0, runsPerPixel) : std::min(0.7, 48 * runsPerPixel);
    if (!bars.ends.empty() && end.x() - bars.ends.back().x() < runsPerPixel)
        bars.ends.back().setY(std::max(end.y(), bars.ends.back().y()));
    else if (value > 0)
        bars.ends.push_back(end);
}

} // namespace

void RunChart::setJob(const JobHistory* job, std::optional<std::size_t> pickedRun)
{
    m_job = job;
    m_pickedRun = pickedRun;
}

Axis RunChart::runAxis(double width) const
{
    constexpr std::int64_t dayMs = 86'400'000;
    const auto count = std::ssize(m_job->runs);
    const std::int64_t spanMs = m_job->runs.back()->listing.startMs - m_job->runs.front()->listing.startMs;
    const char* format = spanMs < count * 120'000 ? "HH:mm:ss" : "HH:mm";
    if (spanMs >= dayMs / 2)
        format = spanMs < 5 * dayMs && spanMs < (count - 1) * dayMs / 2 ? "d MMM HH:mm" : "d MMM";
    std::vector<Tick> ticks;
    const auto stride = std::max<qsizetype>(1,
                                            qCeil(static_cast<double>(count) * (textWidth(format, FontRole::Small) + 10)
                                                  / std::max(1.0, width - plotIndent)));
    for (qsizetype run = stride / 2; run < count - (stride - 1) / 2; run += stride) {
        const TimeMs startMs = m_job->runs[static_cast<std::size_t>(run)]->listing.startMs;
        if (isKnown(startMs))
            ticks.push_back({static_cast<double>(run),
                             QLocale::c().toString(QDateTime::fromMSecsSinceEpoch(startMs).toUTC(), format)});
    }
    return Axis::labelled(-0.5, static_cast<double>(count) - 0.5, std::move(ticks));
}

void RunChart::paint(QPainter& painter, const Canvas& canvas)
{
    m_durations.reset();
    if (!m_job)
        return;
    if (std::ranges::none_of(m_job->runs, [](const RunPointer& run) { return run->listing.durationMs > 0; }))
        return drawReason(painter, canvas, "The duration of no run is known.");
    Canvas lower = canvas;
    const Canvas upper{canvas.theme, takeTop(lower.rect, std::round(canvas.rect.height() * 0.6)), canvas.medium};
    paintDurations(painter, upper);
    m_bottom = m_durations->rect().bottom();
    paintInputs(painter, lower);
    if (m_pickedRun && m_job->runs.size() > 1 && m_durations->hasRoom()) {
        QColor tint = canvas.theme.accent.fill;
        tint.setAlphaF(0.14F);
        painter.fillRect(columnOf(*m_pickedRun), tint);
    }
    paintSlowdowns(painter, canvas.theme);
}

void RunChart::paintDurations(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    enum Kind : std::uint8_t { Usual, Slower, Unfinished, Failed };
    const std::array labels{"usual", "slower", "unfinished", "failed or unreadable"};
    std::array bars{Plot::Bars{theme.healthy.fill}, Plot::Bars{theme.hot.fill}, Plot::Bars{theme.neutral.fill},
                    Plot::Bars{theme.failure.fill}};
    Plot::Dots faults{theme.failure.fill, {}, 3.5}; // a run that failed at once has no bar to speak of

    std::int64_t longestMs = 1;
    for (const RunPointer& run : m_job->runs)
        longestMs = std::max(longestMs, run->listing.durationMs);
    // The line above the plot is for the slowdowns' labels.
    const QRectF area =
        canvas.rect.adjusted(0, headerHeight + (m_job->trend.slowdowns.empty() ? 0 : smallLineHeight - 4), 0, 0);
    Plot& plot =
        m_durations.emplace(alignedPlot(area, runAxis(area.width()), Axis::upTo(longestMs, Unit::Milliseconds)));
    for (std::size_t position = 0; position < m_job->runs.size(); ++position) {
        const RunSummary& run = *m_job->runs[position];
        Kind kind = isInSlowdown(*m_job, position) ? Slower : Usual;
        if (run.status == RunStatus::Failed || run.status == RunStatus::Unreadable)
            kind = Failed;
        else if (!run.countsForTrend())
            kind = Unfinished;
        addBar(bars.at(kind), plot, position, run.listing.durationMs);
        if (kind == Failed && run.listing.durationMs < longestMs / 30)
            faults.points.emplace_back(static_cast<double>(position), 0);
    }

    std::vector<LegendItem> legend;
    for (const Kind kind : {Usual, Slower, Unfinished, Failed}) {
        if (!bars.at(kind).ends.empty() || (kind == Failed && !faults.points.empty()))
            legend.push_back(LegendItem::square(labels.at(kind), bars.at(kind).colour));
        plot.add(bars.at(kind));
    }
    plot.add(faults);
    plot.draw(painter, theme);
    const QRectF title = drawTitle(painter, canvas, "Duration of each run (times in UTC)");
    drawLegend(painter, QRectF(title.topRight() + QPointF(12, 0), QPointF(canvas.rect.right(), title.bottom())), legend,
               theme);
}

void RunChart::paintInputs(QPainter& painter, const Canvas& canvas)
{
    const bool isInRows = m_job->isInputInRows;
    const auto inputOf = [this](const RunPointer& run) { return m_job->inputOf(*run); };
    drawTitle(painter, canvas, isInRows ? "Input, in rows" : "Input");
    const std::int64_t largest = inputOf(std::ranges::max(m_job->runs, {}, inputOf));
    if (largest <= 0) {
        const bool wasRead = std::ranges::any_of(m_job->runs, &RunSummary::wasRead);
        return drawReason(painter, canvas,
                          wasRead ? "These runs read no input." : "The input is known once the logs are read.",
                          headerHeight);
    }
    const QRectF area = canvas.rect.adjusted(0, headerHeight, 0, 0);
    Plot plot = alignedPlot(area, runAxis(area.width()), Axis::upTo(largest, isInRows ? Unit::Count : Unit::Bytes));
    Plot::Bars bars{canvas.theme.neutral.fill};
    for (std::size_t position = 0; position < m_job->runs.size(); ++position)
        addBar(bars, plot, position, inputOf(m_job->runs[position]));
    plot.add(std::move(bars));
    plot.draw(painter, canvas.theme);
    m_bottom = plot.rect().bottom();
}

void RunChart::paintSlowdowns(QPainter& painter, const Theme& theme) const
{
    const QRectF& plot = m_durations->rect();
    const double top = plot.top() - smallLineHeight - 2;
    LabelSpace space({plot.left(), top, plot.width(), smallLineHeight});
    for (std::size_t position = m_job->trend.slowdowns.size(); position-- > 0;) {
        const auto& slowdown = m_job->trend.slowdowns[position];
        const double x = columnOf(slowdown.firstRun).left();
        const QString label = HistoryWords::reasonLabel(slowdown.differences);
        const QSizeF size(textWidth(label, FontRole::SmallStrong) + 2, smallLineHeight);
        drawDashedVerticalLine(painter, x, top, plot.bottom(), theme.hot.text);
        const QRectF right({x + 5, top}, size);
        const QRectF left({x - 5 - size.width(), top}, size);
        if (const auto box = space.claim({right.right() <= plot.right() ? right : left}))
            drawText(painter, *box, label, {FontRole::SmallStrong, theme.hot.text});
        space.block({x - 2, top, 4, smallLineHeight});
    }
}

QRectF RunChart::columnOf(std::size_t run) const
{
    const double left = m_durations->pixelAt({static_cast<double>(run) - 0.5, 0}).x();
    const double right = m_durations->pixelAt({static_cast<double>(run) + 0.5, 0}).x();
    return {QPointF(left, m_durations->rect().top()), QPointF(std::max(right, left + 2), m_bottom)};
}

std::optional<std::size_t> RunChart::runAt(QPointF position) const
{
    if (!m_job || !m_durations || position.y() < m_durations->rect().top() || position.y() > m_bottom)
        return std::nullopt;
    const long run = std::lround(m_durations->coordinatesAt(position).x());
    return run >= 0 && run < std::ssize(m_job->runs) ? std::optional(static_cast<std::size_t>(run)) : std::nullopt;
}

Hint RunChart::hintAt(QPointF position) const
{
    const std::optional<std::size_t> found = runAt(position);
    if (!found)
        return {};
    const RunSummary& run = *m_job->runs[*found];
    ToolTip tip(formatTimestamp(run.listing.startMs));
    tip.row("Status", HistoryWords::statusOf(run).text).row("Duration", formatDuration(run.listing.durationMs));
    if (run.wasRead())
        tip.row("Input", HistoryWords::inputOf(*m_job, run)).row("Cores", formatCount(run.cores));
    return {tip.note("Double-click to open this run.").html(), columnOf(*found), Qt::PointingHandCursor};
}

void RunChart::click(QPointF position)
{
    if (const auto run = runAt(position))
        onPicked(*run);
}

void RunChart::doubleClick(QPointF position)
{
    if (const auto run = runAt(position))
        onOpened(*run);
}

bool RunChart::key(int key, std::optional<QPointF> /*pointer*/)
{
    if (!m_pickedRun)
        return false;
    if (key == Qt::Key_Left && *m_pickedRun > 0)
        onPicked(*m_pickedRun - 1);
    else if (key == Qt::Key_Right && *m_pickedRun + 1 < m_job->runs.size())
        onPicked(*m_pickedRun + 1);
    else if (key == Qt::Key_Return || key == Qt::Key_Enter)
        onOpened(*m_pickedRun);
    else
        return false;
    return true;
}

QByteArray runChartSvg(const JobHistory& job)
{
    const auto paint = [&](QPainter& painter, const Canvas& canvas) {
        ViewState unused;
        RunChart chart(unused);
        chart.setJob(&job);
        chart.paint(painter, {canvas.theme, canvas.rect.adjusted(8, 4, -8, -4), canvas.medium});
    };
    return toSvg({"The runs of a job", {920, 340}, paint}, Theme::light());
}

} // namespace skewscope
