#include "widgets/compare/comparisonpicture.h"

#include "model/compare/comparison.h"
#include "model/diagnosis/profile.h"
#include "model/report/runfacts.h"
#include "model/text/format.h"
#include "widgets/charts/drawing.h"
#include "widgets/compare/verdictview.h"
#include "widgets/controls/plaintext.h"
#include "widgets/export/viewpicture.h"
#include "widgets/page/views.h"

namespace skewscope {
namespace {

constexpr int pictureWidth = 1100;
constexpr int tallestTimeline = 300;
constexpr int headingHeight = 36;
constexpr int histogramsHeight = 210;

int sideHeight(ViewState& state)
{
    return headingHeight
        + (state.stage() ? makeView("timeline", state)->pictureHeight(pictureWidth, tallestTimeline) : 0);
}

void paintSide(QPainter& painter, const Canvas& canvas, const QString& run, ViewState& state)
{
    const QRectF heading(canvas.rect.left(), canvas.rect.top() + 8, canvas.rect.width(), headingHeight - 10);
    drawText(painter, heading, run, {FontRole::Heading, canvas.theme.accent.text});
    drawText(painter, heading.adjusted(textWidth(run, FontRole::Heading) + 10, 0, 0, 0), sideCaption(state),
             {FontRole::Body, canvas.theme.mutedText});
    if (state.stage())
        paintViews(painter, {canvas.theme, canvas.rect.adjusted(0, headingHeight, 0, 0), canvas.medium}, state,
                   {"timeline"});
}

} // namespace

QString sideCaption(const ViewState& state)
{
    const auto stage = state.stage();
    return stage ? dotted({"Stage " + oneLine(stageTitle(*stage)), oneLine(stage->label->subtitle)})
                 : QString("This run has no stage that matches.");
}

Picture comparisonPicture(const std::shared_ptr<const Comparison>& comparison, const ViewState& before,
                          const ViewState& after)
{
    const auto earlier = detachedCopy(before);
    const auto later = detachedCopy(after);
    const auto verdict = std::make_shared<VerdictView>(*later);
    verdict->setComparison(*comparison);
    const int verdictHeight = verdict->naturalHeight(pictureWidth - qRound(2 * pictureMargin));
    const int height = verdictHeight + sideHeight(*earlier) + sideHeight(*later) + histogramsHeight
        + qRound(2 * pictureMargin + captionHeight);
    const QString name = applicationName(*comparison->after->application);

    const auto paint = [=](QPainter& painter, const Canvas& canvas) {
        QRectF rest =
            paintCaption(painter, canvas, name,
                         "before: " + formatTimestamp(comparison->before->application->span().startMs)
                             + " · after: " + formatTimestamp(comparison->after->application->span().startMs));
        const auto take = [&](double partHeight) {
            rest.setTop(rest.top() + partHeight);
            return Canvas{
                canvas.theme, {rest.left(), rest.top() - partHeight, rest.width(), partHeight}, canvas.medium};
        };
        verdict->paint(painter, take(verdictHeight));
        paintSide(painter, take(sideHeight(*earlier)), "Before", *earlier);
        paintSide(painter, take(sideHeight(*later)), "After", *later);
        take(pictureMargin / 2);
        paintViews(painter, take(rest.height()), later->stage() ? *later : *earlier, {"duration", "shuffle-read"});
    };
    return {name + " · Before and after", {pictureWidth, height}, paint};
}

} // namespace skewscope
