#pragma once

#include "widgets/viewstate.h"

#include <QRectF>
#include <functional>

class QMenu;
class QPainter;

namespace skewscope {

struct Theme;

/// A picture has no controls or hover, and explains itself with a legend and units.
enum class Medium : std::uint8_t { Screen, Picture };

/// Where and how a view is painted.
struct Canvas {
    const Theme& theme;
    QRectF rect;
    Medium medium = Medium::Screen;
    bool isInReport = false; ///< whose text says what a footnote would
};

/// What lies under the pointer.
struct Hint {
    QString toolTip;  ///< rich text, with all text from the source escaped
    QRectF highlight; ///< outlined while the pointer is there
    Qt::CursorShape cursor = Qt::ArrowCursor;
};

struct Drag {
    enum class Kind : std::uint8_t { Mark, Pan };
    Kind kind = Kind::Mark;
    QPointF origin;
    QPointF position;
    QPointF step; ///< since the last call
};

/// Paints what a view state holds onto any QPainter, and turns gestures into changes of that state. A view keeps
/// nothing of its own but caches. Positions are those of the last paint.
class View {
public:
    /// The state must outlive the view.
    explicit View(ViewState& state)
        : m_state(state)
    {
    }
    virtual ~View() = default;
    Q_DISABLE_COPY_MOVE(View)

    ViewState& state() const { return m_state; }

    virtual QString title() const = 0;
    /// Draws over a background of the theme's page colour, which is the caller's to fill.
    virtual void paint(QPainter& painter, const Canvas& canvas) = 0;
    /// The changes that call for a new paint, beside those of profile, page and stage.
    virtual ViewState::Aspects aspects() const { return {}; }
    /// The height that shows everything, or 0 for a view that fills any rectangle.
    virtual int naturalHeight(int /*width*/) const { return 0; }
    /// Likewise in a picture of its own, where a view that can be squeezed keeps within the limit.
    virtual int pictureHeight(int width, int /*limit*/) const { return naturalHeight(width); }
    /// The content as plain text, for the clipboard and for screen readers.
    virtual QString text() const { return {}; }

    /// Asks for a new paint, after a change that the view state does not hold. A widget sets it.
    std::function<void()> repaint = [] {};

    virtual Hint hintAt(QPointF /*position*/) const { return {}; }
    virtual void click(QPointF /*position*/) { }
    virtual void doubleClick(QPointF /*position*/) { }
    /// Gives the band to draw while the drag lasts, if any.
    virtual QRectF drag(const Drag& /*drag*/) { return {}; }
    // These two give whether they used the input. A wheel's turn is in notches; up and left are positive.
    virtual bool wheel(QPointF /*position*/, QPointF /*notches*/, Qt::KeyboardModifiers /*modifiers*/) { return false; }
    virtual bool key(int /*key*/, std::optional<QPointF> /*pointer*/) { return false; }
    /// Where the keyboard's context menu opens, if not at the pointer.
    virtual std::optional<QPointF> selectedPoint() const { return {}; }
    /// Adds the context menu's actions.
    virtual void fillMenu(QMenu& /*menu*/, QPointF /*position*/) { }
    /// Adds the choices of the drop-down control at this position, if there is one.
    virtual void fillDropDown(QMenu& /*menu*/, QPointF /*position*/) { }

private:
    ViewState& m_state;
};

} // namespace skewscope
