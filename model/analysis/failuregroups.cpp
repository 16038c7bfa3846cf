#include "model/analysis/failuregroups.h"

#include "model/core/application.h"
#include "model/core/textpool.h"
#include "model/text/ascii.h"
#include "model/text/words.h"

#include <map>
#include <utility>

namespace skewscope {
namespace {

/// Ids, sizes and addresses differ between failures that are the same. So do the values that a message quotes.
void appendWithoutParticulars(std::string& pattern, std::string_view line)
{
    bool isQuoted = false;
    while (!line.empty()) {
        const std::string_view word =
            line.substr(0, std::max<std::size_t>(1, ascii::countWhile(line, ascii::isLetterOrDigit)));
        line.remove_prefix(word.size());
        if (word == "'" || word == "\"")
            isQuoted = !isQuoted;
        else if (!isQuoted && std::ranges::none_of(word, ascii::isDigit))
            pattern += word;
    }
}

/// The first line. Python puts the exception below the indented frames of its traceback, and the JVM's own frames may
/// follow.
std::string_view mainLineOf(std::string_view message)
{
    const bool isPython = message.find("Traceback (most recent call last)") != std::string_view::npos;
    std::string_view main;
    std::string_view previous;
    while (!message.empty() && (isPython || main.empty())) {
        const std::string_view line = message.substr(0, message.find('\n'));
        message.remove_prefix(std::min(line.size() + 1, message.size()));
        if (line.empty())
            continue;
        if (main.empty() || (previous.starts_with("  ") && line.front() != ' ' && line.front() != '\t'))
            main = line;
        previous = line;
    }
    return main;
}

constexpr qsizetype longestSummary = 300;

} // namespace

bool FailureGroup::isFailure() const
{
    return first.kind != FailureKind::Killed && first.kind != FailureKind::CommitDenied
        && first.kind != FailureKind::Resubmitted;
}

std::vector<FailureGroup> groupFailures(const Stage& stage, const TextPool& text)
{
    std::vector<FailureGroup> groups;
    std::map<std::tuple<FailureKind, TextId, std::string>, std::size_t> groupOfKey;
    std::tuple<FailureKind, TextId, std::string> key;
    TextId patternOf = TextId::None;
    for (const TaskFailure& failure : stage.failures) {
        auto& [kind, className, pattern] = key;
        kind = failure.kind;
        className = failure.className;
        if (std::exchange(patternOf, failure.message) != failure.message) {
            pattern.clear();
            appendWithoutParticulars(pattern, mainLineOf(text.view(failure.message)).substr(0, longestSummary));
        }
        const auto [group, isNew] = groupOfKey.try_emplace(key, groups.size());
        if (isNew)
            groups.push_back({failure, {}});
        groups[group->second].rows.push_back(failure.row);
    }
    for (FailureGroup& group : groups)
        std::ranges::sort(group.rows);
    std::ranges::stable_sort(groups, std::greater(),
                             [](const FailureGroup& group) { return std::pair(group.isFailure(), group.rows.size()); });
    return groups;
}

QString failureTitle(const TaskFailure& failure, const TextPool& text)
{
    if (failure.kind == FailureKind::Exception && failure.className != TextId::None)
        return text[failure.className].section(u'.', -1);
    constexpr std::array titles{"Exception",     "Fetch failed", "Executor lost", "Killed",
                                "Commit denied", "Result lost",  "Output lost",   "Unknown reason"};
    return titles[static_cast<std::size_t>(failure.kind)];
}

QString failureSummary(const TaskFailure& failure, const TextPool& text)
{
    return shortened(QString::fromUtf8(QByteArrayView(mainLineOf(text.view(failure.message)))).trimmed(),
                     longestSummary);
}

bool isCancellation(std::string_view failureReason)
{
    const std::string_view firstLine = failureReason.substr(0, failureReason.find('\n'));
    return !contains(firstLine, "stage failure") && (contains(firstLine, "cancel") || contains(firstLine, "Cancel"));
}

bool wasCancelled(const Application& application, const Query& query)
{
    // A stream is stopped by interrupting its thread.
    const std::string_view error = application.text.view(query.error);
    return isCancellation(error) || (isKnown(query.streamingBatchId) && contains(error, "Interrupt"));
}

bool wasCancelled(const Application& application, const Stage& stage)
{
    return isCancellation(application.text.view(stage.failureReason));
}

} // namespace skewscope
