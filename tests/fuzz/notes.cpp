// The file of notes on the sample: read, drawn on the timeline, redacted, and written again.
#include "app/window/notekeeper.h"
#include "model/core/outputfile.h"
#include "model/diagnosis/profile.h"
#include "tests/fuzz/jsonmutator.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "widgets/export/viewpicture.h"
#include "widgets/theme.h"

#include <QApplication>
#include <QDir>

using namespace skewscope;

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed)
{
    return test::mutateJson(data, size, capacity, seed);
}

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv)
{
    static const test::LogFolder folder;
    qputenv("XDG_DATA_HOME", folder.path().toUtf8());
    qputenv("QT_QPA_PLATFORM", "offscreen");
    new QApplication(*argc, *argv); // libFuzzer leaves through exit(), when it is too late to delete it
    return 0;
}

static void openAndWrite(const std::optional<Redactor>& redactor)
{
    static const auto sample = makeProfile(test::loadLog(test::samplePath()));
    ViewState state;
    NoteKeeper keeper(state, nullptr);
    keeper.setRedactor(redactor);
    state.open(sample);
    toSvg(pictureOf("timeline", state), Theme::light());
    keeper.setAuthorTexts({"It was slow."});
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    static const QString file = [] {
        openAndWrite({});
        return QDir(NoteKeeper::folder()).entryInfoList(QDir::Files).first().filePath();
    }();
    if (!writeFile(file, QByteArray(data, static_cast<qsizetype>(size))))
        openAndWrite(size % 2 == 0 ? std::optional(Redactor()) : std::nullopt);
    return 0;
}
