#include "app/window/partialoverview.h"

#include "model/core/application.h"
#include "model/core/names.h"
#include "model/text/format.h"

#include <QPainter>

namespace skewscope {

PartialOverview::PartialOverview()
{
    setAccessibleName("Partial overview");
    setFixedHeight(150);
    hide();
}

std::shared_ptr<PartialOverview::Content> PartialOverview::contentOf(const std::shared_ptr<const Application>& outline,
                                                                     double shareRead, bool showsNames)
{
    std::vector<SpanTrack::Item> stages;
    std::int64_t taskCount = 0;
    for (std::size_t position = 0; position < outline->stages.size(); ++position) {
        const Stage& stage = *outline->stages[position];
        if (stage.ran())
            stages.push_back({stage.span(outline->nowMs), position});
        taskCount += stage.tasks.size();
    }
    if (stages.empty() || outline->span().durationMs() == 0)
        return nullptr;
    const QString heading = "Partial: the first " + formatDuration(outline->span().durationMs()) + " of the run, with "
        + formatCounted(std::ssize(stages), "stage") + " and " + formatCounted(taskCount, "task")
        + ". The diagnosis comes once the whole log is read.";
    return std::make_shared<Content>(
        Content{outline, SpanTrack(std::move(stages)), CoreChart(outline), heading, shareRead, showsNames});
}

void PartialOverview::showOutline(const std::shared_ptr<const Application>& outline, double shareRead, bool showsNames)
{
    m_job.run([=] { return contentOf(outline, shareRead, showsNames); },
              [this](std::shared_ptr<Content> content) {
                  if (!content)
                      return;
                  setAccessibleDescription(content->heading);
                  const bool isFirst = !std::exchange(m_content, std::move(content));
                  update();
                  if (isFirst) {
                      show();
                      Q_EMIT appeared();
                  }
              });
}

void PartialOverview::clear()
{
    m_job.cancel();
    m_content.reset();
    hide();
}

void PartialOverview::paintEvent(QPaintEvent* /*event*/)
{
    constexpr double gutter = 72;
    constexpr double leastFilledWidth = 24;
    if (!m_content)
        return;
    const Theme& theme = Theme::of(palette());
    const TextStyle muted{FontRole::Small, theme.mutedText};
    const Application& outline = *m_content->outline;
    QPainter painter(this);
    QRectF rest = rect();
    drawText(painter, takeTop(rest, headerHeight), m_content->heading, {FontRole::Body, theme.text});
    takeTop(rest, 4);
    const QRectF stagesRow = takeTop(rest, std::min(20.0 * m_content->stages.laneCount(), 48.0));
    takeTop(rest, 6);
    const QRectF coresRow = takeTop(rest, rest.height() - smallLineHeight - 4);

    const double filledWidth = std::round(std::max(leastFilledWidth, (width() - gutter) * m_content->shareRead));
    const auto scaleOf = [&](const QRectF& row) {
        return TimeScale{outline.span(), {gutter, row.top(), filledWidth, row.height()}};
    };
    const QRectF unread(QPointF(gutter + filledWidth, stagesRow.top()), coresRow.bottomRight());
    painter.fillRect(unread, QBrush(theme.border, Qt::BDiagPattern));
    LabelSpace axis(rest);
    for (const Tick& tick : scaleOf(coresRow).ticks(outline.span().startMs)) {
        const double labelWidth = textWidth(tick.label, FontRole::Small);
        if (const auto box = axis.claim({{tick.position - labelWidth / 2, rest.top(), labelWidth, rest.height()}}))
            drawText(painter, *box, tick.label, muted);
    }

    const auto gutterOf = [](const QRectF& row) { return QRectF(0, row.top(), gutter - 6, row.height()); };
    drawText(painter, gutterOf(stagesRow), "Stages", muted);
    m_content->stages.draw(painter, scaleOf(stagesRow), std::array{mix(theme.neutral.fill, theme.page, 0.25)},
                           [&](const SpanTrack::Item& item) {
                               const Stage& stage = *outline.stages[item.id];
                               return formatStageKey(stage.key)
                                   + (m_content->showsNames ? " · " + outline.text[stage.name] : QString());
                           });
    CoreChart& cores = m_content->cores;
    drawText(painter, gutterOf(coresRow).translated(0, -6), "Busy cores", muted);
    drawText(painter, gutterOf(coresRow).translated(0, 7),
             (cores.knowsAvailable() ? "of " : "up to ") + formatCount(cores.mostCores()), muted);
    cores.draw(painter, scaleOf(coresRow), theme);
}

} // namespace skewscope
