#pragma once

#include "widgets/diagnosis/diagnosisview.h"

#include <QTextBrowser>
#include <QTimer>

class QAbstractButton;
class QLineEdit;

namespace skewscope {

/// The diagnosis on screen, as text that can be selected. To keep the fix in sight it shortens the evidence, and where
/// that is not enough, a bar at the bottom names the fix.
class DiagnosisPanel : public QTextBrowser {
    Q_OBJECT
public:
    explicit DiagnosisPanel(ViewState& state);

    DiagnosisView& view() { return m_view; }

Q_SIGNALS:
    /// A context menu is about to open, and can take further actions.
    void menuOpening(QMenu* menu);

protected:
    bool event(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    void rewrite();
    void placeControls();

    DiagnosisView m_view;
    PanelChoices m_choices;
    RichDocument* m_document = nullptr;
    QLineEdit* m_keyBox;
    QAbstractButton* m_fixBar;
    std::vector<QAbstractButton*> m_buttons; ///< for screen readers
    QTimer m_copiedTimer;
};

} // namespace skewscope
