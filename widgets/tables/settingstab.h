#pragma once

#include "widgets/tables/tabletab.h"

class QLineEdit;

namespace skewscope {

/// The settings in force for the stage: its query's run-time changes, then the application's.
class SettingsTab : public TableTab {
public:
    explicit SettingsTab(ViewState& state);

    QWidget* corner() const override;

protected:
    void reload(bool isOtherStage) override;

private:
    QLineEdit* m_filterBox;
};

} // namespace skewscope
