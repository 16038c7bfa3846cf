#pragma once

#include "widgets/tables/tabletab.h"

namespace skewscope {

class CellTableModel;

/// The operators that the stage ran, with their metrics; for a stage outside any plan, its RDDs.
class PlanTab : public TableTab {
public:
    explicit PlanTab(ViewState& state);

protected:
    void reload(bool isOtherStage) override;

private:
    CellTableModel& model() const;
    void showCurrent();

    QPlainTextEdit* m_pane;
    QStringList m_details;
};

} // namespace skewscope
