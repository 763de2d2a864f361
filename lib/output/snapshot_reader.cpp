#include <fstream>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <nlohmann/json.hpp>

#include "output/identity.h"
#include "output/snapshot_file.h"
#include "support/error.h"
#include "support/json_document.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

constexpr size_t kDeepestSnapshot = 32;

/// A value of the document, which knows its place for a complaint. One that is absent reads as empty.
class StoredValue {
 public:
  StoredValue(const nlohmann::json* value, const StoredValue* parent, std::string_view key, size_t index = 0)
      : value_(value == nullptr || value->is_null() ? nullptr : value),
        parent_(parent),
        key_(key),
        index_(index) {}

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError("", place() + " " + cause); }

  explicit operator bool() const { return value_ != nullptr; }

  StoredValue operator[](std::string_view key) const {
    require(&nlohmann::json::is_object, "an object");
    if (value_ == nullptr) return {nullptr, this, key};
    const auto field = value_->find(key);
    return {field == value_->end() ? nullptr : &*field, this, key};
  }

  [[nodiscard]] const StoredValue& required() const {
    if (value_ == nullptr) refuse("is missing");
    return *this;
  }

  [[nodiscard]] std::string text() const {
    require(&nlohmann::json::is_string, "text");
    return value_ == nullptr ? "" : value_->get<std::string>();
  }

  [[nodiscard]] bool flag() const {
    require(&nlohmann::json::is_boolean, "true or false");
    return value_ != nullptr && value_->get<bool>();
  }

  [[nodiscard]] uint64_t number(uint64_t most = std::numeric_limits<uint32_t>::max()) const {
    require(&nlohmann::json::is_number_unsigned, "a whole number");
    const uint64_t number = value_ == nullptr ? 0 : value_->get<uint64_t>();
    if (number > most) refuse("is out of range");
    return number;
  }

  template <class Read>
  [[nodiscard]] auto list(const Read& read) const {
    require(&nlohmann::json::is_array, "a list");
    std::vector<std::invoke_result_t<Read, const StoredValue&>> items;
    for (size_t i = 0; value_ != nullptr && i < value_->size(); ++i)
      items.push_back(std::invoke(read, StoredValue(&(*value_)[i], this, "", i).required()));
    return items;
  }

  [[nodiscard]] Words words() const { return list(&StoredValue::text); }
  [[nodiscard]] std::vector<Words> commands() const { return list(&StoredValue::words); }

  [[nodiscard]] std::map<std::string, std::string> settings() const {
    require(&nlohmann::json::is_object, "an object");
    std::map<std::string, std::string> all;
    if (value_ == nullptr) return all;
    for (const auto& field : value_->items()) all[field.key()] = (*this)[field.key()].text();
    return all;
  }

  /// The value up to `last` that to_string gives this text for.
  template <class Enum>
  [[nodiscard]] Enum choice(Enum last,
                            std::optional<std::type_identity_t<Enum>> otherwise = std::nullopt) const {
    const std::string name = text();
    for (size_t i = 0; i <= static_cast<size_t>(last); ++i) {
      if (to_string(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
    }
    if (!otherwise) refuse("is not one of its known values");
    return *otherwise;
  }

  template <class Enum>
  [[nodiscard]] Enum one_of(std::span<const std::string_view> names) const {
    const auto name = std::ranges::find(names, text());
    if (name == names.end()) refuse("is not one of its known values");
    return static_cast<Enum>(name - names.begin());
  }

  [[nodiscard]] std::optional<Version> version() const {
    constexpr int kHighest = 1 << 20;
    if (value_ == nullptr) return std::nullopt;
    const Version version = parse_version(text()).value_or(Version{-1, 0});
    if (std::min(version.major, version.minor) < 0 || std::max(version.major, version.minor) > kHighest)
      refuse("is no version");
    return version;
  }

  [[nodiscard]] ImageTarget target() const {
    const std::optional<ImageTarget> target = parse_image_target(text());
    if (!target) refuse("is no GPU target");
    return *target;
  }

  [[nodiscard]] std::vector<Arch> archs() const {
    return list([](const StoredValue& one) { return one.target().arch; });
  }

 private:
  void require(bool (nlohmann::json::*is_right)() const noexcept, const char* what) const {
    if (value_ != nullptr && !(value_->*is_right)()) refuse(std::string("is not ") + what);
  }

  [[nodiscard]] std::string place() const {
    if (parent_ == nullptr) return "";
    const std::string above = parent_->place();
    return key_.empty() ? fmt::format("{}[{}]", above, index_)
                        : fmt::format("{}{}{}", above, above.empty() ? "" : ".", printable(key_));
  }

  const nlohmann::json* value_;
  const StoredValue* parent_;
  std::string_view key_;
  size_t index_;
};

std::string stored_folder(const StoredValue& value) { return value.text() == "." ? "" : value.text(); }

FindingSymbol read_stored_symbol(const StoredValue& value) {
  return {value["name"].text(), value["side"].text() == "device",
          value["referenced_by"].list([](const StoredValue& place) {
            return Place{place["file"].text(), place["function"].text(), place["source"].text(),
                         static_cast<uint32_t>(place["line"].number())};
          })};
}

Fix read_stored_fix(const StoredValue& value) {
  Fix fix{.kind = value["kind"].choice(FixKind::environment),
          .description = value["description"].text(),
          .confidence = value["confidence"].choice(Confidence::verified),
          .snippet = value["snippet"].text(),
          .commands = value["commands"].commands()};
  // Nothing is repaired from a snapshot, so only the kind of remedy counts.
  if (value["changes_link"].flag()) fix.remedies.emplace_back(AddOptions{});
  return fix;
}

Finding read_stored_finding(const StoredValue& value) {
  const std::string rule = value["rule"].required().text();
  Finding finding{.rule = &stored_rule(rule),
                  .severity = value["severity"].choice(Severity::error),
                  .fails_at = value["fails_at"].choice(Stage::run),
                  .message = {value["message"].required().text(), value["facts"].words()},
                  .details = value["details"].words(),
                  .files = value["files"].words(),
                  .symbols = value["symbols"].list(read_stored_symbol),
                  .fixes = value["fixes"].list(read_stored_fix),
                  .quoted = value["quoted"].words(),
                  .bearing = value["routine"].flag() ? Bearing::routine : Bearing::plain,
                  .likely_causes = value["likely_causes"].list([](const StoredValue& cause) {
                    return LikelyCause{&stored_rule(cause["rule"].text()), cause["description"].text()};
                  }),
                  .settled_by = value["settled_by"].text(),
                  .origin = {stored_folder(value["directory"]), value["targets"].words(),
                             value["build_file"].text(), value["build_line"].number(), value["log"].text(),
                             value["log_line"].number(), value["evidence"].text() == "text"},
                  .fingerprint = value["fingerprint"].text(),
                  .path = value["location"]["path"].text(),
                  .line = value["location"]["line"].number()};
  if (finding.files.empty()) value["files"].refuse("is empty");
  if (finding.fingerprint.size() != 2 * kHalfOfFingerprint || !all_of(finding.fingerprint, llvm::isHexDigit))
    value["fingerprint"].refuse("is no fingerprint");
  if (is_fault(finding)) finding.bearing = Bearing::plain;
  if (value["undecided"].flag()) finding.bearing = Bearing::doubt;
  if (finding.message.text.starts_with(finding.files.front() + ": "))
    finding.message.text.erase(0, finding.files.front().size() + 2);
  if (finding.rule->id != rule)
    finding.details.push_back(fmt::format("Its rule, {}, is that of a later accdoctor.", rule));
  return finding;
}

Report read_stored_report(const StoredValue& value) {
  const StoredValue calls = value["calls"];
  return {.complete = value["complete"].flag(),
          .findings = value["findings"].required().list(read_stored_finding),
          .link_commands = value["link_commands"].commands(),
          .folder = stored_folder(value["directory"]),
          .links = value["links"].list([](const StoredValue& link) {
            return FoundLink{link["target"].text(), stored_folder(link["directory"]), link["output"].text(),
                             link["judged"].flag(), link["link_commands"].commands()};
          }),
          .has_ignored_fault = value["has_ignored_fault"].flag(),
          .witness = value["witness"].choice(Witness::gpu),
          .linker = value["linker"].text(),
          .has_finished_file = value["has_finished_file"].flag(),
          .has_device_code = value["has_device_code"].flag(),
          .calls = {calls["all"].number(), calls["compared"].number(), calls["unread"].number(),
                    calls["unasked"].number()}};
}

Producer read_stored_producer(const StoredValue& value) {
  return {family_named(value["family"].text()), value["version"].version()};
}

FatbinGroup read_stored_fatbins(const StoredValue& value) {
  FatbinGroup group{value["section"].text(),
                    value["targets"].list(&StoredValue::target),
                    value["ptx_version"].version().value_or(Version{}),
                    value["count"].required().number(),
                    value["kernels"].words(),
                    !value["more_kernels"].flag(),
                    value["defines"].words(),
                    value["needs"].words()};
  if (group.targets.empty()) value["targets"].refuse("is empty");
  return group;
}

DevicePart read_stored_part(const StoredValue& value) {
  return {value["member"].text(), read_stored_producer(value["producer"]), value["toolkit"].version(),
          value["fatbins"].list(read_stored_fatbins)};
}

FileFacts read_stored_file(const StoredValue& value) {
  return {
      .path = value["path"].required().text(),
      .place = value["place"].text(),
      .own_name = value["own_name"].text(),
      .unread_because = value["error"].text(),
      .kind = value["kind"].choice(FileKind::other, FileKind::other),
      .machine = value["machine"].choice(Machine::gpu, Machine::none),
      .size = value["size"].number(std::numeric_limits<uint64_t>::max()),
      .build_id = value["build_id"].text(),
      .digest = value["digest"].text(),
      .producer = read_stored_producer(value["producer"]),
      .soname = value["soname"].text(),
      .needed = value["needed"].words(),
      .rpath = value["rpath"].words(),
      .runpath = value["runpath"].words(),
      .symbol_versions = value["symbol_versions"].words(),
      .processor_level = static_cast<int>(value["processor_level"].number(std::numeric_limits<int>::max())),
      .device_code = value["device_code"].list(read_stored_part),
      .has_unread_device_code = value["unread_device_code"].flag()};
}

LinkFacts read_stored_link(const StoredValue& value, size_t files) {
  const auto file = [&](const StoredValue& number) -> size_t {
    if (number.number() >= files) number.refuse("names no file");
    return number.number();
  };
  const auto library = [&](const StoredValue& use) {
    return LibraryUse{use["name"].required().text(),
                      use["file"] ? std::optional(file(use["file"])) : std::nullopt, use["needed_by"].text(),
                      use["found_by"].text(), use["static"].flag()};
  };
  const auto device_link = [](const StoredValue& device) {
    return DeviceLinkFacts{device["output"].one_of<DeviceLinkFacts::Output>(kDeviceOutputNames),
                           device["lacking"].flag(), device["targets"].archs(), device["modules"].words()};
  };
  return {value["kind"].one_of<LinkFacts::Kind>(kLinkKindNames), value["output"].text(),
          value["inputs"].list(file), value["libraries"].list(library),
          value["device_links"].list(device_link)};
}

Surroundings read_stored_surroundings(const StoredValue& value) {
  return {value["host"].text(),
          value["time"].text(),
          value["directory"].text(),
          value["system"].text(),
          value["gpu_driver"].text(),
          value["gpus"].words(),
          value["modules"].words(),
          value["variables"].settings(),
          value["tools"].list([](const StoredValue& tool) {
            return ToolRelease{tool["name"].text(), tool["path"].text(), tool["release"].text()};
          }),
          value["buildable_targets"].archs()};
}

Snapshot read_stored_snapshot(const StoredValue& top) {
  Snapshot snapshot{
      .written_by = top["accdoctor"].text(),
      .paths = top["paths"].words(),
      .command = top["command"].words(),
      .targets = {top["gpus"].archs(), top["driver_version"].version(), top["unknown_driver"].text()},
      .report = read_stored_report(top["report"].required()),
      .surroundings = read_stored_surroundings(top["machine"]),
      .files = top["files"].required().list(read_stored_file)};
  snapshot.links = top["links"].required().list(
      [&](const StoredValue& link) { return read_stored_link(link, snapshot.files.size()); });
  if (snapshot.paths.empty() && (snapshot.command.empty() || snapshot.links.empty()))
    top["paths"].refuse("is missing");
  return snapshot;
}

/// Each level would take fifty times its one byte.
bool nests_too_deep(std::string_view text) {
  size_t depth = 0;
  bool is_in_text = false;
  for (size_t at = 0; at < text.size() && depth <= kDeepestSnapshot; ++at) {
    const char c = text[at];
    if (c == '"') is_in_text = !is_in_text;
    if (is_in_text) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
  return depth > kDeepestSnapshot;
}

/// A mail may have a greeting before it, and a signature after.
std::string_view document_within(std::string_view text) {
  const size_t key = text.find(fmt::format("\"{}\"", kSnapshotKey));
  const size_t before = key == 0 || key == std::string_view::npos ? std::string_view::npos
                                                                  : text.find_last_not_of(" \t\r\n", key - 1);
  const size_t start = before != std::string_view::npos && text[before] == '{' ? before : 0;
  const size_t end = text.rfind("\n}");
  return text.substr(start,
                     end == std::string_view::npos || end < start ? std::string_view::npos : end + 2 - start);
}

}  // namespace

bool is_snapshot_file(const std::string& path) {
  if (matches("*.o *.a *.so *.so.[0-9]*", path) || !is_file(path)) return false;
  std::string start(size_t{4} << 10, '\0');
  std::ifstream(located(path), std::ios::binary)
      .read(start.data(), static_cast<std::streamsize>(start.size()));
  // As PowerShell saves it, every other byte is zero.
  std::erase(start, '\0');
  llvm::StringRef rest = llvm::StringRef(start).ltrim();
  const bool is_json = rest.consume_front("{") && rest.ltrim().starts_with("\"");
  return (is_json || start.find(fmt::format("\"{}\"", kSnapshotKey)) != std::string::npos) &&
         !start.starts_with("\177ELF") && !start.starts_with("!<");
}

Snapshot read_snapshot(const std::string& path) {
  const auto require_within = [&](uint64_t size) {
    if (size > kLargestSnapshot) throw InputError(path, "larger than the limit of 256 MiB for a snapshot");
  };
  if (uint64_t size = 0; is_file(path) && !llvm::sys::fs::file_size(located(path), size))
    require_within(size);
  Snapshot snapshot;
  within_memory(path, [&] {
    std::string text;
    read_in_pieces(path, [&](std::string_view piece) {
      require_within(text.size() + piece.size());
      text += piece;
    });
    snapshot = parse_snapshot(text, path);
  });
  return snapshot;
}

Snapshot parse_snapshot(std::string_view text, const std::string& path) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw InputError(path, "was saved as UTF-16; save it as UTF-8, or take the file that accdoctor wrote");
  const std::string plain = without_terminal_codes(text);
  if (nests_too_deep(plain)) throw InputError(path, "is no snapshot: it nests deeper than the limit of 32");
  JsonDocument owner;
  const nlohmann::json& document = owner.root();
  try {
    owner.parse(document_within(plain));
  } catch (const nlohmann::json::exception& error) {
    const llvm::StringRef cause = llvm::StringRef(error.what()).split(' ').second.split(';').first;
    throw InputError(path,
                     fmt::format("is not a whole snapshot ({}); was it cut short, or were its lines wrapped?",
                                 cause.take_front(200).str()));
  }
  if (!document.is_object() || !document.contains(kSnapshotKey))
    throw InputError(path, "is JSON, but no snapshot; `accdoctor snapshot` writes one");
  const StoredValue top(&document, nullptr, "");
  try {
    const uint64_t format = top[kSnapshotKey].number();
    if (format == kSnapshotFormat) return read_stored_snapshot(top);
    throw InputError(
        path, fmt::format("is a snapshot of format {}, and this accdoctor reads format {}; use a later one",
                          format, kSnapshotFormat));
  } catch (const InputError& error) {
    if (!error.file().empty()) throw;
    throw InputError(path, "is a damaged snapshot: " + error.cause());
  }
}

}  // namespace accdoctor
