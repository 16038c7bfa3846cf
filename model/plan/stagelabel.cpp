#include "model/plan/stagelabel.h"

#include "model/core/application.h"
#include "model/plan/callsite.h"
#include "model/plan/lineage.h"
#include "model/text/words.h"

#include <QHash>

namespace skewscope {
namespace {

using Kind = OperatorKind;
using Scheme = ShuffleInfo::Scheme;
constexpr int longestPipeline = 7;

/// What one operator adds to a stage's name. The weightiest becomes the title.
struct Phrase {
    enum class Weight : std::uint8_t { Passing, Shuffle, Lookup, Write, Scan, Sort, Aggregate, Window, Join };
    Weight weight = Weight::Passing;
    QString text;
    QString statement; ///< a join, as SQL
};
using Weight = Phrase::Weight;

QString followedBy(const QString& text, const char* link, const QString& object)
{
    return object.isEmpty() ? text : text + QLatin1String(link) + object;
}

bool wroteNoShuffle(const Stage& stage)
{
    return stage.status == StageStatus::Complete && stage.totals[Metric::ShuffleWriteBytes] <= 0;
}

class PhraseMaker {
public:
    PhraseMaker(const PlanReader& reader, const Stage& stage, const StagePlan& plan)
        : m_reader(reader)
        , m_stage(stage)
        , m_plan(plan)
    {
    }

    Phrase phraseOf(int node) const
    {
        switch (m_reader.kind(node)) {
        case Kind::Scan:
            return {Weight::Scan, scan(node)};
        case Kind::CacheScan:
            return {Weight::Scan, followedBy(QStringLiteral("read cached"), " ", tables(node))};
        case Kind::ShuffleJoin:
            return shuffleJoin(node);
        case Kind::BroadcastJoin:
            return broadcastJoin(node);
        case Kind::Aggregate:
            return aggregate(node);
        case Kind::GroupedMap:
            return {Weight::Aggregate, followedBy(QStringLiteral("map groups"), " by ", groupingKeys(node))};
        case Kind::Window:
            return window(node);
        case Kind::Sort:
            return sort(node);
        case Kind::Shuffle:
            return shuffle(node);
        case Kind::Write:
            return m_reader.name(node) == "WriteFiles"
                ? Phrase()
                : Phrase{Weight::Write, followedBy(QStringLiteral("write"), " ", tableOf(m_reader, node))};
        case Kind::Generate:
            return {Weight::Passing, QStringLiteral("explode")};
        case Kind::Python:
            return {Weight::Passing, QStringLiteral("Python")};
        case Kind::Union:
            return {Weight::Passing, QStringLiteral("union")};
        case Kind::Coalesce:
            return {Weight::Passing, QStringLiteral("coalesce")};
        default:
            return m_reader.name(node).starts_with("StreamingDeduplicate")
                ? Phrase{Weight::Aggregate, followedBy(QStringLiteral("drop duplicates"), " by ", groupingKeys(node))}
                : Phrase();
        }
    }

private:
    QString tables(int node) const { return shortList(tablesBelow(m_reader, node, 2), 1); }
    QString keys(int node, const Expressions& keys) const { return shortList(keyNames(m_reader, node, keys)); }
    QString groupingKeys(int node) const { return keys(node, m_reader.grouping(node).keys); }

    QString scan(int node) const
    {
        const QString table = tableOf(m_reader, node);
        if (!table.isEmpty())
            return QLatin1String("scan ") + table;
        const QString name = readable(m_reader.name(node)).trimmed();
        if (name == u"MicroBatchScan")
            return QStringLiteral("read the stream");
        return name.startsWith(u"Scan ") ? u's' + name.section(u' ', 0, 1).mid(1) : name.section(u' ', 0, 0);
    }

    Phrase shuffleJoin(int node) const
    {
        const JoinInfo join = m_reader.join(node);
        const QString leftKeys = keys(node, join.leftKeys);
        const QString rightKeys = keys(node, join.rightKeys);
        const QString name = joinName(join.type.value_or(JoinType::Inner));
        Phrase phrase{Weight::Join, followedBy(name, " on ", leftKeys)};
        const std::vector<int> sides = m_reader.plan().childrenOf(node);
        if (sides.size() < 2)
            return phrase;
        const auto operand = [this](int side) {
            const QString names = tables(side);
            return names.contains(u',') ? u'(' + names + u')' : names;
        };
        const QString left = operand(sides[0]);
        const QString right = operand(sides[1]);
        if (!left.isEmpty() && !right.isEmpty()) {
            phrase.statement =
                followedBy(left + u' ' + name.toUpper() + u' ' + right, " ON ",
                           leftKeys == rightKeys ? leftKeys : leftKeys + QLatin1String(" = ") + rightKeys);
        }
        return phrase;
    }

    Phrase broadcastJoin(int node) const
    {
        const std::vector<int> sides = m_reader.plan().childrenOf(node);
        const auto built = static_cast<std::size_t>(m_reader.builtSide(node));
        const char* words = contains(m_reader.name(node), "Cartesian") ? "cross join" : "broadcast join";
        return {Weight::Lookup,
                followedBy(QLatin1String(words), " with ", sides.size() > 1 ? tables(sides[built]) : QString())};
    }

