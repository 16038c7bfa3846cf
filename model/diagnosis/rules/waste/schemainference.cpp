#include "model/analysis/warmup.h"
#include "model/core/names.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/fixes/sqltext.h"
#include "model/diagnosis/rules/waste/needlesswork.h"

#include <QRegularExpression>

#include <cmath>

namespace skewscope {
namespace {

constexpr Cause schemaInferenceCause{.name = "schema-inference", .label = "schema inference", .endsRepeats = true};
constexpr std::size_t mostStagesAhead = 200;
constexpr double sameBytesTolerance = 0.02;

/// "csv", "json" or "xml" where the text is that word, or names such a scan; else nothing.
std::string_view inferredFormatIn(std::string_view text)
{
    for (const std::string_view format : {"csv", "json", "xml"}) {
        if (text == format || (contains(text, "Scan ") && text.substr(text.find(' ') + 1).starts_with(format)))
            return format;
    }
    return {};
}

std::string_view actionOf(const Application& application, const Stage& stage)
{
    const std::string_view name = application.text.view(stage.name);
    return name.substr(0, name.find(" at "));
}

/// A reader's own job: it has no plan, reads input, and hands only a result to the driver.
bool mayInferSchema(const Application& application, const StageAnalysis& facts)
{
    const Stage& stage = *facts.stage;
    if (facts.plan.plan || stage.totals[Metric::InputBytes] <= 0 || stage.totals[Metric::ShuffleWriteBytes] > 0
        || stage.totals[Metric::OutputBytes] > 0 || stage.totals[Metric::OutputRecords] > 0)
        return false;
    const std::string_view action = actionOf(application, stage);
    const bool mayOpenTable = action == "load" || action == "sql" || action == "table" || action == "createTable"
        || action.starts_with("Spark Connect");
    const RddInfo* first = firstRddOf(stage);
    const bool readsText = first && (contains(application.text.view(first->scope), "Scan text") || action == "load");
    return (!inferredFormatIn(action).empty() || (mayOpenTable && readsText)) && isWholeBatchStage(application, facts);
}

/// A stage that reads text with a schema.
struct TextReading {
    const StageAnalysis* stage = nullptr;
    int scan = unknown;
    std::string_view format; ///< empty where the stage does not tell
};

TextReading textReadingOf(const Application& application, const StageAnalysis& facts)
{
    for (const int node : facts.plan.nodes) {
        if (const auto format = inferredFormatIn(application.text.view(facts.plan.plan->nodes[node].name));
            !format.empty())
            return {&facts, node, format};
    }
    const RddInfo* first = firstRddOf(*facts.stage);
    return {&facts, unknown, first ? inferredFormatIn(application.text.view(first->scope)) : ""};
}

/// A stage can scan several inputs, as for a union.
std::optional<TextReading> scanOfSize(const Application& application, const StageAnalysis& facts, std::int64_t bytes)
{
    for (const int node : facts.plan.nodes) {
        const auto format = inferredFormatIn(application.text.view(facts.plan.plan->nodes[node].name));
        if (!format.empty()
            && std::abs(ratioOf(nodeMetricOf(application, facts, node, {"size of files read"}), bytes) - 1)
                <= sameBytesTolerance)
            return TextReading{&facts, node, format};
    }
    return std::nullopt;
}

/// The stage that reads as many bytes again. Failing that, the first that reads a part of them in the same format.
std::optional<TextReading> laterReadingOf(const Analysis& analysis, std::size_t position)
{
    const Application& application = *analysis.application;
    const Stage& inference = *analysis.stages[position]->stage;
    const std::string_view format = inferredFormatIn(actionOf(application, inference));
    std::optional<TextReading> partial;
    bool passedOtherInference = false;
    for (std::size_t later = position + 1; later < std::min(analysis.stages.size(), position + mostStagesAhead);
         ++later) {
        const StageAnalysis& facts = *analysis.stages[later];
        if (facts.stage->totals[Metric::InputBytes] <= 0)
            continue;
        if (mayInferSchema(application, facts)) {
            passedOtherInference = true;
            continue;
        }
        if (const std::optional<TextReading> scan =
                scanOfSize(application, facts, inference.totals[Metric::InputBytes]))
            return scan;
        const TextReading reading = textReadingOf(application, facts);
        const bool hasFormat = !reading.format.empty() && (format.empty() || format == reading.format);
        const double share = ratioOf(facts.stage->totals[Metric::InputBytes], inference.totals[Metric::InputBytes]);
        if (std::abs(share - 1) <= sameBytesTolerance && (hasFormat || (!format.empty() && reading.format.empty())))
            return TextReading{reading.stage, reading.scan, hasFormat ? reading.format : format};
        if (hasFormat && share < 1 && !partial && !passedOtherInference)
            partial = reading;
    }
    return partial;
}

/// The first text that a run parses warms up its JVMs, and without the inference the next stage would pay for that.
/// A single wave has no later tasks to measure it by.
double hiddenWarmUpMs(const StageAnalysis& facts)
{
    const Stage& stage = *facts.stage;
    if (stage.numTasks >= 2 * facts.capacity.count)
        return 0;
    return static_cast<double>(
        assumedWarmUpMs(stage.totals[Metric::RunTime], std::min(stage.numTasks, facts.capacity.count)));
}

struct Column {
    QString name;
    QString type;
};

/// From "struct<id:bigint,tags:array<string>>". False where a name or a type cannot be told for certain.
bool addColumns(std::string_view schema, QList<Column>& columns)
{
    static const QRegularExpression plainType(R"(\A[\w<>:,()]+\z)");
    constexpr std::string_view opening = "struct<";
    if (!schema.starts_with(opening) || !schema.ends_with('>'))
        return false;
    int depth = 0;
    for (std::size_t start = opening.size(), at = start; at < schema.size() && start + 1 < schema.size(); ++at) {
        depth += static_cast<int>(contains("<(", schema.substr(at, 1)))
            - static_cast<int>(contains(">)", schema.substr(at, 1)));
        if (depth > 0 || (depth == 0 && schema[at] != ','))
            continue;
        const QString field = toQString(schema.substr(start, at - start));
        const Column column{field.section(u':', 0, 0), field.section(u':', 1)};
        if (!plainType.match(column.type).hasMatch())
            return false;
        const auto known = std::ranges::find(columns, column.name, &Column::name);
        if (known == columns.end())
            columns += column;
        else if (known->type != column.type) // each query prunes a struct to the fields that it needs
            return false;
        start = at + 1;
    }
    return true;
}

struct SchemaInferenceEvidence : Evidence {
    TextReading later;

