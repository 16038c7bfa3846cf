#include "widgets/controls/flatstyle.h"

#include "widgets/controls/shapes.h"
#include "widgets/theme.h"

#include <QAbstractItemView>
#include <QPainter>
#include <QStyleOption>

namespace skewscope {
namespace {

constexpr int controlHeight = 28;
constexpr int dropDownWidth = 12;
constexpr int tabGap = 18;
constexpr int cellPadding = 8;

bool has(const QStyleOption& option, QStyle::State flags)
{
    return option.state.testFlags(flags);
}

bool isHovered(const QStyleOption& option)
{
    return has(option, QStyle::State_MouseOver | QStyle::State_Enabled);
}

bool showsFocus(const QStyleOption& option)
{
    return has(option, QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
}

bool isPrimary(const QStyleOption* option)
{
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
    return button && button->features.testFlag(QStyleOptionButton::DefaultButton)
        && has(*option, QStyle::State_Enabled);
}

/// How far a control's background moves toward the colour of text.
double pressure(const QStyleOption& option)
{
    if (has(option, QStyle::State_Sunken))
        return 0.13;
    return isHovered(option) ? 0.07 : 0;
}

void drawBottomLine(QPainter& painter, const QRect& rect, const QColor& colour)
{
    painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, colour);
}

void drawPushButtonPanel(QPainter& painter, const QStyleOption& option, const Theme& theme)
{
    const bool primary = isPrimary(&option);
    const QColor fill = mix(primary ? Theme::light().accent.fill : theme.page, theme.text, pressure(option));
    const QColor focus = primary ? theme.text : theme.accent.fill;
    const QColor outline = primary ? fill : mix(theme.border, theme.text, 0.08);
    drawBox(painter, option.rect, fill, showsFocus(option) ? focus : outline);
}

void drawToolButton(QPainter& painter, const QStyleOptionToolButton& option, const Theme& theme)
{
    const bool isOn = has(option, QStyle::State_On);
    QColor wash = isOn ? theme.accent.fill : theme.text;
    wash.setAlphaF(static_cast<float>(pressure(option) + (isOn ? 0.14 : 0)));
    drawBox(painter, option.rect, wash, showsFocus(option) ? theme.accent.fill : QColor());

    const QColor colour = isOn ? theme.accent.text : option.palette.color(QPalette::ButtonText);
    QRect label = option.rect;
    if (option.features.testFlag(QStyleOptionToolButton::HasMenu)) {
        label.adjust(0, 0, -dropDownWidth, 0);
        drawChevron(painter, QPointF(label.right() + 1, QRectF(label).center().y() + 0.5), Qt::DownArrow,
                    theme.mutedText);
    }
    painter.setPen(colour);
    painter.setFont(option.font);
    painter.drawText(label, Qt::AlignCenter | Qt::TextHideMnemonic, option.text);
}

void drawCheckMark(QPainter& painter, QPointF centre, const QColor& colour)
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colour, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({{-3.5, 0}, {-1, 2.5}, {3.5, -2.5}}).translated(centre));
    painter.restore();
}

void drawMenuItem(QPainter& painter, const QStyleOptionMenuItem& item, const Theme& theme)
{
    const QRectF rect = item.rect;
    if (item.menuItemType == QStyleOptionMenuItem::Separator) {
        painter.fillRect(QRectF(rect.left() + 6, item.rect.center().y(), rect.width() - 12, 1), theme.grid);
        return;
    }
    const bool isEnabled = has(item, QStyle::State_Enabled);
    if (isEnabled && has(item, QStyle::State_Selected))
        drawBox(painter, rect, theme.accent.tint, {}, 4);
    if (item.checked)
        drawCheckMark(painter, {rect.left() + 13, rect.center().y()}, theme.accent.text);
    if (item.menuItemType == QStyleOptionMenuItem::SubMenu)
        drawChevron(painter, {rect.right() - 12, rect.center().y()}, Qt::RightArrow, theme.mutedText);

    const QRectF label = rect.adjusted(item.menuHasCheckableItems ? 26 : 10, 0, -10, 0);
    painter.setFont(item.font);
    painter.setPen(isEnabled ? theme.text : theme.faintText);
    painter.drawText(label, Qt::AlignVCenter | Qt::TextHideMnemonic, item.text.section('\t', 0, 0));
    painter.setPen(isEnabled ? theme.mutedText : theme.faintText);
    painter.drawText(label, Qt::AlignVCenter | Qt::AlignRight, item.text.section('\t', 1));
}

void drawTab(QPainter& painter, const QStyleOptionTab& tab, const Theme& theme)
{
    const bool isSelected = has(tab, QStyle::State_Selected);
    const QRect rect = tab.rect.adjusted(0, 0, -tabGap, 0);
    if (isSelected && showsFocus(tab))
        drawBox(painter, rect, theme.accent.tint, {}, 3);
    if (isSelected)
        painter.fillRect(rect.left(), rect.bottom() - 1, rect.width(), 2, theme.accent.fill);
    painter.save();
    painter.setFont(themeFont(isSelected ? FontRole::Strong : FontRole::Body));
    painter.setPen(isSelected || isHovered(tab) ? theme.text : theme.mutedText);
    painter.drawText(rect.adjusted(0, 0, 0, -2), Qt::AlignCenter | Qt::TextDontClip, tab.text);
    painter.restore();
}

