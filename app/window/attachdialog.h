#pragma once

#include "model/import/source/source.h"

#include <QDialog>

class QLineEdit;
class QPlainTextEdit;

namespace skewscope {

class Label;

/// Asks for a Spark UI's address and for what it takes to get in. It stores nothing.
class AttachDialog : public QDialog {
    Q_OBJECT
public:
    /// Starts from an earlier request, with the keyboard on the field that the remedy needs.
    AttachDialog(const SourceRequest& earlier, Remedy remedy, QWidget* parent);

    /// Shows dots for the address and the file that it was opened with, until the user types another.
    void hideEarlierEntries();

    SourceRequest request() const;
    void accept() override;

private:
    QWidget* newAccessFields();
    QStringList typedHeaders() const;
    QString complaint() const;

    SourceRequest m_earlier; ///< whose parameters and credentials hold, unseen, while the address stays the same
    QLineEdit* m_address;
    QLineEdit* m_user;
    QLineEdit* m_password;
    QPlainTextEdit* m_headers;
    QLineEdit* m_caFile;
    Label* m_complaint;
};

} // namespace skewscope
