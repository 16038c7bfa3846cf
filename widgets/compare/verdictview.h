#pragma once

#include "model/report/document.h"
#include "widgets/charts/view.h"

namespace skewscope {

struct Comparison;

/// A comparison's verdict over its key figures.
class VerdictView : public View {
public:
    using View::View;

    /// Shows from the next paint on.
    void setComparison(const Comparison& comparison);

    QString title() const override { return "Verdict"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    int naturalHeight(int width) const override;
    QString text() const override;

private:
    QStringList verdictLines(double width) const;

    doc::Text m_verdict;
    doc::KeyFigures m_figures;
};

} // namespace skewscope
