#pragma once

#include "model/import/eventlog/eventlog.h"

#include <QDialog>

class QLineEdit;
class QPushButton;

namespace skewscope {

class CellTable;

/// A searchable list of the applications that one source holds.
class ApplicationDialog : public QDialog {
    Q_OBJECT
public:
    ApplicationDialog(const QString& sourceName, std::vector<ApplicationListing> applications, QWidget* parent);

    /// Once it is accepted.
    std::size_t chosenIndex() const;

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void list();

    std::vector<ApplicationListing> m_applications;
    QLineEdit* m_searchBox;
    CellTable* m_table;
    QPushButton* m_openButton = nullptr;
};

} // namespace skewscope
