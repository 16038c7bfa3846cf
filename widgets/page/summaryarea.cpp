#include "widgets/page/summaryarea.h"

#include "widgets/charts/summaryview.h"
#include "widgets/charts/viewwidget.h"

#include <QScrollBar>

namespace skewscope {

SummaryArea::SummaryArea(ViewState& state)
    : m_summary(new ViewWidget(std::make_unique<SummaryView>(state), viewport()))
{
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setFocusProxy(m_summary);
}

void SummaryArea::resizeEvent(QResizeEvent* /*event*/)
{
    m_summary->setGeometry(viewport()->rect());
    const int linesInSight = SummaryView::linesFitting(viewport()->height());
    verticalScrollBar()->setPageStep(linesInSight);
    verticalScrollBar()->setRange(0, int{metricCount} - linesInSight);
}

void SummaryArea::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    static_cast<SummaryView&>(m_summary->view()).setFirstLine(verticalScrollBar()->value());
    m_summary->invalidate();
}

} // namespace skewscope
