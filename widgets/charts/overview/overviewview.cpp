#include "widgets/charts/overview/overviewview.h"

#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"
#include "widgets/charts/overview/corechart.h"
#include "widgets/charts/tooltip.h"
#include "widgets/controls/shapes.h"

#include <QMenu>
#include <QPainter>

namespace skewscope {
namespace {

constexpr double usualStagesHeight = 34;
constexpr double gutterWidth = 78;
constexpr double overviewAxisHeight = 17;
constexpr double allTracksFromHeight = 130;
constexpr double titledFromHeight = 170;

enum StageRank : std::uint8_t { Ordinary, Running, Warning, Critical };

StageRank rankOf(const Profile& profile, const Stage& stage)
{
    if (stage.status == StageStatus::Failed && stage.numFailedTasks > 0)
        return Critical;
    Severity severity = Severity::Info;
    for (const Tag& tag : tagsOf(profile, stage.key))
        severity = std::max(severity, tag.severity);
    if (severity == Severity::Info)
        return stage.isRunning() ? Running : Ordinary;
    return severity == Severity::Critical ? Critical : Warning;
}

std::array<QColor, Critical + 1> stageColours(const Theme& theme)
{
    return {mix(theme.neutral.fill, theme.page, 0.25), theme.accent.fill, severityTone(theme, Severity::Warning).fill,
            severityTone(theme, Severity::Critical).fill};
}

/// For what has a start, and perhaps an end.
TimeSpan spanUntil(TimeMs startMs, TimeMs endMs, const Application& application)
{
    return {startMs, std::max(startMs, isKnown(endMs) ? endMs : application.span().endMs)};
}

QString momentInWords(TimeMs timeMs, const Application& application)
{
    return formatDuration(timeMs - application.span().startMs) + " (" + formatTimestamp(timeMs) + ')';
}

ToolTip& addTimes(ToolTip& tip, TimeSpan span, const Application& application)
{
    return tip.row("Lasted", formatDuration(span.durationMs()))
        .row("Began at", momentInWords(span.startMs, application));
}

ToolTip stageToolTip(const Profile& profile, const StageProfile& profiled)
{
    const Stage& stage = *profiled.stage;
    ToolTip tip("Stage " + formatStageKey(stage.key) + " · " + profiled.label->title);
    tip.row("Tasks", formatCount(stage.numTasks)).row("Status", QString(statusName(stage.status)).toLower());
    addTimes(tip, stage.span(profile.application->nowMs), *profile.application);
    for (const Finding& finding : profile.findingsOf(stage.key))
        tip.row(finding.cause.label,
                finding.recoverableMs > 0 ? formatDuration(finding.recoverableMs) + " to win"
                                          : QString(severityName(finding.severity)));
    return tip.note(profiled.label->callSite);
}

ToolTip jobToolTip(const Application& application, const Job& job, TimeSpan span)
{
    ToolTip tip("Job " + QString::number(job.id) + (job.status == JobStatus::Failed ? " · failed" : ""));
    return addTimes(tip, span, application).note(jobTitle(application, job)).note(application.text[job.failureReason]);
}

ToolTip coresToolTip(const Application& application, const CoreChart& cores, const TimeScale& scale, double x)
{
    constexpr int mostNamed = 3;
    const CoreChart::Sample sample = cores.sampleAt(x, scale);
    ToolTip tip(momentInWords(scale.timeAt(x), application));
    const double busy = sample.available > 0 ? std::min(sample.busy, sample.available) : sample.busy;
    tip.row("Busy cores", busy < 10 ? QString::number(std::round(busy * 10) / 10) : formatCount(std::llround(busy)));
    tip.row("Available cores", formatCount(cores.knowsAvailable() ? std::llround(sample.available) : unknown));
    const TimeSpan around = scale.spanBetween(x - 4, x + 4);
    int named = 0;
    for (std::size_t index = 0; index < application.executors.size(); ++index) {
        const Executor& executor = application.executors[index];
        if (around.overlaps({executor.removedMs, executor.removedMs}) && ++named <= mostNamed)
            tip.note("Removed " + executorName(application, index) + ". " + application.text[executor.removalReason]);
    }
    return tip;
}

CoreChart coreChartOf(const Profile& profile, const std::vector<std::size_t>& /*findings*/)
{
    return CoreChart(profile.application);
}

/// O(pixels · log spans).
void drawMarkedSpans(QPainter& painter, const Theme& theme, const std::vector<TimeSpan>& spans, const TimeScale& scale)
{
    std::vector<QRectF> bands;
    auto span = std::ranges::lower_bound(spans, scale.span.startMs, {}, &TimeSpan::endMs);
    while (span != spans.end() && span->startMs <= scale.span.endMs) {
        const double left = std::floor(scale.clampedX(span->startMs));
        const double right = std::max(left + 1, std::floor(scale.clampedX(span->endMs)));
        if (bands.empty() || bands.back().right() + 3 < left) // stripes would look like busy cores
            bands.emplace_back(left, scale.plot.top() - 4, 0, scale.plot.height() + 4);
        bands.back().setRight(right);
        span = std::ranges::upper_bound(span + 1, spans.end(), scale.timeAt(right), {}, &TimeSpan::endMs);
    }
    QColor wash = theme.accent.fill;
    wash.setAlpha(28);
    for (const QRectF& band : bands) {
        painter.fillRect(band, wash);
        painter.fillRect(QRectF(band.topLeft(), QSizeF(band.width(), 3)), theme.accent.fill);
    }
}

} // namespace

void OverviewView::updateTracks()
{
    if (m_profile == state().profile())
        return;
    m_profile = state().profile();
    const Application& application = *m_profile->application;
    std::vector<SpanTrack::Item> stages;
    for (const auto& stage : m_profile->stages)
        stages.push_back({stage->stage->span(application.nowMs), stages.size(), rankOf(*m_profile, *stage->stage)});
    std::vector<SpanTrack::Item> jobs;
    for (std::size_t index = 0; index < application.jobs.size(); ++index) {
        const Job& job = application.jobs[index];
        if (isKnown(job.submittedMs))
            jobs.push_back(
                {spanUntil(job.submittedMs, job.completedMs, application), index, job.status == JobStatus::Failed});
    }
    std::vector<SpanTrack::Item> executors;
    for (std::size_t index = 0; index < application.executors.size(); ++index) {
        const Executor& executor = application.executors[index];
        if (isKnown(executor.addedMs) && (executor.cores > 0 || application.text.view(executor.id) != "driver"))
            executors.push_back(
                {spanUntil(executor.addedMs, executor.removedMs, application), index, isKnown(executor.removedMs)});
    }
    m_stages.spans = SpanTrack(std::move(stages));
    m_jobs.spans = SpanTrack(std::move(jobs));
    m_executors.spans = SpanTrack(std::move(executors), SpanTrack::Crowding::FlattenAll);
}

int OverviewView::extraHeight()
{
    if (!state().profile())
        return 0;
    updateTracks();
    return qRound(m_stages.spans.captionedHeight() - std::min(m_stages.spans.captionedHeight(), usualStagesHeight));
}

void OverviewView::layOut(const QRectF& area, bool isTall)
{
    const double gap = isTall ? std::clamp(area.height() / 28, 4.0, 14.0) : 4;
    const double room = area.height() - gap * (isTall ? 3 : 1);
    double top = area.top();
    const auto take = [&](double height) {
        return QRectF(area.left(), std::exchange(top, top + std::floor(height) + gap), area.width(),
                      std::floor(height));
    };
    const auto heightFor = [&](const Track& track, double share) {
        return std::min(track.spans.laneCount() * 20.0, room * share);
    };
    const double executorsHeight = isTall ? heightFor(m_executors, 0.2) : 0;
    m_jobs.area = isTall ? take(heightFor(m_jobs, 0.22)) : QRectF();
    m_stages.area =
        take(std::max(heightFor(m_stages,
                                isTall                               ? 0.32
                                    : m_stages.spans.laneCount() > 2 ? 0.62
                                                                     : 0.5),
                      std::min(m_stages.spans.captionedHeight(),
                               isTall ? std::max(room * 0.48, room - 90) : std::max(room * 0.78, room - 24))));
    m_coresArea = take(area.bottom() - top - (isTall ? executorsHeight + gap : 0));
    m_executors.area = isTall ? take(executorsHeight) : QRectF();
}

void OverviewView::paint(QPainter& painter, const Canvas& canvas)
{
    clearPlot();

    Canvas inner{canvas.theme, canvas.rect.adjusted(0, 6, 0, 0), canvas.medium};
    if (!state().profile() || state().profile()->stages.empty()) {
        drawReason(painter, inner, reasonForNoTasks(state()));
        m_profile.reset();
        return;
    }
    updateTracks();

    const bool hasLegend = canvas.rect.height() - extraHeight() >= titledFromHeight;
    if (hasLegend) {
        const double titleRight = drawTitle(painter, inner, title()).right();
        inner.rect.setTop(inner.rect.top() + headerHeight
                          + drawHeaderLegend(painter, inner, titleRight, legend(canvas.theme)));
    }
    const QRectF area = inner.rect.adjusted(gutterWidth, 2, 0, -overviewAxisHeight - 1);
    if (area.width() < 20 || area.height() < 16)
        return;
    const TimeSpan whole = m_profile->application->span();
    setPlot(area.toRect(), whole);
    layOut(plot(), canvas.rect.height() - extraHeight() >= allTracksFromHeight);
    drawAxis(painter, inner, {plot().left() - 6, plot().bottom() + 1, plot().width() + 6, overviewAxisHeight},
             whole.startMs);
    drawTracks(painter, inner);
    LabelSpace space(m_coresArea);
    drawGaps(painter, canvas.theme, *m_profile, scaleOf(m_coresArea), space);
    const std::vector<QPointF> removals = drawRemovals(painter, canvas.theme, *m_profile, scaleOf(m_coresArea));
    if (!hasLegend && canvas.medium == Medium::Picture)
        labelRemovals(painter, canvas.theme, removals, space);
    drawMarks(painter, canvas.theme);
}

std::vector<LegendItem> OverviewView::legend(const Theme& theme) const
{
    std::vector items{LegendItem::square("available cores", idleColour(theme)),
                      LegendItem::square("busy cores", busyColour(theme))};
    for (const auto& [rank, label] :
         {std::pair(Ordinary, "stage"), {Running, "running"}, {Warning, "warning"}, {Critical, "critical or failed"}}) {
        if (std::ranges::count(m_stages.spans.items(), rank, &SpanTrack::Item::rank) > 0)
            items.push_back(LegendItem::square(label, stageColours(theme).at(rank)));
    }
    if (std::ranges::any_of(m_profile->application->executors, isKnown, &Executor::removedMs))
        items.push_back(removalLegendItem(theme));
    return items;
}

void OverviewView::drawTracks(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    const Application& application = *m_profile->application;
    const auto drawName = [&](const QRectF& area, const QString& name) {
        drawText(painter, {canvas.rect.left(), area.top(), gutterWidth - 6, area.height()}, name,
                 {FontRole::Small, theme.mutedText});
    };

    drawName(m_stages.area, "Stages");
    m_stages.spans.draw(painter, scaleOf(m_stages.area), stageColours(theme), [&](const SpanTrack::Item& item) {
        const StageProfile& stage = *m_profile->stages[item.id];
        return formatStageKey(stage.stage->key) + " · " + stage.label->title;
    });

    drawName(m_coresArea.translated(0, -6), "Busy cores");
    if (const CoreChart* cores = m_cores.get(*this, canvas.medium, {}, coreChartOf)) {
        drawName(m_coresArea.translated(0, 7),
                 (cores->knowsAvailable() ? "of " : "up to ") + formatCount(cores->mostCores()));
        cores->draw(painter, scaleOf(m_coresArea), theme);
    }

    if (m_jobs.area.isEmpty())
        return;

    const QColor pale = mix(theme.neutral.fill, theme.page, theme.isDark ? 0.55 : 0.68);
    drawName(m_jobs.area, "Jobs");
    m_jobs.spans.draw(painter, scaleOf(m_jobs.area), std::array{pale, theme.failure.fill},
                      [&](const SpanTrack::Item& item) {
                          const Job& job = application.jobs[item.id];
                          const QString description = jobTitle(application, job);
                          return QString::number(job.id) + (description.isEmpty() ? QString() : " · " + description);
                      });
    // Names on only the first few bars would pass them off as all there were.
    const bool namesAll = m_executors.spans.laneCount() * smallLineHeight <= m_executors.area.height();
    drawName(m_executors.area.translated(0, namesAll ? 0 : -3), "Executors");
    if (!namesAll && !m_executors.spans.items().empty())
        drawName(m_executors.area.translated(0, 10), formatCount(std::ssize(m_executors.spans.items())) + " in all");
    if (m_executors.spans.items().empty())
        drawText(painter, m_executors.area.adjusted(6, 0, 0, 0), "The source does not tell when executors were added.",
                 {FontRole::Small, theme.mutedText});
    m_executors.spans.draw(
        painter, scaleOf(m_executors.area), std::array{mix(theme.healthy.fill, theme.page, 0.55), pale},
        [&](const SpanTrack::Item& item) {
            const Executor& executor = application.executors[item.id];
            return namesAll ? application.text[executor.id] + " · " + application.text[executor.host] : QString();
        });
}

void OverviewView::drawMarks(QPainter& painter, const Theme& theme) const
{
    drawMarkedSpans(painter, theme, state().markedSpans(), scale());
    if (const auto range = state().timeRange(); range && range->overlaps(scale().span)) {
        const double left = std::floor(scale().clampedX(range->startMs));
        const double right = std::floor(scale().clampedX(range->endMs));
        QColor veil = theme.page;
        veil.setAlpha(165);
        painter.fillRect(QRectF(plot().topLeft(), QPointF(left, plot().bottom())), veil);
        painter.fillRect(QRectF(QPointF(right, plot().top()), plot().bottomRight()), veil);
        for (const double x : {left, right})
            drawVerticalLine(painter, x, plot().top() - 2, plot().bottom() + 2, theme.accent.fill);
    }
    const bool showsStage = state().page() == Page::Stage && state().stageKey();
    if (const QRectF current = showsStage ? rectOf(*state().stageKey()) : QRectF(); !current.isEmpty()) {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(theme.text, 1.5));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(current.adjusted(-0.75, -0.75, 0.75, 0.75), 3, 3);
    }
}

