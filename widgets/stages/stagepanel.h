#pragma once

#include "model/diagnosis/finding.h"
#include "widgets/controls/latestjob.h"
#include "widgets/stages/listing.h"

#include <QTimer>
#include <QWidget>

class QLineEdit;
class QMenu;
class QTabBar;
class QToolButton;

namespace skewscope {

class PageList;

/// The left of the window: the way to the whole run, and the list of stages or queries under its filter.
class StagePanel : public QWidget {
    Q_OBJECT
public:
    explicit StagePanel(ViewState& state);

    void focusFilter();
    PageList& list() const { return *m_list; }

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void clearFilter();
    /// A long list is made on another thread, and the last one stays until then.
    void relist();
    void showListing(Listing listing);
    /// For a change that the user made: the list starts at its top again.
    void applyFilter();
    void fillScopeMenu(QMenu& menu);
    void fillOrderMenu(QMenu& menu);
    void addQueryChoices(QMenu& menu);
    void addJobGroupChoices(QMenu& menu);

    ViewState& m_state;
    StageFilter m_filter;
    LatestJob<Listing> m_listingJob;
    bool m_scrollsToTop = false;    ///< when the next listing is shown
    bool m_opensCurrentRow = false; ///< likewise
    QTimer m_inputPause;
    QTabBar* m_tabs;
    QWidget* m_stageControls;
    QLineEdit* m_filterBox;
    QToolButton* m_scopeButton;
    QToolButton* m_orderButton;
    QToolButton* m_clearButton;
    PageList* m_list;
};

} // namespace skewscope
