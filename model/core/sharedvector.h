#pragma once

#include <memory>
#include <vector>

namespace skewscope {

/// A vector whose copies share their items until one is changed. It reads as a std::vector.
template <typename T>
class SharedVector {
public:
    SharedVector() = default;
    SharedVector(std::initializer_list<T> items)
        : m_items(std::make_shared<std::vector<T>>(items))
    {
    }
    explicit SharedVector(std::vector<T> items)
        : m_items(std::make_shared<std::vector<T>>(std::move(items)))
    {
    }

    const std::vector<T>& items() const { return m_items ? *m_items : noItems; }
    operator const std::vector<T>&() const { return items(); }
    /// Equal for copies that still share their items, so what was worked out for one holds for the other.
    const T* data() const { return items().data(); }
    std::size_t size() const { return items().size(); }
    bool empty() const { return items().empty(); }
    auto begin() const { return items().begin(); }
    auto end() const { return items().end(); }
    const T& operator[](std::size_t position) const { return (*m_items)[position]; }
    const T& at(std::size_t position) const { return items().at(position); }
    const T& front() const { return m_items->front(); }
    const T& back() const { return m_items->back(); }

    /// Copies the items first where they are shared.
    std::vector<T>& edit()
    {
        if (m_items.use_count() != 1)
            m_items = std::make_shared<std::vector<T>>(items());
        return *m_items;
    }
    void push_back(const T& item) { edit().push_back(item); }

private:
    static inline const std::vector<T> noItems;

    std::shared_ptr<std::vector<T>> m_items;
};

} // namespace skewscope