const SpanTrack::Item* OverviewView::findStage(std::optional<StageKey> key) const
{
    const StageProfile* stage = key ? m_profile->findStage(*key) : nullptr;
    const auto& items = m_stages.spans.items();
    const auto found =
        std::ranges::find_if(items, [&](const auto& item) { return m_profile->stages[item.id].get() == stage; });
    return found != items.end() ? &*found : nullptr;
}

QRectF OverviewView::rectOf(StageKey key) const
{
    const SpanTrack::Item* item = findStage(key);
    return item ? m_stages.spans.rectOf(*item, scaleOf(m_stages.area)) : QRectF();
}

std::optional<TimeSpan> OverviewView::selectedSpan() const
{
    return state().timeRange();
}

QString OverviewView::text() const
{
    if (!state().profile())
        return {};
    const Application& application = *state().profile()->application;
    return formatCounted(std::ssize(application.jobs), "job") + " and "
        + formatCounted(std::ssize(state().profile()->stages), "stage") + " in "
        + formatDuration(application.span().durationMs());
}

const SpanTrack::Item* OverviewView::itemAt(const Track& track, QPointF position) const
{
    return hasPlot() && track.area.adjusted(-2, -1, 2, 1).contains(position) && !track.area.isEmpty()
        ? track.spans.itemAt(position, scaleOf(track.area))
        : nullptr;
}

