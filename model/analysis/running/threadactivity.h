#pragma once

#include <cstdint>
#include <string_view>

namespace skewscope {

/// What a task's thread was doing, as far as its stack tells.
struct ThreadActivity {
    enum class Kind : std::uint8_t {
        Unknown,
        Python, ///< the JVM waits for the Python worker, or feeds it
        Socket,
        Database,
        Storage, ///< an object store or HDFS
        ShuffleFetch,
        Sleep,
        Lock,
        Memory,
        Spill,
        Sort,
        Regex,
        UserCode,
        Join,
        Aggregate,
        Window,
        ShuffleWrite,
        FileRead,
        FileWrite,
        Expressions, ///< in generated code that names no operator
    };
    Kind kind = Kind::Unknown;
    std::string_view userFrame; ///< the innermost that is not Spark's, a library's or the JVM's; may be empty
};

/// The frames are one on each line, the innermost first. The state is the JVM's word. Borrows from the frames.
ThreadActivity activityOf(std::string_view frames, std::string_view state);

} // namespace skewscope
