#include "widgets/export/viewpicture.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/report/runfacts.h"
#include "model/text/format.h"
#include "widgets/charts/drawing.h"
#include "widgets/controls/plaintext.h"
#include "widgets/page/headlineview.h"
#include "widgets/page/views.h"

#include <QPainter>

namespace skewscope {
namespace {

constexpr int headlineGap = 12;

int heightForContent(const View& view, int width)
{
    constexpr int tallestChart = 640;
    const int innerWidth = width - qRound(2 * pictureMargin);
    return HeadlineView(view.state()).naturalHeight(innerWidth) + headlineGap
        + view.pictureHeight(innerWidth, tallestChart) + qRound(2 * pictureMargin + captionHeight);
}

/// A picture of twice the pixels is meant to be sharper, not to have text of half the size.
double scaleFor(const View& view, QSize size, QSize naturalSize, QSize leastSize)
{
    const auto timesAsLarge = [&](QSize base) {
        return std::min(1.0 * size.width() / base.width(), 1.0 * size.height() / base.height());
    };
    const double scale = timesAsLarge(leastSize) < 1 ? timesAsLarge(leastSize)
                                                     : std::max(1.0, std::floor(timesAsLarge(naturalSize) * 4) / 4);
    if (view.naturalHeight(size.width()) == 0)
        return scale;
    // Text cannot be squeezed as a chart can. It is drawn smaller to fit, while that stays legible.
    constexpr double leastScale = 0.6;
    const double fitting = 1.0 * size.height() / heightForContent(view, qRound(size.width() / scale));
    return std::min(scale, std::max(fitting, leastScale));
}

void paintCaptioned(QPainter& painter, const Canvas& canvas, View& view)
{
    ViewState& state = view.state();
    QRectF area = paintCaption(painter, canvas, applicationName(*state.profile()->application), captionOf(state));
    HeadlineView headline(state);
    headline.paint(
        painter,
        {canvas.theme, takeTop(area, headline.naturalHeight(qRound(area.width())) + headlineGap), canvas.medium});
    view.paint(painter, {canvas.theme, area, canvas.medium});
}

} // namespace

Picture pictureOf(const QString& view, const ViewState& state, QSize size)
{
    const ViewType& type = viewType(view);
    const std::shared_ptr<ViewState> copy = detachedCopy(state);
    copy->setPage(type.page.value_or(state.page()));
    const std::shared_ptr<View> shown = type.make(*copy);
    const QSize naturalSize(type.size.width(),
                            type.size.height() > 0 ? type.size.height() : heightForContent(*shown, type.size.width()));
    const auto paint = [copy, shown, &type](QPainter& painter, const Canvas& canvas) {
        if (type.isWholePage())
            shown->paint(painter, canvas);
        else
            paintCaptioned(painter, canvas, *shown);
    };
    return {applicationName(*state.profile()->application) + " · " + shown->title(),
            size.isValid() ? size : naturalSize, paint,
            size.isValid() ? scaleFor(*shown, size, naturalSize, type.leastSize) : 1};
}

std::shared_ptr<ViewState> detachedCopy(const ViewState& state)
{
    auto copy = std::make_shared<ViewState>();
    copy->copyFrom(state);
    copy->moveToThread(nullptr);
    return copy;
}

QString captionOf(const ViewState& state)
{
    const Application& application = *state.profile()->application;
    const auto stage = state.stage();
    if (!stage || state.page() != Page::Stage)
        return dotted({state.page() == Page::Query ? QString("query %1").arg(state.queryId()) : QString(),
                       applicationOrigin(application)});
    const TimeSpan span = stage->stage->span(application.nowMs);
    return dotted({"stage " + formatStageKey(stage->stage->key), "started " + formatTimestamp(span.startMs),
                   (stage->stage->isRunning() ? "running for " : "took ") + formatDuration(span.durationMs()),
                   application.text[application.info.id]});
}

QRectF paintCaption(QPainter& painter, const Canvas& canvas, const QString& name, const QString& facts)
{
    constexpr double gap = 10;
    const Theme& theme = canvas.theme;
    QRectF strip = canvas.rect;
    strip.setTop(strip.bottom() - captionHeight);
    painter.fillRect(strip, theme.chrome);
    drawHorizontalLine(painter, strip.left(), strip.right(), strip.top(), theme.border);

    QRectF line = strip.adjusted(pictureMargin, 0, -pictureMargin, 0);
    const QString maker = "Skewscope";
    drawText(painter, line, maker, {FontRole::SmallStrong, theme.faintText, Qt::AlignRight});
    line.adjust(0, 0, -textWidth(maker, FontRole::SmallStrong) - gap, 0);
    const double nameWidth = std::min(textWidth(oneLine(name), FontRole::SmallStrong), line.width() * 0.4);
    drawText(painter, {line.topLeft(), QSizeF(nameWidth, line.height())}, name, {FontRole::SmallStrong, theme.text});
    drawText(painter, line.adjusted(nameWidth + gap, 0, 0, 0), facts, {FontRole::Small, theme.mutedText});
    return canvas.rect - QMarginsF(pictureMargin, pictureMargin - 4, pictureMargin, captionHeight + gap);
}

} // namespace skewscope