    Phrase aggregate(int node) const
    {
        const GroupingInfo grouping = m_reader.grouping(node);
        const bool isDistinct = grouping.functions.empty();
        if (grouping.isPartial || (isDistinct && m_plan.readExchanges.empty()))
            return {Weight::Passing, QStringLiteral("partial aggregate")};
        return {Weight::Aggregate,
                followedBy(QLatin1String(isDistinct ? "distinct" : "aggregate"), isDistinct ? " " : " by ",
                           keys(node, grouping.keys))};
    }

    Phrase window(int node) const
    {
        const QString partition = groupingKeys(node);
        return {Weight::Window,
                partition.isEmpty() ? QStringLiteral("window over all rows") : QLatin1String("window by ") + partition};
    }

    Phrase sort(int node) const
    {
        const GroupingInfo sort = m_reader.grouping(node);
        return sort.isPartial
            ? Phrase()
            : Phrase{Weight::Sort, followedBy(QStringLiteral("sort"), " by ", keys(node, sort.order))};
    }

    Phrase shuffle(int node) const
    {
        const ShuffleInfo shuffle = m_reader.shuffle(node);
        const QString by = keys(node, shuffle.keys);
        if (node == m_plan.writtenExchange) {
            // Spark runs the operators below a sort once more beforehand, to choose the ranges.
            const bool samples = shuffle.scheme == Scheme::Range && wroteNoShuffle(m_stage);
            return {Weight::Passing, followedBy(QLatin1String(samples ? "sample for a sort" : "shuffle"), " by ", by)};
        }
        if (shuffle.origin == ShuffleInfo::Origin::Repartition || shuffle.origin == ShuffleInfo::Origin::Rebalance) {
            const char* verb = shuffle.origin == ShuffleInfo::Origin::Rebalance ? "rebalance" : "repartition";
            return {Weight::Scan, followedBy(QLatin1String(verb), " by ", by)};
        }
        const QString source = tables(node);
        if (source.isEmpty())
            return {Weight::Shuffle, m_plan.readExchanges.size() == 1 ? QStringLiteral("read a shuffle") : QString()};
        return {Weight::Shuffle, QLatin1String("shuffled ") + source};
    }

