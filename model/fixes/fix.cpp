#include "model/fixes/fix.h"

#include "model/core/format.h"
#include "model/fixes/hotkey.h"
#include "model/fixes/joinfixes.h"
#include "model/fixes/shufflefixes.h"
#include "model/fixes/snippet.h"

#include <array>

namespace skewscope {
namespace {

/// " (subject)", to follow a noun.
QString named(const FixRequest& request)
{
    return request.subject.isEmpty() ? QString() : " (" + request.subject + u')';
}

bool namesJoinKeys(const FixRequest& request)
{
    return !request.left.keys.isEmpty() && request.left.keys.size() == request.right.keys.size();
}

bool isJoin(const FixRequest& request)
{
    return request.shuffleOperator == ShuffleOperator::Join;
}

/// Whether the log tells enough of the operator to write code for it.
bool namesOperator(const FixRequest& request)
{
    return isJoin(request) ? namesJoinKeys(request) : request.shuffleOperator && !request.left.keys.isEmpty();
}

Fix salt(const FixRequest& request)
{
    if (request.shuffleOperator == ShuffleOperator::Rdd)
        return saltRdd(request);
    if (request.shuffleOperator == ShuffleOperator::Sort && !request.orderColumns.isEmpty())
        return saltSort(request);
    if (!namesOperator(request)) {
        return {.title = "Salt the hot key",
                .advice = "Add a second key column, such as pmod(hash(other columns), "
                    + QString::number(HotKey(request).saltCount())
                    + "), so that the key's rows go to several tasks. The log does not show enough of the query to "
                      "write the code."};
    }
    switch (*request.shuffleOperator) {
    case ShuffleOperator::Join:
        return saltJoin(request);
    case ShuffleOperator::Aggregate:
        return saltAggregate(request);
    case ShuffleOperator::Window:
        return saltWindow(request);
    case ShuffleOperator::Sort:
        return saltSort(request);
    default:
        return saltRepartition(request);
    }
}

Fix splitNulls(const FixRequest& request)
{
    if (request.shuffleOperator == ShuffleOperator::Rdd)
        return splitNullsFromRdd();
    if (!namesOperator(request))
        return {.title = "Handle the NULL keys apart",
                .advice = "Filter them out before the shuffle, and add them back after it."};
    return isJoin(request) ? splitNullsFromJoin(request) : splitNullsFromShuffle(request);
}

/// Adds a function that moves a DataFrame to the request's partition count, unless settings do that.
Fix withResize(Fix fix, const FixRequest& request, const QString& method)
{
    if (request.partitionCount <= 0 || !request.settings.isEmpty())
        return fix;
    const QString count = QString::number(request.partitionCount);
    Snippet snippet(method == u"coalesce" ? "merge_partitions" : "spread");
    const Relation rows = snippet.addParameter(request.left.table, "df");
    snippet.finish({rows,
                    {{method, {Argument::code(count)}}},
                    {"SELECT /*+ " + method.toUpper() + u'(' + count + ") */ *", "FROM " + rows.view}},
                   fix);
    return fix;
}

QString partitionsTitle(const FixRequest& request, const QString& direction)
{
    return "Use "
        + (request.partitionCount > 0 ? formatCounted(request.partitionCount, "partition") : direction + " partitions");
}

Fix morePartitions(const FixRequest& request)
{
    const QString title = partitionsTitle(request, "more");
    if (request.shuffleOperator == ShuffleOperator::Window && request.left.keys.isEmpty()) {
        return {.title = "Give the window a PARTITION BY",
                .advice = "A window without one runs in a single task, whatever the settings say. Partition it by a "
                          "column such as the day; for row numbers alone, use monotonically_increasing_id().",
                .changesResult = true};
    }
    if (!request.settings.isEmpty())
        return {.title = title, .advice = "Each task then holds less data, and more cores can share the work."};
    return withResize({.title = title,
                       .advice = "Repartition before the costly step. A coalesce() after it takes the parallelism "
                                 "away again: where you need few files, use repartition() there."},
                      request, "repartition");
}

Fix inspectRows(const FixRequest& request)
{
    Fix fix{.title = "Look at the slow task's rows",
            .advice = "A few rows" + named(request)
                + " cost far more than the rest. Look for very long strings or arrays, or for a value that makes a "
                  "UDF or a regular expression work hard. More partitions would only move them."};
    if (request.slowPartition >= 0) {
        Snippet snippet("slow_rows");
        const Relation rows = snippet.addParameter(request.left.table, "df");
        snippet.finish(Snippet::filter(rows, "spark_partition_id() = " + QString::number(request.slowPartition)), fix);
    }
    return fix;
}

Fix writeWithoutSettings(const FixRequest& request)
{
    switch (request.kind) {
    case FixKind::EnableAqe:
        return {.title = "Turn on AQE's skew join",
                .advice = "With these settings Spark splits the hot partition by itself. The query stays as it is."};
    case FixKind::TuneAqe:
        return {.title = "Let AQE split this partition",
                .advice = "These settings are worked out from this stage's sizes. The query stays as it is."};
    case FixKind::Broadcast:
        return namesJoinKeys(request)
            ? broadcastJoin(request)
            : Fix{.title = "Broadcast the small side", .advice = "With the BROADCAST hint the join needs no shuffle."};
    case FixKind::SplitNulls:
        return splitNulls(request);
    case FixKind::Salt:
        return salt(request);
    case FixKind::Rebalance:
        return isJoin(request) && namesJoinKeys(request) ? joinWithoutRepartition(request) : rebalance(request);
    case FixKind::SplitInput:
        return withResize({.title = "Split the large input",
                           .advice = "One task read far more input than the others" + named(request)
                               + ". Store it as smaller files, or in a form that Spark can split: not gzip, and with "
                                 "smaller Parquet row groups. For JDBC, partition by an even column. Until then, a "
                                 "repartition after the read spreads the work that follows it."},
                          request, "repartition");
    case FixKind::DedupeKeys:
        return namesJoinKeys(request) ? dedupeJoinKeys(request)
                                      : Fix{.title = "Remove the duplicate keys before the join",
                                            .advice = "A key that repeats on both sides gives a row for every pair.",
                                            .changesResult = true};
    case FixKind::InspectRows:
        return inspectRows(request);
    case FixKind::Speculate:
        return {.title = "Turn on speculation",
                .advice = "Spark then starts a copy of a slow task on another host, and takes the first to finish. "
                          "Tasks with side effects must be safe to run twice. Have the slow machine"
                    + named(request) + " looked at, too."};
    case FixKind::AddMemory:
        return {.title = "Give each task more memory",
                .advice = "Raise the executors' memory" + named(request)
                    + ", or give each executor fewer cores, so that fewer tasks share it."};
    case FixKind::MorePartitions:
        return morePartitions(request);
    case FixKind::FewerPartitions:
        return withResize({.title = partitionsTitle(request, "fewer"),
                           .advice = "Starting these tasks is a large part of their cost. Fewer, larger ones do the "
                                     "same sooner."},
                          request, "coalesce");
    case FixKind::FixFailure:
        return {.title = "Fix what makes the tasks fail",
                .advice = "Start with the first failure" + named(request)
                    + ": later ones often follow from it. One that always hits the same partition points to its "
                      "data; one that moves points to a machine or a service."};
    case FixKind::SemiJoin:
        return semiJoinInPlaceOfList(request);
    }
    return {};
}

} // namespace

const char* fixName(FixKind kind)
{
    static constexpr std::array names{"enable-aqe", "tune-aqe",        "broadcast",        "split-nulls",  "salt",
                                      "rebalance",  "split-input",     "dedupe-keys",      "inspect-rows", "speculate",
                                      "add-memory", "more-partitions", "fewer-partitions", "fix-failure",  "semi-join"};
    static_assert(names.size() == static_cast<std::size_t>(FixKind::SemiJoin) + 1);
    return names[static_cast<std::size_t>(kind)];
}

Fix writeFix(const FixRequest& request)
{
    Fix fix = writeWithoutSettings(request);
    fix.kind = request.kind;
    if (!request.joinCondition.isEmpty() && !fix.sql.isEmpty())
        fix.advice += " Check the join condition against yours: a plan does not print it exactly.";
    prependSettings(request.settings, fix);
    if (const HotKey key(request); !key.input().keys.isEmpty())
        fix.confirmQuery = confirmQuery(key.input());
    return fix;
}

} // namespace skewscope
