#include "widgets/run/fixlistview.h"

#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/fixlist.h"
#include "model/text/format.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"

#include <QPainter>

namespace skewscope {
namespace {

constexpr double fixLineHeight = 28;
constexpr double togetherHeight = 26;

/// The log of a failed job does not tell how long its work would have taken.
bool canBeTried(const Finding& finding)
{
    return finding.recoverableMs > 0 && finding.change && !finding.failedJob;
}

bool tellsWinTogether(const Profile& profile)
{
    return std::ranges::count_if(listedFindings(profile),
                                 [&](std::size_t each) { return canBeTried(profile.findings[each]); })
        > 1;
}

/// Says why the fixes together win less or more than their sum.
QString togetherLabel(const Profile& profile, const std::vector<std::size_t>& findings, std::int64_t togetherMs)
{
    std::int64_t sumMs = 0;
    for (const std::size_t position : findings)
        sumMs += profile.findings[position].recoverableMs;
    if (std::abs(togetherMs - sumMs) < std::max<std::int64_t>(1000, sumMs / 100))
        return "The ticked fixes together";
    return togetherMs < sumMs ? "Together, overlaps counted once" : "Together, as one helps another";
}

QString placeOfFinding(const Finding& finding)
{
    if (!finding.repeats.empty())
        return formatCounted(std::ssize(finding.repeats) + 1, "stage");
    if (finding.page() == Level::Query)
        return QString("query %1").arg(finding.queryId);
    return finding.hasStage() ? "stage " + formatStageKey(finding.stage) : QString();
}

void drawTickBox(QPainter& painter, const QRectF& box, bool isTicked, const Theme& theme)
{
    if (!isTicked)
        return drawBox(painter, box, theme.page, theme.faintText, 3);
    fillRounded(painter, box, 3, theme.accent.fill);
    painter.setPen(QPen(Theme::light().page, 1.7, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({{4, 8}, {6.5, 10.5}, {11, 5}}).translated(box.topLeft()));
}

} // namespace

std::vector<std::size_t> tickedFindings(const ViewState& state)
{
    std::vector<std::size_t> positions = listedFindings(*state.profile());
    std::erase_if(positions, [&](std::size_t position) {
        return !canBeTried(state.profile()->findings[position]) || state.whatIf().unticked.contains(position);
    });
    return positions;
}

int FixListView::naturalHeight(int /*width*/) const
{
    const Profile* profile = state().profile().get();
    return profile ? qRound(headerHeight + fixLineHeight * static_cast<double>(listedFindings(*profile).size())
                            + (tellsWinTogether(*profile) ? togetherHeight : 0))
                   : 0;
}

void FixListView::paint(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    drawTitle(painter, canvas, title());
    if (std::exchange(m_profile, state().profile()) != state().profile()) {
        m_lines.clear();
        for (const std::size_t position : m_profile ? listedFindings(*m_profile) : std::vector<std::size_t>()) {
            const Finding& finding = m_profile->findings[position];
            const std::vector<Fix> fixes = explainFinding(*m_profile, finding).fixes;
            const QString win = formatWin(finding.recoverableMs, finding.isUpperBound);
            m_lines.push_back({position,
                               fixes.empty() ? "Look into: " + QString(finding.cause.label) : fixes.front().title,
                               placeOfFinding(finding),
                               finding.failedJob               ? QString("failed")
                                   : finding.recoverableMs > 0 ? win
                                                               : QString()});
        }
    }
    QRectF rest = canvas.rect.adjusted(0, headerHeight, 0, 0);
    if (m_lines.empty())
        return;

    const std::vector<std::size_t> ticked = tickedFindings(state());
    for (std::size_t place = 0; place < m_lines.size(); ++place) {
        Line& line = m_lines[place];
        const Finding& finding = m_profile->findings[line.finding];
        line.rect = takeTop(rest, fixLineHeight);
        if (place == pickedPlace())
            fillRounded(painter, line.rect.adjusted(0, 1, 0, -1), 4, theme.accent.tint);
        if (canBeTried(finding))
            drawTickBox(painter, tickBoxOf(place), std::ranges::count(ticked, line.finding) > 0, theme);
        else
            fillRounded(painter, tickBoxOf(place).adjusted(4, 4, -4, -4), 4,
                        severityTone(theme, finding.severity).fill);
        const QRectF words = line.rect.adjusted(29, 0, -6, 0);
        drawText(painter, words, line.win,
                 {FontRole::Strong, finding.failedJob ? theme.failure.text : theme.text, Qt::AlignRight});
        QRectF name = words.adjusted(0, 0, -textWidth(line.win, FontRole::Strong) - 8, 0);
        drawText(painter, name, line.title, {FontRole::Body, theme.text});
        name.setLeft(name.left() + textWidth(oneLine(line.title), FontRole::Body) + 8);
        if (name.width() >= textWidth(line.place, FontRole::Small))
            drawText(painter, name.translated(0, 1), line.place, {FontRole::Small, theme.mutedText});
    }
    if (!tellsWinTogether(*m_profile))
        return;
    const std::int64_t* recoverableMs = m_togetherMs.get(*this, canvas.medium, ticked, winTogetherMs);
    const bool isTold = recoverableMs && isKnown(*recoverableMs) && !ticked.empty();
    const QRectF words = takeTop(rest, togetherHeight).adjusted(29, 0, -6, 0);
    if (ticked.empty())
        drawText(painter, words, "No fix is ticked.", {FontRole::Body, theme.mutedText});
    if (!isTold)
        return;
    const QString win = formatWin(*recoverableMs, hasUpperBound(*m_profile, ticked));
    drawText(painter, words.adjusted(0, 0, -textWidth(win, FontRole::Strong) - 8, 0),
             togetherLabel(*m_profile, ticked, *recoverableMs), {FontRole::Small, theme.mutedText});
    drawText(painter, words, win, {FontRole::Strong, theme.accent.text, Qt::AlignRight});
}

QRectF FixListView::tickBoxOf(std::size_t place) const
{
    return {m_lines.at(place).rect.topLeft() + QPointF(6, 6), QSizeF(15, 15)};
}

QString FixListView::text() const
{
    QStringList lines;
    for (const Line& line : m_lines)
        lines += line.title + '\t' + line.win;
    return lines.join('\n');
}

std::optional<std::size_t> FixListView::placeAt(QPointF position) const
{
    for (std::size_t place = 0; place < m_lines.size(); ++place) {
        if (m_lines[place].rect.contains(position))
            return place;
    }
    return {};
}

std::optional<std::size_t> FixListView::pickedPlace() const
{
    const Finding* told =
        state().pickedFinding() ? &m_profile->findings[*state().pickedFinding()] : m_profile->leadFinding();
    for (std::size_t place = 0; place < m_lines.size(); ++place) {
        if (&m_profile->findings[m_lines[place].finding] == told)
            return place;
    }
    return {};
}

Hint FixListView::hintAt(QPointF position) const
{
    const auto place = placeAt(position);
    if (!place)
        return {plainToolTip(
            "Skewscope simulates the run with all ticked fixes at once. Time that two of them win counts once. They "
            "can also win more than their sum, as when a cache is filled by more tasks.")};
    const Line& line = m_lines[*place];
    return {plainToolTip(line.title + '\n' + headlineOf(*m_profile, m_profile->findings[line.finding])),
            {},
            Qt::PointingHandCursor};
}

void FixListView::pick(std::size_t place)
{
    state().pickFinding(m_lines[place].finding);
    const Finding& finding = m_profile->findings[m_lines[place].finding];
    std::vector spans{finding.span};
    for (const StageKey key : finding.repeats) {
        if (const StageProfile* stage = m_profile->findStage(key))
            spans.push_back(stage->stage->span(m_profile->application->nowMs));
    }
    state().markSpans(united(spans));
}

void FixListView::toggle(std::size_t place)
{
    WhatIf whatIf = state().whatIf();
    if (whatIf.unticked.erase(m_lines[place].finding) == 0)
        whatIf.unticked.insert(m_lines[place].finding);
    state().setWhatIf(whatIf);
}

void FixListView::click(QPointF position)
{
    const auto place = placeAt(position);
    if (place && position.x() < tickBoxOf(*place).right() + 5)
        toggle(*place);
    else if (place)
        pick(*place);
}

bool FixListView::key(int key, std::optional<QPointF> /*pointer*/)
{
    if (m_lines.empty())
        return false;
    const auto picked = pickedPlace();
    if (key == Qt::Key_Space)
        toggle(picked.value_or(0));
    else if (key == Qt::Key_Down)
        pick(picked ? std::min(*picked + 1, m_lines.size() - 1) : 0);
    else if (key == Qt::Key_Up)
        pick(picked > 0U ? *picked - 1 : 0);
    return key == Qt::Key_Space || key == Qt::Key_Down || key == Qt::Key_Up;
}

} // namespace skewscope
