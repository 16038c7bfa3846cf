#pragma once

#include "model/analysis/summarytable.h"
#include "widgets/charts/drawing.h"

namespace skewscope {

/// Spark's "Summary Metrics" of the current stage, with the 99th percentile and the two ratios that tell skew.
class SummaryView : public View {
public:
    using View::View;

    QString title() const override { return "Summary metrics"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    int naturalHeight(int width) const override;
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;

private:
    /// The metric and the column.
    std::optional<std::pair<Metric, std::size_t>> cellAt(QPointF position) const;

    std::vector<Metric> m_metrics; ///< those that were painted
    std::array<double, summaryColumnCount> m_columnRights{};
    QRectF m_body;
};

} // namespace skewscope
