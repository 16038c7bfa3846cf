#pragma once

#include <QMenu>
#include <QSet>
#include <QVariantMap>
#include <QWidget>

class QSplitter;
class QStackedLayout;

namespace skewscope {

class DetailTabs;
class DiagnosisPanel;
class StagePanel;
class TableView;
class View;
class ViewState;
enum class Page : std::uint8_t;
class ViewWidget;

/// Everything that the window shows of one profile. PageView paints the same as a picture.
class ProfilePage : public QWidget {
    Q_OBJECT
public:
    /// The state must outlive the page.
    explicit ProfilePage(ViewState& state);

    StagePanel& stages() const { return *m_stages; }
    DetailTabs& tabs() const { return *m_tabs; }
    /// The view that had the keyboard last, which a click gives it too; at first the page's first.
    View& focusedView() const { return *m_focusedView; }
    /// Goes to the level, and gives its first view the keyboard.
    void open(Page shown);
    /// One of the query page's tabs while that is shown, else one of the stage's.
    void openTab(int tab);
    void focusCentre(Qt::FocusReason reason);
    void focusDiagnosis();
    /// Gives the overview the height for jobs and executors, or takes it back.
    void toggleFullOverview();

    /// The sizes that the user gave the panels. Restoring an empty map gives the usual ones.
    QVariantMap saveLayout() const;
    void restoreLayout(const QVariantMap& layout);

Q_SIGNALS:
    /// A context menu is about to open, and can take further actions. Its view is the focused one by then.
    void viewMenuOpening(QMenu* menu);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// The widget for a view of viewRows(). On screen, some have controls around them.
    QWidget* newPart(const QString& view);
    QWidget* newCentre();
    QSplitter& splitterOf(Page page) const;
    std::array<QSplitter*, 4> splitters() const;
    /// Gives the usual proportions to each splitter that the user has not dragged.
    void shareOutRoom();
    ViewWidget& firstView() const;
    int extraOverviewHeight() const;
    void showRows();
    void trackFocus(QWidget* focus);

    ViewState& m_state;
    QSplitter* m_overviewAndPage;
    QSplitter* m_columns;
    QStackedLayout* m_pages = nullptr;
    std::vector<QWidget*> m_rows;
    QHash<QString, QWidget*> m_parts;
    QSet<const QSplitter*> m_dragged;
    StagePanel* m_stages;
    DetailTabs* m_tabs;
    DiagnosisPanel* m_diagnosis;
    QWidget* m_fixes = nullptr;
    View* m_focusedView = nullptr;
    QObject m_lifetime; ///< ends connections before ~QWidget, which still moves the focus
};

} // namespace skewscope
