#include "widgets/charts/viewwidget.h"

#include "widgets/controls/parts.h"
#include "widgets/theme.h"

#include <QMenu>
#include <QPainter>
#include <QToolTip>
#include <QWheelEvent>

namespace skewscope {

ViewWidget::ViewWidget(std::unique_ptr<View> view, QWidget* parent)
    : QWidget(parent)
    , m_view(std::move(view))
{
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName(m_view->title());
    m_view->repaint = [this] {
        m_isLayoutStale = true;
        invalidate();
    };
    connect(&m_view->state(), &ViewState::changed, this, [this](ViewState::Aspects aspects) {
        const bool isNewContent =
            aspects.testAnyFlags(ViewState::ProfileAspect | ViewState::StageAspect | ViewState::PageAspect);
        m_isLayoutStale |= isNewContent;
        if (isNewContent || aspects.testAnyFlags(m_view->aspects()))
            invalidate();
    });
}

QSize ViewWidget::sizeHint() const
{
    constexpr QSize usual(320, 160);
    return hasHeightForWidth() ? QSize(usual.width(), heightForWidth(width())) : usual;
}

QSize ViewWidget::minimumSizeHint() const
{
    return {120, 60};
}

bool ViewWidget::hasHeightForWidth() const
{
    return heightForWidth(width()) > 0;
}

int ViewWidget::heightForWidth(int width) const
{
    const QMargins margins = contentsMargins();
    const int height = m_view->naturalHeight(width - margins.left() - margins.right());
    return height > 0 ? height + margins.top() + margins.bottom() : -1;
}

void ViewWidget::invalidate()
{
    m_isPictureStale = true;
    m_highlight = {};
    const int naturalHeight = heightForWidth(width());
    // The last natural height may have been that for another width.
    if (std::exchange(m_naturalHeight, naturalHeight) != naturalHeight || naturalHeight > height())
        updateGeometry();
    update();
}

View& ViewWidget::paintedView()
{
    const QSize pixels = size() * devicePixelRatio();
    if (m_picture.size() != pixels) {
        m_picture = QPixmap(pixels);
        m_isLayoutStale = true;
    }
    if (!m_isLayoutStale || m_picture.isNull())
        return *m_view;

    const Theme& theme = Theme::of(palette());
    m_picture.setDevicePixelRatio(devicePixelRatio());
    m_picture.fill(theme.page);
    QPainter painter(&m_picture);
    m_view->paint(painter, {theme, contentsRect()});
    m_isPictureStale = m_isLayoutStale = false;
    setAccessibleName(m_view->title());
    setAccessibleDescription(m_view->text());
    return *m_view;
}

void ViewWidget::paintEvent(QPaintEvent* /*event*/)
{
    m_isLayoutStale |= m_isPictureStale;
    paintedView();

    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_picture);
    if (!m_band.isNull()) {
        QColor wash = theme.accent.fill;
        wash.setAlpha(28);
        painter.setPen(theme.accent.fill);
        painter.setBrush(wash);
        painter.drawRect(m_band.toRect());
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setBrush(Qt::NoBrush);
    if (!m_highlight.isNull()) {
        painter.setPen(QPen(theme.text, 1.25));
        painter.drawRoundedRect(m_highlight.adjusted(-0.5, -0.5, 0.5, 0.5), 2.5, 2.5);
    }
    if (hasFocus() && m_wasFocusedByKey) {
        painter.setPen(theme.accent.fill);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    }
}

bool ViewWidget::event(QEvent* event)
{
    switch (event->type()) {
    case QEvent::ToolTip: {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), paintedView().hintAt(help->pos()).toolTip, this);
        return true;
    }
    case QEvent::PaletteChange:
        invalidate();
        break;
    case QEvent::Leave:
        hover({});
        break;
    case QEvent::FocusIn: {
        // The ring outlasts a menu, and a visit to another window.
        const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
        if (reason != Qt::PopupFocusReason && reason != Qt::ActiveWindowFocusReason)
            m_wasFocusedByKey =
                reason == Qt::TabFocusReason || reason == Qt::BacktabFocusReason || reason == Qt::ShortcutFocusReason;
        break;
    }
    default:
        break;
    }
    return QWidget::event(event);
}

