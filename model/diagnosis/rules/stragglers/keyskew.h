#pragma once

#include "model/diagnosis/fixes/fixrequest.h"
#include "model/diagnosis/rules/stragglers/stragglers.h"
#include "model/plan/keys/sparkhash.h"

// Steps 4 to 7 of the flow, for a straggler that read far more shuffle data. Nodes are positions in the stage's plan.
namespace skewscope {

enum class AqeReason : std::uint8_t {
    Unavailable,
    NotAJoin,
    Off,
    Applied,
    SideNotSplittable,
    PlanShape,
    HiddenByAveraging,
    BelowThreshold,
    ExtraShuffle,
    Unknown,
};

/// The fixes for a hot key.
enum class KeyFix : std::uint8_t { EnableAqe, TuneAqe, Rebalance, Broadcast, SplitNulls, Salt };

struct AqeOutlook {
    std::vector<AqeReason> reasons; ///< all that stand in the way, the first one first; empty for an RDD
    bool isOn = false;
    bool isStreaming = false; ///< a batch that runs without AQE
    bool isCached = false;    ///< AQE is on, but Spark planned this part of a cached DataFrame without it
    const char* skewSwitch = conf::skewJoin;
    bool indivisible = false; ///< most of the partition is one map task's block
    std::int64_t thresholdBytes = 0;
    double factor = 0;
    int relyingNode = unknown;   ///< a later operator that relies on the join's partitioning
    bool movesStraggler = false; ///< that operator needs the same key whole
    std::optional<KeyFix> fix;
    SettingList settings; ///< for that fix
};

struct PartitionRange {
    int first = 0;
    int last = 0;

    int width() const { return last - first + 1; }
    bool contains(int partition) const { return partition >= first && partition <= last; }
};

/// Where among a shuffle's partitions the hot key lies.
struct HotPartition {
    PartitionRange range;
    double centre = 0;
    bool isEstimate = false; ///< AQE merged partitions
    /// Wider than the range where there are so few keys that they fill the partitions unevenly.
    PartitionRange widest = range;
};

struct KeyGuess {
    QStringList terms;          ///< what the rows were shuffled by: columns, or expressions over them
    QStringList columns;        ///< those that the terms read
    std::vector<KeyType> types; ///< one for each term; empty where the partitions are not Spark SQL's hash buckets
    int partitionCount = unknown;
    std::optional<HotPartition> partition;
    bool isNullSafe = false; ///< the join compares with <=>, so NULL matches NULL
    bool excludesNull = false;
    QStringList suspects; ///< those that land in the partition's range, the likeliest first
    int triedCount = 0;
    double chanceOdds = 1; ///< that one of the values tried lands as near the centre as the likeliest did

    bool isProbablyNull() const;
    bool hasLikelySuspect() const;
};

struct BroadcastOutlook {
    enum class Answer : std::uint8_t { NotAllowed, UnknownSize, TooLarge, Fits, Tiny };
    Answer answer = Answer::NotAllowed;
    JoinSide side = JoinSide::Right;
    std::int64_t sizeBytes = unknown;
    std::int64_t limitBytes = unknown;
    std::int64_t executorMemoryBytes = unknown;
};

/// The shuffle that holds a hot partition, and the operator that needed it.
struct HotShuffle {
    std::optional<ShuffleOperator> shuffleOperator;
    int consumer = unknown;
    int exchange = unknown;
    std::optional<JoinType> joinType;
    JoinSide side = JoinSide::Left;
    bool sideIsCertain = true;
    std::int64_t hotBytes = 0;     ///< of the hot partition, on this side
    std::int64_t typicalBytes = 0; ///< of the other partitions
    std::optional<MapOutput> mapOutput;
    std::array<std::int64_t, 2> sideBytes{unknown, unknown}; ///< in memory, left and right
};

struct KeySkew {
    HotShuffle shuffle;
    KeyGuess key;
    AqeOutlook aqe;
    BroadcastOutlook broadcast;
};

/// Which of the stage's shuffles fed the straggler, for which operator, and how large its hot partition was.
HotShuffle findHotShuffle(const StageCase& stageCase, const Straggling& straggling);

/// Which of a hash shuffle's partitions the straggler read. Nothing where its number says too little about that.
std::optional<HotPartition> locateHotPartition(const StageCase& stageCase, const Straggling& straggling,
                                               const HotShuffle& hot, int partitionCount);

/// The key's columns, the partition that holds the hot key, and the common placeholders that hash to it.
KeyGuess guessKey(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot);

/// Where one literal for each column lands. It stands for its own type where the plan hides the column's.
std::optional<int> landingOf(const KeyGuess& key, const QStringList& literals);

/// Fills in the usual values that land in the key's hot partition.
void trySuspects(KeyGuess& key);

/// Step 4 of the flow: why AQE left the hot partition whole, and the settings under which it would split it.
AqeOutlook judgeAqe(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot);

KeySkew examineKeySkew(const StageCase& stageCase, const Straggling& straggling);
/// Those that would work, in order of effort.
std::vector<Fix> fixesFor(const FindingContext& context, const Straggling& straggling, const KeySkew& skew);
/// The fixes and notes for a straggler of any kind. Only a hot key has a KeySkew.
void addStragglerFixes(const FindingContext& context, const Straggling& straggling,
                       const std::optional<KeySkew>& keySkew, Explanation& explanation);

// In words.
std::vector<FlowStep> keySteps(const FindingContext& context, const Straggling& straggling, const KeySkew& skew,
                               bool needsSalt);
/// "orders", or "the left side".
QString inputName(const FindingContext& context, const HotShuffle& hot, JoinSide side);
QString keyText(const KeyGuess& key); ///< "user_id", or "(country, day)"
KeyTrial tryValue(const KeyGuess& key, const QString& value);
void writeKeySkew(JsonWriter& json, const KeySkew& skew);

} // namespace skewscope
