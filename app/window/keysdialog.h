#pragma once

#include <QDialog>

namespace skewscope {

/// Lists the shortcuts of the window's actions, and the keys and gestures of its views.
class KeysDialog : public QDialog {
    Q_OBJECT
public:
    explicit KeysDialog(QWidget& window);
};

} // namespace skewscope
