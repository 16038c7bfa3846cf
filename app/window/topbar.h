#pragma once

#include <QToolBar>

namespace skewscope {

class Label;
class Session;

/// The window's actions on the left, and the application's facts on the right.
class TopBar : public QToolBar {
    Q_OBJECT
public:
    explicit TopBar(Session& session);

    /// After the buttons that are there.
    void addButton(QAction* action);
    QMenu* addMenuButton(const QString& text);

private:
    void showFacts();

    Session& m_session;
    Label* m_title;
    Label* m_facts;
    QAction* m_factsAction;
};

} // namespace skewscope
