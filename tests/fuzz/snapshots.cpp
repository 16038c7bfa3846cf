// Snapshots, as plain JSON, through decoding and the diagnosis.
#include "model/import/bytes/input.h"
#include "model/import/snapshot/snapshot.h"
#include "tests/fuzz/analyse.h"
#include "tests/fuzz/jsonmutator.h"

using namespace skewscope;

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed)
{
    return test::mutateJson(data, size, capacity, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    if (const auto application = loadSnapshot(memoryInput({data, static_cast<qsizetype>(size)})))
        test::analyse(*application, size);
    return 0;
}
