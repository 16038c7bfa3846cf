// Debian's Qt is not built with ThreadSanitizer, which then takes each hand-over through Qt for a race. This tells it
// of those that Skewscope uses. The tsan preset links it into the suites and the program that they run.
#include <QFutureInterface>
#include <QSemaphore>
#include <QThreadPool>

#include <cstdarg>
#include <dlfcn.h>
#include <sched.h>

extern "C" void __tsan_acquire(void* address);
extern "C" void __tsan_release(void* address);

// Each function below takes the place of Qt's own, and calls it by its mangled name.
template <typename Result, typename... Arguments>
static Result callQt(const char* symbol, Arguments... arguments)
{
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, symbol))(std::move(arguments)...);
}

static char postedEvents;
static char pooledJobs;

extern "C" const char* __tsan_default_options()
{
    return "ignore_noninstrumented_modules=1";
}

/// Qt starts a process with a clone() that shares its memory. The sanitizer's own takes that for a fork, and aborts.
extern "C" int clone(int (*start)(void*), void* stack, int flags, void* argument, ...) noexcept
{
    std::va_list more;
    va_start(more, argument);
    int* processDescriptor = va_arg(more, int*);
    va_end(more);
    return reinterpret_cast<decltype(&clone)>(dlsym(RTLD_NEXT, "clone"))(start, stack, flags, argument,
                                                                         processDescriptor);
}

/// Runs the job and deletes it. It stays outside the function that Qt holds, which Qt reads before it can acquire.
static std::function<void()> handedOver(std::function<void()>* held)
{
    __tsan_release(held);
    return [held]() __attribute__((no_sanitize("thread")))
    {
        __tsan_acquire(held);
        (*std::unique_ptr<std::function<void()>>(held))();
    };
}

void QThreadPool::start(std::function<void()> job, int priority)
{
    callQt<void>("_ZN11QThreadPool5startESt8functionIFvvEEi", this, handedOver(new std::function(std::move(job))),
                 priority);
}

bool QThreadPool::tryStart(std::function<void()> job)
{
    auto* held = new std::function(std::move(job));
    const bool started = callQt<bool>("_ZN11QThreadPool8tryStartESt8functionIFvvEE", this, handedOver(held));
    if (!started)
        delete held;
    return started;
}

void QThreadPool::start(QRunnable* job, int priority)
{
    __tsan_release(&pooledJobs);
    callQt<void>("_ZN11QThreadPool5startEP9QRunnablei", this, job, priority);
}

/// The first thing that a job of QtConcurrent::run asks.
bool QFutureInterfaceBase::isCanceled() const
{
    __tsan_acquire(&pooledJobs);
    return callQt<bool>("_ZNK20QFutureInterfaceBase10isCanceledEv", this);
}

void QFutureInterfaceBase::reportFinished()
{
    __tsan_release(&postedEvents);
    callQt<void>("_ZN20QFutureInterfaceBase14reportFinishedEv", this);
}

void QFutureInterfaceBase::waitForFinished()
{
    callQt<void>("_ZN20QFutureInterfaceBase15waitForFinishedEv", this);
    __tsan_acquire(&postedEvents);
}

/// The count of a result's owners, the last of which destroys it.
bool QFutureInterfaceBase::derefT() const noexcept
{
    __tsan_release(d);
    const bool hasOthers = callQt<bool>("_ZNK20QFutureInterfaceBase6derefTEv", this);
    __tsan_acquire(d);
    return hasOthers;
}

void QSemaphore::release(int count)
{
    __tsan_release(this);
    callQt<void>("_ZN10QSemaphore7releaseEi", this, count);
}

void QSemaphore::acquire(int count)
{
    callQt<void>("_ZN10QSemaphore7acquireEi", this, count);
    __tsan_acquire(this);
}

bool QMetaObject::invokeMethodImpl(QObject* object, QtPrivate::QSlotObjectBase* slot, Qt::ConnectionType type,
                                   void* result)
{
    if (type == Qt::BlockingQueuedConnection) {
        QSemaphore done;
        const auto run = [&] {
            slot->call(object, &result);
            done.release();
        };
        invokeMethod(object, run, Qt::QueuedConnection);
        done.acquire();
        slot->destroyIfLastRef();
        return true;
    }
    __tsan_release(&postedEvents);
    return callQt<bool>(
        "_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv", object,
        slot, type, result);
}

[[maybe_unused]] static const bool acquiresOnEachEvent =
    QInternal::registerCallback(QInternal::EventNotifyCallback, [](void**) {
        __tsan_acquire(&postedEvents);
        return false;
    });
