#include "model/core/sorted.h"
#include "model/import/bytes/fileinput.h"
#include "model/import/eventlog/logsearch.h"
#include "model/import/eventlog/rolledname.h"
#include "model/text/format.h"

#include <QFileInfo>

#include <bit>
#include <map>

namespace skewscope {

namespace {

using Files = std::vector<FoundFile>;

QString folderOf(const QString& path)
{
    return path.left(std::max<qsizetype>(path.lastIndexOf('/'), 0));
}

/// Equal for the parts of one log. A restart of Spark on a Databricks cluster starts another log.
QString groupOf(const FoundFile& file)
{
    const std::optional<RolledName> name = parseRolledName(file.part.path);
    return name ? folderOf(file.part.path) + '\n' + name->log + '\n' + file.head.contextId : file.part.path;
}

/// Puts the parts in order, and drops those that a compacted part replaces and second copies, such as x beside x.gz.
void order(Files& files, QStringList& warnings)
{
    const bool hasRolloverNumbers =
        std::ranges::all_of(files, [](const FoundFile& file) { return isKnown(file.head.rolloverNumber); });
    std::int64_t compactedIndex = unknown;
    for (FoundFile& file : files) {
        const RolledName name = *parseRolledName(file.part.path);
        file.part.rollIndex = hasRolloverNumbers ? file.head.rolloverNumber : name.index;
        compactedIndex = std::max(compactedIndex, name.isCompacted ? name.index : unknown);
    }
    std::erase_if(files, [&](const FoundFile& file) {
        return file.part.rollIndex < compactedIndex
            || (file.part.rollIndex == compactedIndex && !parseRolledName(file.part.path)->isCompacted);
    });
    std::ranges::sort(files, {}, [](const FoundFile& file) { return std::tie(file.part.rollIndex, file.part.path); });
    eraseRepeats(files, [](const FoundFile& file) { return file.part.rollIndex; });

    if (isKnown(compactedIndex))
        warnings += "The History Server has compacted this log, which discards the jobs, queries and executors that "
                    "had finished by then.";
    const bool isSparks = parseRolledName(files.front().part.path)->scheme == RolledName::Scheme::Spark;
    if (!isSparks && !hasRolloverNumbers)
        return;
    // Spark counts its parts from 1; EMR, which uses the same names, and Databricks from 0.
    const std::int64_t usualFirstIndex = std::min<std::int64_t>(isSparks ? 1 : 0, files.front().part.rollIndex);
    const std::int64_t firstIndex = isKnown(compactedIndex) ? compactedIndex : usualFirstIndex;
    if (const std::int64_t missing = files.back().part.rollIndex - firstIndex + 1 - std::ssize(files); missing > 0)
        warnings += formatCounted(missing, "part") + " of the rolled log " + (missing == 1 ? "is" : "are")
            + " missing, with all the events in there.";
}

/// A log that was packed again or lies in a zip tells its end only when it is decoded. A list can spare that for the
/// smallest.
void findMoreEndTimes(Files& files)
{
    std::int64_t budgetBytes = 512 << 20;
    // Those of about one size stay in the order of their zip.
    std::ranges::stable_sort(files, {}, [](const FoundFile& file) {
        return std::bit_width(static_cast<std::uint64_t>(file.part.sizeBytes));
    });
    for (FoundFile& file : files) {
        if (isKnown(file.endMs) || budgetBytes <= 0 || file.part.path.endsWith(u".inprogress"))
            continue;
        if (Result<std::unique_ptr<Input>> stored = file.openInTurn ? file.openInTurn() : file.part.open())
            file.endMs = decodeToEndTime(std::move(*stored), budgetBytes);
    }
}

EventLog assemble(Files files)
{
    auto parts = std::make_shared<LogParts>();
    const QString anyPath = files.front().part.path;
    const std::optional<RolledName> rolled = parseRolledName(anyPath);
    if (rolled)
        order(files, parts->warnings);
    if (files.front().isInDamagedArchive)
        parts->warnings += "The archive is damaged or cut short, so the end of the log may be missing.";
    parts->isRolling = rolled && rolled->scheme == RolledName::Scheme::Spark;
    parts->isInProgress = files.front().isOnDisk
        && (parts->isRolling ? QFileInfo::exists(folderOf(anyPath) + "/appstatus_" + rolled->log + ".inprogress")
                             : anyPath.endsWith(u".inprogress"));

    ApplicationListing listing = files.front().head.listing;
    listing.location = files.size() > 1 ? folderOf(anyPath) : anyPath;
    listing.sizeBytes = 0;
    if (isKnown(listing.startMs) && files.back().endMs >= listing.startMs)
        listing.durationMs = files.back().endMs - listing.startMs;
    for (FoundFile& file : files) {
        listing.sizeBytes += file.part.sizeBytes;
        parts->files.push_back(std::move(file.part));
    }
    return {listing, parts};
}

} // namespace

Result<std::vector<EventLog>> findEventLogs(const QString& path, const ProgressCallback& progress, LogSearch purpose)
{
    std::vector<LogPart> unreadable;
    Result<Files> found = searchForLogFiles(path, progress, purpose, unreadable);
    if (!found)
        return cannotOpen(path, found.error());

    const QString anyGroup = groupOf(found->front());
    if (purpose == LogSearch::ForPicking
        && std::ranges::any_of(*found, [&](const FoundFile& file) { return groupOf(file) != anyGroup; }))
        findMoreEndTimes(*found);

    std::map<QString, Files> groups;
    for (FoundFile& file : *found)
        groups[groupOf(file)].push_back(std::move(file));
    std::vector<EventLog> logs;
    logs.reserve(groups.size());
    for (auto& [group, files] : groups)
        logs.push_back(assemble(std::move(files)));
    std::ranges::stable_sort(logs, std::greater(), [](const EventLog& log) { return log.listing.startMs; });
    if (purpose == LogSearch::ForHistory) {
        for (const LogPart& file : unreadable)
            logs.push_back(
                {{.sizeBytes = file.sizeBytes, .location = file.path}, std::make_shared<LogParts>(LogParts{{file}})});
    }
    return logs;
}

} // namespace skewscope
