#pragma once

#include "model/import/eventlog/logparts.h"
#include "model/import/eventlog/logpeek.h"

namespace skewscope {

/// A file that holds events, or that is named as a part of a rolled log.
struct FoundFile {
    LogPart part;
    LogHead head;
    TimeMs endMs = unknown;
    /// For a member of a zip: quicker than LogPart::open, where the members are read one at a time and in order.
    std::function<Result<std::unique_ptr<Input>>()> openInTurn;
    bool isOnDisk = false;
    bool isInDamagedArchive = false;
};

/// Every such file at the path: within folders and archives, or, for one part of a rolled log, beside it.
/// The error is the cause alone. Files that are named like logs but hold no event are added to the unreadable ones.
Result<std::vector<FoundFile>> searchForLogFiles(const QString& path, const ProgressCallback& progress,
                                                 LogSearch purpose, std::vector<LogPart>& unreadable);

} // namespace skewscope