void ViewWidget::hover(std::optional<QPointF> position)
{
    m_pointer = position;
    const Hint hint = position ? paintedView().hintAt(*position) : Hint{};
    setCursor(hint.cursor);
    if (hint.highlight == m_highlight)
        return;
    for (const QRectF& area : {std::exchange(m_highlight, hint.highlight), hint.highlight})
        update(area.toAlignedRect().adjusted(-3, -3, 3, 3));
    // Once a tooltip is up it follows the pointer from mark to mark, with no second wait.
    if (position && QToolTip::isVisible())
        QToolTip::showText(mapToGlobal(*position).toPoint(), hint.toolTip, this);
}

void ViewWidget::mousePressEvent(QMouseEvent* event)
{
    m_wasFocusedByKey = false;
    if (!m_press || event->buttons() == event->button())
        m_press = Press{event->button(), event->position(), event->position()};
}

void ViewWidget::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_press || event->buttons() == Qt::NoButton) {
        hover(event->position());
        return;
    }
    m_press->isDrag |= (event->position() - m_press->origin).manhattanLength() >= 4;
    if (!m_press->isDrag)
        return;
    const bool marks = m_press->button == Qt::LeftButton && !event->modifiers().testFlag(Qt::ShiftModifier);
    if (!marks)
        setCursor(Qt::ClosedHandCursor);
    const QPointF step = event->position() - std::exchange(m_press->last, event->position());
    m_highlight = {};
    m_band = paintedView().drag({marks ? Drag::Kind::Mark : Drag::Kind::Pan, m_press->origin, event->position(), step});
    update();
}

void ViewWidget::mouseReleaseEvent(QMouseEvent* event)
{
    if (!m_press || m_press->button != event->button())
        return;
    const Press press = *std::exchange(m_press, std::nullopt);
    m_band = {};
    unsetCursor();
    update();
    if (press.isDrag)
        return;
    if (press.button == Qt::RightButton) {
        openContextMenu(press.origin);
    } else if (press.button == Qt::LeftButton) {
        QMenu* menu = newPopupMenu(this);
        paintedView().fillDropDown(*menu, press.origin);
        if (menu->isEmpty()) {
            delete menu;
            m_view->click(press.origin);
        } else {
            menu->popup(event->globalPosition().toPoint());
        }
    }
}

void ViewWidget::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton)
        paintedView().doubleClick(event->position());
    else
        mousePressEvent(event);
}

void ViewWidget::wheelEvent(QWheelEvent* event)
{
    const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    event->setAccepted(paintedView().wheel(event->position(), notches, event->modifiers()));
}

void ViewWidget::keyPressEvent(QKeyEvent* event)
{
    const bool isPlain = !event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier);
    if (event->matches(QKeySequence::Copy))
        copyText();
    else if (isPlain && paintedView().key(event->key(), m_pointer))
        event->accept();
    else if (event->key() == Qt::Key_Escape && !m_view->state().selection().isEmpty())
        m_view->state().select({});
    else
        QWidget::keyPressEvent(event);
}

void ViewWidget::contextMenuEvent(QContextMenuEvent* event)
{
    // The right button also pans, so its menu waits for a release with no drag.
    if (event->reason() != QContextMenuEvent::Mouse)
        openContextMenu(paintedView().selectedPoint().value_or(m_pointer.value_or(event->pos())));
}

void ViewWidget::openContextMenu(QPointF position)
{
    QMenu* menu = newPopupMenu(this);
    paintedView().fillMenu(*menu, position);
    menu->addSeparator();
    if (!m_view->state().selection().isEmpty())
        menu->addAction("Clear the selection", this, [this] { m_view->state().select({}); });
    menu->addAction("Copy as text", this, &ViewWidget::copyText)->setEnabled(!m_view->text().isEmpty());
    Q_EMIT menuOpening(menu);
    menu->popup(mapToGlobal(position).toPoint());
}

void ViewWidget::copyText()
{
    copyAsText(*this, m_view->text());
}

} // namespace skewscope