void drawHeader(QPainter& painter, const QStyleOptionHeader& header, const Theme& theme)
{
    painter.fillRect(header.rect, theme.page);
    drawBottomLine(painter, header.rect, theme.border);

    const bool isSorted = header.sortIndicator != QStyleOptionHeader::None;
    const QRect area = header.rect.adjusted(cellPadding, 0, -cellPadding, -1);
    const QString text = header.fontMetrics.elidedText(header.text, Qt::ElideRight, area.width());
    QRect used;
    painter.setPen(isSorted || isHovered(header) ? theme.text : theme.mutedText);
    painter.drawText(area, static_cast<int>(header.textAlignment | Qt::AlignVCenter), text, &used);
    if (isSorted) {
        const double x = header.textAlignment.testFlag(Qt::AlignRight) ? used.left() - 8 : used.right() + 9;
        // Qt's "SortUp" is what a header view sets for a descending order.
        drawChevron(painter, {x, QRectF(area).center().y() + 0.5},
                    header.sortIndicator == QStyleOptionHeader::SortUp ? Qt::DownArrow : Qt::UpArrow, theme.mutedText);
    }
}

void drawProgress(QPainter& painter, const QStyleOptionProgressBar& bar, const Theme& theme)
{
    QRectF track(bar.rect.left(), bar.rect.center().y() - 2, bar.rect.width(), 6);
    drawBox(painter, track, mix(theme.accent.tint, theme.accent.fill, 0.2), {}, 3);
    track.setWidth(track.width() * std::max(0, bar.progress) / std::max(1, bar.maximum));
    drawBox(painter, track, theme.accent.fill, {}, 3);
}

} // namespace

