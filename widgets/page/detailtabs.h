#pragma once

#include "widgets/viewstate.h"

#include <QMenu>
#include <QWidget>

class QBoxLayout;
class QStackedLayout;
class QTabBar;
class QToolButton;

namespace skewscope {

class TableTab;
class TableView;

/// Whether the current stage failed before any task succeeded, which leaves nothing to summarise.
bool hasOnlyFailures(const ViewState& state);

/// The summary and the tables below the charts. A table is built when it is first shown.
class DetailTabs : public QWidget {
    Q_OBJECT
public:
    enum Tab { Summary, Tasks, Executors, Plan, Failures, Settings, TabCount };
    static constexpr std::array titles{"Summary", "Tasks", "Executors", "Plan", "Failures", "Settings"};

    explicit DetailTabs(ViewState& state);

    /// Also gives it the keyboard.
    void open(Tab tab);
    /// Whether the user wants the tabs to take the charts' room.
    bool isEnlarged() const;
    void toggleEnlarged();
    /// Null on the summary.
    TableView* table() const;

Q_SIGNALS:
    void enlargedChanged();
    void tableMenuOpening(QMenu* menu);

private:
    void showTab(int tab);
    void countFailures();
    void standInForEmptySummary();

    ViewState& m_state;
    QTabBar* m_bar;
    QToolButton* m_enlargeButton;
    QBoxLayout* m_barRow;
    QStackedLayout* m_stack;
    QWidget* m_summary;
    std::array<TableTab*, TabCount> m_tables{};
    bool m_failuresStandIn = false; ///< that tab is open although the user did not pick it
};

} // namespace skewscope
