#include "model/analysis/running/threadactivity.h"

#include "model/plan/expression.h"

#include <algorithm>
#include <span>

namespace skewscope {
namespace {

using Activity = ThreadActivity::Kind;
using Sign = std::pair<std::string_view, Activity>;

/// In the innermost frames, which show whether the thread waits.
constexpr Sign waitSigns[] = {
    {"Thread.sleep", Activity::Sleep},  {"Socket", Activity::Socket},       {"sun.nio.ch.Net.", Activity::Socket},
    {"EPoll", Activity::Socket},        {"KQueue", Activity::Socket},       {"InetAddress", Activity::Socket},
    {"Inet4Address", Activity::Socket}, {"Inet6Address", Activity::Socket}, {"Unsafe.park", Activity::Lock},
    {"Object.wait", Activity::Lock},
};

/// What the thread waits for, or works on. The innermost frame that has one of these decides.
constexpr Sign workSigns[] = {
    {"api.python.", Activity::Python},
    {"execution.python.", Activity::Python},
    {"jdbc", Activity::Database},
    {"org.postgresql.", Activity::Database},
    {"com.mysql.", Activity::Database},
    {"hadoop.fs.s3a.", Activity::Storage},
    {"hadoop.hdfs.", Activity::Storage},
    {"azurebfs", Activity::Storage},
    {"hadoop.fs.gcs", Activity::Storage},
    {"emr.hadoop.fs", Activity::Storage},
    {"ShuffleBlockFetcherIterator.next", Activity::ShuffleFetch},
    {"ExecutionMemoryPool.acquireMemory", Activity::Memory},
    {"Sorter.spill", Activity::Spill},
    {"SorterSpill", Activity::Spill},
    {"Spillable.maybeSpill", Activity::Spill},
    {"TimSort", Activity::Sort},
    {"RadixSort", Activity::Sort},
    {"Sorter.insert", Activity::Sort},
    {"RowSorter.", Activity::Sort},
    {"java.util.regex.", Activity::Regex},
    {"execution.joins.", Activity::Join},
    {"smj_", Activity::Join},
    {"execution.aggregate.", Activity::Aggregate},
    {"agg_", Activity::Aggregate},
    {"Agg_", Activity::Aggregate},
    {"execution.window.", Activity::Window},
    {"DiskBlockObjectWriter", Activity::ShuffleWrite},
    {"RecordReader", Activity::FileRead},
    {"FileScanRDD", Activity::FileRead},
    {"RecordWriter", Activity::FileWrite},
    {"OutputWriter", Activity::FileWrite},
};

Activity signIn(std::string_view frame, std::span<const Sign> signs)
{
    const auto found = std::ranges::find_if(signs, [&](const Sign& sign) { return contains(frame, sign.first); });
    return found == signs.end() ? Activity::Unknown : found->second;
}

bool isUsersFrame(std::string_view frame)
{
    constexpr std::string_view libraries[] = {"java.",
                                              "javax.",
                                              "jdk.",
                                              "sun.",
                                              "com.sun.",
                                              "scala.",
                                              "org.apache.",
                                              "io.netty.",
                                              "io.delta.",
                                              "com.databricks.",
                                              "com.google.",
                                              "com.amazon",
                                              "software.amazon.",
                                              "com.microsoft.",
                                              "com.azure.",
                                              "com.fasterxml.",
                                              "com.esotericsoftware.",
                                              "com.github.luben.",
                                              "com.univocity.",
                                              "net.jpountz.",
                                              "net.razorvine.",
                                              "org.xerial.",
                                              "org.sparkproject.",
                                              "org.codehaus.",
                                              "org.postgresql.",
                                              "com.mysql.",
                                              "oracle.",
                                              "shaded.",
                                              "okhttp3.",
                                              "okio."};
    return !frame.empty()
        && std::ranges::none_of(libraries, [&](std::string_view start) { return frame.starts_with(start); });
}

} // namespace

ThreadActivity activityOf(std::string_view frames, std::string_view state)
{
    constexpr int innermostFrames = 3;
    Activity wait = state == "BLOCKED" ? Activity::Lock : Activity::Unknown;
    const bool isInGeneratedCode = contains(frames, "GeneratedClass$");
    ThreadActivity found;
    for (int depth = 0; !frames.empty() && found.userFrame.empty(); ++depth) {
        const std::string_view frame = frames.substr(0, frames.find('\n'));
        frames.remove_prefix(std::min(frames.size(), frame.size() + 1));
        if (depth < innermostFrames && wait == Activity::Unknown)
            wait = signIn(frame, waitSigns);
        if (isUsersFrame(frame))
            found.userFrame = frame;
        else if (found.kind == Activity::Unknown)
            found.kind = signIn(frame, workSigns);
    }
    // An operator further out is only what called the code that waits.
    const bool explainsWait = found.kind == Activity::Python || found.kind == Activity::Database
        || found.kind == Activity::Storage || found.kind == Activity::ShuffleFetch || found.kind == Activity::Memory;
    if (wait == Activity::Sleep || (wait != Activity::Unknown && !explainsWait))
        found.kind = wait;
    else if (found.kind == Activity::Unknown && !found.userFrame.empty())
        found.kind = Activity::UserCode;
    else if (found.kind == Activity::Unknown && isInGeneratedCode)
        found.kind = Activity::Expressions;
    return found;
}

} // namespace skewscope
