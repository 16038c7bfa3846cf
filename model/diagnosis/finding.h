#pragma once

#include "model/analysis/change.h"

#include <array>
#include <memory>
#include <string_view>
#include <vector>

namespace skewscope {

enum class Severity : std::uint8_t { Info, Warning, Critical };

/// The JSON word: "warning".
constexpr const char* severityName(Severity severity)
{
    return std::array{"info", "warning", "critical"}[static_cast<std::size_t>(severity)];
}

/// A kind of finding. Each rule defines its own as constants.
struct Cause {
    /// How the time to win decides the severity. docs/diagnosis.md has the thresholds.
    enum class Scale : std::uint8_t {
        Waste,     ///< beside the time in which the whole run was busy
        Straggler, ///< beside the time of the query or job as well
        Own,       ///< the rule sets the severity, and its findings are listed as they are
    };

    const char* name = "";  ///< the JSON word: "null-key"
    const char* label = ""; ///< for a tag: "NULL key"
    Scale scale = Scale::Waste;
    const char* family = name; ///< shared by causes that the same fault can be taken for
    bool isFailure = false;
    bool isHarmless = false;   ///< it explains slow tasks, but there is nothing to fix
    bool addsTasks = false;    ///< it can explain why a stage has more tasks than in an earlier run
    bool endsRepeats = false;  ///< its fix also removes the repeats in the stages that it claims, better than a cache
    bool isLastResort = false; ///< it gives way in any stage that an earlier rule's fix would shorten

    bool operator==(const Cause& other) const { return std::string_view(name) == other.name; }
};

/// What a finding points at.
enum class Level : std::uint8_t { Run, Query, Operator, Stage, Executor, Stream };

class Evidence;

/// A Change can hold a time for each of two million tasks, so the copies of a finding share it.
class SharedChange {
public:
    SharedChange() = default;
    SharedChange(Change change) // NOLINT(google-explicit-constructor): a rule simply assigns its Change
        : m_change(std::make_shared<const Change>(std::move(change)))
    {
    }

    explicit operator bool() const { return m_change != nullptr; }
    const Change& operator*() const { return *m_change; }
    const Change* operator->() const { return m_change.get(); }

private:
    std::shared_ptr<const Change> m_change;
};

/// One thing that cost time, as ids and numbers. explainFinding() words it.
struct Finding {
    Cause cause;
    Severity severity = Severity::Info;

    // Where it is. Each id is set where it is known, whatever the level. Of repeats, these describe the worst.
    Level level = Level::Stage;
    StageKey stage;
    std::int64_t queryId = unknown;
    int node = unknown;                    ///< the operator, in the stage's plan or else in the query's last one
    int executor = unknown;                ///< position in Application::executors
    int stream = unknown;                  ///< position among the application's streams
    TimeSpan span;                         ///< of the stage, or of all that it concerns
    std::vector<StageKey> alsoStages;      ///< further stages that this one loss is spread over, sorted
    std::vector<std::int64_t> alsoQueries; ///< further queries, sorted

    // What it cost.
    SharedChange change; ///< what the fix would do, over all repeats; none where that is not known
    /// The time to win, summed over the repeats. A rule leaves it unknown, and the engine prices the change.
    std::int64_t recoverableMs = unknown;
    bool isUpperBound = false;           ///< a fix wins up to that much
    std::int64_t affectedMs = unknown;   ///< the time that an unknown win would come out of
    std::int64_t futureMs = 0;           ///< the part of the win that lies ahead of a running task
    std::int64_t twiceCoresMs = unknown; ///< what twice the cores would win in its stage
    bool isOpenEnded = false;            ///< its task still runs

    bool hasFailures = false;
    bool failedJob = false;
    bool isUrgent = false; ///< it makes the headline whatever it would win, as a stream that falls behind does

    // How it relates to other findings.
    std::uint64_t repeatKey = 0; ///< findings with the same cause and key are merged into one
    int fixKind = 0; ///< small findings of one cause are pooled only if this is equal, since a pool shows one fix
    std::vector<StageKey> claims;  ///< the stages whose findings from later rules are the same loss
    int precedence = 0;            ///< its rule's place in rules.def
    int count = 1;                 ///< how often it occurred
    std::vector<StageKey> repeats; ///< the other stages in which it did, sorted
    bool isPooled = false;         ///< those stages have the same cause, but do other work

    std::shared_ptr<const Evidence> evidence;

    bool hasStage() const { return isKnown(stage.id); }
    /// The page that shows its evidence: Run, Query or Stage.
    Level page() const;
    /// Whether it is large enough to list or tag.
    bool isWorthMentioning() const;
};

} // namespace skewscope
