#include "widgets/charts/drawing.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"

#include <QCoreApplication>
#include <QHash>
#include <QPainter>
#include <QStaticText>

namespace skewscope {
namespace {

constexpr double chevronWidth = 14;
constexpr double swatchGap = 5;
constexpr double legendGap = 11;

double itemWidth(const LegendItem& item)
{
    return item.swatchWidth + swatchGap + textWidth(item.label, FontRole::Small);
}

constexpr qsizetype mostRemembered = 4096;

/// Shaping is most of what a frame costs, and most labels come again in the next one.
double advanceOf(const QString& text, FontRole role)
{
    thread_local QHash<std::pair<QString, int>, double> advances;
    const std::pair key(text, static_cast<int>(role));
    if (const auto known = advances.constFind(key); known != advances.cend())
        return *known;
    if (advances.size() >= mostRemembered)
        advances.clear();
    return advances[key] = QFontMetricsF(themeFont(role)).horizontalAdvance(text);
}

/// For the same reason. Only the GUI thread may call it.
const QStaticText& shapedLine(const QString& text, FontRole role)
{
    static QHash<std::pair<QString, int>, QStaticText> lines;
    [[maybe_unused]] static const bool isFreedBeforeItsFonts = (qAddPostRoutine([] { lines.clear(); }), true);
    if (lines.size() >= mostRemembered)
        lines.clear();
    QStaticText& line = lines[{text, static_cast<int>(role)}];
    if (line.text().isEmpty()) {
        QTextOption option;
        option.setTextDirection(Qt::LeftToRight);
        line.setTextFormat(Qt::PlainText);
        line.setTextOption(option);
        line.setText(text);
    }
    return line;
}

void drawChevronIn(QPainter& painter, const QRectF& control, const QColor& colour)
{
    drawChevron(painter, {control.right() - 5, control.center().y() + 0.5}, Qt::DownArrow, colour);
}

FontRole leadRoleOf(const QString& lead, double width)
{
    return textWidth(lead, FontRole::Strong) <= width ? FontRole::Strong : FontRole::SmallStrong;
}

} // namespace

bool isOnScreen(const QPainter& painter)
{
    return painter.device()->devType() == QInternal::Pixmap;
}

double textWidth(const QString& text, FontRole role)
{
    return std::ceil(advanceOf(text, role));
}

void drawText(QPainter& painter, const QRectF& box, const QString& text, const TextStyle& style)
{
    const QFont font = themeFont(style.role);
    QString line = oneLine(text);
    double width = advanceOf(line, style.role);
    if (width > box.width() + 0.5) {
        line = QFontMetricsF(font).elidedText(line, Qt::ElideRight, box.width());
        width = advanceOf(line, style.role);
    }
    double x = box.left();
    if (style.alignment.testFlag(Qt::AlignRight))
        x = box.right() - width;
    else if (style.alignment.testFlag(Qt::AlignHCenter))
        x = box.center().x() - width / 2;
    const double capitalHeight = 0.72 * font.pixelSize();
    painter.setFont(font);
    painter.setLayoutDirection(Qt::LeftToRight); // also where the line starts with a name in Arabic or Hebrew
    painter.setPen(style.colour);
    const QPointF baseline(std::round(x), std::round(box.center().y() + capitalHeight / 2));
    if (isOnScreen(painter))
        painter.drawStaticText(baseline - QPointF(0, QFontMetricsF(font).ascent()), shapedLine(line, style.role));
    else
        painter.drawText(baseline, line);
}

void drawCaption(QPainter& painter, const QRectF& box, QString text, const QColor& background, FontRole role)
{
    constexpr double shortestElidedPart = 70;
    text = oneLine(text);
    while (textWidth(text, role) > box.width()) {
        const qsizetype lastPart = text.lastIndexOf(" · ");
        if (lastPart < 0)
            return;
        // Words are still of use when they are cut, but figures are not.
        const bool isWords = text.size() - lastPart > 20;
        if (isWords && textWidth(text.left(lastPart), role) + shortestElidedPart <= box.width())
            break;
        text.truncate(lastPart);
    }
    drawText(painter, box, text, {role, qGray(background.rgb()) < 128 ? Theme::light().page : Theme::dark().page});
}

void drawReason(QPainter& painter, const Canvas& canvas, const QString& reason, double top)
{
    const QRectF box = canvas.rect.adjusted(0, top, 0, -4);
    fillRounded(painter, box, 6, canvas.theme.chrome);
    painter.setFont(themeFont(box.width() < 300 ? FontRole::Small : FontRole::Body));
    painter.setPen(canvas.theme.mutedText);
    painter.drawText(box.adjusted(10, 0, -10, 0), Qt::AlignCenter | Qt::TextWordWrap | Qt::TextDontClip, reason);
}

QString reasonForNoTasks(const ViewState& state)
{
    if (!state.profile())
        return "No application is open.";
    if (!state.stageKey())
        return "No stage has run.";
    const QString name = "Stage " + formatStageKey(*state.stageKey());
    const Stage* stage = state.profile()->application->findStage(*state.stageKey());
    if (!stage)
        return name + " is not in this application.";
    if (stage->status == StageStatus::Skipped)
        return name + " was skipped: its output already existed.";
    if (!state.stage())
        return name + " has not started.";
    if (stage->tasks.size() > 0)
        return {};
    if (stage->numCompleteTasks + stage->numFailedTasks + stage->numKilledTasks > 0
        || (stage->status == StageStatus::Complete && stage->numTasks > 0))
        return name + " ran tasks, but the source has not told of them one by one.";
    return name + (stage->isRunning() ? " has launched no task yet." : " launched no task.");
}

void drawHorizontalLine(QPainter& painter, double left, double right, double y, const QColor& colour)
{
    painter.fillRect(QRectF(left, std::floor(y), right - left, 1), colour);
}

void drawVerticalLine(QPainter& painter, double x, double top, double bottom, const QColor& colour)
{
    painter.fillRect(QRectF(std::floor(x), top, 1, bottom - top), colour);
}

void drawDashedVerticalLine(QPainter& painter, double x, double top, double bottom, const QColor& colour)
{
    QPen pen(colour, 1, Qt::SolidLine, Qt::FlatCap);
    pen.setDashPattern({3, 2});
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(pen);
    painter.drawLine(QLineF(std::floor(x) + 0.5, std::round(top), std::floor(x) + 0.5, bottom));
}

void fillRounded(QPainter& painter, const QRectF& rect, double radius, const QColor& colour)
{
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(rect, radius, radius);
}

QRectF drawTitle(QPainter& painter, const Canvas& canvas, const QString& title, bool hasDropDown)
{
    const double chevron = hasDropDown && canvas.medium == Medium::Screen ? chevronWidth : 0;
    const double width = std::min(textWidth(title, FontRole::Strong) + chevron, canvas.rect.width());
    const QRectF box(canvas.rect.topLeft(), QSizeF(width, headerHeight - 4));
    drawText(painter, box.adjusted(0, 0, -chevron, 0), title, {FontRole::Strong, canvas.theme.text});
    if (chevron > 0)
        drawChevronIn(painter, box, canvas.theme.mutedText);
    return box;
}

QRectF drawDropDown(QPainter& painter, const Canvas& canvas, const QString& text)
{
    const double width = textWidth(text, FontRole::Small) + chevronWidth;
    const QRectF box(canvas.rect.right() - width, canvas.rect.top(), width, headerHeight - 4);
    drawText(painter, box, text, {FontRole::Small, canvas.theme.accent.text});
    drawChevronIn(painter, box, canvas.theme.accent.text);
    return box;
}

double footnoteHeight(const QString& lead, const QString& detail, double width)
{
    const auto heightOf = [&](const QString& text, FontRole role) {
        return lineHeight(role) * static_cast<double>(wrapLines(text, role, width).size());
    };
    return heightOf(lead, leadRoleOf(lead, width)) + heightOf(detail, FontRole::Small);
}

QRectF drawFootnote(QPainter& painter, const Canvas& canvas, const QString& lead, const QString& detail,
                    double leastHeight)
{
    const FontRole leadRole = leadRoleOf(lead, canvas.rect.width());
    const double height =
        std::min(canvas.rect.height() / 2, std::max(leastHeight, footnoteHeight(lead, detail, canvas.rect.width())));
    QRectF foot = canvas.rect;
    const QRectF above = takeTop(foot, std::floor(foot.height() - height));
    takeTop(foot, drawParagraph(painter, foot, lead, {leadRole, canvas.theme.text}));
    drawParagraph(painter, foot, detail, {FontRole::Small, canvas.theme.mutedText});
    return above.adjusted(0, 0, 0, -4);
}

void drawPickedRow(QPainter& painter, const QRectF& rect, const Theme& theme)
{
    painter.fillRect(rect, theme.accent.tint);
    painter.fillRect(QRectF(rect.topLeft(), QSizeF(3, rect.height())), theme.accent.fill);
}

void drawPhaseBar(QPainter& painter, const QRectF& rect, const TaskTime& time, const Theme& theme)
{
    const double pixelsPerMs = rect.width() / static_cast<double>(std::max<std::int64_t>(1, time.totalMs()));
    double x = rect.left();
    for (const Phase phase : allPhases) {
        const double left = std::round(x);
        x += pixelsPerMs * static_cast<double>(time[phase]);
        if (std::round(x) > left)
            painter.fillRect(QRectF(left, rect.top(), std::round(x) - left, rect.height()),
                             theme.phases.at(static_cast<std::size_t>(phase)));
    }
}

QColor busyColour(const Theme& theme)
{
    return mix(theme.accent.fill, theme.page, theme.isDark ? 0.25 : 0.38);
}

QColor idleColour(const Theme& theme)
{
    return mix(theme.neutral.tint, theme.neutral.fill, 0.15);
}

QColor faded(const QColor& colour, const Theme& theme)
{
    return mix(colour, theme.page, 0.72);
}

LegendItem LegendItem::square(const QString& label, const QColor& colour)
{
    return {label, [colour](QPainter& painter, const QRectF& rect) { fillRounded(painter, rect, 2, colour); }};
}

LegendItem LegendItem::words(const QString& label)
{
    return {label, [](QPainter&, const QRectF&) {}, -swatchGap};
}

double legendWidth(const std::vector<LegendItem>& items)
{
    double width = 0;
    for (const LegendItem& item : items)
        width += itemWidth(item) + (width > 0 ? legendGap : 0);
    return width;
}

void drawLegend(QPainter& painter, const QRectF& box, std::span<const LegendItem> items, const Theme& theme)
{
    constexpr double swatchHeight = 9;
    double right = std::floor(box.right());
    for (std::size_t index = items.size(); index-- > 0;) {
        const LegendItem& item = items[index];
        const double left = right - itemWidth(item);
        if (left < box.left() - 1)
            return;
        item.drawSwatch(painter, {left, std::round(box.center().y() - 4.6), item.swatchWidth, swatchHeight});
        drawText(painter, {QPointF(left + item.swatchWidth + swatchGap, box.top()), QPointF(right, box.bottom())},
                 item.label, {FontRole::Small, theme.mutedText});
        right = left - legendGap;
    }
}

double drawHeaderLegend(QPainter& painter, const Canvas& canvas, double titleRight,
                        const std::vector<LegendItem>& items)
{
    const QRectF beside(QPointF(titleRight + legendGap, canvas.rect.top() + 1),
                        canvas.rect.topRight() + QPointF(0, headerHeight - 3));
    // A lone remark is not worth a line.
    if (legendWidth(items) <= beside.width() || items.size() <= 1) {
        drawLegend(painter, beside, items, canvas.theme);
        return 0;
    }
    drawLegend(painter, {canvas.rect.left(), beside.bottom() - 1, canvas.rect.width(), smallLineHeight}, items,
               canvas.theme);
    return smallLineHeight;
}

std::optional<QRectF> LabelSpace::claim(std::initializer_list<QRectF> candidates)
{
    for (QRectF rect : candidates) {
        if (rect.width() > m_area.width() || rect.height() > m_area.height())
            continue;
        rect.moveLeft(std::max(m_area.left(), std::min(rect.left(), m_area.right() - rect.width())));
        rect.moveTop(std::max(m_area.top(), std::min(rect.top(), m_area.bottom() - rect.height())));
        if (std::ranges::none_of(m_taken, [&](const QRectF& taken) { return taken.intersects(rect); })) {
            block(rect);
            return rect;
        }
    }
    return {};
}

double drawParagraph(QPainter& painter, const QRectF& box, const QString& text, const TextStyle& style)
{
    const QStringList lines = wrapLines(text, style.role, box.width());
    const double height = lineHeight(style.role);
    const qsizetype count = std::min(lines.size(), static_cast<qsizetype>(box.height() / height));
    for (qsizetype line = 0; line < count; ++line)
        drawText(painter, {box.left(), box.top() + height * line, box.width(), height},
                 line + 1 < count ? lines[line].trimmed() : lines.sliced(line).join(QString()), style);
    return height * count;
}

QRectF takeTop(QRectF& rest, double height)
{
    const QRectF top(rest.topLeft(), QSizeF(rest.width(), std::round(height)));
    rest.setTop(top.bottom());
    return top;
}

} // namespace skewscope
