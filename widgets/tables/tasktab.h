#pragma once

#include "widgets/tables/tabletab.h"

class QCheckBox;

namespace skewscope {

class TaskTableModel;

/// Every task of the stage, or only the selected ones. The longest come first.
class TaskTab : public TableTab {
public:
    explicit TaskTab(ViewState& state);

    QWidget* corner() const override;

protected:
    void reload(bool isOtherStage) override;
    void showSelection() override;
    std::optional<TaskSelection> pickedTasks() const override;

private:
    TaskTableModel& model() const;
    void revealSelection();

    QCheckBox* m_onlySelected;
};

} // namespace skewscope
