#pragma once

#include "widgets/charts/computed.h"
#include "widgets/charts/drawing.h"

namespace skewscope {

/// The run's fixes, each with its win and a tick box, and what the ticked ones win together.
class FixListView : public View {
public:
    using View::View;

    QString title() const override { return "What to fix first"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override { return ViewState::WhatIfAspect; }
    int naturalHeight(int width) const override;
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    bool key(int key, std::optional<QPointF> pointer) override;

    /// Where the tick box of the fix in this place of the list is drawn.
    QRectF tickBoxOf(std::size_t place) const;

private:
    struct Line {
        std::size_t finding = 0;
        QString title;
        QString place; ///< "stage 4"
        QString win;
        QRectF rect;
    };

    std::optional<std::size_t> placeAt(QPointF position) const;
    std::optional<std::size_t> pickedPlace() const;
    void pick(std::size_t place);
    void toggle(std::size_t place);

    std::shared_ptr<const Profile> m_profile;
    std::vector<Line> m_lines;
    Computed<std::int64_t> m_togetherMs;
};

/// Those of listedFindings() whose fix the simulator can try, and that the user has left ticked.
std::vector<std::size_t> tickedFindings(const ViewState& state);

} // namespace skewscope
