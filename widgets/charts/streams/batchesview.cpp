#include "model/analysis/streams.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/menus.h"
#include "widgets/charts/plot/plot.h"
#include "widgets/charts/tooltip.h"
#include "widgets/controls/plaintext.h"

#include <QMenu>
#include <QPainter>

#include <numeric>

namespace skewscope {
namespace {

constexpr std::size_t mostColumns = 120;
constexpr double legendHeight = 18;

/// The phases as they are stacked, from the bottom. What the phases leave of a batch is on top.
struct Layer {
    const char* label;
    std::vector<BatchPhase> phases;
};

const Layer batchLayers[]{{"addBatch", {BatchPhase::AddBatch}},
                          {"source", {BatchPhase::LatestOffset, BatchPhase::GetBatch}},
                          {"planning", {BatchPhase::QueryPlanning}},
                          {"checkpoint", {BatchPhase::WalCommit, BatchPhase::CommitOffsets}}};

/// A chart's heading at the left, and its legend at the right. Gives the area below.
QRectF drawSubheading(QPainter& painter, const Canvas& canvas, const QString& heading,
                      const std::vector<LegendItem>& legend)
{
    QRectF rest = canvas.rect;
    const QRectF line = takeTop(rest, legendHeight);
    drawText(painter, line, heading, {FontRole::SmallStrong, canvas.theme.mutedText});
    drawLegend(painter, line.adjusted(textWidth(heading, FontRole::SmallStrong) + 8, 0, 0, 0), legend, canvas.theme);
    return rest;
}

/// A lone point makes no line, so few points get dots.
void addCurve(Plot& plot, const QColor& colour, const std::vector<QPointF>& points)
{
    constexpr std::size_t mostDots = 30;
    plot.add(Plot::Line{colour, points});
    if (points.size() <= mostDots)
        plot.add(Plot::Dots{colour, points, 2.5});
}

QString rateText(double rate)
{
    return formatCount(std::llround(rate)) + " rows/s";
}

/// One stream's batches, three times over: their durations by phase against the trigger, the rate at which rows
/// arrived against that at which they were processed, and the size of the state.
class BatchesView : public View {
public:
    using View::View;

