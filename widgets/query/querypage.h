#pragma once

#include "widgets/viewstate.h"

#include <QWidget>

class QLineEdit;
class QPlainTextEdit;
class QStackedLayout;
class QTabBar;
class QToolButton;

namespace skewscope {

class Label;
class PlanView;
class CellTable;
class ViewWidget;

/// One query: its plan as a graph, as a table and as text, its stages, and the details of the picked operator. It does
/// no work while it is hidden.
class QueryPage : public QWidget {
public:
    enum Tab : std::uint8_t { Graph, Operators, Stages, Text };

    explicit QueryPage(ViewState& state);

    /// Shows the tab, and gives it the keyboard.
    void open(Tab tab);

protected:
    void showEvent(QShowEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    PlanView& view() const;
    QWidget* newDetails();
    void catchUp();
    void fillTab();
    void showControls();
    void showDetails();
    void search();
    void showFirstFound();
    void showFound(std::size_t position);
    void pickNextFound();

    ViewState& m_state;
    ViewState::Aspects m_missed = ViewState::PageAspect;
    QTabBar* m_bar;
    QStackedLayout* m_tabs;
    ViewWidget* m_graph;
    CellTable* m_operators;
    CellTable* m_stages;
    QPlainTextEdit* m_text;
    QLineEdit* m_searchBox;
    Label* m_foundCount;
    QToolButton* m_foldButton;
    QToolButton* m_fitButton;
    Label* m_detailTitle;
    QToolButton* m_stageButton;
    QPlainTextEdit* m_detailText;
    QWidget* m_details;
    int m_unfoldedByTyping = unknown;
    std::vector<int> m_found;
};

} // namespace skewscope