    QString formatName() const { return toQString(later.format).toUpper(); }
    QString table(const Application& application) const { return inputNameOf(application, *later.stage, later.scan); }
    std::string_view location(const Application& application) const
    {
        return isKnown(later.scan) ? locationOf(PlanReader(*later.stage->plan.plan, application.text), later.scan) : "";
    }

    /// Those that any query read from the same place. None where the log does not tell them all.
    QList<Column> usedColumns(const Application& application) const
    {
        QList<Column> columns;
        const TextId place = isKnown(later.scan) ? later.stage->plan.plan->nodes[later.scan].location : TextId::None;
        TextId lastSchema = TextId::None;
        for (const auto& query : application.queries) {
            for (const PlanNode& node : query->plan.nodes) {
                if (place != TextId::None && node.location == place
                    && !inferredFormatIn(application.text.view(node.name)).empty()
                    && std::exchange(lastSchema, node.readSchema) != node.readSchema
                    && !addColumns(application.text.view(node.readSchema), columns))
                    return {};
            }
        }
        return columns;
    }

    QString headline(const FindingContext& context) const override
    {
        const QString name = table(context.application);
        return withCapital(context.stageName()) + " read "
            + formatBytes(context.stage->stage->totals[Metric::InputBytes]) + " of " + formatName()
            + (name.isEmpty() ? "" : " from " + name) + " only to work out its schema.";
    }

