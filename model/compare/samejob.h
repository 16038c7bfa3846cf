#pragma once

#include "model/compare/comparison.h"

namespace skewscope {

enum class Names : std::uint8_t {
    Different,
    Alike, ///< as those of all shells and notebooks are, and those that differ only in a numbered word
    SameByChoice,
};

/// "etl" for "etl-2027-01-05", but "tpcds-q72" stays.
QString withoutDatesAndIds(QString name);
/// "load" for "load-17" and "load-x7k2p", but also for "load-step2", which may be another job.
QString withoutNumberedWords(const QString& name);

/// Whether shells, notebooks or servers give this name to every application.
bool isDefaultApplicationName(const QString& name);
/// Dates and ids do not count.
Names compareNames(const Application& first, const Application& second);

/// Whether two runs are of one job, by their names, their tables and how much of their task time the stages pair up.
bool areSameJob(const Comparison& comparison, Names names);

} // namespace skewscope
