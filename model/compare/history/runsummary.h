#pragma once

#include "model/analysis/volume.h"
#include "model/diagnosis/finding.h"
#include "model/import/eventlog/eventlog.h"

#include <QStringList>

#include <map>
#include <optional>

namespace skewscope {

struct Profile;

enum class RunStatus : std::uint8_t { NotRead, Finished, Failed, Unfinished, Unreadable };

/// What the history keeps of a run once its log is closed: a few kilobytes, however large the run was.
struct RunSummary {
    struct Join {
        QString key; ///< the first, which stays the same when the strategy changes
        QString operatorName;
        bool isBroadcast = false;
        QString broadcastTable;
    };
    /// All stages of one shape.
    struct Work {
        int stageCount = 0;
        std::int64_t wallMs = 0;
        Volume read; ///< from the input and from shuffles
        // Only for the work that took longest.
        QString title;
        QStringList operatorNames;
        std::vector<Join> joins;
        std::int64_t joinedRows = 0; ///< the most that one of its joins put out, in its longest stage
    };
    struct Table {
        QString name;
        Volume read; ///< the most that one stage read
        bool hasPartitionFilter = false;
    };
    struct TopFinding {
        Cause cause;
        Severity severity = Severity::Info;
        std::int64_t recoverableMs = unknown;
        QString headline;
    };

    ApplicationListing listing;
    RunStatus status = RunStatus::NotRead;
    QString problem; ///< why it is unreadable, or what is damaged

    Volume input;
    int stageCount = 0;
    int cachedRddCount = 0;
    int cores = unknown;         ///< the most at any moment
    std::int64_t tasksRanMs = 0; ///< the time in which any task ran
    std::int64_t taskMs = 0;     ///< from launch to finish, summed
    std::int64_t skewMs = 0;     ///< how much longer than their peers the tasks with the most data ran
    QString skewedStage;         ///< the title of the worst
    std::int64_t slowMachineMs = 0;
    std::int64_t idleCoreMs = unknown;
    std::int64_t wastedCoreMs = unknown;  ///< the idle time, or what the top finding cost if that is more
    std::optional<TopFinding> topFinding; ///< a warning or worse
    /// The time to win of each cause that was found, in the order of the findings.
    std::vector<std::pair<Cause, std::int64_t>> lostMsByCause;

    std::map<std::uint64_t, Work> work; ///< by StageLabel::shape
    std::map<QString, Table> tables;    ///< by name without digits, since names can hold dates
    QByteArray packedSettings;

    bool wasRead() const { return status != RunStatus::NotRead && status != RunStatus::Unreadable; }
    /// Whether its duration says how long the job takes. For a run that was not read, that is a History Server's word.
    bool countsForTrend() const
    {
        return (status == RunStatus::Finished || !wasRead()) && listing.durationMs > 0 && isKnown(listing.startMs);
    }
    /// Spark's own, with those that queries changed, and its version under sparkVersionKey.
    std::map<QString, QString> settings() const;
};

inline constexpr auto sparkVersionKey = "Spark's version";

/// O(stages + queries), and reads the plans of a few stages. The listing gives the location and the size.
RunSummary summarizeRun(const Profile& profile, const ApplicationListing& listing);

QString withoutDigits(QString name);

} // namespace skewscope
