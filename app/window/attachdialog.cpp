#include "app/window/attachdialog.h"

#include "model/import/source/location.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace skewscope {
namespace {

QLineEdit* newField(const QString& name, const QString& placeholder)
{
    auto* field = new QLineEdit;
    field->setAccessibleName(name);
    field->setPlaceholderText(placeholder);
    return field;
}

} // namespace

AttachDialog::AttachDialog(const SourceRequest& earlier, Remedy remedy, QWidget* parent)
    : QDialog(parent)
    , m_earlier(earlier)
    , m_address(newField("Address", "http://driver:4040"))
    , m_user(newField("User", "User"))
    , m_password(newField("Password", "Password"))
    , m_headers(new QPlainTextEdit)
    , m_caFile(newField("CA certificate", "A PEM file, trusted beside the system's"))
    , m_complaint(Label::wrapping({}))
{
    setWindowTitle("Attach");
    fillWithPageColour(*this);
    m_address->setText(storableLocation(earlier.location));
    m_caFile->setText(earlier.caCertificateFile);
    QPalette warning;
    warning.setColor(QPalette::WindowText, Theme::of(palette()).failure.text);
    m_complaint->setPalette(warning);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* attachButton = buttons->addButton("Attach", QDialogButtonBox::AcceptRole);
    connect(buttons, &QDialogButtonBox::accepted, this, &AttachDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &AttachDialog::reject);

    QBoxLayout* layout =
        newColumn({new Label("Attach to a Spark UI or History Server", FontRole::Headline),
                   Label::wrapping("Paste any address from the browser. That of a stage's page opens that stage.",
                                   Label::Ink::Muted),
                   m_address, new Label("If the server asks for it", FontRole::Strong), newAccessFields(),
                   Label::wrapping("Credentials go to this host only, and are never stored.", Label::Ink::Muted),
                   m_complaint, buttons},
                  8, {24, 20, 24, 18});
    layout->insertSpacing(3, 12);
    setLayout(layout);
    for (QPushButton* button : findChildren<QPushButton*>())
        button->setAutoDefault(false);
    attachButton->setDefault(true);
    resize(560, heightForWidth(560));

    if (remedy == Remedy::None)
        m_address->selectAll();
    (remedy == Remedy::None ? m_address : (remedy == Remedy::Credentials ? m_user : m_caFile))->setFocus();
}

void AttachDialog::hideEarlierEntries()
{
    for (QLineEdit* field : {m_address, m_caFile}) {
        if (!field->text().isEmpty())
            field->setEchoMode(QLineEdit::PasswordEchoOnEdit);
    }
}

QWidget* AttachDialog::newAccessFields()
{
    m_password->setEchoMode(QLineEdit::Password);
    m_headers->setAccessibleName("Headers");
    m_headers->setPlaceholderText("Name: value, one a line, such as Cookie or Authorization");
    m_headers->setTabChangesFocus(true);
    m_headers->setFixedHeight(66);
    auto* browseButton = new QPushButton("Choose…");
    connect(browseButton, &QPushButton::clicked, this, [this] {
        const QString file = QFileDialog::getOpenFileName(this, "CA certificate", m_caFile->text(),
                                                          "Certificates (*.pem *.crt *.cer);;All files (*)");
        if (!file.isEmpty())
            m_caFile->setText(file);
    });

    auto* fields = new QWidget;
    auto* form = new QFormLayout(fields);
    form->setContentsMargins({});
    form->setHorizontalSpacing(14);
    form->setVerticalSpacing(8);
    form->addRow("Basic login", newRow({m_user, m_password}, 8));
    form->addRow("Headers", m_headers);
    form->addRow("CA certificate", newRow({m_caFile, browseButton}, 8));
    return fields;
}

QStringList AttachDialog::typedHeaders() const
{
    QStringList headers;
    for (const QString& line : m_headers->toPlainText().split('\n')) {
        if (!line.trimmed().isEmpty())
            headers.append(line.trimmed());
    }
    return headers;
}

SourceRequest AttachDialog::request() const
{
    SourceRequest request{.location = m_address->text().trimmed(),
                          .headers = typedHeaders(),
                          .caCertificateFile = m_caFile->text().trimmed()};
    if (!m_user->text().isEmpty())
        request.headers.append(basicAuthorizationHeader(m_user->text(), m_password->text()));
    if (request.location != storableLocation(m_earlier.location))
        return request;
    // What the field does not show of the address still holds, such as the parameters that a gateway needs.
    const bool hasNewCredentials = !request.headers.isEmpty();
    request.location = hasNewCredentials
        ? serverUrl(m_earlier.location).toString(QUrl::RemoveUserInfo | QUrl::FullyEncoded)
        : m_earlier.location;
    request.headers = hasNewCredentials ? request.headers : m_earlier.headers;
    request.application = m_earlier.application;
    return request;
}

QString AttachDialog::complaint() const
{
    const SourceRequest typed = request();
    if (!isServerLocation(typed.location) || !serverUrl(typed.location).isValid())
        return "Give an address that starts with http:// or https://, or host:port.";
    if (std::ranges::any_of(typed.headers, [](const QString& header) { return header.indexOf(':') < 1; }))
        return "Write each header as Name: value.";
    if (m_user->text().isEmpty() && !m_password->text().isEmpty())
        return "A password needs a user.";
    return {};
}

void AttachDialog::accept()
{
    m_complaint->setText(complaint());
    if (m_complaint->text().isEmpty())
        QDialog::accept();
}

} // namespace skewscope
