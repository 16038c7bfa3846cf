#include "model/analysis/repeats/stagework.h"
#include "model/diagnosis/fixes/operatorfixes.h"
#include "model/diagnosis/rules/operators/costlystage.h"
#include "model/plan/condition.h"
#include "model/plan/fingerprint.h"
#include "model/plan/lineage.h"
#include "model/plan/spelling.h"

namespace skewscope {
namespace {

constexpr Cause unprunedScanCause{"unpruned-scan", "unpruned scan"};
constexpr double mostKeptByFilter = 0.1;
constexpr double mostFilterRowNs = 1000; ///< as for formatting a timestamp

/// Whether a test on the function's result can usually be written as one on its argument. That is not so for a hash,
/// a remainder or a search, and a scan cannot skip anything by those.
bool canBeUndone(std::string_view function)
{
    static const QStringList functions =
        QStringLiteral("add_months ansi_cast cast ceil coalesce concat concat_ws date_add date_format date_sub "
                       "date_trunc datediff day dayofmonth decimal floor from_unixtime from_utc_timestamp gettimestamp "
                       "initcap lower lpad ltrim month months_between quarter round rtrim substr substring "
                       "timestamp_micros timestamp_millis timestamp_seconds to_date to_timestamp to_unix_timestamp "
                       "to_utc_timestamp trim trunc unix_timestamp upper weekofyear year")
            .split(u' ');
    const QString name = toQString(function.substr(function.starts_with("gpu") ? 3 : 0));
    return functions.contains(name, Qt::CaseInsensitive) || name.startsWith(u"UDF");
}

bool isNondeterministic(std::string_view function)
{
    constexpr std::string_view functions[]{"input_file_name", "monotonically_increasing_id", "rand",
                                           "randn",           "SPARK_PARTITION_ID",          "uuid"};
    return std::ranges::count(functions, function) > 0;
}

/// Where in the table the rows lie that pass a filter.
enum class Spread : std::uint8_t { Unknown, InFewTasks, Everywhere };

/// A filter, and the scan whose rows reach it one for one.
struct FilteredScan {
    int filter = unknown;
    int scan = unknown;
    int python = unknown; ///< a UDF between the two
    bool isBehindRandomColumn = false;
    Spread spread = Spread::Unknown;
};

FilteredScan scanBelow(const PlanReader& plan, int filter)
{
    FilteredScan found{.filter = filter};
    int node = plan.inputOf(filter);
    for (; isKnown(node); node = plan.inputOf(node)) {
        const OperatorKind kind = plan.kind(node);
        if (kind == OperatorKind::Python && contains(plan.name(node), "EvalPython"))
            found.python = node;
        else if (kind == OperatorKind::Project)
            found.isBehindRandomColumn |= std::ranges::any_of(functionsOf(plan.description(node)), isNondeterministic);
        else if (kind != OperatorKind::Wrapper && kind != OperatorKind::Filter)
            break;
    }
    if (isKnown(node) && plan.kind(node) == OperatorKind::Scan)
        found.scan = node;
    return found;
}

/// What a source can do with a filter on a bare column.
enum class FilterSupport : std::uint8_t { NoFilters, Folders, Statistics, Database };

FilterSupport filterSupportOf(const PlanReader& plan, int scan)
{
    const std::string_view text = plan.description(scan);
    if (contains(text, "JDBC"))
        return FilterSupport::Database;
    const QString format = plan.text()[plan[scan].format] + u' ' + toQString(plan.name(scan));
    if (isIcebergScan(plan, scan) || format.contains(u"parquet", Qt::CaseInsensitive) || contains(text, "Format: ORC")
        || contains(text, "FileScan orc") || contains(text, "ParquetScan") || contains(text, "OrcScan"))
        return FilterSupport::Statistics;
    return contains(text, "Location: ") || contains(text, "HiveTableRelation") ? FilterSupport::Folders
                                                                               : FilterSupport::NoFilters;
}

/// The partition columns whose values no filter lists, so that the scan could skip more. A file scan lists them after
/// those of its ReadSchema.
Expressions unfilteredPartitionColumns(const PlanReader& plan, int scan)
{
    const std::string_view text = plan.description(scan);
    Expressions columns = splitList(enclosedBy(text, "Partition Cols: ["));
    std::string_view filters = text.substr(std::min(text.rfind("], ["), text.size())); // Hive's come last
    if (const std::string_view schema = plan.text().view(plan[scan].readSchema); schema.ends_with('>')) {
        columns = splitList(enclosedBy(text, "["));
        std::erase_if(columns, [&](std::string_view column) {
            const std::string field = std::string(column.substr(0, column.find('#'))) + ':';
            return !isAttribute(column) || contains(schema, '<' + field) || contains(schema, ',' + field)
                || contains(schema, "more fields");
        });
        filters = plan.text().view(plan[scan].partitionFilters);
    }
    std::erase_if(columns, [&](std::string_view column) {
        return contains(filters, std::string(column) + " = ") || contains(filters, std::string(column) + " IN");
    });
    return columns;
}

Spread spreadOf(const PlanReader& plan, int filter, const Stage& stage)
{
    constexpr int fewestTasks = 8;
    constexpr int fewestRowsForATask = 10; // fewer would be in few tasks by chance
    std::int64_t seen = 0;
    std::int64_t withRows = 0;
    for (const TaskSample& sample : stage.samples) {
        seen += stage.tasks.value(Metric::InputRecords, sample.row) > 0;
        withRows += plan.metric(filter, "number of output rows", sample.accumulables).value_or(0) > 0;
    }
    // An aggregate of everything writes one row, even where it got none.
    for (Row row = 0; stage.samples.empty() && row < stage.tasks.size(); ++row) {
        seen += stage.tasks.value(Metric::InputRecords, row) > 0;
        withRows += stage.tasks.value(Metric::ShuffleWriteRecords, row) > 1
            || stage.tasks.value(Metric::OutputRecords, row) > 0;
    }
    const std::int64_t rows = plan.metric(filter, "number of output rows", stage.accumulables).value_or(0);
    if (seen < fewestTasks || (withRows == 0 && stage.samples.empty()))
        return Spread::Unknown;
    if (ratioOf(withRows, seen) > 0.9)
        return Spread::Everywhere;
    return ratioOf(withRows, seen) < 0.3 && ratioOf(rows, stage.numTasks) >= fewestRowsForATask ? Spread::InFewTasks
                                                                                                : Spread::Unknown;
}

/// The parts of a filter that the scan was not told of.
struct HiddenTests {
    enum class Reason : std::uint8_t { Function, Udf, Lambda, Nondeterministic };

