#include "model/diagnosis/fixes/rewrites.h"

#include "model/diagnosis/fixes/hotkey.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/fixes/sqltext.h"
#include "model/text/format.h"

#include <QHash>
#include <QRegularExpression>

namespace skewscope {
namespace {

QList<Argument> expressions(const QStringList& terms)
{
    QList<Argument> arguments;
    std::ranges::transform(terms, std::back_inserter(arguments), Argument::expression);
    return arguments;
}

/// Names will do for groupBy() where no term is more than that.
QList<Argument> namesOrExpressions(const QStringList& terms)
{
    const bool arePlain = std::ranges::all_of(terms, [](const QString& term) { return sql::name(term) == term; });
    return arePlain ? Argument::strings(terms) : expressions(terms);
}

/// "sum(amount)" gives sum_amount: a log does not keep the user's name for the column.
QString resultName(const sql::Call& call, QStringList& taken)
{
    static const QRegularExpression unusable(R"(\W+)");
    const QString words = call.function + u' ' + call.arguments.value(0);
    const QString stem = words.split(unusable, Qt::SkipEmptyParts).mid(0, 3).join(u'_');
    QString name = stem;
    for (int number = 2; taken.contains(name); ++number)
        name = stem + u'_' + QString::number(number);
    taken += name;
    return sql::name(name);
}

/// The calls as a user would write them.
/// A plan prints internal arguments, arrays in brackets, and the offset of a lag negated.
QList<sql::Call> userCalls(const QStringList& functions)
{
    static const QHash<QString, int> argumentCounts{
        {"collect_list", 1}, {"collect_set", 1}, {"percentile", 2},   {"percentile_approx", 3},     {"mode", 1},
        {"rank", 0},         {"dense_rank", 0},  {"percent_rank", 0}, {"approx_count_distinct", 2},
    };
    QList<sql::Call> calls;
    for (const QString& function : functions) {
        sql::Call call = sql::parseCall(function);
        call.arguments = call.arguments.mid(0, argumentCounts.value(call.function, -1));
        for (QString& argument : call.arguments) {
            if (argument.startsWith(u'[') && argument.endsWith(u']'))
                argument = "array(" + argument.sliced(1).chopped(1) + u')';
        }
        if (call.function == u"lag" && call.arguments.size() > 1)
            call.arguments[1].remove(u'-');
        calls += call;
    }
    return calls;
}

QString textOf(const sql::Call& call)
{
    return call.function + u'(' + call.arguments.join(", ") + u')';
}

/// An aggregate as two: `first` over the rows of one salt, and `merge` over its results, which it calls %1.
struct TwoPasses {
    QString first;
    QString merge;
};

std::optional<TwoPasses> twoPassesOf(const sql::Call& call)
{
    static const QHash<QString, QString> merges{
        {"sum", "sum(%1)"},
        {"count", "sum(%1)"},
        {"min", "min(%1)"},
        {"max", "max(%1)"},
        {"collect_list", "flatten(collect_list(%1))"},
        {"collect_set", "array_distinct(flatten(collect_list(%1)))"},
    };
    const QString argument = call.arguments.value(0);
    if (argument.startsWith(u"distinct ", Qt::CaseInsensitive))
        return std::nullopt;
    if (call.function == u"avg")
        return TwoPasses{QString("struct(sum(%1) AS s, count(%1) AS n)").arg(argument), "sum(%1.s) / sum(%1.n)"};
    if (merges.contains(call.function))
        return TwoPasses{textOf(call), merges[call.function]};
    return std::nullopt;
}

/// An approximation that Spark can merge before the shuffle.
std::optional<sql::Call> mergeableCousinOf(const sql::Call& call)
{
    if (call.function == u"percentile")
        return sql::Call{"percentile_approx", call.arguments};
    if (call.function == u"median")
        return sql::Call{"percentile_approx", call.arguments + QStringList{"0.5"}};
    return std::nullopt;
}

Step aggregate(const Relation& source, const QStringList& groups, const QStringList& results)
{
    QStringList positions;
    for (qsizetype position = 1; position <= groups.size(); ++position)
        positions += QString::number(position);
    return {source,
            {{"groupBy", namesOrExpressions(groups)}, {"agg", expressions(results)}},
            {"SELECT " + (groups + results).join(", "), "FROM " + source.view, "GROUP BY " + positions.join(", ")}};
}

Fix aggregateInTwoPasses(const HotKey& key, const QList<sql::Call>& calls)
{
    QStringList groups;
    QStringList groupNames;
    for (const QString& column : key.input().keys) {
        const bool isNamed = sql::term(column) == sql::name(column);
        groupNames += isNamed ? sql::name(column) : "key" + QString::number(groups.size() + 1);
        groups += sql::term(column) + (isNamed ? "" : " AS " + groupNames.back());
    }
    QStringList names;
    QStringList firsts;
    QStringList merges;
    for (const sql::Call& call : calls) {
        const QString name = resultName(call, names);
        const TwoPasses passes = twoPassesOf(call).value();
        firsts += passes.first + " AS " + name;
        merges += passes.merge.arg(name) + " AS " + name;
    }
    Snippet snippet("salted_aggregate");
    const Relation rows = snippet.addParameter(key.input().table, "df");
    const Relation parts =
        snippet.add("parts", aggregate(rows, groups + QStringList{key.salt() + " AS " + saltColumn}, firsts));
    Fix fix{.title = "Aggregate in two passes",
            .advice = "Aggregate the hot key in " + formatCounted(key.saltCount(), "part") + ", then merge them. "
                + key.saltAdvice()};
    if (merges.join(u' ').contains(u"collect_list("))
        fix.advice += " One task must still hold the key's whole list.";
    snippet.finish(aggregate(parts, groupNames, merges), fix);
    return fix;
}

Step distribute(const Relation& source, const QStringList& terms)
{
    return {source,
            {{"repartition", expressions(terms)}},
            {"SELECT * FROM " + source.view, "DISTRIBUTE BY " + terms.join(", ")}};
}

Argument sortColumn(const sql::SortOrder& order)
{
    // expr() would take DESC for an alias.
    const QString method = (order.descending ? ".desc" : ".asc")
        + QString(order.hasUsualNulls()  ? ""
                      : order.nullsFirst ? "_nulls_first"
                                         : "_nulls_last");
    const Argument column = Argument::expression(order.term);
    return method == u".asc" ? column : Argument{column.pyspark + method + "()", column.scala + method};
}

} // namespace

Fix saltAggregate(const FixRequest& request)
{
    const HotKey key(request);
    const QList<sql::Call> calls = userCalls(request.functions);
    if (std::ranges::all_of(calls, [](const sql::Call& call) { return twoPassesOf(call).has_value(); }))
        return aggregateInTwoPasses(key, calls);

    const bool hasCousin =
        std::ranges::any_of(calls, [](const auto& call) { return mergeableCousinOf(call).has_value(); });
    QStringList names;
    QStringList results;
    for (const sql::Call& call : calls)
        results += textOf(mergeableCousinOf(call).value_or(call)) + " AS " + resultName(call, names);
    QStringList groups = sql::terms(key.input().keys);
    Fix fix{.title = "Use an approximate percentile",
            .advice = "An exact percentile needs all of a key's values in one task. percentile_approx is merged "
                      "before the shuffle, and is off by at most 1 in 10,000 ranks.",
            .changesResult = true};
    if (!hasCousin) {
        groups += key.salt() + " AS " + saltColumn;
        fix.title = "Aggregate the hot key in parts";
        fix.advice = "This aggregate has no known second pass, so a salted key gives "
            + formatCounted(key.saltCount(), "row") + " for you to merge. " + key.saltAdvice();
    }
    Snippet snippet(hasCousin ? "approximate" : "aggregate_in_parts");
    snippet.finish(aggregate(snippet.addParameter(key.input().table, "df"), groups, results), fix);
    return fix;
}

Fix saltGroupFunction(const FixRequest& request)
{
    const HotKey key(request);
    Fix fix{.title = "Give your function smaller groups",
            .advice = "It gets all of a key's rows at once. Group by " + saltColumn + " as well, and it gets up to "
                + formatCounted(key.saltCount(), "part")
                + ", whose results you must merge; in a cogroup, copy the other side to each salt. " + key.saltAdvice(),
            .changesResult = true};
    Snippet snippet("with_salt");
    snippet.finish(Snippet::extend(snippet.addParameter(key.input().table, "df"), {key.salt() + " AS " + saltColumn}),
                   fix);
    return fix;
}

Fix saltWindow(const FixRequest& request)
{
    const HotKey key(request);
    QStringList orders;
    for (const QString& column : request.orderColumns)
        orders += sql::SortOrder::parse(column).text();
    const QString window = " OVER (PARTITION BY " + (sql::terms(key.input().keys) << key.salt()).join(", ")
        + (orders.isEmpty() ? "" : " ORDER BY " + orders.join(", "));
    const QList<sql::Call> calls = userCalls(request.functions);
    QStringList names;
    QStringList columns;
    for (const sql::Call& call : calls)
        columns += textOf(call) + window + request.frames.value(columns.size()) + ") AS " + resultName(call, names);

    Fix fix{.title = "Partition the window more finely",
            .advice = "A window needs all of a key's rows in one task. This computes it within "
                + formatCounted(key.saltCount(), "part")
                + " of the key; a column with a meaning, such as the day, is better where you have one. "
                + key.saltAdvice(),
            .changesResult = true};
    Snippet snippet("finer_window");
    snippet.finish(Snippet::extend(snippet.addParameter(key.input().table, "df"), columns), fix);
    return fix;
}

Fix saltSort(const FixRequest& request)
{
    QList<Argument> arguments;
    QStringList orders;
    for (const QString& column : request.orderColumns + QStringList{HotKey(request).rowHash()}) {
        const auto order = sql::SortOrder::parse(column);
        arguments += sortColumn(order);
        orders += order.text();
    }
    Fix fix{.title = "Add a second sort column",
            .advice = "Rows with equal values all go to one task. A last column that breaks the ties lets Spark "
                      "spread them, and the order stays valid."};
    Snippet snippet("sort_evenly");
    const Relation rows = snippet.addParameter(request.left.table, "df");
    snippet.finish({rows, {{"orderBy", arguments}}, {"SELECT * FROM " + rows.view, "ORDER BY " + orders.join(", ")}},
                   fix);
    return fix;
}

Fix saltRepartition(const FixRequest& request)
{
    const HotKey key(request);
    Fix fix{.title = "Salt the repartition",
            .advice = "Spread the hot key over " + formatCounted(key.saltCount(), "task")
                + "; a write then makes as many files for it. " + key.saltAdvice()};
    Snippet snippet("salted_repartition");
    const Relation rows = snippet.addParameter(key.input().table, "df");
    snippet.finish(distribute(rows, sql::terms(key.input().keys) << key.salt()), fix);
    return fix;
}

Fix splitNullsFromShuffle(const FixRequest& request)
{
    const HotKey key(request);
    const QString rowsOfKey = key.isNull() ? "rows with a NULL key" : "rows with the key " + key.spelling();
    Snippet snippet("split_nulls");
    const Relation rows = snippet.addParameter(key.input().table, "df");
    if (request.shuffleOperator != ShuffleOperator::Repartition) {
        Fix fix{.title = "Leave out the " + rowsOfKey,
                .advice = "They form one group, which one task must handle. If that group means nothing to you, "
                          "filter them out first.",
                .changesResult = true};
        snippet.finish(Snippet::filter(rows, key.kept()), fix);
        return fix;
    }
    const Relation keyed = snippet.add("keyed", Snippet::filter(rows, key.kept()));
    const Relation nulls = snippet.add("nulls", Snippet::filter(rows, key.setApart()));
    const Relation moved = snippet.add("moved", distribute(keyed, sql::terms(key.input().keys)));
    Fix fix{.title = "Keep the " + rowsOfKey + " out of the shuffle",
            .advice = "They stay in the tasks that read them, and the other rows are repartitioned as before."};
    snippet.finish(Snippet::unite(moved, nulls), fix);
    return fix;
}

Fix rebalanceShuffle(const FixRequest& request)
{
    // The hint takes only columns, and DataFrame.hint() takes those differently in each release: hence SQL.
    QStringList columns = request.left.keys;
    columns.removeIf(sql::isExpression);
    const QString select =
        "SELECT /*+ REBALANCE" + (columns.isEmpty() ? "" : u'(' + sql::terms(columns).join(", ") + u')') + " */ *";
    Snippet snippet("rebalance");
    const Relation rows = snippet.addParameter(request.left.table, "df");
    snippet.addStatement({rows, {{"createOrReplaceTempView", {Argument::string("uneven")}}}, {}});
    Fix fix{.title = "Rebalance in place of the repartition",
            .advice = "The REBALANCE hint groups rows by the same columns, but lets AQE split a partition that is "
                      "too large."};
    snippet.finish(
        {{"spark", {}}, {{"sql", {Argument::string(select + " FROM uneven")}}}, {select, "FROM " + rows.view}}, fix);
    return fix;
}

} // namespace skewscope
