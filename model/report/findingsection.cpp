#include "model/report/findingsection.h"

#include "model/analysis/volume.h"
#include "model/diagnosis/profile.h"
#include "model/diagnosis/summarytable.h"
#include "model/text/format.h"

namespace skewscope {

void addExplanation(doc::Document& document, const Explanation& explanation)
{
    if (!explanation.steps.empty())
        document.add(doc::Questions{explanation.steps, explanation.stage});
    doc::Fixes fixes{explanation.fixes, explanation.win, explanation.severity > Severity::Info};
    if (!fixes.fixes.empty())
        document.add(std::move(fixes));
    else if (!explanation.win.isEmpty())
        document.add(doc::Paragraph{{explanation.win}});

    doc::Chain chain{"What the skew led to"};
    for (const Rung& rung : explanation.escalation)
        chain.links.push_back({rung.label, rung.reached ? doc::Mood::Hot : doc::Mood::Muted});
    if (!chain.links.empty())
        document.add(std::move(chain));
    if (!explanation.notes.empty())
        document.add(doc::Bullets{explanation.notes, "Good to know"});
}

void addFindingList(doc::Document& document, const QString& label, const Profile& profile, std::size_t mostListed,
                    const std::function<bool(const Finding&)>& isWanted)
{
    doc::Findings list{label};
    std::size_t count = 0;
    for (std::size_t position = 0; position < profile.findings.size(); ++position) {
        const Finding& finding = profile.findings[position];
        if (!isWanted(finding) || ++count > mostListed)
            continue;
        const Explanation explanation = explainFinding(profile, finding);
        const QString win = formatWin(finding.recoverableMs, finding.isUpperBound);
        list.items.push_back({finding, position, explanation.headline,
                              explanation.fixes.empty() ? QString() : explanation.fixes.front().title,
                              finding.recoverableMs > 0 ? win : QString()});
    }
    if (count > mostListed)
        list.footnote = "And " + formatCount(static_cast<std::int64_t>(count - mostListed)) + " more.";
    if (count > 0)
        document.add(std::move(list));
}

static QString percentileFootnote(const StageProfile& stage)
{
    return summaryMissesStraggler(stage)
        ? "These figures count successful tasks only, and a straggler is not among them."
        : "";
}

doc::Table percentileTable(const Profile& profile, const StageProfile& stage)
{
    constexpr std::size_t metricsShown = 8;
    constexpr std::array moods{doc::Mood::Neutral, doc::Mood::Notice, doc::Mood::Hot};
    doc::Table table;
    for (const QString& title : summaryHeader(stage.summary))
        table.columns.push_back({title, table.columns.empty() ? doc::Table::Kind::Text : doc::Table::Kind::Number});
    for (const SummaryLine& line : summaryLines(profile, stage)) {
        const doc::Mood mood = moods.at(static_cast<std::size_t>(line.emphasis));
        if (line.isEmpty || table.rows.size() == metricsShown)
            continue;
        auto& row = table.rows.emplace_back();
        for (const QString& cell : line.cells)
            row.push_back({cell, row.size() >= summaryMaxColumn ? mood : doc::Mood::Neutral});
    }
    table.footnote = percentileFootnote(stage);
    return table;
}

doc::Table briefPercentileTable(const StageProfile& stage)
{
    constexpr std::array shown{Metric::WallTime,     Metric::GcTime,           Metric::InputBytes,
                               Metric::InputRecords, Metric::ShuffleReadBytes, Metric::ShuffleReadRecords,
                               Metric::DiskSpilled};
    doc::Table table{
        {{"Stage " + formatStageKey(stage.stage->key) + ", " + formatCounted(stage.summary.successfulTasks, "task")}}};
    for (const char* title : {"Min", "25%", "Median", "75%", "Max", "÷ median"})
        table.columns.push_back({title, doc::Table::Kind::Number});
    for (const Metric metric : shown) {
        const Percentiles& values = stage.summary.metrics[metric];
        if (values.max <= 0)
            continue;
        auto& row = table.rows.emplace_back(1, doc::Text{metricInfo(metric).label});
        for (const std::int64_t value : {values.min, values.p25, values.median, values.p75, values.max})
            row.push_back({formatValue(value, metricInfo(metric).unit)});
        row.push_back({values.median > 0 ? formatRatio(ratioOf(values.max, values.median)) : "–"});
    }
    table.footnote = percentileFootnote(stage);
    return table;
}

} // namespace skewscope
