#include "model/analysis/sizing.h"
#include "model/analysis/streams.h"
#include "model/analysis/volume.h"
#include "model/diagnosis/fixlist.h"
#include "model/text/format.h"
#include "widgets/charts/computed.h"
#include "widgets/charts/plot/plot.h"
#include "widgets/charts/tooltip.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/plaintext.h"
#include "widgets/run/fixlistview.h"

#include <QApplication>
#include <QInputDialog>
#include <QLineEdit>
#include <QMenu>
#include <QPainter>
#include <QRegularExpressionValidator>

namespace skewscope {
namespace {

Sizing sizingWith(const Profile& profile, const std::vector<std::size_t>& findings)
{
    return sizingOf(*profile.analysis, changeOf(profile, findings));
}

/// Cores lie on a logarithmic axis, so that each doubling is one step.
QPointF durationPoint(const Prediction& size)
{
    return {std::log2(size.cores), static_cast<double>(size.durationMs)};
}

/// The run's own size, halved and doubled.
Axis coresAxis(int fewest, int own, int most)
{
    std::vector<Tick> ticks;
    for (int doublings = -4; doublings <= 3; ++doublings) {
        const double cores = std::round(std::ldexp(own, doublings));
        if (cores >= fewest && cores <= most && (ticks.empty() || ticks.back().position < std::log2(cores)))
            ticks.push_back({std::log2(cores), formatCount(std::llround(cores))});
    }
    const double margin = std::max(0.5, std::log2(1.0 * most / fewest)) * 0.04;
    return Axis::labelled(std::log2(fewest) - margin, std::log2(most) + margin, ticks);
}

/// Beside an axis of durations, "2 h" would not read as core time.
Axis costAxis(std::int64_t mostCoreMs)
{
    Axis axis = Axis::upTo(mostCoreMs, Unit::Milliseconds);
    axis.ticks = [ticksOfTime = axis.ticks](double leastSpacing) {
        std::vector<Tick> ticks = ticksOfTime(leastSpacing);
        for (Tick& tick : ticks) {
            if (tick.label.count(u' ') == 1)
                tick.label.replace(u' ', " core-");
        }
        return ticks;
    };
    return axis;
}

LegendItem lineLegendItem(const QString& label, const QColor& colour, Qt::PenStyle style = Qt::SolidLine)
{
    return {label,
            [=](QPainter& painter, const QRectF& swatch) {
                painter.setRenderHint(QPainter::Antialiasing);
                painter.setPen(QPen(colour, 1.8, style, Qt::FlatCap));
                painter.drawLine(QLineF(swatch.left(), swatch.center().y(), swatch.right(), swatch.center().y()));
            },
            16};
}

/// What the run would take and cost on other numbers of cores, as it ran and with the ticked fixes.
class WhatIfView : public View {
public:
    using View::View;

