#include "model/analysis/account.h"
#include "model/analysis/volume.h"
#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/menus.h"
#include "widgets/charts/tooltip.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"

#include <QMenu>
#include <QPainter>

namespace skewscope {
namespace {

constexpr double headingsHeight = 20;
constexpr double singleLine = 26; ///< a title with no subtitle below it
constexpr double flattestLine = 38;
constexpr double tallestLine = 46;
constexpr double totalHeight = 30;
constexpr double accountChrome = headerHeight + headingsHeight + totalHeight;

/// The cells of one line. A narrow table leaves out the phases.
struct AccountCells {
    explicit AccountCells(QRectF line)
        : name(line.adjusted(8, 0, -6, 0))
    {
        const auto takeRight = [&](double width) {
            name.setRight(name.right() - width - 14);
            return QRectF(name.right() + 14, line.top(), width, line.height());
        };
        if (line.width() >= 620)
            phases = takeRight(line.width() >= 800 ? 140 : 114);
        busy = takeRight(54);
        time = takeRight(74);
        share = takeRight(std::clamp((line.width() - 300) * 0.24, 84.0, 220.0));
    }

    QRectF name, share, time, busy, phases;
};

QString busyText(const AccountRow& row)
{
    return row.busyShare() ? formatPercent(*row.busyShare()) : QString("–");
}

/// "CPU 81%"; empty where no task ran.
QString largestPhaseText(const TaskTime& time)
{
    const Phase phase = time.largest();
    return time.totalMs() > 0 ? phaseLabel(phase, time) + (' ' + formatPercent(ratioOf(time[phase], time.totalMs())))
                              : QString();
}

void drawFigures(QPainter& painter, const Theme& theme, const AccountCells& cells, const AccountRow& row, FontRole role)
{
    drawText(painter, cells.time, formatDuration(row.wallMs), {role, theme.text, Qt::AlignRight});
    drawText(painter, cells.busy, busyText(row), {FontRole::Body, theme.mutedText, Qt::AlignRight});
}

void drawPhases(QPainter& painter, const Theme& theme, const QRectF& cell, const TaskTime& time)
{
    if (cell.isEmpty())
        return;
    const double middle = std::round(cell.center().y());
    QString text = largestPhaseText(time);
    if (textWidth(text, FontRole::Small) > cell.width())
        text.replace(" or waiting", "/wait");
    drawText(painter, {cell.left(), middle - 12, cell.width(), smallLineHeight}, text,
             {FontRole::Small, theme.mutedText});
    drawPhaseBar(painter, {cell.left(), middle + 4, cell.width(), 5}, time, theme);
}

/// Where the run's time went, as rows that add up to its duration. It shows the largest rows that fit.
class AccountView : public View {
public:
    using View::View;

