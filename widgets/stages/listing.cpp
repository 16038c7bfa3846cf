#include "widgets/stages/listing.h"

#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"
#include "widgets/charts/drawing.h"
#include "widgets/controls/shapes.h"

#include <QPainter>

namespace skewscope {

QString ListRow::pillsText() const
{
    QStringList labels;
    for (const Pill& pill : pills)
        labels += pill.label;
    return dotted(labels);
}

void ListRow::paint(QPainter& painter, const Theme& theme, const QRectF& rect, bool isCurrent) const
{
    drawHorizontalLine(painter, rect.left(), rect.right(), rect.bottom() - 1, theme.grid);
    if (isCurrent)
        drawPickedRow(painter, rect, theme);
    const QRectF line(rect.left() + 14, rect.top() + 9, rect.width() - 26, 18);
    // A long call site gives up its file's suffix, and then its middle, which keeps its line number.
    constexpr double leastReadableWidth = 56;
    const double room = line.width() - textWidth(" · " + figures, FontRole::Small);
    const qsizetype suffix = callSite.lastIndexOf(u'.');
    const QString site =
        suffix > 0 && suffix < callSite.lastIndexOf(u':') && textWidth(callSite, FontRole::Small) > room
        ? callSite.left(suffix) + ':' + callSite.section(u':', -1)
        : callSite;
    const QString place = room < leastReadableWidth
        ? QString()
        : QFontMetricsF(themeFont(FontRole::Small)).elidedText(site, Qt::ElideMiddle, room);
    drawText(painter, line.translated(0, 18), dotted({place, figures}), {FontRole::Small, theme.mutedText});

    const double pillsOffset = figures.isEmpty() ? 21 : 39;
    QPointF corner = line.topLeft() + QPointF(0, pillsOffset);
    for (const Pill& pill : pills) {
        if (corner.x() + pillWidth(pill.label) > line.right())
            break;
        drawPill(painter, corner, pill.label, *pill.tone);
        corner.rx() += pillWidth(pill.label) + 4;
    }

    // The value moves down beside the tags where it would cut the title.
    const double valueWidth = value.isEmpty() ? 0 : textWidth(value, FontRole::Body) + 10;
    const bool movesDown = !pills.empty() && textWidth(title, FontRole::Strong) + valueWidth > line.width()
        && corner.x() + valueWidth - 8 <= line.right();
    drawText(painter, line.translated(0, movesDown ? pillsOffset : 0), value,
             {FontRole::Body, theme.text, Qt::AlignRight});
    drawText(painter, line.adjusted(0, 0, movesDown ? 0 : -valueWidth, 0), title, {FontRole::Strong, theme.text});
}

bool Listing::Item::isShownIn(const ViewState& state) const
{
    if (isKnown(stage.id))
        return state.page() == Page::Stage && state.stageKey() == stage;
    return state.page() == Page::Query
        && (state.queryId() == queryId || std::ranges::count(repeatIds, state.queryId()) > 0);
}

ListRow wholeRunRow(const ViewState& state, const Theme& theme)
{
    const Profile& profile = *state.profile();
    ListRow row{"Whole run", formatDuration(profile.application->span().durationMs())};
    for (const Finding& finding : profile.findings) {
        if (!finding.hasStage() && finding.severity > Severity::Info
            && std::ranges::count(row.pills, QString(finding.cause.label), &ListRow::Pill::label) == 0)
            row.pills.push_back({finding.cause.label, &severityTone(theme, finding.severity)});
    }
    row.description = dotted({"Where the time of the whole run went (R)", row.pillsText()});
    return row;
}

} // namespace skewscope
