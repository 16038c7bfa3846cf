#pragma once

#include "model/diagnosis/explanation.h"
#include "widgets/diagnosis/sheet.h"

// The parts of the diagnosis panel. Each lays itself out on the sheet, and nothing where it has nothing to say.
namespace skewscope {

/// The fix card's anchor. That of a finding outside any stage is its causeName().
inline constexpr const char* fixAnchor = "fix";

enum class CodeLanguage : std::uint8_t { PySpark, Scala, Sql };

/// What a low picture gives up, so that the fix is still in it. Each also lacks what the next one lacks.
enum class Detail : std::uint8_t { WithoutEvidence, WithoutAdvice, WithoutCode, Whole };

/// What the user has picked within the panel. The controls on a sheet change it, so it must outlive them.
struct DiagnosisChoices {
    CodeLanguage language = CodeLanguage::PySpark;
    std::size_t fix = 0;
    bool showsWholeCode = false;
    Detail detail = Detail::Whole;
    QString triedKey;
    QString copiedText; ///< for a moment after a copy
};

void addHeading(Sheet& sheet, const QString& text);
void addFlow(Sheet& sheet, const Explanation& explanation, ViewState& state, const DiagnosisChoices& choices);
void addFixCard(Sheet& sheet, const Explanation& explanation, DiagnosisChoices& choices);
void addNotes(Sheet& sheet, const QStringList& notes);
void addEscalation(Sheet& sheet, const std::vector<Rung>& rungs);
void addTaskTime(Sheet& sheet, const QString& heading, const TaskTime& time);
/// The run's findings but those of the shown stage and the one that leads the panel. A click opens a finding's stage.
void addOtherFindings(Sheet& sheet, ViewState& state, bool skipsFirst);

} // namespace skewscope
