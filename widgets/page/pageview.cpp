#include "model/diagnosis/profile.h"
#include "model/report/runfacts.h"
#include "model/text/format.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/overview/overviewview.h"
#include "widgets/charts/view.h"
#include "widgets/controls/plaintext.h"
#include "widgets/page/applicationfacts.h"
#include "widgets/page/headlineview.h"
#include "widgets/page/pagelayout.h"
#include "widgets/page/views.h"
#include "widgets/run/fixlistview.h"
#include "widgets/stages/listing.h"

#include <QPainter>

namespace skewscope {
namespace {

void paintTopBar(QPainter& painter, const Canvas& canvas, ViewState& state)
{
    const Application& application = *state.profile()->application;
    painter.fillRect(canvas.rect, canvas.theme.chrome);
    drawHorizontalLine(painter, canvas.rect.left(), canvas.rect.right(), canvas.rect.bottom() - 1, canvas.theme.border);

    QRectF line = canvas.rect.adjusted(14, 0, -14, -1);
    const QString title = oneLine(applicationName(application));
    const double titleWidth = std::min(textWidth(title, FontRole::Strong), line.width() / 3);
    drawText(painter, {line.topLeft(), QSizeF(titleWidth, line.height())}, title,
             {FontRole::Strong, canvas.theme.text});
    line.adjust(titleWidth + 10, 0, 0, 0);
    const QString start = formatTimestamp(application.span().startMs);
    drawText(painter, line, start, {FontRole::Body, canvas.theme.mutedText, Qt::AlignRight});
    drawText(
        painter, line.adjusted(0, 0, -textWidth(start, FontRole::Body) - 10, 0),
        dotted({applicationFacts(*state.profile()), application.warnings.isEmpty() ? "" : "the source is incomplete"}),
        {FontRole::Body, canvas.theme.mutedText});
}

void paintList(QPainter& painter, const Canvas& canvas, ViewState& state)
{
    const Theme& theme = canvas.theme;
    QRectF rest = canvas.rect;
    const ListRow run = wholeRunRow(state, theme);
    run.paint(painter, theme, takeTop(rest, run.height()), state.page() == Page::Run);

    const bool listsQueries = state.page() == Page::Query;
    const Listing listing =
        (listsQueries ? queryListing : stageListing)(state.profile(), state.isLive(), {.timeRange = state.timeRange()});
    const QRectF header = takeTop(rest, 36).adjusted(14, 0, -12, 0);
    drawText(painter, header, listsQueries ? "Queries" : formatCounted(std::ssize(state.profile()->stages), "stage"),
             {FontRole::Body, theme.mutedText});
    drawText(painter, header, orderName(listsQueries ? StageOrder::Duration : StageOrder::TimeToWin),
             {FontRole::Body, theme.mutedText, Qt::AlignRight});
    painter.fillRect(takeTop(rest, 1), theme.border);
    for (std::size_t index = 0; index < listing.items.size(); ++index) {
        const ListRow row = listing.rowAt(index, theme);
        if (row.height() > rest.height())
            break;
        row.paint(painter, theme, takeTop(rest, row.height()), listing.items[index].isShownIn(state));
    }
}

void paintRows(QPainter& painter, const Canvas& canvas, ViewState& state)
{
    constexpr double leastHeightForAll = 400;
    QRectF rest = canvas.rect;
    HeadlineView headline(state);
    headline.paint(painter,
                   {canvas.theme, takeTop(rest, headline.naturalHeight(qRound(rest.width()))), Medium::Picture});

    std::vector<ViewRow> rows = viewRows();
    std::erase_if(rows, [&](const ViewRow& row) { return row.page != state.page(); });
    const QList<int> heights =
        page::rowHeights(*makeView(rows[page::firstRow(state)].views.front(), state), qRound(rest.height()));
    const bool hasRoomForAll = rest.height() >= leastHeightForAll;
    for (std::size_t index = 0; index < rows.size() && !rest.isEmpty(); ++index) {
        if (!rows[index].isShown(state))
            continue;
        const QRectF area = takeTop(rest, hasRoomForAll ? heights[static_cast<qsizetype>(index)] : rest.height());
        paintViews(painter, {canvas.theme, area.adjusted(0, page::gap, 0, 0), Medium::Picture}, state,
                   rows[index].views);
    }
}

/// The whole profile page as one picture of any size, with no buttons or scroll bars. It has its own caption and
/// margins. Where it is narrow it leaves out the stage list, then the diagnosis.
class PageView : public View {
public:
    using View::View;

    QString title() const override { return "Window"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
};

void PageView::paint(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    if (!state().profile())
        return drawReason(painter, canvas, reasonForNoTasks(state()));

    QRectF rest = canvas.rect;
    paintTopBar(painter, {theme, takeTop(rest, 40)}, state());
    OverviewView overview(state());
    const int overviewHeight = page::overviewHeight(qRound(canvas.rect.height())) + overview.extraHeight();
    overview.paint(painter, {theme, takeTop(rest, overviewHeight) - page::overviewMargins, Medium::Picture});
    painter.fillRect(takeTop(rest, 1), theme.border);
    if (canvas.rect.width() >= 1200) {
        const double width = page::stagesWidth(qRound(canvas.rect.width()));
        paintList(painter, {theme, {rest.topLeft(), QSizeF(width, rest.height())}}, state());
        drawVerticalLine(painter, rest.left() + width, rest.top(), rest.bottom(), theme.border);
        rest.adjust(width + 1, 0, 0, 0);
    }
    if (canvas.rect.width() >= 900) {
        const double width = page::diagnosisWidth(qRound(canvas.rect.width()));
        rest.adjust(0, 0, -width, 0);
        drawVerticalLine(painter, rest.right(), rest.top(), rest.bottom(), theme.border);
        QRectF diagnosis = QRectF(rest.topRight(), QSizeF(width, rest.height()))
            - QMarginsF(page::margin, page::margin, page::margin, 4);
        if (page::hasFixList(state())) {
            FixListView fixes(state());
            fixes.paint(painter,
                        {theme, takeTop(diagnosis, fixes.naturalHeight(qRound(width)) + page::gap), Medium::Picture});
            painter.fillRect(takeTop(diagnosis, page::gap).adjusted(0, 0, 0, 1 - page::gap), theme.border);
        }
        paintViews(painter, {theme, diagnosis, Medium::Picture}, state(), {"diagnosis"});
    }
    paintRows(painter, {theme, rest - QMarginsF(page::margin, page::gap, page::margin, page::gap)}, state());
}

} // namespace

std::unique_ptr<View> makePageView(ViewState& state)
{
    return std::make_unique<PageView>(state);
}

} // namespace skewscope
