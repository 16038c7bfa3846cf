#pragma once

#include <QSharedData>

#include <vector>

namespace skewscope {

/// A vector whose copies share their items until one is changed. It reads as a std::vector, and takes one word.
template <typename T>
class SharedVector {
public:
    SharedVector() = default;
    SharedVector(std::initializer_list<T> items) { edit() = items; }
    explicit SharedVector(std::vector<T> items)
    {
        if (!items.empty())
            edit() = std::move(items);
    }

    const std::vector<T>& items() const { return m_shared ? m_shared->items : noItems; }
    operator const std::vector<T>&() const { return items(); }
    /// Equal for copies that still share their items, so what was worked out for one holds for the other.
    const T* data() const { return items().data(); }
    std::size_t size() const { return items().size(); }
    bool empty() const { return items().empty(); }
    auto begin() const { return items().begin(); }
    auto end() const { return items().end(); }
    auto rbegin() const { return items().rbegin(); }
    auto rend() const { return items().rend(); }
    const T& operator[](std::size_t position) const { return m_shared->items[position]; }
    const T& at(std::size_t position) const { return items().at(position); }
    const T& front() const { return m_shared->items.front(); }
    const T& back() const { return m_shared->items.back(); }

    /// Copies the items first where they are shared.
    std::vector<T>& edit()
    {
        if (!m_shared)
            m_shared.reset(new Shared);
        return m_shared->items;
    }
    void push_back(T item) { edit().push_back(std::move(item)); }
    bool operator==(const SharedVector& other) const { return items() == other.items(); }
    bool operator==(const std::vector<T>& other) const { return items() == other; }

private:
    struct Shared : QSharedData {
        std::vector<T> items;
    };
    static inline const std::vector<T> noItems;

    QSharedDataPointer<Shared> m_shared;
};

} // namespace skewscope