    QString title() const override { return "Where the time went"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override { return ViewState::AccountAspect; }
    int pictureHeight(int width, int limit) const override;
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    bool key(int key, std::optional<QPointF> pointer) override;
    void fillMenu(QMenu& menu, QPointF position) override;
    void fillDropDown(QMenu& menu, QPointF position) override;

private:
    struct Line {
        AccountRow row;
        std::vector<Tag> tags;
        bool standsForRest = false; ///< "14 smaller items"
        QRectF rect;
    };

    const TimeAccount& account() const;
    bool hidesMuch(std::size_t count) const;
    void updateLines(std::size_t count);
    void drawLine(QPainter& painter, const Theme& theme, const Line& line) const;
    const Line* lineAt(QPointF position) const;
    const Line* pickedLine() const;
    void open(const Line& line);
    void turnTo(std::size_t firstRow);

    mutable std::shared_ptr<const Profile> m_profile;
    mutable std::optional<AccountGrouping> m_chosenGrouping;
    mutable AccountGrouping m_grouping{};
    mutable TimeAccount m_account;
    mutable std::vector<Line> m_lines;
    mutable std::size_t m_firstRow = 0;
    std::int64_t m_fullBarMs = 0;
    QRectF m_groupingControl;
    QRectF m_backControl;
};

const TimeAccount& AccountView::account() const
{
    if (m_profile == state().profile() && m_chosenGrouping == state().grouping())
        return m_account;
    const bool isRefresh = m_profile && m_chosenGrouping == state().grouping()
        && m_profile->application->span().startMs == state().profile()->application->span().startMs;
    m_profile = state().profile();
    m_chosenGrouping = state().grouping();
    m_grouping = m_chosenGrouping.value_or(m_profile->grouping);
    m_account = m_grouping == m_profile->grouping ? m_profile->account : timeAccount(*m_profile->analysis, m_grouping);
    m_lines.clear();
    m_firstRow = isRefresh && m_firstRow < m_account.rows.size() ? m_firstRow : 0;
    return m_account;
}

/// Whether so few lines would leave a third of the run to the last, which stands for the rest.
bool AccountView::hidesMuch(std::size_t count) const
{
    std::int64_t restMs = m_account.total.wallMs;
    for (const AccountRow& row : std::span(m_account.rows).first(std::min(count - 1, m_account.rows.size())))
        restMs -= row.wallMs;
    return m_account.rows.size() > count && 3 * restMs > m_account.total.wallMs;
}

void AccountView::updateLines(std::size_t count)
{
    const auto rows = std::span(account().rows).subspan(m_firstRow);
    if (m_lines.size() == std::min(count, rows.size()))
        return;
    m_lines.clear();
    for (AccountRow& row :
         m_firstRow == 0 ? m_account.shortened(count) : TimeAccount{{rows.begin(), rows.end()}}.shortened(count)) {
        const bool standsForRest = rows.size() > count && m_lines.size() + 1 == count;
        std::vector<Tag> tags = standsForRest ? std::vector<Tag>() : tagsOf(*m_profile, row);
        m_lines.push_back({std::move(row), std::move(tags), standsForRest});
    }
    // The smaller rows keep the scale of the largest ones.
    m_fullBarMs =
        std::max({m_firstRow > 0 ? m_fullBarMs : 0, m_account.rows.front().wallMs, m_lines.back().row.wallMs});
}

int AccountView::pictureHeight(int /*width*/, int limit) const
{
    const auto lineCount = static_cast<double>(state().profile() ? account().rows.size() : 1);
    return std::min(limit, qRound(accountChrome + (flattestLine + 2) * std::min(lineCount, 10.0)));
}

void AccountView::paint(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    const double titleRight = drawTitle(painter, canvas, title()).right();
    m_groupingControl = m_backControl = {};
    const double room = canvas.rect.height() - accountChrome;
    if (!state().profile() || account().rows.empty() || room < 2 * flattestLine || canvas.rect.width() < 320) {
        m_lines.clear();
        return drawReason(painter, canvas,
                          !state().profile()           ? reasonForNoTasks(state())
                              : m_account.rows.empty() ? "The run has no duration yet."
                                                       : "There is too little room for the rows.",
                          headerHeight);
    }
    const auto roomyCount = static_cast<std::size_t>(room / flattestLine);
    updateLines(hidesMuch(roomyCount) ? static_cast<std::size_t>(room / singleLine) : roomyCount);
    const QString grouping = groupingLabel(m_grouping);
    if (canvas.medium == Medium::Screen)
        m_groupingControl = drawDropDown(painter, canvas, "Group by: " + grouping);
    else
        drawHeaderLegend(painter, canvas, titleRight,
                         {LegendItem::words("by " + grouping), LegendItem::square("busy cores", busyColour(theme)),
                          LegendItem::square("idle cores", idleColour(theme))});

    QRectF rest = canvas.rect.adjusted(0, headerHeight, 0, 0);
    const AccountCells headings(takeTop(rest, headingsHeight));
    drawText(painter, headings.share, "Share of the run", {FontRole::Small, theme.mutedText});
    drawText(painter, headings.time, "Time", {FontRole::Small, theme.mutedText, Qt::AlignRight});
    drawText(painter, headings.busy.adjusted(-14, 0, 0, 0), "Cores busy",
             {FontRole::Small, theme.mutedText, Qt::AlignRight});
    if (!headings.phases.isEmpty())
        drawText(painter, headings.phases, "Task time went to", {FontRole::Small, theme.mutedText});
    if (m_firstRow > 0) {
        m_backControl = headings.name;
        drawText(painter, m_backControl, "‹ Back to the largest rows", {FontRole::Small, theme.accent.text});
    }
    drawHorizontalLine(painter, rest.left(), rest.right(), rest.top() - 1, theme.border);

    const double height = std::min(tallestLine, std::floor(room / static_cast<double>(m_lines.size())));
    for (Line& line : m_lines) {
        line.rect = takeTop(rest, height);
        drawLine(painter, theme, line);
    }
    const AccountCells total(takeTop(rest, totalHeight));
    drawText(painter, total.name, m_account.total.title, {FontRole::Strong, theme.text});
    drawFigures(painter, theme, total, m_account.total, FontRole::Strong);
    drawPhases(painter, theme, total.phases, m_account.total.taskTime);
    if (total.phases.isEmpty())
        return;
    // The key to the last column, in the room that the total's line has to spare.
    std::vector<LegendItem> key;
    const TaskTime& time = m_account.total.taskTime;
    std::array phases = allPhases;
    std::ranges::stable_sort(phases, {}, [&](Phase phase) { return time[phase]; });
    for (const Phase phase : phases) {
        if (ratioOf(time[phase], time.totalMs()) >= 0.005)
            key.push_back(
                LegendItem::square(phaseLabel(phase, time), theme.phases.at(static_cast<std::size_t>(phase))));
    }
    drawLegend(painter,
               {total.name.topLeft() + QPointF(textWidth(m_account.total.title, FontRole::Strong) + 20, 0),
                total.share.bottomRight()},
               key, theme);
}

void AccountView::drawLine(QPainter& painter, const Theme& theme, const Line& line) const
{
    const AccountRow& row = line.row;
    drawHorizontalLine(painter, line.rect.left(), line.rect.right(), line.rect.bottom() - 1, theme.grid);
    if (&line == pickedLine())
        drawPickedRow(painter, line.rect, theme);
    // The figures stand beside the title, which leaves the subtitle the room below them.
    const bool isSingle = row.subtitle.isEmpty() || line.rect.height() < flattestLine;
    const double top = std::round(line.rect.center().y()) - (isSingle ? 10 : 18);
    const AccountCells cells({line.rect.left(), top, line.rect.width(), pillHeight});
    const double middle = std::round(cells.name.center().y());

    QRectF name = cells.name;
    QRectF subtitle(name.left(), top + 17, cells.busy.right() - name.left(), pillHeight);
    if (const std::int64_t cores = m_account.varyingCoresOf(row); isKnown(cores) && !isSingle) {
        drawText(painter, subtitle, "of " + formatCount(cores), {FontRole::Small, theme.mutedText, Qt::AlignRight});
        subtitle.setRight(cells.busy.left());
    }
    const double titleRight = name.left() + textWidth(oneLine(row.title), FontRole::Strong) + 8;
    for (const Tag& tag : line.tags) {
        // The first tag moves down where it would cut the title.
        const double width = pillWidth(tag.label) + 4;
        if (name.right() + 4 - width >= titleRight || (isSingle && &tag == line.tags.data())) {
            name.setRight(name.right() - width);
            drawPill(painter, name.topRight() + QPointF(4, 0), tag.label, severityTone(theme, tag.severity));
            continue;
        }
        if (&tag == line.tags.data()) {
            drawPill(painter, subtitle.topLeft(), tag.label, severityTone(theme, tag.severity));
            subtitle.setLeft(subtitle.left() + width + 2);
        }
        break;
    }
    drawText(painter, name, row.title, {FontRole::Strong, line.standsForRest ? theme.mutedText : theme.text});
    if (isSingle)
        subtitle = {QPointF(titleRight, top + 1), name.bottomRight() + QPointF(0, 1)};
    if (!isSingle || subtitle.width() >= textWidth(oneLine(row.subtitle), FontRole::Small))
        drawText(painter, subtitle, row.subtitle, {FontRole::Small, theme.mutedText});

    constexpr double percentWidth = 36;
    QRectF bar(cells.share.left(), middle - 7,
               std::max(2.0, std::round(ratioOf(row.wallMs, m_fullBarMs) * (cells.share.width() - percentWidth))), 14);
    drawText(painter, {bar.right() + 5, bar.top(), percentWidth, bar.height()},
             formatPercent(ratioOf(row.wallMs, m_account.total.wallMs)), {FontRole::Small, theme.mutedText});
    fillRounded(painter, bar, 2, idleColour(theme));
    bar.setWidth(std::round(bar.width() * row.busyShare().value_or(row.gap ? 0 : 1)));
    if (!bar.isEmpty())
        fillRounded(painter, bar, 2, busyColour(theme));
    drawFigures(painter, theme, cells, row, FontRole::Body);
    drawPhases(painter, theme, AccountCells(line.rect).phases, row.taskTime);
}

QString AccountView::text() const
{
    const auto textOf = [](const AccountRow& row) {
        return QStringList{oneLine(dotted({row.title, row.subtitle})), formatDuration(row.wallMs), busyText(row),
                           largestPhaseText(row.taskTime)}
            .join('\t');
    };
    QStringList lines{title() + "\tTime\tCores busy\tTask time went to"};
    for (const Line& line : m_lines)
        lines += textOf(line.row);
    return m_lines.empty() ? QString() : (lines << textOf(m_account.total)).join('\n');
}

const AccountView::Line* AccountView::lineAt(QPointF position) const
{
    const auto found = std::ranges::find_if(m_lines, [&](const Line& line) { return line.rect.contains(position); });
    return found != m_lines.end() ? &*found : nullptr;
}

const AccountView::Line* AccountView::pickedLine() const
{
    const auto found = std::ranges::find_if(m_lines, [&](const Line& line) {
        return !line.row.spans.empty() && line.row.spans.items() == state().markedSpans();
    });
    return found != m_lines.end() ? &*found : nullptr;
}

Hint AccountView::hintAt(QPointF position) const
{
    if (m_groupingControl.contains(position) || m_backControl.contains(position))
        return {{}, {}, Qt::PointingHandCursor};
    const Line* line = lineAt(position);
    if (!line) {
        return {ToolTip(title())
                    .note("Every moment of the run belongs to one row. A moment in which several tasks ran is divided "
                          "equally among them. The coloured part of a bar is the share of the cores that ran tasks.")
                    .html()};
    }
    const AccountRow& row = line->row;
    ToolTip tip(row.title);
    tip.row("Time", formatDuration(row.wallMs)).row("Cores busy", busyText(row));
    if (const std::int64_t cores = m_account.varyingCoresOf(row); isKnown(cores))
        tip.row("Cores held, on average", formatCount(cores));
    if (row.driverMs > 0 && !row.gap)
        tip.row("With no task running", formatDuration(row.driverMs));
    for (const Phase phase : allPhases) {
        if (const double share = ratioOf(row.taskTime[phase], row.taskTime.totalMs()); share >= 0.005)
            tip.row(withCapital(phaseLabel(phase, row.taskTime)), formatPercent(share) + " of task time");
    }
    tip.note(row.subtitle)
        .note(line->standsForRest      ? "Click to list them."
                  : row.stages.empty() ? "Click to mark this time in the overview."
                                       : "Click to open it.");
    return {tip.html(), {}, Qt::PointingHandCursor};
}

void AccountView::turnTo(std::size_t firstRow)
{
    m_firstRow = firstRow;
    m_lines.clear();
    state().markSpans({});
    repaint();
}

void AccountView::open(const Line& line)
{
    if (line.standsForRest)
        return turnTo(m_firstRow + m_lines.size() - 1);
    const AccountRow& row = line.row;
    const bool isOfQuery =
        m_grouping == AccountGrouping::Query || (m_grouping == AccountGrouping::Line && row.stages.size() > 1);
    if (row.stages.empty())
        state().pickFinding(findingOfGaps(*m_profile, row));
    else if (isOfQuery && m_profile->application->findQuery(row.queryId))
        state().setQuery(row.queryId);
    else
        state().setStage(row.stages.front());
    state().markSpans(row.spans);
}

void AccountView::click(QPointF position)
{
    if (const Line* line = lineAt(position))
        open(*line);
    else if (m_backControl.contains(position))
        turnTo(0);
    else
        state().markSpans({});
}

bool AccountView::key(int key, std::optional<QPointF> /*pointer*/)
{
    const Line* picked = pickedLine();
    if ((key == Qt::Key_Up || key == Qt::Key_Down) && !m_lines.empty()) {
        const std::ptrdiff_t next = picked ? picked - m_lines.data() + (key == Qt::Key_Down ? 1 : -1) : 0;
        state().markSpans(m_lines[std::clamp<std::ptrdiff_t>(next, 0, std::ssize(m_lines) - 1)].row.spans);
    } else if (picked && (key == Qt::Key_Return || key == Qt::Key_Enter)) {
        open(*picked);
    } else if (key == Qt::Key_Home) {
        turnTo(0);
    } else {
        return false;
    }
    return true;
}

void AccountView::fillMenu(QMenu& menu, QPointF /*position*/)
{
    for (const AccountGrouping grouping : allAccountGroupings)
        addChoice(menu, QString("By ") + groupingLabel(grouping), grouping == m_grouping, [this, grouping] {
            state().markSpans({});
            state().setGrouping(grouping);
        });
}

void AccountView::fillDropDown(QMenu& menu, QPointF position)
{
    if (m_groupingControl.contains(position))
        fillMenu(menu, position);
}

} // namespace

std::unique_ptr<View> makeAccountView(ViewState& state)
{
    return std::make_unique<AccountView>(state);
}

} // namespace skewscope