    Reason reason = Reason::Function;
    Expressions tests;
    Expressions columns;
    bool hasOtherTests = false;  ///< they drop some of the rows too
    bool othersMayBeAll = false; ///< one of those is the kind that keeps few rows

    void add(Reason why, std::string_view test, const Expressions& read)
    {
        reason = why;
        tests.push_back(test);
        std::ranges::copy(read, std::back_inserter(columns));
    }
};

HiddenTests hiddenTestsOf(const PlanReader& plan, const FilteredScan& found, const Expressions& partitionColumns)
{
    using Reason = HiddenTests::Reason;
    HiddenTests hidden;
    for (const std::string_view test : conjunctsOf(filterCondition(plan, found.filter))) {
        if (test.starts_with("isnotnull(") || test.starts_with("gpuisnotnull("))
            continue;
        Expressions read = attributesOf(test);
        if (read.empty() && test.ends_with("apply")) {
            hidden.add(Reason::Lambda, test, read);
            continue;
        }
        // Any other Python UDF is that rule's, whose fix comes first.
        if (isKnown(found.python)) {
            const std::string_view calls = enclosedBy(plan.description(found.python), "[");
            read = attributesOf(calls);
            if (keysWithin(read, partitionColumns))
                hidden.add(Reason::Udf, calls, read);
            continue;
        }
        Predicate predicate = splitPredicate(disjunctsOf(test).front());
        if (!contains(predicate.left, "#"))
            predicate = predicate.mirrored();
        const Expressions functions = functionsOf(predicate.left);
        const bool comparesWithValue = read.size() == 1 && !predicate.sign.empty() && !contains(predicate.right, "#")
            && contains(plan.description(found.scan), read.front());
        // Whatever the function is, rows that lie in a few folders could have been picked by the folder.
        const bool followsFolders = found.spread == Spread::InFewTasks && !partitionColumns.empty();
        const bool isWrapped = contains(predicate.left, "(")
            && (followsFolders || (!contains(predicate.left, " % ") && std::ranges::all_of(functions, canBeUndone)));
        if (comparesWithValue && isWrapped) {
            hidden.add(Reason::Function, test, read);
        } else if (comparesWithValue && found.isBehindRandomColumn && isAttribute(predicate.left)) {
            hidden.add(Reason::Nondeterministic, test, read);
        } else {
            hidden.hasOtherTests = true;
            hidden.othersMayBeAll |= !predicate.isInequality() && !test.starts_with("NOT ");
        }
    }
    return hidden;
}

bool testsTime(const PlanReader& plan, int filter, const HiddenTests& hidden)
{
    const auto isTime = [&](std::string_view column) {
        const KeyType::Kind kind = keyType(plan, filter, column).kind;
        return kind == KeyType::Kind::Date || kind == KeyType::Kind::Timestamp;
    };
    const auto makesTime = [](std::string_view test) {
        return std::ranges::any_of(std::array{" as date)", " as timestamp)", "timestamp(", "from_unixtime("},
                                   [&](const char* part) { return contains(test, part); });
    };
    return std::ranges::any_of(hidden.columns, isTime) || std::ranges::any_of(hidden.tests, makesTime);
}

struct UnprunedScanEvidence : Evidence {
    FilteredScan found;
    std::int64_t rowsRead = 0;
    std::int64_t rowsKept = 0;
    std::int64_t bytes = unknown;
    std::int64_t files = unknown;
    bool isScattered = false;
    bool suitsFolders = false; ///< the rows that pass probably lie in a few partitions of the table

