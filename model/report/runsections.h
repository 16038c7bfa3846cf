#pragma once

#include "model/report/document.h"

// The parts of a report that tell of the whole run.
namespace skewscope {

struct Application;
struct Explanation;

/// The time account in at most this many rows and their total, grouped as suits the run.
doc::Table accountTable(const Profile& profile, std::size_t rowCount, qsizetype widestLabel);

/// How busy the cores were, what other sizes would take, and what the peaks of memory show. It also tells of the
/// number of cores that was asked for, if any. Takes about ten replays of the run.
doc::Bullets sizeAndMemory(const Profile& profile, int askedCores = unknown);

/// How long each stream's batches took, for the first few streams.
doc::Bullets streamBullets(const Profile& profile);
/// The settings that bear on any slow job, and those that the first fixes change. The most important finding is first.
void addSettings(doc::Document& document, const Application& application, const std::vector<Explanation>& explained);

} // namespace skewscope
