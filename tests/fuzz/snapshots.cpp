// Snapshots, as plain JSON, through decoding and the diagnosis.
#include "model/snapshot/snapshot.h"
#include "tests/fuzz/analyse.h"

using namespace skewscope;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    if (const auto application = decodeSnapshot({data, static_cast<qsizetype>(size)}))
        test::analyse(*application);
    return 0;
}