Hint OverviewView::hintAt(QPointF position) const
{
    if (!hasPlot())
        return {};
    const Application& application = *m_profile->application;
    if (const auto* item = itemAt(m_stages, position))
        return {stageToolTip(*m_profile, *m_profile->stages[item->id]).html(),
                m_stages.spans.rectOf(*item, scaleOf(m_stages.area)), Qt::PointingHandCursor};
    if (const auto* item = itemAt(m_jobs, position))
        return {jobToolTip(application, application.jobs[item->id], item->span).html(),
                m_jobs.spans.rectOf(*item, scaleOf(m_jobs.area)), Qt::PointingHandCursor};
    if (const auto* item = itemAt(m_executors, position)) {
        ToolTip tip = executorToolTip(application, item->id);
        return {addTimes(tip, item->span, application).html(),
                m_executors.spans.rectOf(*item, scaleOf(m_executors.area))};
    }
    if (!m_coresArea.contains(position) || !m_cores.last())
        return {};
    const double x = std::floor(position.x());
    return {coresToolTip(application, *m_cores.last(), scaleOf(m_coresArea), x).html(),
            {x, m_coresArea.top(), 0.1, m_coresArea.height()}};
}

void OverviewView::click(QPointF position)
{
    if (const auto* stage = itemAt(m_stages, position))
        state().setStage(m_profile->stages[stage->id]->stage->key);
    else if (const auto* job = itemAt(m_jobs, position))
        state().setTimeRange(job->span);
    else
        clearMarks();
}

