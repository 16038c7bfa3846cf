// Plan strings: the input's lines take the place of a real skewed log's operator descriptions, one for one.
// SKEWSCOPE_FUZZ_LOG names the log; with an empty input, the program prints its own lines, as a seed.
#include "model/import/eventlog/eventlog.h"
#include "tests/fuzz/analyse.h"

#include <cstdio>

using namespace skewscope;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    static const auto original =
        *EventLogReader(findEventLogs(qEnvironmentVariable("SKEWSCOPE_FUZZ_LOG", ":/sample.zstd"))->front()).read();
    const QByteArrayList lines = QString::fromUtf8(data, static_cast<qsizetype>(size)).toUtf8().split('\n');
    const auto application = std::make_shared<Application>(*original);
    qsizetype next = 0;
    application->text = original->text.mapped([&](const QByteArray& text, TextKind kind) {
        if (kind == TextKind::Plan && size == 0)
            std::puts(text);
        return kind == TextKind::Plan ? lines.value(next++, text) : text;
    });
    test::analyse(application, size);
    return 0;
}
