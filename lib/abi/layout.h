#pragma once

#include <mutex>
#include <unordered_map>

#include "abi/type.h"

namespace accdoctor {

/// A run of like scalars in a record.
struct Field {
  enum class Sort : uint8_t {
    integer,
    address,
    floating,
    bytes,  // a union, bit fields or text, which the other side may describe as it likes
  };

  std::string name;  // "origin.x"
  uint64_t offset = 0;
  uint64_t size = 0;  // of one
  uint64_t count = 1;
  Sort sort = Sort::bytes;
  uint64_t floating_target = 0;  // the size of the floating-point numbers at an address
  uint64_t row = 0;              // the bytes of one step in the slowest of several dimensions

  bool operator==(const Field&) const = default;

  [[nodiscard]] uint64_t end() const { return offset + (size * count); }
};

/// Where the scalars of a record lie, however deep they are nested.
struct RecordLayout {
  std::string name;  // with its namespaces
  uint64_t size = 0;
  std::vector<Field> fields;

  bool operator==(const RecordLayout&) const = default;

  /// Past a limit of fields, the rest of the record counts as bytes.
  void add(const Type& member, const std::string& label, uint64_t offset);
  void add_bytes(const std::string& label, uint64_t offset, uint64_t count);
};

/// Keeps one copy of the layouts that every file of a link repeats, so that equal ones have one address.
class LayoutPool {
 public:
  std::shared_ptr<const RecordLayout> share(RecordLayout layout);

 private:
  std::mutex mutex_;
  std::unordered_multimap<size_t, std::shared_ptr<const RecordLayout>> layouts_;
};

/// Of any type. It has no fields where the type is not known, or is only declared.
std::shared_ptr<const RecordLayout> layout_of(const Type& type);

/// A field that the two sides do not have alike. `given` is null where that side has nothing there.
struct FieldConflict {
  const Field* given = nullptr;
  const Field* taken = nullptr;
};

/// The first field that a side with the layout `taken` would misread in what was laid out as `given`. It
/// looks no further than both reach.
std::optional<FieldConflict> find_conflict(const RecordLayout& given, const RecordLayout& taken);

/// "spacing as double at byte 8".
std::string describe(const Field& field);

}  // namespace accdoctor