void OverviewView::clearMarks()
{
    state().setTimeRange({});
    state().markSpans({});
}

void OverviewView::doubleClick(QPointF position)
{
    const auto* item = itemAt(m_stages, position);
    if (item || (item = itemAt(m_jobs, position)))
        fit(item->span);
    else
        setZoom({});
}

QRectF OverviewView::drag(const Drag& drag)
{
    if (hasPlot() && drag.kind == Drag::Kind::Pan)
        pan(drag.step.x());
    else if (hasPlot())
        state().setTimeRange(scale().spanBetween(drag.origin.x(), drag.position.x()));
    return {};
}

bool OverviewView::key(int key, std::optional<QPointF> pointer)
{
    if (key == Qt::Key_Escape && state().timeRange()) {
        state().setTimeRange({});
        return true;
    }
    if (!hasPlot() || (key != Qt::Key_Left && key != Qt::Key_Right))
        return TimeView::key(key, pointer);
    const auto& items = m_stages.spans.items();
    const SpanTrack::Item* current = findStage(state().stageKey());
    const std::ptrdiff_t next = current ? current - items.data() + (key == Qt::Key_Right ? 1 : -1) : 0;
    const SpanTrack::Item item = items[std::clamp<std::ptrdiff_t>(next, 0, std::ssize(items) - 1)];
    reveal(item.span);
    state().setStage(m_profile->stages[item.id]->stage->key);
    return true;
}

void OverviewView::fillMenu(QMenu& menu, QPointF /*position*/)
{
    const bool hasRange = state().timeRange().has_value();
    menu.addAction("Zoom to the marked time\tF", &menu, [this] { key(Qt::Key_F, {}); })->setEnabled(hasRange);
    menu.addAction("Show everything\tHome", &menu, [this] { setZoom({}); });
    menu.addAction("Clear the marked time\tEsc", &menu, [this] { state().setTimeRange({}); })->setEnabled(hasRange);
}

std::unique_ptr<View> makeOverviewView(ViewState& state)
{
    return std::make_unique<OverviewView>(state);
}

} // namespace skewscope
