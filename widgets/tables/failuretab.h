#pragma once

#include "model/analysis/failuregroups.h"
#include "widgets/tables/tabletab.h"

namespace skewscope {

class CellTableModel;

/// The stage's failures grouped by exception, beside the stack trace of one group. Picking it selects its tasks.
class FailureTab : public TableTab {
public:
    explicit FailureTab(ViewState& state);

protected:
    void reload(bool isOtherStage) override;
    void showSelection() override;
    std::optional<TaskSelection> pickedTasks() const override;
    bool eventFilter(QObject* pane, QEvent* event) override;

private:
    CellTableModel& model() const;
    void showCurrent();
    void wrapDetail();

    QPlainTextEdit* m_pane;
    QString m_detail;
    std::vector<FailureGroup> m_groups; ///< the id after the last stands for the stage's own failure
};

} // namespace skewscope
