#pragma once

#include "widgets/query/planpainter.h"

#include <QTransform>

namespace skewscope {

/// The plan of the state's query as a graph. On screen it opens on the finding's operator, at a size that can be
/// read. A picture shows all of it.
class PlanView : public View {
public:
    using View::View;

    QString title() const override { return "Query plan"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override { return ViewState::OperatorAspect | ViewState::PlanAspect; }
    int pictureHeight(int width, int limit) const override;
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    void doubleClick(QPointF position) override;
    QRectF drag(const Drag& drag) override;
    bool wheel(QPointF position, QPointF notches, Qt::KeyboardModifiers modifiers) override;
    bool key(int key, std::optional<QPointF> pointer) override;
    std::optional<QPointF> selectedPoint() const override;
    void fillMenu(QMenu& menu, QPointF position) override;

    /// Null where the state has no query. It lasts until the state changes.
    const QueryPlan* plan() const;
    /// Lets go of the plan, and so of the profile that it was made from.
    void forgetPlan()
    {
        m_cache.drawing.reset();
        m_cache.plan.reset();
    }
    /// The state's, if the plan still has it.
    std::optional<int> pickedOperator() const;
    /// Where the box that holds a node was last painted.
    QRectF rectOf(int node) const;

    /// Picks an operator, unfolds it, and brings it to the middle.
    void showOperator(int node);
    /// Pans as little as brings the picked operator into sight.
    void revealPicked();
    void fit();
    /// Unfolds all operators, or folds all that were opened.
    void showAll(bool showsAll);

private:
    /// Null where there is nothing to draw.
    const PlanPainter* drawing(double width) const;
    const PlanPainter* drawing() const { return drawing(m_area.width()); }
    double fittingScale(const QRectF& area) const;
    QTransform transformIn(const QRectF& area, Medium medium) const;
    void paintScrollMarks(QPainter& painter, const Theme& theme, const QRectF& graph) const;
    std::optional<int> boxAt(QPointF position) const;
    std::optional<StageKey> stageAt(QPointF position) const;
    /// Keeps the box of this node where the transform has it, whatever is then folded or opened.
    void look(QTransform transform, int anchor, const std::vector<int>& toOpen = {});
    void zoomAt(QPointF position, double factor);
    void pan(QPointF step);
    void activate(int box);
    void step(int key);

    struct Cache {
        std::shared_ptr<const QueryPlan> plan;
        std::optional<PlanPainter> drawing;
        std::set<int> opened;
        bool showsAll = false;
        double widest = 0;
        QString text;
    };
    mutable Cache m_cache;
    QRectF m_area;
    QRectF m_noteArea; ///< of the link to where the time went, if the plan does not show that
};

} // namespace skewscope