    HiddenTests hiddenTests(const PlanReader& plan) const
    {
        return hiddenTestsOf(plan, found, unfilteredPartitionColumns(plan, found.scan));
    }

    QString headline(const FindingContext& context) const override
    {
        const QString columns = shortList(columnsOf(hiddenTests(*context.plan).columns));
        return "The scan of " + sourceName(*context.plan, found.scan, "a table") + " read " + countInWords(rowsRead)
            + " rows, and the filter" + (columns.isEmpty() ? "" : " on " + columns) + " then kept "
            + keptInWords(rowsKept, rowsRead) + '.';
    }

    static QString reasonText(const HiddenTests& hidden)
    {
        constexpr qsizetype longestQuote = 160;
        const QString test = shortened(sql::asWritten(hidden.tests.front()), longestQuote);
        const QString columns = shortList(columnsOf(hidden.columns));
        switch (hidden.reason) {
        case HiddenTests::Reason::Function:
            return "A scan can only skip data by a bare column, and this test wraps " + columns + ": " + test + '.';
        case HiddenTests::Reason::Udf:
            return "The Python UDF in " + test + " hides the partition column from Spark.";
        case HiddenTests::Reason::Lambda:
            return "The filter is a Scala or Java function, and Spark cannot see what it tests.";
        case HiddenTests::Reason::Nondeterministic:
            break;
        }
        return "Spark does not move the test " + test
            + " past a column that is not deterministic, such as rand() or monotonically_increasing_id().";
    }

