#include "model/diagnosis/fixes/operatorinputs.h"

#include "model/core/textpool.h"
#include "model/plan/lineage.h"
#include "model/plan/spelling.h"

#include <QRegularExpression>

namespace skewscope {
namespace {

bool canBeSpelt(const Expressions& keys)
{
    return std::ranges::all_of(keys, [](std::string_view key) { return isAttribute(key) || sql::fromPlan(key); });
}

QStringList mapColumnsBelow(const PlanReader& plan, int input)
{
    static const QRegularExpression mapField("[<,]([^<>,:]+):(?:array<)*map<");
    QStringList columns;
    for (int node = input; node < plan[input].subtreeEnd; ++node) {
        const QString schema = plan.text()[plan[node].readSchema];
        for (const QRegularExpressionMatch& match : mapField.globalMatch(schema))
            columns += match.captured(1);
    }
    return columns;
}

FixInput inputAt(const PlanReader& plan, int input, const Expressions& keys)
{
    const int node = plan[input].parent;
    const Expressions written = writtenKeys(plan, node, keys);
    FixInput result{.table = onlyTableBelow(plan, input),
                    .keys = canBeSpelt(written) ? keyNames(plan, node, keys) : QStringList(),
                    .otherColumns = outputColumns(plan, input),
                    .keyTable = tableWithColumns(plan, node, written),
                    .mapColumns = mapColumnsBelow(plan, input)};
    result.otherColumns.removeIf([&](const QString& column) { return result.keys.contains(column); });
    return result;
}

/// A column that both sides have needs its side's alias. Only the #id tells which side that is.
std::optional<QString> conditionAsSql(const PlanReader& plan, int join, const FixRequest& request)
{
    const auto has = [](const FixInput& input, const QString& name) {
        return input.keys.contains(name) || input.otherColumns.contains(name);
    };
    return sql::fromPlan(plan.join(join).condition, [&](const std::string& attribute) {
        sql::ColumnFacts facts{.isText = keyType(plan, join, attribute).kind == KeyType::Kind::String};
        if (const QString name = readable(attribute); has(request.left, name) && has(request.right, name))
            facts.prefix = mentions(plan, plan.inputOf(join), attribute) ? "l." : "r.";
        return facts;
    });
}

/// "partial_sum(UnscaledValue(a#1))" as "sum(a)". Empty where it cannot be written as SQL.
QString callAsSql(std::string_view printed)
{
    static const QRegularExpression phase("^(partial|merge|finalmerge)_");
    const std::string_view call = splitAlias(printed).expression;
    QStringList arguments;
    for (std::string_view argument : splitList(enclosedBy(call, "("))) {
        if (argument.starts_with("UnscaledValue("))
            argument = enclosedBy(argument, "(");
        const std::optional<QString> spelt = argument.starts_with('[') ? toQString(argument) : sql::fromPlan(argument);
        if (!spelt)
            return {};
        arguments += *spelt;
    }
    const QString function = toQString(call.substr(0, call.find('('))).remove(phase);
    return contains(call, ") FILTER (") ? QString() : function + u'(' + arguments.join(", ") + u')';
}

/// The frame of a window's call. Empty where SQL needs none, and nothing where a bound is no whole number.
std::optional<QString> frameAsSql(std::string_view call, bool isOrdered)
{
    static const QRegularExpression takesNoFrame(
        R"(^(row_number|rank|dense_rank|percent_rank|cume_dist|ntile|lag|lead)\()");
    const Expressions frame = splitList(enclosedBy(call, "specifiedwindowframe("));
    if (takesNoFrame.match(toQString(call)).hasMatch())
        return QString();
    if (frame.size() != 3)
        return std::nullopt;
    QStringList bounds;
    for (const std::string_view bound : {frame[1], frame[2]}) {
        bool isNumber = false;
        const qint64 offset = toQString(bound).toLongLong(&isNumber);
        if (bound.starts_with("unbounded"))
            bounds += bounds.isEmpty() ? "UNBOUNDED PRECEDING" : "UNBOUNDED FOLLOWING";
        else if (bound.starts_with("currentrow"))
            bounds += "CURRENT ROW";
        else if (isNumber)
            bounds += toQString(bound).remove(u'-') + (offset < 0 ? " PRECEDING" : " FOLLOWING");
        else
            return std::nullopt;
    }
    const QString text = (frame[0] == "RowFrame" ? " ROWS BETWEEN " : " RANGE BETWEEN ") + bounds.join(" AND ");
    const char* usual = isOrdered ? " RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
                                  : " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
    return text == usual ? QString() : text;
}

/// Below a final aggregate lie the partial one's buffers. The user's columns and calls are those of the partial one.
int partialAggregateBelow(const PlanReader& plan, int node)
{
    for (int below = node + 1; below < plan[node].subtreeEnd; ++below) {
        if (plan.kind(below) == OperatorKind::Aggregate)
            return below;
    }
    return node;
}

} // namespace

FixInput inputOf(const PlanReader& plan, int node, const Expressions& keys)
{
    return isKnown(plan.inputOf(node)) ? inputAt(plan, plan.inputOf(node), keys) : FixInput();
}

void fillJoin(const PlanReader& plan, int node, FixRequest& request)
{
    const JoinInfo join = plan.join(node);
    const std::vector<int> sides = plan.plan().childrenOf(node);
    request.shuffleOperator = ShuffleOperator::Join;
    if (sides.size() < 2 || !join.type)
        return;
    request.joinType = *join.type;
    request.isNullSafe = join.isNullSafe;
    request.left = inputAt(plan, sides[0], join.leftKeys);
    request.right = inputAt(plan, sides[1], join.rightKeys);
    request.joinCondition = conditionAsSql(plan, node, request);
}

void fillGrouping(const PlanReader& plan, int node, int exchange, FixRequest& request)
{
    const OperatorKind kind = plan.kind(node);
    if (kind == OperatorKind::GroupedMap) {
        const bool isCogroup = plan.plan().childrenOf(node).size() > 1;
        request.callsGroupFunction = true;
        request.left = isCogroup ? inputOf(plan, exchange, plan.shuffle(exchange).keys)
                                 : inputOf(plan, node, plan.grouping(node).keys);
        return;
    }
    const int source = kind == OperatorKind::Aggregate ? partialAggregateBelow(plan, node) : node;
    const GroupingInfo grouping = plan.grouping(source);
    request.left = inputOf(plan, source, kind == OperatorKind::Sort ? grouping.order : grouping.keys);
    if (!canBeSpelt(writtenKeys(plan, node, grouping.order)))
        return;
    for (const std::string_view order : grouping.order)
        request.orderColumns += keyNames(plan, node, {order}).front() + toQString(sortDirectionOf(order));
    // With DISTINCT there are more than two aggregates, and no two of them are the user's.
    const bool isWhole =
        plan.grouping(node).keys.size() == grouping.keys.size() && (source == node || grouping.isPartial);
    if (!isWhole)
        return;
    for (const std::string_view call : grouping.functions) {
        const auto frame = kind == OperatorKind::Window ? frameAsSql(call, !grouping.order.empty()) : QString();
        request.functions += frame ? callAsSql(call) : QString();
        request.frames += frame.value_or(QString());
    }
}

} // namespace skewscope
