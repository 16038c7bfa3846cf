// Event lines, through parsing, the listener, diagnosis and the reports.
#include "model/import/eventlog/linejoiner.h"
#include "tests/fuzz/analyse.h"
#include "tests/fuzz/jsonmutator.h"

using namespace skewscope;

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed)
{
    return test::mutateJson(data, size, capacity, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    const std::string padded = std::string(data, size) + std::string(LineParser::padding, '9');
    LineParser parser;
    Chunk chunk;
    chunk.endsFile = true;
    chunk.parse({padded.data(), size}, parser);
    LineJoiner joiner;
    if (!joiner.add(chunk))
        test::analyse(joiner.publish({}), size);
    return 0;
}