    QString title() const override { return "What if"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override { return ViewState::WhatIfAspect; }
    QString text() const override { return m_sentences.join('\n'); }

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    QRectF drag(const Drag& drag) override;
    bool key(int key, std::optional<QPointF> pointer) override;
    void fillMenu(QMenu& menu, QPointF position) override;

private:
    /// Where the curve that the handle moves on passes this number of cores.
    QPointF pointAt(int cores) const;
    /// With the ticked fixes, if there are any.
    const Sizing& tried() const { return m_fixCount > 0 ? *m_fixed.last() : *m_asRun.last(); }
    int triedCores() const;
    QString costText(std::int64_t coreMs) const;
    QString triedText(int cores) const;
    QStringList sentences(int cores) const;
    void drawCurves(QPainter& painter, const Theme& theme, const QRectF& area);
    int coresAt(double x) const;
    void tryCores(int cores);
    void askForPrice();

    Computed<Sizing> m_asRun;
    Computed<Sizing> m_fixed;
    std::size_t m_fixCount = 0;
    int m_fewestCores = 1; ///< the ends of the axis
    int m_mostCores = 1;
    std::optional<Plot> m_plot; ///< of the last paint, if that drew curves
    QStringList m_sentences;
    QRectF m_priceControl;
};

int WhatIfView::triedCores() const
{
    return std::clamp(state().whatIf().cores.value_or(m_asRun.last()->own.cores), m_fewestCores, m_mostCores);
}

QString WhatIfView::costText(std::int64_t coreMs) const
{
    return formatCost(coreMs, state().whatIf().coreHourPrice);
}

/// "With 64 cores and 2 fixes: about 20 min and 21 core-hours."; empty for the run as it was.
QString WhatIfView::triedText(int cores) const
{
    const Prediction size = tried().at(cores);
    if (m_fixCount == 0 && size.cores == m_asRun.last()->own.cores)
        return {};
    QStringList changes{formatCounted(size.cores, "core")};
    if (m_fixCount > 0)
        changes += m_fixCount == 1 ? QString("the fix") : QString("%1 fixes").arg(m_fixCount);
    const bool isBound = m_fixCount > 0 && hasUpperBound(*state().profile(), tickedFindings(state()));
    return "With " + changes.join(" and ") + (isBound ? ": at best " : ": about ") + formatDuration(size.durationMs)
        + " and " + costText(size.heldCoreMs) + '.';
}

/// The first is the answer: on the run's own size whether that is right, and elsewhere what the handle is on.
QStringList WhatIfView::sentences(int cores) const
{
    const Schedule& schedule = state().profile()->analysis->schedule;
    const Sizing& asRun = *m_asRun.last();
    const QString held = schedule.heldCoreMs > 0
        ? "Tasks used " + formatPercent(std::min(1.0, ratioOf(schedule.usedCoreMs, schedule.heldCoreMs))) + " of "
            + costText(schedule.heldCoreMs) + '.'
        : QString();
    if (asRun.curve.empty())
        return {asRun.whyNoCurve, held};
    QStringList all = cores == asRun.own.cores
        ? QStringList{asRun.conclusion(), asRun.details(state().whatIf().coreHourPrice), held, triedText(cores)}
        : QStringList{triedText(cores), asRun.conclusion(), held};
    all.removeAll(QString());
    return all;
}

void WhatIfView::paint(QPainter& painter, const Canvas& canvas)
{
    const Theme& theme = canvas.theme;
    m_plot.reset();
    m_sentences.clear();
    m_priceControl = {};
    const QRectF heading = drawTitle(painter, canvas, title());
    if (!state().profile())
        return drawReason(painter, canvas, reasonForNoTasks(state()), headerHeight);
    const Sizing* asRun = m_asRun.get(*this, canvas.medium, {}, sizingWith);
    if (!asRun)
        return drawReason(painter, canvas, "Simulating the run on other numbers of cores…", headerHeight);
    if (asRun->curve.empty()) {
        m_sentences = sentences(asRun->own.cores);
        return drawReason(painter, canvas, m_sentences.join(' '), headerHeight);
    }
    const std::vector<std::size_t> ticked = tickedFindings(state());
    const Sizing* fixed = ticked.empty() ? nullptr : m_fixed.get(*this, canvas.medium, ticked, sizingWith);
    m_fixCount = fixed && !fixed->curve.empty() ? ticked.size() : 0;
    // Far fewer cores take so long that the rest of the curve would lie flat.
    m_fewestCores = std::max(asRun->curve.front().cores, std::min(asRun->own.cores / 4, asRun->cheapest.cores / 2));
    m_mostCores = std::min(asRun->curve.back().cores, std::max(asRun->own.cores * 4, asRun->fastest.cores * 2));
    m_sentences = sentences(triedCores());

    if (canvas.medium == Medium::Screen) {
        const double price = state().whatIf().coreHourPrice;
        const QString link = price > 0 ? "A core-hour costs " + QString::number(price) : QString("Set a price…");
        m_priceControl = {canvas.rect.right() - textWidth(link, FontRole::Small), heading.top(),
                          textWidth(link, FontRole::Small), heading.height()};
        drawText(painter, m_priceControl, link, {FontRole::Small, theme.accent.text});
        drawText(painter, {heading.topRight() + QPointF(10, 1), m_priceControl.bottomLeft() - QPointF(8, 0)},
                 "drag to try another size", {FontRole::Small, theme.mutedText});
    }
    QRectF rest = canvas.rect.adjusted(0, headerHeight - 4, 0, 0);
    std::vector legend{m_fixCount > 0 ? lineLegendItem("as run", theme.neutral.fill)
                                      : lineLegendItem("duration", theme.accent.fill)};
    if (m_fixCount > 0)
        legend.push_back(lineLegendItem("with fixes", theme.accent.fill));
    legend.push_back(lineLegendItem(m_fixCount > 0 ? "cost with fixes" : "cost", theme.healthy.fill, Qt::DotLine));
    drawLegend(painter, takeTop(rest, smallLineHeight), legend, theme);
    if (canvas.isInReport)
        return drawCurves(painter, theme, drawFootnote(painter, {theme, rest}, {}, triedText(triedCores())));
    // The words keep their room, so that the curves do not jump under the pointer.
    const QStringList own = sentences(asRun->own.cores);
    drawCurves(painter, theme,
               drawFootnote(painter, {theme, rest}, m_sentences[0], m_sentences.sliced(1).join(' '),
                            footnoteHeight(own[0], own.sliced(1).join(' '), rest.width())));
}

void WhatIfView::drawCurves(QPainter& painter, const Theme& theme, const QRectF& area)
{
    const Sizing& asRun = *m_asRun.last();
    std::vector<int> sizes{m_fewestCores};
    while (sizes.back() < m_mostCores)
        sizes.push_back(std::min(m_mostCores, qCeil(sizes.back() * 1.12)));
    sizes.insert(std::ranges::lower_bound(sizes, asRun.own.cores), asRun.own.cores);

    Plot::Line plain{m_fixCount > 0 ? theme.neutral.fill : theme.accent.fill, {}, 2};
    Plot::Line fixed{theme.accent.fill, {}, 2};
    Plot::Line cost{.colour = theme.healthy.fill, .isDashed = true, .isOnRightAxis = true};
    std::int64_t longestMs = 1;
    std::int64_t dearestMs = 1;
    for (const int cores : sizes) {
        const Prediction size = tried().at(cores);
        plain.points.push_back(durationPoint(asRun.at(cores)));
        fixed.points.push_back(durationPoint(size));
        cost.points.emplace_back(std::log2(cores), static_cast<double>(size.heldCoreMs));
        longestMs = std::max({longestMs, size.durationMs, asRun.at(cores).durationMs});
        dearestMs = std::max(dearestMs, size.heldCoreMs);
    }
    Plot& plot = m_plot.emplace(area.adjusted(0, 0, -10, 0), coresAxis(m_fewestCores, asRun.own.cores, m_mostCores),
                                Axis::upTo(longestMs, Unit::Milliseconds), costAxis(dearestMs));
    if (!plot.hasRoom())
        return m_plot.reset();
    const QPointF handle = durationPoint(tried().at(triedCores()));
    plot.add(Plot::Line{
        theme.accent.fill, {{handle.x(), 0}, {handle.x(), plot.coordinatesAt(plot.rect().topLeft()).y()}}, 1, true});
    plot.add(cost);
    plot.add(plain);
    if (m_fixCount > 0)
        plot.add(fixed);
    plot.add(Plot::Dots{theme.neutral.text, {durationPoint(asRun.own)}, 4});
    plot.add(Plot::Dots{theme.page, {handle}, 7.5});
    plot.add(Plot::Dots{theme.accent.fill, {handle}, 5.5});
    plot.draw(painter, theme);
    drawText(painter, {area.left(), plot.rect().bottom() + 4, area.width(), smallLineHeight}, "cores",
             {FontRole::Small, theme.mutedText, Qt::AlignRight});

    LabelSpace space(plot.rect());
    for (const Plot::Line& line : {plain, fixed}) {
        for (const QPointF point : line.points)
            space.block({plot.pixelAt(point) - QPointF(4, 1), QSizeF(8, 2)});
    }
    for (const QPointF point : cost.points)
        space.block({plot.pixelAt({point.x(), point.y() * longestMs / dearestMs}) - QPointF(4, 1), QSizeF(8, 2)});
    space.block({plot.pixelAt(handle).x() - 1, plot.rect().top(), 2, plot.rect().height()});
    const QRectF above(plot.pixelAt(durationPoint(asRun.own)) + QPointF(6, -18),
                       QSizeF(textWidth("this run", FontRole::Small), 12));
    const QRectF below = above.translated(-above.width() - 12, 24);
    if (const auto box =
            space.claim({above, below, above.translated(0, -10), below.translated(0, 10), above.translated(0, -22),
                         above.translated(0, -36), below.translated(0, -34), below.translated(0, -46)}))
        drawText(painter, *box, "this run", {FontRole::Small, theme.text});
}

QPointF WhatIfView::pointAt(int cores) const
{
    return m_plot ? m_plot->pixelAt(durationPoint(tried().at(cores))) : QPointF();
}

int WhatIfView::coresAt(double x) const
{
    const int step = tried().coresPerExecutor;
    const double cores = std::clamp<double>(std::exp2(m_plot->coordinatesAt({x, 0}).x()), m_fewestCores, m_mostCores);
    const int own = m_asRun.last()->own.cores;
    const int labelled = qRound(std::ldexp(own, qRound(std::log2(cores / own))));
    const bool isOnLabel = (labelled == own || labelled % step == 0) && std::abs(pointAt(labelled).x() - x) < 4;
    return isOnLabel ? labelled : std::max(1, qRound(cores / step)) * step;
}

Hint WhatIfView::hintAt(QPointF position) const
{
    if (m_priceControl.contains(position))
        return {plainToolTip("With the price of one core for one hour, costs are shown in money."),
                {},
                Qt::PointingHandCursor};
    if (!m_plot || !m_plot->rect().contains(position))
        return {plainToolTip(text())};
    const Prediction size = tried().at(coresAt(position.x()));
    ToolTip tip(formatCounted(size.cores, "core"));
    tip.row("Duration", formatDuration(m_asRun.last()->at(size.cores).durationMs));
    if (m_fixCount > 0)
        tip.row("With the ticked fixes", formatDuration(size.durationMs));
    tip.row("Core time to pay for", costText(size.heldCoreMs));
    return {tip.html(), {pointAt(size.cores) - QPointF(3, 3), QSizeF(6, 6)}, Qt::SizeHorCursor};
}

void WhatIfView::tryCores(int cores)
{
    WhatIf whatIf = state().whatIf();
    whatIf.cores = std::clamp(cores, m_fewestCores, m_mostCores);
    state().setWhatIf(whatIf);
}

void WhatIfView::click(QPointF position)
{
    if (m_priceControl.contains(position))
        askForPrice();
    else if (m_plot && m_plot->rect().contains(position))
        tryCores(coresAt(position.x()));
}

QRectF WhatIfView::drag(const Drag& drag)
{
    if (m_plot)
        tryCores(coresAt(drag.position.x()));
    return {};
}

bool WhatIfView::key(int key, std::optional<QPointF> /*pointer*/)
{
    if (!m_plot || (key != Qt::Key_Left && key != Qt::Key_Right && key != Qt::Key_Home))
        return false;
    const int step = tried().coresPerExecutor * std::max(1, triedCores() / tried().coresPerExecutor / 8);
    tryCores(key == Qt::Key_Home ? m_asRun.last()->own.cores : triedCores() + (key == Qt::Key_Right ? step : -step));
    return true;
}

void WhatIfView::fillMenu(QMenu& menu, QPointF /*position*/)
{
    menu.addAction("Back to the size of this run\tHome", &menu, [this] { key(Qt::Key_Home, {}); });
    menu.addAction("Set the price of a core-hour…", &menu, [this] { askForPrice(); });
}

void WhatIfView::askForPrice()
{
    auto* dialog = new QInputDialog(QApplication::activeWindow());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Price");
    fillWithPageColour(*dialog);
    dialog->setLabelText("The price of one core for one hour, in your currency (0 for none):");
    // A spin box would read "0,05" as 5 wherever the comma separates thousands.
    dialog->setTextValue(QString::number(state().whatIf().coreHourPrice, 'f', QLocale::FloatingPointShortest));
    dialog->findChild<QLineEdit*>()->setValidator(
        new QRegularExpressionValidator(QRegularExpression(R"(\d{0,6}([.,]\d{0,6})?)"), dialog));
    QObject::connect(dialog, &QInputDialog::textValueSelected, &state(), [&state = state()](QString price) {
        WhatIf whatIf = state.whatIf();
        whatIf.coreHourPrice = price.replace(u',', u'.').toDouble();
        state.setWhatIf(whatIf);
    });
    dialog->open();
}

} // namespace

std::unique_ptr<View> makeWhatIfView(ViewState& state)
{
    return std::make_unique<WhatIfView>(state);
}

/// A stream runs until it is stopped, so no size of cluster would end it sooner. Its batches take that room.
bool hasDurationToShorten(const ViewState& state)
{
    return !state.profile() || !state.profile()->analysis->isMostlyStreams;
}

} // namespace skewscope
