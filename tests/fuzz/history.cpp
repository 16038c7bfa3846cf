// A log in a folder of runs: listed, summarised, and taken for the last three runs of a job that had been quick.
#include "model/report/historyreport.h"
#include "tests/fuzz/analyse.h"
#include "tests/fuzz/jsonmutator.h"
#include "tests/support/logfiles.h"

using namespace skewscope;

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed)
{
    return test::mutateJson(data, size, capacity, seed);
}

static std::optional<RunSummary> summaryOf(const QByteArray& log)
{
    static const test::LogFolder folder;
    folder.put("log", log);
    const auto logs = findEventLogs(folder.path(), {}, LogSearch::ForHistory);
    if (!logs)
        return std::nullopt;
    const auto application = EventLogReader(logs->front()).read({}, 1);
    return application ? std::optional(summarizeRun(*makeProfile(*application), logs->front().listing)) : std::nullopt;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    constexpr TimeMs dayMs = 86'400'000;
    static const RunSummary usual = *summaryOf(test::fixtureLines("nights/score.usual.zstd").join());
    const std::optional<RunSummary> later = summaryOf({data, static_cast<qsizetype>(size)});
    if (!later)
        return 0;
    std::vector<RunPointer> runs;
    for (int day = 0; day < 6; ++day) {
        const auto run = std::make_shared<RunSummary>(day < 3 ? usual : *later);
        run->listing.id += QString::number(day);
        run->listing.startMs = usual.listing.startMs + day * dayMs;
        runs.push_back(run);
    }
    const History history = historyOf(runs);
    const HistoryWords words(size % 2 == 0 ? std::optional(Redactor()) : std::nullopt);
    JsonWriter json;
    writeReport(json, history, words);
    test::require(json.finish().isValidUtf8() && !toHtml(historyReport(history, words)).isEmpty());
    return 0;
}