    /// A CSV schema goes by position, so one with only some of the columns would mix them up. Casts go by name.
    Fix withReader(Fix fix, const Application& application, const QList<Column>& columns, const QString& ddl) const
    {
        const QString path = onlyPathOf(location(application));
        const QString format = toQString(later.format);
        const bool isCsv = later.format == "csv";
        QStringList casts;
        for (const Column& column : columns)
            casts += "CAST(" + sql::name(column.name) + " AS " + column.type + ") AS " + sql::name(column.name);

        Snippet snippet("read_rows");
        Step step{snippet.addParameter("reader", {}, ParameterType::Reader)};
        if (path.isEmpty())
            snippet.addParameter("path", {}, ParameterType::String);
        step.calls = {isCsv ? MethodCall{"option", Argument::strings({"inferSchema", "false"})}
                            : MethodCall{"schema", {Argument::string(ddl)}},
                      {format, {path.isEmpty() ? Argument::code("path") : Argument::string(path)}}};
        if (isCsv)
            step.calls += MethodCall{"selectExpr", Argument::strings(casts)};
        snippet.finish(step, fix);
        fix.advice += " Pass spark.read, with the options that it has now.";

        const QString name = table(application).isEmpty() ? "input" : table(application);
        const bool hasHeader = !columns.front().name.startsWith(u"_c");
        const QString view = "CREATE OR REPLACE TEMPORARY VIEW\n  ";
        const QString source = "\nUSING " + format + " OPTIONS (\n  path " + sql::quoted(path);
        if (path.isEmpty())
            fix.sql.clear();
        else if (isCsv)
            fix.sql = view + sql::name(name + "_text") + source + (hasHeader ? ",\n  header 'true');\n" : ");\n") + view
                + sql::name(name) + " AS SELECT\n  " + casts.join(",\n  ") + "\nFROM " + sql::name(name + "_text");
        else
            fix.sql = view + sql::name(name) + " (\n  " + QString(ddl).replace(", ", ",\n  ") + ')' + source + ')';
        return fix;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const Application& application = context.application;
        const Stage& stage = *context.stage->stage;
        const Stage& reader = *later.stage->stage;
        explanation.steps = {{.question = "What did the stage do?",
                              .answer = "It inferred a schema",
                              .evidence = "The " + formatName() + " reader" + atPlaceOf(application, stage)
                                  + " was given no schema, so it read "
                                  + volumeText({stage.totals[Metric::InputBytes], stage.totals[Metric::InputRecords]})
                                  + " to find the columns and their types."},
                             {.question = "Was that input read again?",
                              .answer = "Yes, in stage " + formatStageKey(reader.key),
                              .evidence = "That stage read " + formatBytes(reader.totals[Metric::InputBytes])
                                  + " for the rows themselves."}};

        const Fix fix{.name = "give-schema",
                      .title = "Give the reader a schema",
                      .advice = "With a schema, Spark reads the input only once."};
        const QList<Column> columns = usedColumns(application);
        if (columns.isEmpty()) {
            explanation.fixes = {fix};
            explanation.fixes.front().advice +=
                " The log does not show the columns. Print df.schema once, and pass it to "
                "the reader's schema() from then on.";
            return;
        }
        QStringList fields;
        for (const Column& column : columns)
            fields += sql::name(column.name) + ' ' + column.type;
        explanation.fixes = {withReader(fix, application, columns, fields.join(", "))};
        explanation.notes += "The log lists only the columns that the queries used: " + shortList(fields, 12)
            + ". Add any others that the job needs.";
        if (later.format == "csv")
            explanation.notes +=
                "A CSV schema must list every column in order, so this code casts the used ones by name. "
                "Dates in a format of their own need to_date or to_timestamp instead.";
    }
};

} // namespace

void findSchemaInference(const Analysis& analysis, std::vector<Finding>& candidates)
{
    bool isFirst = true;
    for (std::size_t position = 0; position < analysis.stages.size(); ++position) {
        const StageAnalysis& facts = *analysis.stages[position];
        if (!mayInferSchema(*analysis.application, facts))
            continue;
        const std::optional<TextReading> later = laterReadingOf(analysis, position);
        if (!later)
            continue;
        auto evidence = std::make_shared<SchemaInferenceEvidence>();
        evidence->later = *later;
        Change change;
        removeTaskMs(change, analysis, facts,
                     steadyMsOf(analysis, facts) - (std::exchange(isFirst, false) ? hiddenWarmUpMs(facts) : 0));
        Finding finding = spreadFinding(analysis, facts,
                                        {.cause = schemaInferenceCause,
                                         .repeatKey = static_cast<std::uint64_t>(facts.stage->name),
                                         .evidence = evidence},
                                        std::move(change));
        finding.claims = {finding.stage};
        candidates.push_back(std::move(finding));
    }
}

} // namespace skewscope
