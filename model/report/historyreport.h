#pragma once

#include "model/compare/history/history.h"
#include "model/redaction/redactor.h"
#include "model/report/document.h"

#include <functional>

namespace skewscope {

class JsonWriter;

/// A history in words, the same for the window and for every format. All text from a source passes through here, so
/// with a redactor none of it shows.
class HistoryWords {
public:
    explicit HistoryWords(std::optional<Redactor> redactor = {});

    QString nameOf(const JobHistory& job) const;
    /// The application's id, or the file's name where the log does not tell it.
    QString idOf(const RunSummary& run) const;
    /// Why the log cannot be read, or what is damaged; may be empty.
    QString problemOf(const RunSummary& run) const;
    /// The finding's headline, or only its cause where that is redacted. Empty for null.
    doc::Text findingOf(const RunSummary::TopFinding* finding) const;
    /// "Slower since 2027-01-05: 20 s instead of 14 s (+43%). pages grew past the broadcast limit, and …"
    QString summaryOf(const JobHistory& job, const Slowdown& slowdown) const;
    /// For a job with no lasting slowdown.
    static QString summaryWithoutSlowdown(const JobHistory& job);
    /// Empty unless the last run failed.
    static QString latestFailuresOf(const JobHistory& job);
    /// What stands out about one of the job's runs; may be empty.
    doc::Text remarkOn(const JobHistory& job, std::size_t run) const;

    static doc::Text statusOf(const RunSummary& run);
    static doc::Text trendOf(const JobHistory& job);
    static QString reasonLabel(const Differences& found);
    /// With the time of day where the job runs more than once a day.
    static QString dateOf(const JobHistory& job, std::size_t run);
    static QString inputOf(const JobHistory& job, const RunSummary& run);

    bool isRedacted() const { return m_redactor.has_value(); }

private:
    QString tableName(const QString& name) const;
    QString stageName(const QString& title) const;
    QString reasonInWords(const Differences& found, SlowdownReason reason) const;
    QString dataInWords(const Differences& found) const;
    QString planInWords(const Differences& found) const;
    QString settingsInWords(const Differences& found) const;

    std::optional<Redactor> m_redactor;
};

/// Gives a job's chart as SVG.
using JobChartDrawer = std::function<QByteArray(const JobHistory&)>;

/// Without a drawer it has no pictures.
doc::Document historyReport(const History& history, const HistoryWords& words, const JobChartDrawer& drawChart = {});

/// docs/history.md lists the fields.
void writeReport(JsonWriter& json, const History& history, const HistoryWords& words);

} // namespace skewscope