    const PlanReader& m_reader;
    const Stage& m_stage;
    const StagePlan& m_plan;
};

QString pipeline(QStringList steps)
{
    if (steps.size() > longestPipeline)
        steps = steps.first(longestPipeline - 2) << QStringLiteral("…") << steps.last();
    return steps.join(QStringLiteral(" → "));
}

/// Numbers in names and literals change from run to run, as dates and ids do. One digit tells t1 from t2.
std::uint64_t shapeOf(const QString& text)
{
    QString plain;
    plain.reserve(text.size());
    for (qsizetype i = 0; i < text.size(); ++i) {
        const bool inNumber =
            text[i].isDigit() && ((i > 0 && !text[i - 1].isLetter()) || (i + 1 < text.size() && text[i + 1].isDigit()));
        if (!inNumber)
            plain += text[i];
    }
    return qHash(plain, 0);
}

StageLabel labelFromPlan(const PlanReader& reader, const Stage& stage, const StagePlan& plan)
{
    const PhraseMaker maker(reader, stage, plan);
    Phrase main;
    QStringList steps;
    for (const int node : std::vector(plan.nodes.rbegin(), plan.nodes.rend())) {
        Phrase phrase = maker.phraseOf(node);
        if (phrase.text.isEmpty() || (!steps.isEmpty() && steps.last() == phrase.text))
            continue;
        steps += phrase.text;
        if (main.text.isEmpty() || phrase.weight > main.weight)
            main = std::move(phrase);
    }
    StageLabel label{.title = withCapital(main.text), .subtitle = main.statement, .shape = shapeOf(steps.join(u'|'))};
    if (label.subtitle.isEmpty() && steps.size() > 1)
        label.subtitle = pipeline(steps);
    return label;
}

StageLabel labelFromRdds(const Application& application, const Stage& stage, const QString& action)
{
    std::vector<const RddInfo*> rdds;
    for (const RddInfo& rdd : stage.rdds)
        rdds.push_back(&rdd);
    std::ranges::sort(rdds, {}, &RddInfo::id);

    QStringList steps;
    for (const RddInfo* rdd : rdds) {
        const QString step = application.text[rdd->scope].trimmed();
        const bool isPlumbing = operatorKind(application.text.view(rdd->scope)) == Kind::Wrapper;
        if (!step.isEmpty() && !isPlumbing && (steps.isEmpty() || steps.last() != step))
            steps += step;
    }
    const auto readsSqlShuffle = [&](const RddInfo& rdd) {
        return application.text.view(rdd.name) == "ShuffledRowRDD";
    };
    if (!steps.contains(u"Exchange") && std::ranges::any_of(stage.rdds, readsSqlShuffle))
        steps.prepend(QStringLiteral("read a shuffle"));
    if (!action.isEmpty() && (steps.isEmpty() || steps.last() != action))
        steps += action;
    if (steps.isEmpty())
        return {};

    const QString shuffledBy = shufflingCallOf(application, stage);
    const QString first = shuffledBy.isEmpty() ? steps.first() : shuffledBy;
    StageLabel label{.title = first == steps.last() ? first : pipeline({first, steps.last()})};
    if (steps.size() > 2)
        label.subtitle = pipeline(steps);
    label.shape = shapeOf(steps.join(u'|'));
    return label;
}

} // namespace

const RddInfo* shuffledRddOf(const Application& application, const Stage& stage)
{
    const RddInfo* last = nullptr;
    for (const RddInfo& rdd : stage.rdds) {
        const std::string_view name = application.text.view(rdd.name);
        if ((name == "ShuffledRDD" || name == "CoGroupedRDD" || name == "SubtractedRDD")
            && (!last || rdd.id > last->id))
            last = &rdd;
    }
    return last;
}

QString shufflingCallOf(const Application& application, const Stage& stage)
{
    const TextPool& text = application.text;
    const RddInfo* shuffled = shuffledRddOf(application, stage);
    if (!shuffled)
        return {};
    // PySpark does every shuffle by partitionBy, and names the stage before it after the user's call.
    const Stage* parent = stage.parentIds.empty() ? nullptr : application.findStage({stage.parentIds.front(), 0});
    const auto isOfPython = [&](const RddInfo& rdd) { return text.view(rdd.name) == "PairwiseRDD"; };
    if (parent && std::ranges::any_of(parent->rdds, isOfPython))
        return text[parent->name].section(u' ', 0, 0);
    return text[shuffled->scope].trimmed();
}

bool runsPython(const Application& application, const Stage& stage, const StagePlan& plan)
{
    const auto isPython = [&](TextId id) {
        const std::string_view name = application.text.view(id);
        return contains(name, "Python") || contains(name, "InPandas") || contains(name, "InArrow");
    };
    // The REST API does not name RDDs. There the stack shows an action of PySpark, and the plan an RDD of any language.
    if (!stage.rdds.empty() && stage.rdds.front().name == TextId::None) {
        const auto readsRdd = [&](int node) {
            return contains(application.text.view(plan.plan->nodes[node].name), "ExistingRDD");
        };
        const std::string_view stack = application.text.view(stage.details);
        if ((contains(stack, "py4j") || contains(stack, "api.python")
             || contains(application.text.view(stage.name), ".py:"))
            && (!plan.plan || std::ranges::any_of(plan.nodes, readsRdd)))
            return true;
    }
    return std::ranges::any_of(stage.rdds,
                               [&](const RddInfo& rdd) { return isPython(rdd.name) || isPython(rdd.scope); })
        || std::ranges::any_of(plan.nodes, [&](int node) { return isPython(plan.plan->nodes[node].name); });
}

bool listsFiles(const Application& application, const Stage& stage)
{
    const Job* job = application.findJob(stage.jobId);
    return job && application.text.view(job->description).starts_with("Listing leaf files");
}

StageLabel StageLabeller::labelOfOperators(const Stage& stage, const StagePlan& plan)
{
    constexpr std::size_t mostRemembered = 256;
    if (m_labelsByOperators.size() == mostRemembered)
        m_labelsByOperators.clear();
    const auto [entry, isNew] = m_labelsByOperators.try_emplace(
        {plan.plan->nodes.data(), plan.nodes.front(), plan.nodes.size(), wroteNoShuffle(stage)});
    if (isNew)
        entry->second = labelFromPlan(PlanReader(*plan.plan, m_application.text), stage, plan);
    return entry->second;
}

QString StageLabeller::placeOf(const Stage& stage, const Query* query)
{
    const auto [entry, isNew] = m_placesByCallSite.try_emplace(
        {stage.name, stage.details, query ? query->callSite : TextId::None, query ? query->details : TextId::None});
    if (isNew)
        entry->second = callSiteOf(m_application, stage).place;
    return entry->second;
}

StageLabel StageLabeller::labelOf(const Stage& stage, const StagePlan& plan)
{
    StageLabel label = plan.plan ? labelOfOperators(stage, plan) : StageLabel();
    if (label.title.isEmpty()) {
        const std::string_view name = m_application.text.view(stage.name);
        const QString action = name.starts_with('$') ? QString() : toQString(name.substr(0, name.find(" at ")));
        label = labelFromRdds(m_application, stage, action);
    }
    if (label.title == u"parallelize → parquet" || label.title == u"parallelize → load")
        label.title = QStringLiteral("Read the schema");
    if (!plan.plan && listsFiles(m_application, stage))
        label.title = QStringLiteral("List files");
    if (label.title.isEmpty())
        label.title = QStringLiteral("Unnamed stage");
    label.callSite = placeOf(stage, plan.query.get());
    return label;
}

} // namespace skewscope
