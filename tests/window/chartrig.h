#pragma once

#include "model/diagnosis/profile.h"
#include "tests/support/syntheticrun.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/page/views.h"

namespace skewscope::test {

/// A profile whose only stage follows the recipe.
std::shared_ptr<const Profile> profileOf(const StageRecipe& recipe, const Cluster& cluster = {});

/// One view on screen, driven with real mouse and key events.
class ChartRig {
public:
    ChartRig(const QString& name, ViewState& state, QSize size = {800, 300});

    template <typename ViewType>
    ViewType& view()
    {
        picture();
        return dynamic_cast<ViewType&>(m_widget.view());
    }
    ViewWidget& widget() { return m_widget; }
    QImage picture();

    void click(QPointF position, Qt::MouseButton button = Qt::LeftButton);
    void drag(QPointF from, QPointF to, Qt::MouseButton button = Qt::LeftButton);
    void wheel(QPointF position, int notches);
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    /// Picks an entry of the menu that is open, or of one of its submenus, and gives whether there was one.
    bool choose(const QString& label);

private:
    ViewWidget m_widget;
};

/// The view as an exported picture.
QByteArray svgOf(const QString& name, ViewState& state, QSize size = {1000, 400});
/// The texts that such a picture holds.
QStringList textsOf(const QString& name, ViewState& state, QSize size = {1000, 400});
/// Moves the pointer over the area until the tooltip's heading starts with this text. Gives the middle of what is then
/// highlighted, else the pointer's position.
std::optional<QPointF> pointWithToolTip(const View& view, const QString& heading, QRect area, int step = 2);
int countPixels(const QImage& image, const QColor& colour);

} // namespace skewscope::test
