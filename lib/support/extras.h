#pragma once

#include <any>
#include <vector>

namespace accdoctor {

/// At most one value of each type, for what only one toolchain knows of a link.
class Extras {
 public:
  template <class T>
  [[nodiscard]] const T* find() const {
    for (const std::any& value : values_) {
      if (const T* found = std::any_cast<T>(&value)) return found;
    }
    return nullptr;
  }

  /// An empty one if there is none.
  template <class T>
  [[nodiscard]] const T& get() const {
    static const T empty{};
    return find<T>() == nullptr ? empty : *find<T>();
  }

  /// The reference holds until one of another type is added.
  template <class T>
  T& edit() {
    for (std::any& value : values_) {
      if (T* found = std::any_cast<T>(&value)) return *found;
    }
    return values_.emplace_back().emplace<T>();
  }

 private:
  std::vector<std::any> values_;
};

}  // namespace accdoctor
