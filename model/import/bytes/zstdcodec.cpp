#include "model/import/bytes/codec.h"

#define ZSTD_STATIC_LINKING_ONLY // for ZSTD_createDCtx_advanced, which the shared library also exports
#include <zstd.h>

#include <sys/mman.h>

#include <cstdlib>
#include <mutex>
#include <vector>

namespace skewscope {

namespace {

using Context = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

/// A context comes with a window to allocate, which costs more than decoding a small frame.
thread_local Context spareContext{nullptr, ZSTD_freeDCtx};

/// A log that was packed at a high level has a window of 128 MiB. In small pages, that takes longer to map than to
/// fill.
void* allocateInHugePages(void*, std::size_t bytes)
{
#ifdef MADV_HUGEPAGE
    constexpr std::size_t pageBytes = 2 << 20;
    if (bytes >= 4 * pageBytes) {
        bytes += -bytes % pageBytes;
        void* memory = std::aligned_alloc(pageBytes, bytes);
        madvise(memory, bytes, MADV_HUGEPAGE);
        return memory;
    }
#endif
    return std::malloc(bytes);
}

Context newContext()
{
    const auto release = [](void*, void* memory) { std::free(memory); };
    return {ZSTD_createDCtx_advanced({allocateInHugePages, release, nullptr}), ZSTD_freeDCtx};
}

class ZstdInput : public FilterInput {
public:
    using FilterInput::FilterInput;
    ~ZstdInput() override
    {
        if (m_context)
            spareContext = std::move(m_context);
    }

protected:
    std::size_t fetch(std::span<char> space) override
    {
        if (!m_context) {
            m_context = spareContext ? std::move(spareContext) : newContext();
            ZSTD_DCtx_reset(m_context.get(), ZSTD_reset_session_only);
            ZSTD_DCtx_setParameter(m_context.get(), ZSTD_d_windowLogMax, 30); // for logs repacked with zstd --long
        }
        while (true) {
            // A failing call forgets its output, so each gets about one block's worth of input to lose.
            const std::string_view bytes = source().peek(1).substr(0, m_wantedBytes);
            ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
            ZSTD_outBuffer out{space.data(), space.size(), 0};
            if (bytes.empty() && !m_mayHoldOutput)
                return 0;
            const std::size_t hint = ZSTD_decompressStream(m_context.get(), &out, &in);
            if (ZSTD_isError(hint))
                return recover(space);
            source().skip(in.pos);
            setHealth(hint == 0 ? Health::Whole : Health::Cut);
            m_wantedBytes = hint == 0 ? frameStartBytes : std::max<std::size_t>(hint, 4);
            m_mayHoldOutput = hint != 0 && out.pos == out.size;
            if (out.pos > 0)
                return out.pos;
        }
    }

private:
    static constexpr std::size_t frameStartBytes = 18;

    /// Goes on with the next frame. The newline keeps half lines from before and after the damage apart.
    std::size_t recover(std::span<char> space)
    {
        ZSTD_DCtx_reset(m_context.get(), ZSTD_reset_session_only);
        resumeAt(zstdCodec.magic);
        m_wantedBytes = frameStartBytes;
        m_mayHoldOutput = false;
        space[0] = '\n';
        return 1;
    }

    Context m_context{nullptr, ZSTD_freeDCtx};
    std::size_t m_wantedBytes = frameStartBytes;
    bool m_mayHoldOutput = false;
};

std::size_t frameLength(std::string_view bytes)
{
    const std::size_t length = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
    return ZSTD_isError(length) ? 0 : length;
}

std::unique_ptr<Input> decode(std::unique_ptr<Input> source)
{
    return std::make_unique<ZstdInput>(std::move(source));
}

} // namespace

const Codec zstdCodec{"\x28\xb5\x2f\xfd", decode, frameLength};

} // namespace skewscope