    QString title() const override { return "Batches"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    void fillDropDown(QMenu& menu, QPointF position) override;

private:
    /// Neighbouring batches that share a bar. The longest stands for them all, so that none is hidden.
    struct Column {
        std::size_t first = 0;
        std::size_t end = 0;
        std::size_t longest = 0;
        Throughput rates;
    };

    void update();
    int chooseStream() const;
    const StreamFacts& facts() const { return m_streams[m_stream]; }
    Axis batchAxis() const;
    void paintDurations(QPainter& painter, const Canvas& canvas);
    void paintRates(QPainter& painter, const Canvas& canvas);
    void paintState(QPainter& painter, const Canvas& canvas);
    /// The column under the pointer, and its strip of that chart.
    std::optional<std::pair<std::size_t, QRectF>> columnAt(QPointF position) const;

    std::shared_ptr<const Application> m_application;
    std::vector<StreamFacts> m_streams;
    int m_stream = unknown;
    std::vector<Column> m_columns;
    QString m_summary;
    std::vector<QRectF> m_plots;
    QRectF m_title;
};

/// The user's choice, else the stream that the page tells of, else the busiest.
int BatchesView::chooseStream() const
{
    const Profile& profile = *state().profile();
    if (const std::optional<int> chosen = state().stream(); chosen && *chosen < std::ssize(m_streams))
        return *chosen;
    if (const auto picked = state().pickedFinding(); picked && isKnown(profile.findings[*picked].stream))
        return profile.findings[*picked].stream;
    if (const auto found = std::ranges::find_if(profile.findings, isKnown, &Finding::stream);
        found != profile.findings.end())
        return found->stream;
    const auto busyMs = [](const StreamFacts& stream) {
        const auto add = [](std::int64_t sum, const Batch& batch) { return sum + batch.durationMs; };
        return std::accumulate(stream.batches().begin(), stream.batches().end(), std::int64_t{0}, add);
    };
    return static_cast<int>(std::ranges::max_element(m_streams, {}, busyMs) - m_streams.begin());
}

void BatchesView::update()
{
    const auto application = state().profile() ? state().profile()->application : nullptr;
    if (application != m_application) {
        m_application = application;
        m_streams = application ? state().profile()->analysis->streams : std::vector<StreamFacts>();
        m_stream = unknown;
        m_columns.clear();
    }
    const int chosen = m_streams.empty() ? unknown : chooseStream();
    if (std::exchange(m_stream, chosen) == chosen)
        return;
    const std::span<const Batch> batches = facts().batches();
    const std::size_t width = (batches.size() + mostColumns - 1) / mostColumns;
    m_summary = streamSummary(facts());
    m_columns.clear();
    for (std::size_t first = 0; first < batches.size(); first += width) {
        const std::span<const Batch> part = batches.subspan(first, std::min(width, batches.size() - first));
        const auto longest =
            static_cast<std::size_t>(std::ranges::max_element(part, {}, &Batch::durationMs) - part.begin());
        // A first batch has no earlier one to measure its rows' arrival from.
        const Throughput own{part[0].id > 0 ? part[0].inputRowsPerSecond : unknown,
                             part[0].id > 0 || part[0].inputRows > 0 ? part[0].processedRowsPerSecond : unknown};
        m_columns.push_back({first, first + part.size(), first + longest, part.size() == 1 ? own : throughputOf(part)});
    }
}

Axis BatchesView::batchAxis() const
{
    const std::size_t count = m_columns.size();
    return {-0.5, static_cast<double>(count) - 0.5, [this, count](double leastSpacing) {
                const auto step = static_cast<std::size_t>(std::ceil(leastSpacing * static_cast<double>(count) * 0.7));
                std::vector<Tick> ticks;
                for (std::size_t column = 0; column < count; column += std::max<std::size_t>(step, 1))
                    ticks.push_back(
                        {static_cast<double>(column), formatCount(facts().batches()[m_columns[column].first].id)});
                std::erase_if(ticks, [&](const Tick& tick) {
                    return count > 30 && tick.position > 0.93 * static_cast<double>(count);
                });
                return ticks;
            }};
}

void BatchesView::paint(QPainter& painter, const Canvas& canvas)
{
    constexpr double gap = 20;
    update();
    m_plots.clear();
    if (!isKnown(m_stream)) {
        m_title = drawTitle(painter, canvas, title());
        drawReason(painter, canvas, "The application ran no streaming query.", headerHeight);
        return;
    }
    const QString among =
        m_streams.size() > 1 ? QString(" (%1 of %2 streams)").arg(m_stream + 1).arg(m_streams.size()) : QString();
    m_title =
        drawTitle(painter, canvas, "Batches of " + shortened(oneLine(streamName(*m_application, m_stream)), 60) + among,
                  m_streams.size() > 1);
    if (m_columns.empty()) {
        drawReason(painter, canvas, m_summary, headerHeight);
        return;
    }
    QRectF rest = canvas.rect.adjusted(0, headerHeight, 0, 0);
    drawText(painter, takeTop(rest, legendHeight + 2), m_summary, {FontRole::Body, canvas.theme.mutedText});
    takeTop(rest, 4);

    const bool hasRates =
        std::ranges::any_of(m_columns, [](const Column& column) { return column.rates.processed > 0; });
    const bool hasState = isKnown(stateRowsOf(facts().batches().back()));
    const int others = int{hasRates} + int{hasState};
    const double otherWidth = std::floor(rest.width() * (others == 1 ? 0.4 : 0.27));
    const auto takeLeft = [&](double width) {
        const QRectF cell(rest.topLeft(), QSizeF(width, rest.height()));
        rest.setLeft(cell.right() + gap);
        return Canvas{canvas.theme, cell, canvas.medium};
    };
    paintDurations(painter, takeLeft(rest.width() - others * (otherWidth + gap)));
    if (hasRates)
        paintRates(painter, takeLeft(otherWidth));
    if (hasState)
        paintState(painter, takeLeft(otherWidth));
}

void BatchesView::paintDurations(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    const std::array colours{theme.healthy.fill, theme.accent.fill, theme.phases[1], theme.notice.fill};
    std::vector<std::int64_t> restMs;
    for (const Column& column : m_columns)
        restMs.push_back(facts().batches()[column.longest].durationMs);
    const std::int64_t longestMs = std::ranges::max(restMs);
    // A trigger far above the batches would flatten them.
    const bool showsTrigger = isKnown(facts().triggerMs) && facts().triggerMs <= 10 * longestMs;

    std::vector<LegendItem> legend;
    std::vector<Plot::Bars> stack;
    const auto addLayer = [&](const QColor& colour, const std::function<std::int64_t(const Batch&)>& timeOf) {
        Plot::Bars& bars = stack.emplace_back(
            Plot::Bars{.colour = colour, .thickness = m_columns.size() > 60 ? 1 : 0.8, .isStacked = !stack.empty()});
        for (std::size_t at = 0; at < m_columns.size(); ++at) {
            const std::int64_t ms = std::min(timeOf(facts().batches()[m_columns[at].longest]), restMs[at]);
            restMs[at] -= ms;
            bars.ends.emplace_back(static_cast<double>(at), static_cast<double>(ms));
        }
    };
    for (const Layer& layer : facts().hasProgress ? std::span<const Layer>(batchLayers) : std::span<const Layer>()) {
        addLayer(colours[stack.size()], [&](const Batch& batch) {
            const auto add = [&](std::int64_t sum, BatchPhase phase) { return sum + batch.phases[phase]; };
            return std::accumulate(layer.phases.begin(), layer.phases.end(), std::int64_t{0}, add);
        });
        if (std::ranges::max(stack.back().ends, {}, &QPointF::y).y() >= 0.01 * static_cast<double>(longestMs))
            legend.push_back(LegendItem::square(layer.label, stack.back().colour));
    }
    addLayer(facts().hasProgress ? theme.neutral.fill : theme.healthy.fill, &Batch::durationMs);
    std::ranges::reverse(legend); // where room is short, the first are left out

    const std::size_t width = m_columns.front().end;
    const QString heading = width > 1 ? "Longest of each " + formatCount(static_cast<std::int64_t>(width)) : "Duration";
    Plot plot(
        drawSubheading(painter, canvas, heading, legend), batchAxis(),
        Axis::upTo(std::max({longestMs, showsTrigger ? facts().triggerMs : 0, std::int64_t{1}}), Unit::Milliseconds));
    for (Plot::Bars& bars : stack)
        plot.add(std::move(bars));
    const auto triggerMs = static_cast<double>(facts().triggerMs);
    if (showsTrigger)
        plot.add(Plot::Line{
            theme.text, {{-0.5, triggerMs}, {static_cast<double>(m_columns.size()) - 0.5, triggerMs}}, 1, true});
    plot.draw(painter, theme);
    if (!plot.hasRoom())
        return;
    m_plots.push_back(plot.rect());
    if (showsTrigger) {
        // At the end with the lower bars.
        const bool isLeft = facts().batches()[m_columns.front().longest].durationMs
            < facts().batches()[m_columns.back().longest].durationMs;
        drawText(painter,
                 {plot.rect().left() + 2, plot.pixelAt({0, triggerMs}).y() - smallLineHeight, plot.rect().width() - 4,
                  smallLineHeight},
                 "trigger", {FontRole::Small, theme.text, isLeft ? Qt::AlignLeft : Qt::AlignRight});
    }
}

void BatchesView::paintRates(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    std::vector<QPointF> arriving;
    std::vector<QPointF> processed;
    double highest = 1;
    for (std::size_t at = 0; at < m_columns.size(); ++at) {
        const Throughput& rates = m_columns[at].rates;
        if (rates.arriving >= 0)
            arriving.emplace_back(static_cast<double>(at), rates.arriving);
        if (rates.processed >= 0)
            processed.emplace_back(static_cast<double>(at), rates.processed);
        highest = std::max({highest, rates.arriving, rates.processed});
    }
    const std::vector legend{LegendItem::square("arriving", theme.hot.fill),
                             LegendItem::square("processed", theme.accent.fill)};
    Plot plot(drawSubheading(painter, canvas, "Rows/s", legend), batchAxis(),
              Axis::upTo(std::llround(std::ceil(highest)), Unit::Count));
    addCurve(plot, theme.accent.fill, processed);
    addCurve(plot, theme.hot.fill, arriving);
    plot.draw(painter, theme);
    m_plots.push_back(plot.rect());
}

void BatchesView::paintState(QPainter& painter, const Canvas& canvas)
{
    std::vector<QPointF> points;
    std::int64_t mostRows = 1;
    for (std::size_t at = 0; at < m_columns.size(); ++at) {
        const std::int64_t rows = stateRowsOf(facts().batches()[m_columns[at].end - 1]);
        if (isKnown(rows))
            points.emplace_back(static_cast<double>(at), static_cast<double>(rows));
        mostRows = std::max(mostRows, rows);
    }
    std::vector<LegendItem> legend;
    if (const std::int64_t bytes = stateBytesOf(facts().batches().back()); bytes > 0)
        legend.push_back(LegendItem::words(formatBytes(bytes) + " at the end"));
    Plot plot(drawSubheading(painter, canvas, "State rows", legend), batchAxis(), Axis::upTo(mostRows, Unit::Count));
    addCurve(plot, canvas.theme.phases[1], points);
    plot.draw(painter, canvas.theme);
    m_plots.push_back(plot.rect());
}

QString BatchesView::text() const
{
    return isKnown(m_stream) ? streamName(*m_application, m_stream) + ": " + m_summary : QString();
}

std::optional<std::pair<std::size_t, QRectF>> BatchesView::columnAt(QPointF position) const
{
    for (const QRectF& plot : m_plots) {
        if (!plot.contains(position))
            continue;
        const double width = plot.width() / static_cast<double>(m_columns.size());
        const std::size_t column =
            std::min(static_cast<std::size_t>(std::abs((position.x() - plot.left()) / width)), m_columns.size() - 1);
        return std::pair(column,
                         QRectF(plot.left() + static_cast<double>(column) * width, plot.top(), width, plot.height()));
    }
    return std::nullopt;
}

Hint BatchesView::hintAt(QPointF position) const
{
    const auto found = columnAt(position);
    if (!found)
        return {.cursor =
                    m_streams.size() > 1 && m_title.contains(position) ? Qt::PointingHandCursor : Qt::ArrowCursor};
    const Column& column = m_columns[found->first];
    const Batch& batch = facts().batches()[column.longest];
    ToolTip tip("Batch " + QString::number(batch.id));
    tip.row("Began", formatTimestamp(batch.startMs)).row("Duration", formatDuration(batch.durationMs));
    for (std::size_t phase = 0; phase < batchPhaseCount; ++phase) {
        if (batch.phases.ms[phase] > 0)
            tip.row(batchPhaseName(static_cast<BatchPhase>(phase)), formatDuration(batch.phases.ms[phase]));
    }
    if (isKnown(batch.inputRows))
        tip.row("Input rows", formatCount(batch.inputRows));
    if (batch.inputRowsPerSecond > 0)
        tip.row("Arriving", rateText(batch.inputRowsPerSecond))
            .row("Processed", rateText(batch.processedRowsPerSecond));
    if (isKnown(batch.backlog))
        tip.row("Backlog", formatCount(batch.backlog));
    if (isKnown(stateRowsOf(batch)))
        tip.row("State", formatCounted(stateRowsOf(batch), "row"));
    if (const auto count = static_cast<std::int64_t>(column.end - column.first); count > 1)
        tip.note("It is the longest of the " + formatCount(count) + " batches here.");
    const bool isKept = batch.startMs + batch.durationMs >= m_application->firstEventMs;
    tip.note(isKept ? "Click to open its query." : "Its query and stages are no longer kept.");
    return {tip.html(), found->second, isKept ? Qt::PointingHandCursor : Qt::ArrowCursor};
}

void BatchesView::click(QPointF position)
{
    const auto found = columnAt(position);
    if (!found)
        return;
    const BatchWork work = workOfBatch(*m_application, m_stream, facts().batches()[m_columns[found->first].longest].id);
    if (m_application->findQuery(work.mainQueryId()))
        state().setQuery(work.mainQueryId());
    else if (work.longestStage)
        state().setStage(work.longestStage->key);
}

void BatchesView::fillDropDown(QMenu& menu, QPointF position)
{
    constexpr int mostListed = 200;
    if (m_streams.size() < 2 || !m_title.contains(position))
        return;
    for (int stream = std::max(0, static_cast<int>(m_streams.size()) - mostListed); stream < std::ssize(m_streams);
         ++stream)
        addChoice(menu, menuText(streamName(*m_application, stream)), stream == m_stream,
                  [&state = state(), stream] { state.setStream(stream); });
}

} // namespace

std::unique_ptr<View> makeBatchesView(ViewState& state)
{
    return std::make_unique<BatchesView>(state);
}

bool hasStream(const ViewState& state)
{
    return state.profile() && !state.profile()->application->streams.empty();
}

} // namespace skewscope
