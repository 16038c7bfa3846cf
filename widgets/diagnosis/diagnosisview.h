#pragma once

#include "widgets/diagnosis/sections.h"

namespace skewscope {

/// The diagnosis of the shown stage, question by question down to the fix, and the run's other findings. It has a
/// natural height, and in a lower rectangle shows the parts that fit.
class DiagnosisView : public View {
public:
    using View::View;

    QString title() const override { return "Diagnosis"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    int naturalHeight(int width) const override;
    QString text() const override;

    /// The sheet's controls change the choices and the view state.
    Sheet layOut(const Theme& theme, double width, Medium medium, DiagnosisChoices& choices) const;

    DiagnosisChoices choices;
};

} // namespace skewscope
