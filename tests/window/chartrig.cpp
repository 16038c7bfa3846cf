#include "tests/window/chartrig.h"

#include "widgets/theme.h"

#include <QBuffer>
#include <QMenu>
#include <QPainter>
#include <QSvgGenerator>
#include <QTest>
#include <QXmlStreamReader>

namespace skewscope::test {

std::shared_ptr<const Profile> profileOf(const StageRecipe& recipe, const Cluster& cluster)
{
    SyntheticRun run(cluster);
    run.addStage(recipe);
    return makeProfile(run.publish());
}

ChartRig::ChartRig(const QString& name, ViewState& state, QSize size)
    : m_widget(makeView(name, state))
{
    m_widget.setPalette(Theme::light().palette());
    m_widget.resize(size);
    m_widget.show();
    picture();
}

QImage ChartRig::picture()
{
    return m_widget.grab().toImage();
}

void ChartRig::click(QPointF position, Qt::MouseButton button)
{
    QTest::mouseClick(&m_widget, button, {}, position.toPoint());
}

void ChartRig::drag(QPointF from, QPointF to, Qt::MouseButton button)
{
    QTest::mousePress(&m_widget, button, {}, from.toPoint());
    QTest::mouseMove(&m_widget, ((from + to) / 2).toPoint());
    QTest::mouseMove(&m_widget, to.toPoint());
    QTest::mouseRelease(&m_widget, button, {}, to.toPoint());
}

void ChartRig::wheel(QPointF position, int notches)
{
    QWheelEvent event(position, m_widget.mapToGlobal(position), {}, {0, notches * QWheelEvent::DefaultDeltasPerStep},
                      {}, {}, Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(&m_widget, &event);
}

void ChartRig::press(Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    QTest::keyClick(&m_widget, key, modifiers);
}

bool ChartRig::choose(const QString& label)
{
    QWidget* menu = QApplication::activePopupWidget();
    if (!menu)
        return false;
    const QList<QAction*> actions = menu->findChildren<QAction*>();
    const auto found = std::ranges::find(actions, label, &QAction::text);
    menu->close();
    if (found != actions.end())
        (*found)->trigger();
    return found != actions.end();
}

QByteArray svgOf(const QString& name, ViewState& state, QSize size)
{
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setSize(size);
    QPainter painter(&generator);
    makeView(name, state)->paint(painter, {Theme::light(), QRectF({}, size), Medium::Picture});
    painter.end();
    return buffer.data();
}

QStringList textsOf(const QString& name, ViewState& state, QSize size)
{
    QStringList texts;
    QXmlStreamReader reader(svgOf(name, state, size));
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
            texts << reader.readElementText();
    }
    return reader.hasError() ? QStringList() : texts;
}

std::optional<QPointF> pointWithToolTip(const View& view, const QString& heading, QRect area, int step)
{
    for (int y = area.top(); y <= area.bottom(); y += step) {
        for (int x = area.left(); x <= area.right(); x += step) {
            const Hint hint = view.hintAt(QPointF(x, y));
            if (hint.toolTip.contains("<b>" + heading.toHtmlEscaped()))
                return hint.highlight.isNull() ? QPointF(x, y) : hint.highlight.center();
        }
    }
    return {};
}

int countPixels(const QImage& image, const QColor& colour)
{
    const QImage pixels = image.convertToFormat(QImage::Format_RGB32);
    const auto* first = reinterpret_cast<const QRgb*>(pixels.constBits());
    return static_cast<int>(std::count(first, first + pixels.width() * pixels.height(), colour.rgb()));
}

} // namespace skewscope::test
