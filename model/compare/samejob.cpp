#include "model/compare/samejob.h"

#include "model/analysis/volume.h"
#include "model/compare/growth.h"
#include "model/diagnosis/profile.h"

#include <QRegularExpression>

#include <unordered_set>

namespace skewscope {
namespace {

constexpr double leastShareWithSameName = 0.2;
/// Two jobs that only scan the same table share up to half.
constexpr double leastShareWithOtherName = 0.6;

/// Shares of one run's task time.
struct SharedWork {
    double alike = 1;     ///< in stages whose work the other run does too
    double identical = 1; ///< in those that it does with the same plan
};

/// A repeat of a paired stage counts like that stage, since a loop or a stream runs any number of times.
SharedWork sharedWorkOf(const Comparison& comparison, Side side, const Workload& work)
{
    if (work.totals[Metric::RunTime] <= 0)
        return {};
    std::unordered_set<std::uint64_t> alikeShapes;
    std::unordered_set<std::uint64_t> identicalShapes;
    for (const StagePair& pair : comparison.stages) {
        if (pair.*side && (pair.alsoIn || (pair.before && pair.after)))
            alikeShapes.insert((pair.*side)->label->shape);
        if (pair.match == Match::Same)
            identicalShapes.insert((pair.*side)->label->shape);
    }
    SharedWork shared{0, 0};
    for (const StagePair& pair : comparison.stages) {
        if (const StageProfile* stage = pair.*side) {
            const double share =
                ratioOf(std::max<std::int64_t>(0, stage->stage->totals[Metric::RunTime]), work.totals[Metric::RunTime]);
            shared.alike += alikeShapes.contains(stage->label->shape) ? share : 0;
            shared.identical += identicalShapes.contains(stage->label->shape) ? share : 0;
        }
    }
    return shared;
}

/// Removes each match with the separators before it, and then what that leaves dangling.
QString withoutMatches(QString name, const QRegularExpression& pattern)
{
    static const QRegularExpression leftOvers(
        R"([\s_.:,/#=@+-]*[(\[{][\s_.:,/#=@+-]*[)\]}]|^[\s_.:,/#=@+-]+|[\s_.:,/#=@+-]+$)");
    const qsizetype length = name.size();
    return name.remove(pattern).size() == length ? name : name.remove(leftOvers);
}

QRegularExpression wholeWords(const QString& alternatives)
{
    return QRegularExpression(R"((?<![\s_.:,/#=@+-])[\s_.:,/#=@+-]*+(?:)" + alternatives + ")(?![a-z0-9])",
                              QRegularExpression::CaseInsensitiveOption);
}

} // namespace

QString withoutDatesAndIds(QString name)
{
    constexpr qsizetype longestName = 300;
    static const QRegularExpression pattern = [] {
        const QString month =
            "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";
        const QString time =
            R"((?:[T\s_/:-]+(?:h(?:ou)?r=)?\d\d(?:[:._-]?\d\d){0,2}(?:[.,]\d+)?(?:\s?(?:Z|UTC|GMT|[+-]\d\d:?\d\d))?)?)";
        const QStringList dates{R"((?:19|20)\d\d[-_/.]?[01]\d(?:[-_/.]?[0-3]\d)?)",
                                R"(\d\d?[-_/.]\d\d?[-_/.](?:19|20)?\d\d)",
                                R"((?:\d{1,4}[\s_-]?)?(?<![a-z]))" + month + R"([\s_-]?\d{1,4}(?:,?[\s_-]\d{4})?)"};
        const QString uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
        const QStringList ids{R"((?=[a-f]*\d)[0-9a-f]{8,})", R"(\d\d:\d\d(?::\d\d)?)",
                              "(?:mon|tues|wednes|thurs|fri|satur|sun)day", R"((?:scheduled|manual|backfill)(?=__\d))"};
        const QString label = "(?:(?<![a-z0-9])(?:d[st]|date|day|ts|run_?id)=)?";
        return wholeWords(label + "(?:(?<![a-z0-9])" + uuid + "|(?<!\\d)(?:" + dates.join('|') + ')' + time
                          + "|(?<![a-z0-9])(?:" + ids.join('|') + ")|(?<!\\d)\\d{5,})");
    }();
    name.truncate(longestName);
    return withoutMatches(std::move(name), pattern);
}

QString withoutNumberedWords(const QString& name)
{
    static const QRegularExpression numberedWords = wholeWords("(?<![a-z0-9])[a-z]*+[0-9][a-z0-9]*");
    return withoutMatches(name, numberedWords);
}

bool isDefaultApplicationName(const QString& name)
{
    static const QRegularExpression byDefault("^$|shell$|^(SparkSQL::|Spark Connect|Thrift JDBC|livy-session|Zeppelin)",
                                              QRegularExpression::CaseInsensitiveOption);
    return name.contains(byDefault);
}

Names compareNames(const Application& first, const Application& second)
{
    const QString one = withoutDatesAndIds(first.text[first.info.name]);
    const QString other = withoutDatesAndIds(second.text[second.info.name]);
    if (one == other && !isDefaultApplicationName(one))
        return Names::SameByChoice;
    return withoutNumberedWords(one) == withoutNumberedWords(other) ? Names::Alike : Names::Different;
}

bool areSameJob(const Comparison& comparison, Names names)
{
    // A fix can rewrite all that a job does, but hardly its name and its input too.
    if (names == Names::SameByChoice && inputGrowthOf(comparison))
        return true;
    const SharedWork before = sharedWorkOf(comparison, &StagePair::before, comparison.workBefore);
    const SharedWork after = sharedWorkOf(comparison, &StagePair::after, comparison.workAfter);
    const double mutualShare = std::min(before.alike, after.alike);
    if (names == Names::Different)
        return mutualShare >= leastShareWithOtherName;
    // A run that stopped early, or whose costliest stage was dropped, is a part of the other.
    const bool isPart = std::max(before.identical, after.identical) >= leastShareWithOtherName;
    return isPart || mutualShare >= leastShareWithSameName;
}

} // namespace skewscope