FlatStyle::FlatStyle()
    : QProxyStyle("Fusion")
{
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const
{
    const Theme& theme = Theme::of(option->palette);
    const QRectF rect = option->rect;
    switch (element) {
    case PE_PanelButtonCommand:
        return drawPushButtonPanel(*painter, *option, theme);
    case PE_PanelLineEdit:
        if (const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option); frame && frame->lineWidth > 0)
            drawBox(*painter, rect, theme.page, has(*option, State_HasFocus) ? theme.accent.fill : theme.border);
        return;
    case PE_Frame:
        return drawBox(*painter, rect, {}, has(*option, State_HasFocus) ? theme.accent.fill : theme.border, 3);
    case PE_PanelMenu:
    case PE_PanelTipLabel:
        return drawBox(*painter, rect, theme.isDark ? theme.chrome : theme.page, mix(theme.border, theme.text, 0.1), 0);
    case PE_IndicatorCheckBox:
        if (!has(*option, State_On))
            return drawBox(*painter, rect, theme.page, theme.faintText, 3);
        drawBox(*painter, rect, theme.accent.fill, {}, 3);
        return drawCheckMark(*painter, rect.center(), Qt::white);
    case PE_FrameFocusRect:
        if (has(*option, State_KeyboardFocusChange) && widget && widget->inherits("QCheckBox"))
            drawBox(*painter, rect, {}, theme.accent.fill, 3);
        return;
    case PE_PanelScrollAreaCorner:
        return painter->fillRect(rect, theme.page);
    case PE_FrameMenu:
    case PE_FrameStatusBarItem:
    case PE_FrameTabBarBase:
        return;
    case PE_PanelStatusBar:
        return painter->fillRect(QRectF(rect.topLeft(), QSizeF(rect.width(), 1)), theme.border);
    default:
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const
{
    const Theme& theme = Theme::of(option->palette);
    switch (element) {
    case CE_PushButtonLabel: {
        QStyleOptionButton label = *static_cast<const QStyleOptionButton*>(option);
        if (isPrimary(option))
            label.palette.setColor(QPalette::ButtonText, Qt::white);
        return QProxyStyle::drawControl(element, &label, painter, widget);
    }
    case CE_MenuItem:
        return drawMenuItem(*painter, *static_cast<const QStyleOptionMenuItem*>(option), theme);
    case CE_TabBarTab:
        return drawTab(*painter, *static_cast<const QStyleOptionTab*>(option), theme);
    case CE_Header:
        return drawHeader(*painter, *static_cast<const QStyleOptionHeader*>(option), theme);
    case CE_ProgressBar:
        return drawProgress(*painter, *static_cast<const QStyleOptionProgressBar*>(option), theme);
    case CE_HeaderEmptyArea:
        painter->fillRect(option->rect, theme.page);
        return drawBottomLine(*painter, option->rect, theme.border);
    case CE_ToolBar:
        painter->fillRect(option->rect, theme.chrome);
        return drawBottomLine(*painter, option->rect, theme.border);
    case CE_Splitter:
        return painter->fillRect(option->rect, isHovered(*option) ? theme.accent.fill : theme.border);
    case CE_MenuEmptyArea:
        return;
    default:
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                   const QWidget* widget) const
{
    const Theme& theme = Theme::of(option->palette);
    const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
    if (control == CC_ScrollBar) {
        painter->fillRect(option->rect, theme.page);
        const auto* bar = static_cast<const QStyleOptionSlider*>(option);
        if (bar->maximum == bar->minimum)
            return;
        const QRectF thumb = subControlRect(control, option, SC_ScrollBarSlider, widget);
        const bool isActive = isHovered(*option) || has(*option, State_Sunken);
        drawBox(*painter, thumb.adjusted(2, 2, -2, -2), mix(theme.page, theme.text, isActive ? 0.42 : 0.2), {}, 3);
    } else if (button && button->icon.isNull() && button->arrowType == Qt::NoArrow) {
        drawToolButton(*painter, *button, theme);
    } else {
        QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                                  const QWidget* widget) const
{
    const QSize usual = QProxyStyle::sizeFromContents(type, option, contents, widget);
    switch (type) {
    case CT_PushButton:
        return {std::max(contents.width() + 28, 76), controlHeight + 2};
    case CT_LineEdit:
        return {usual.width(), controlHeight};
    case CT_ToolButton: {
        const auto& button = *static_cast<const QStyleOptionToolButton*>(option);
        const bool hasMenu = button.features.testFlag(QStyleOptionToolButton::HasMenu);
        return {contents.width() + 10 + (hasMenu ? dropDownWidth : 0), contents.height() + 10};
    }
    case CT_TabBarTab: {
        const QString& text = static_cast<const QStyleOptionTab*>(option)->text;
        return {QFontMetrics(themeFont(FontRole::Strong)).horizontalAdvance(text) + tabGap, controlHeight + 4};
    }
    case CT_MenuItem: {
        const auto& item = *static_cast<const QStyleOptionMenuItem*>(option);
        return {contents.width() + 64, item.menuItemType == QStyleOptionMenuItem::Separator ? 9 : controlHeight - 2};
    }
    case CT_HeaderSection:
        return {usual.width(), controlHeight};
    default:
        return usual;
    }
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                const QWidget* widget) const
{
    const auto* bar = qstyleoption_cast<const QStyleOptionSlider*>(option);
    if (control != CC_ScrollBar || !bar)
        return QProxyStyle::subControlRect(control, option, part, widget);

    // A scroll bar with no arrows: the thumb has the whole length to itself.
    const bool isHorizontal = bar->orientation == Qt::Horizontal;
    const int length = isHorizontal ? bar->rect.width() : bar->rect.height();
    const double share = bar->pageStep / std::max(1.0, 1.0 * bar->maximum - bar->minimum + bar->pageStep);
    const int thumb = std::min(length, std::max(32, qRound(length * share)));
    const int start = sliderPositionFromValue(bar->minimum, bar->maximum, bar->sliderPosition, length - thumb);
    const auto stretch = [&](int from, int size) {
        return isHorizontal ? QRect(from, 0, size, bar->rect.height()) : QRect(0, from, bar->rect.width(), size);
    };
    switch (part) {
    case SC_ScrollBarGroove:
        return stretch(0, length);
    case SC_ScrollBarSlider:
        return stretch(start, thumb);
    case SC_ScrollBarSubPage:
        return stretch(0, start);
    case SC_ScrollBarAddPage:
        return stretch(start + thumb, length - start - thumb);
    default:
        return {};
    }
}

QRect FlatStyle::subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const
{
    const QRect usual = QProxyStyle::subElementRect(element, option, widget);
    return element == SE_LineEditContents ? usual.adjusted(5, 0, -5, 0) : usual;
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const
{
    switch (metric) {
    case PM_ScrollBarExtent:
        return 10;
    case PM_SplitterWidth:
        return 1;
    case PM_MenuHMargin:
    case PM_MenuVMargin:
    case PM_ToolBarItemMargin:
    case PM_ToolTipLabelFrameWidth:
        return 5;
    case PM_ToolBarItemSpacing:
        return 2;
    default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* result) const
{
    switch (hint) {
    case SH_DialogButtonBox_ButtonsHaveIcons:
    case SH_UnderlineShortcut:
    case SH_EtchDisabledText:
    case SH_ItemView_ActivateItemOnSingleClick:
    case SH_Menu_SupportsSections:
        return 0;
    case SH_ScrollBar_LeftClickAbsolutePosition:
    case SH_Menu_Scrollable:
        return 1;
    case SH_ItemView_ScrollMode:
        return QAbstractItemView::ScrollPerPixel;
    case SH_ToolTip_WakeUpDelay:
        return 350;
    default:
        return QProxyStyle::styleHint(hint, option, widget, result);
    }
}

QIcon FlatStyle::standardIcon(StandardPixmap icon, const QStyleOption* option, const QWidget* widget) const
{
    if (icon != SP_LineEditClearButton)
        return QProxyStyle::standardIcon(icon, option, widget);
    QPixmap cross(48, 48);
    cross.fill(Qt::transparent);
    QPainter painter(&cross);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(Theme::light().neutral.fill, 4.5, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(14, 14, 34, 34);
    painter.drawLine(34, 14, 14, 34);
    painter.end();
    return cross;
}

} // namespace skewscope
