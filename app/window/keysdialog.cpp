#include "app/window/keysdialog.h"

#include "widgets/charts/views.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"

#include <QAction>
#include <QDialogButtonBox>
#include <QGridLayout>

namespace skewscope {
namespace {

std::vector<KeyHelp> shortcutsOf(const QWidget& window)
{
    std::vector<KeyHelp> keys;
    for (const QAction* action : window.actions()) {
        // The tabs' digits are listed as one.
        if (!action->shortcut().isEmpty() && !action->shortcut().toString().front().isDigit())
            keys.push_back({action->shortcut().toString(QKeySequence::NativeText), action->text().remove("…")});
    }
    return keys;
}

std::vector<KeyHelp> panelKeys()
{
    return {
        {"Tab", "Go to the next panel or control"},
        {"1 to 6", "Go to a tab"},
        {"↑, ↓", "Pick a stage or a row; with Shift, several rows"},
        {"Enter", "Select the tasks behind a step of the diagnosis"},
        {"Menu key", "Sort a table, and all else that a right click offers"},
    };
}

void addGroup(QGridLayout& grid, const QString& title, const std::vector<KeyHelp>& keys)
{
    if (grid.count() > 0)
        grid.setRowMinimumHeight(grid.rowCount(), 8);
    grid.addWidget(new Label(title, FontRole::Heading), grid.rowCount(), 0, 1, 2);
    for (const KeyHelp& key : keys) {
        const int row = grid.rowCount();
        grid.addWidget(new Label(key.keys, FontRole::Strong), row, 0);
        grid.addWidget(new Label(key.action, FontRole::Body, Label::Ink::Muted), row, 1);
    }
}

} // namespace

KeysDialog::KeysDialog(QWidget& window)
    : QDialog(&window)
{
    setWindowTitle("Keys");
    fillWithPageColour(*this);
    auto* left = new QGridLayout;
    auto* right = new QGridLayout;
    addGroup(*left, "Window", shortcutsOf(window));
    addGroup(*right, "Charts", chartKeys());
    addGroup(*right, "Lists and tables", panelKeys());

    QBoxLayout* columns = newRow({}, 40);
    for (QGridLayout* grid : {left, right}) {
        grid->setHorizontalSpacing(18);
        grid->setVerticalSpacing(5);
        grid->setRowStretch(grid->rowCount(), 1);
        columns->addLayout(grid);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    QBoxLayout* layout = newColumn({buttons}, 8, {24, 16, 24, 18});
    layout->insertLayout(0, columns);
    setLayout(layout);
}

} // namespace skewscope
