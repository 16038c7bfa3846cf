#pragma once

#include "model/analysis/tasktime.h"
#include "model/diagnosis/finding.h"
#include "model/diagnosis/fixes/fix.h"

#include <optional>

// The diagnosis in words, the same for the window and every report. All of it is plain text, and may quote the source.
namespace skewscope {

struct AccountRow;
struct Profile;
struct StageProfile;

struct Tag {
    QString label; ///< "NULL key"
    Severity severity = Severity::Info;
};

/// One question of the flow.
struct FlowStep {
    QString question;
    QString answer;              ///< a few words: "Yes, 50×", or "not needed"
    QString evidence;            ///< a sentence or three; may be empty
    bool needed = true;          ///< else shown greyed
    bool offersKeyTrial = false; ///< the box for tryKey() belongs here
    std::vector<Row> rows;       ///< what a click selects, in Explanation::stage; sorted
};

/// One step of an escalation: "spill 12 GiB" where it was reached, else "spill".
struct Rung {
    QString label;
    bool reached = false;
};

struct Explanation {
    StageKey stage;                   ///< the id is unknown outside any stage
    const Finding* finding = nullptr; ///< in the profile; null for a healthy stage, query or run
    std::optional<Cause> cause;       ///< nothing for a healthy stage or run
    Severity severity = Severity::Info;
    QString headline; ///< "One task of 200 held stage 4 for 5 min 39 s. Its key is probably NULL."
    std::vector<FlowStep> steps;
    QString win;                  ///< "Wins about 5 min 12 s. Twice the cores: 19 s."; empty without a cause
    std::vector<Fix> fixes;       ///< the one to try first, then the others that would work
    QStringList notes;            ///< advice in words: what would not help, settings that do nothing, repeats
    std::vector<Rung> escalation; ///< "What the skew led to"; empty unless a hot partition is to blame
    TaskTime taskTime;            ///< of the stage, or of the application
};

/// For any stage, healthy ones too: its first finding, with any others among the notes. Its cost does not grow
/// with the stage's tasks, beyond the rows that it lists.
Explanation explainStage(const Profile& profile, const StageProfile& stage);
/// For any of Profile::findings or Profile::stageFindings.
Explanation explainFinding(const Profile& profile, const Finding& finding);
/// That of Profile::leadFinding(). Without one: where the time went, and what limits each large row of the account.
Explanation explainApplication(const Profile& profile);
/// That of the first finding that cost the query much. Without one: its longest stage, and what limits that.
/// O(stages).
Explanation explainQuery(const Profile& profile, std::int64_t queryId);

/// For the page of the lead finding: the largest row of the account, unless the finding is about that row. Else empty.
QString largestOtherPart(const Profile& profile);
/// How busy the run's cores were, and whether their number was right. Replays the run several times.
QString useOfCores(const Profile& profile);

/// Explanation::headline alone, for lists.
QString headlineOf(const Profile& profile, const Finding& finding);
/// O(log n). Empty for a healthy stage.
std::vector<Tag> tagsOf(const Profile& profile, StageKey stage);
/// Those of its longest stages, or of the warning on its gaps; the gravest first.
std::vector<Tag> tagsOf(const Profile& profile, const AccountRow& row);
/// The first finding whose time lies mostly in this row of gaps, as a position in Profile::findings.
std::optional<std::size_t> findingOfGaps(const Profile& profile, const AccountRow& row);

/// Question, answer and evidence as running text.
QString stepText(const FlowStep& step);

struct KeyTrial {
    enum class Result : std::uint8_t { Lands, Misses, Invalid };
    Result result = Result::Invalid;
    QString sentence; ///< "'ES' lands in partition 78, not in 42."
};

/// Whether a value lands in the stage's hot partition. It reads as in SQL, with commas between a key's columns.
KeyTrial tryKey(const StageProfile& stage, const QString& value);

} // namespace skewscope