    Fix fixFor(const PlanReader& plan, const HiddenTests& hidden) const
    {
        const FilterSupport source = filterSupportOf(plan, found.scan);
        const QString table = sourceName(plan, found.scan, "the table");
        const QString columns = shortList(columnsOf(hidden.columns));
        const QStringList partitions = columnsOf(unfilteredPartitionColumns(plan, found.scan));
        Fix fix{.name = "push-filter",
                .title = columns.isEmpty() ? "Filter by a column expression" : "Filter on the bare column " + columns};
        QStringList advice;
        if (hidden.reason == HiddenTests::Reason::Function && suitsFolders) {
            fix.title = "Filter on the partition column " + partitions.front();
            advice += withCapital(table) + " is partitioned by " + listInWords(partitions) + ". If that follows from "
                + columns + ", add a filter on " + partitions.front() + ". Spark then does not open the other folders.";
        }
        if (hidden.reason == HiddenTests::Reason::Nondeterministic) {
            fix.title = "Filter straight after the read";
            advice += "Filter " + table + " before you add that column. Its values change with the move.";
        } else if (hidden.reason == HiddenTests::Reason::Udf) {
            advice += "Write the UDF's test with built-in functions, or run it on the distinct values of " + columns
                + " and filter by the list of those that pass. Spark then does not open the other folders.";
        } else if (source == FilterSupport::Database) {
            advice += "Compare the bare column with a value, or write the test into the query option. The database "
                      "then sends only the rows that pass.";
        } else if (advice.isEmpty()) {
            advice += "A test that compares a bare column with a value of the same type reaches the scan, which skips "
                      "the parts of the table that cannot hold that value.";
        }
        if (isScattered)
            advice += "Nearly every task found rows that pass, so the scan itself gets shorter only once " + table
                + " is partitioned or sorted by that column.";
        const auto isTimestamp = [&](std::string_view column) {
            return keyType(plan, found.filter, column).kind == KeyType::Kind::Timestamp;
        };
        if (contains(plan.description(found.scan), "FileScan parquet")
            && std::ranges::any_of(hidden.columns, isTimestamp))
            advice += "Parquet cannot skip by a timestamp that was written as INT96, which is Spark's default.";
        fix.advice = sentences(advice);
        const bool canRewrite = hidden.reason == HiddenTests::Reason::Function && source != FilterSupport::Folders;
        return canRewrite ? withBareColumnFilter(fix, plan, found.filter, hidden.tests) : fix;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const HiddenTests hidden = hiddenTests(*context.plan);
        explanation.steps = {
            stageTimeStep(context),
            {.question = "Did the query need the rows that it read?",
             .answer = "No, " + keptInWords(rowsKept, rowsRead),
             .evidence = "The scan read " + volumeText({bytes, rowsRead})
                 + (files > 0 ? " from " + formatCounted(files, "file") : QString()) + ". The filter after it kept "
                 + countInWords(rowsKept) + '.'},
            {.question = "Did the filter reach the scan?",
             .answer = hidden.hasOtherTests ? "Only in part" : "No",
             .evidence =
                 sentences({reasonText(hidden),
                            hidden.hasOtherTests ? "The log does not tell how many rows each test dropped." : ""})}};
        explanation.fixes = {fixFor(*context.plan, hidden)};
    }
};

/// The task time that the scan and the filter take. Only the scan's own timer sets that apart from the work on the rows
/// that are kept.
std::int64_t scanAndFilterMs(const CostlyStage& costly, const FilteredScan& found, const SteadyWork& work)
{
    const Operator& scan = costly.operators()[found.scan];
    const std::int64_t ms =
        scaled(work.totalMs(), std::min(1.0, ratioOf(scan.rowsOut, costly.stage.totals[Metric::InputRecords])));
    const std::int64_t scanMs = scan.metric("scan time");
    return scanMs > 0 && !isKnown(found.python) ? std::min(ms, scanMs + costMs(scan.rowsOut, mostFilterRowNs)) : ms;
}

std::optional<Finding> examineScan(const CostlyStage& costly, const FilteredScan& found)
{
    const PlanReader plan = costly.plan();
    const FilterSupport source = filterSupportOf(plan, found.scan);
    const Expressions partitions = unfilteredPartitionColumns(plan, found.scan);
    const HiddenTests hidden = hiddenTestsOf(plan, found, partitions);
    if (hidden.tests.empty() || source == FilterSupport::NoFilters)
        return std::nullopt;
    const Operator& filter = costly.operators()[found.filter];
    const Operator& scan = costly.operators()[found.scan];
    const double keptShare = ratioOf(filter.rowsOut, filter.rowsIn);
    if (!isKnown(filter.rowsOut) || filter.rowsIn <= 0 || keptShare >= mostKeptByFilter)
        return std::nullopt;

    const bool isScattered = source != FilterSupport::Database && found.spread == Spread::Everywhere;
    const bool canSkipFolders = !partitions.empty() && !isScattered;
    // Beside a test that keeps few rows, a single bound such as year(day) >= 2020 probably drops few.
    const bool isLooseBound =
        hidden.othersMayBeAll && hidden.tests.size() == 1 && splitPredicate(hidden.tests.front()).isInequality();
    const bool suitsFolders = canSkipFolders
        && (found.spread == Spread::InFewTasks || (testsTime(plan, found.filter, hidden) && !isLooseBound)
            || keysWithin(hidden.columns, partitions));
    if (!suitsFolders && (source == FilterSupport::Folders || hidden.othersMayBeAll))
        return std::nullopt;

    auto evidence = std::make_shared<UnprunedScanEvidence>();
    evidence->found = found;
    evidence->rowsRead = scan.rowsOut;
    evidence->rowsKept = filter.rowsOut;
    evidence->bytes = scan.bytes;
    evidence->files = scan.metric("number of files read");
    evidence->isScattered = isScattered;
    evidence->suitsFolders = suitsFolders;
    const SteadyWork work(costly.analysis, costly.facts);
    const std::int64_t savedMs =
        scanAndFilterMs(costly, found, work) - (isScattered ? costly.readingMs(found.filter) : 0);
    return Finding{.cause = unprunedScanCause,
                   .node = found.filter,
                   .change = work.without(scaled(savedMs, 1 - keptShare), suitsFolders ? 1 - keptShare : 0),
                   .isUpperBound = !suitsFolders || hidden.hasOtherTests,
                   .claims = {costly.stage.key},
                   .evidence = evidence};
}

std::optional<Finding> examineScans(const CostlyStage& costly)
{
    for (const int filter : costly.nodesNamed({"Filter"})) {
        FilteredScan found = scanBelow(costly.plan(), filter);
        if (!isKnown(found.scan) || isDeltasOwnWork(*costly.analysis.application, costly.facts))
            continue;
        found.spread = spreadOf(costly.plan(), filter, costly.stage);
        if (std::optional<Finding> finding = examineScan(costly, found))
            return finding;
    }
    return std::nullopt;
}

} // namespace

void findUnprunedScans(const Analysis& analysis, std::vector<Finding>& candidates)
{
    examineCostlyStages(analysis, examineScans, candidates);
}

} // namespace skewscope
