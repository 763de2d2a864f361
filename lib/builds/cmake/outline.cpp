#include "builds/cmake/outline.h"

#include "builds/cmake/variables.h"
#include "builds/target_changes.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Calls = std::span<const CMakeCall>;

/// Up to the first of those commands that is not within an inner block; all if there is none.
Calls calls_until(Calls calls, std::string_view names) {
  size_t depth = 0;
  for (size_t i = 0; i < calls.size(); ++i) {
    const std::string& name = calls[i].name;
    if (depth == 0 && matches(names, name)) return calls.first(i);
    if (matches("if foreach while function macro block", name)) ++depth;
    if (matches("endif endforeach endwhile endfunction endmacro endblock", name) && depth > 0) --depth;
  }
  return calls;
}

class OutlineReader {
 public:
  OutlineReader(const Build& build, BuildFiles& files)
      : build_(build),
        texts_(files),
        cache_(read_text_file(in_folder(build.root, "CMakeCache.txt"))),
        variables_(cache_) {
    variables_.set("CMAKE_SOURCE_DIR", build.source_folder);
  }

  ListsOutline read(const std::string& lists) && {
    for (const std::string& path : {in_folder(build_.source_folder, "CMakeLists.txt"), lists}) {
      if (CMakeFile* file = load(path); file != nullptr && file->readings == 0) enter_folder(*file);
    }
    return std::move(outline_);
  }

 private:
  struct Routine {
    const CMakeFile* file = nullptr;
    Words parameters;
    Calls body;
    bool is_macro = false;
  };

  CMakeFile* load(const std::string& name) {
    if (!is_known(name) || !is_file(name)) return nullptr;
    const std::string path = real_path(name);
    const auto [entry, is_new] = outline_.files.try_emplace(path);
    const bool is_generated = !build_.source_folder.starts_with(build_.root + "/") &&
                              build_.root != build_.source_folder && path.starts_with(build_.root + "/");
    if (is_new)
      entry->second = {.path = path,
                       .calls = parse_cmake(texts_.text(path)),
                       .is_own = path.starts_with(build_.source_folder + "/") && !is_generated};
    return &entry->second;
  }

  void within(Frame frame, const std::function<void()>& work) {
    constexpr size_t kDeepest = 100;
    if (frame.run == 0) frame.run = ++runs_;
    stack_.push_back(&outline_.frames.emplace_back(std::move(frame)));
    if (stack_.size() < kDeepest) work();
    stack_.pop_back();
  }

  void note(const CMakeFile& file, const CMakeCall& call, const Words& words) {
    within({Frame::Kind::command, &file, &call, call.end}, [&] {
      outline_.statements.push_back({stack_, words, lists_, returns_, outline_.statements.size()});
    });
  }

  void enter_file(CMakeFile& file) {
    const std::string folder = variables_.value_of("CMAKE_CURRENT_LIST_DIR");
    const size_t returns = returns_;
    ++file.readings;
    variables_.set("CMAKE_CURRENT_LIST_DIR", folder_of(file.path));
    walk(file, file.calls);
    static const CMakeCall kEnd{.name = "end"};
    if (&file == lists_ && !file.calls.empty()) {
      note(file, kEnd, {});
      outline_.frames.back().end = file.calls.back().end;
    }
    variables_.set("CMAKE_CURRENT_LIST_DIR", folder);
    returns_ = returns;
  }

  void enter_folder(CMakeFile& file) {
    const CMakeVariables outer = variables_;
    const CMakeFile* lists = std::exchange(lists_, &file);
    variables_.set("CMAKE_CURRENT_SOURCE_DIR", folder_of(file.path));
    enter_file(file);
    lists_ = lists;
    variables_ = outer;
  }

  void walk(const CMakeFile& file, Calls calls) {
    constexpr size_t kMostCommands = 500'000;
    while (!calls.empty()) {
      if (++commands_ > kMostCommands) throw UncertainPlace("the project runs more than 500,000 commands");
      const CMakeCall& call = calls.front();
      const Words words = variables_.expand(call);
      if (!matches("if foreach while function macro", call.name)) {
        run(file, call, words);
        calls = calls.subspan(1);
        continue;
      }
      const Calls body = calls_until(calls.subspan(1), "end" + call.name);
      if (body.size() + 1 == calls.size()) return;
      const Frame frame{Frame::Kind::loop, &file, &call, calls[body.size() + 1].end};
      if (call.name == "if") {
        walk_branches(frame, calls.first(body.size() + 1));
      } else if (matches("foreach while", call.name)) {
        walk_loop(frame, words, body);
      } else if (!words.empty()) {
        routines_[lower(words.front())] = {
            &file, {words.begin() + 1, words.end()}, body, call.name == "macro"};
      }
      calls = calls.subspan(body.size() + 2);
    }
  }

  void walk_branches(Frame frame, Calls calls) {
    frame.kind = Frame::Kind::branch;
    frame.run = ++runs_;
    for (; !calls.empty(); ++frame.branch) {
      const Calls body = calls_until(calls.subspan(1), "elseif else");
      frame.condition = variables_.expand(calls.front());
      within(frame, [&] { walk(*frame.file, body); });
      calls = calls.subspan(body.size() + 1);
    }
  }

  void walk_loop(const Frame& frame, const Words& words, Calls body) {
    const bool has_items = frame.call->name == "foreach" && words.size() > 1 && words[1] != "RANGE" &&
                           !contains(words, "ZIP_LISTS");
    Words items = has_items ? Words{} : Words{{kUnknownValue}};
    bool are_lists = false;
    for (size_t i = 1; has_items && i < words.size(); ++i) {
      if (words[1] == "IN" && matches("IN LISTS ITEMS", words[i])) {
        are_lists = words[i] == "LISTS";
      } else {
        append(items, are_lists ? split(variables_.value_of(words[i]), ';') : Words{words[i]});
      }
    }
    for (const std::string& item : without_repeats(items)) {
      if (frame.call->name == "foreach" && !words.empty()) variables_.set(words.front(), item);
      within(frame, [&] { walk(*frame.file, body); });
    }
  }

  void run(const CMakeFile& file, const CMakeCall& call, const Words& words) {
    const std::string first = words.empty() ? "" : words.front();
    const std::string path = in_folder(variables_.value_of("CMAKE_CURRENT_SOURCE_DIR"), first);
    const auto is_active = [&](const Frame* frame) { return frame->call == &call; };
    if (any_of(stack_, is_active)) return;
    variables_.follow(call.name, words);
    if (call.name == "project" && stack_.empty()) variables_.set("CMAKE_PROJECT_NAME", first);
    if (call.name == "return") {
      ++returns_;
    } else if (call.name == "add_subdirectory") {
      if (CMakeFile* lists = load(in_folder(path, "CMakeLists.txt")))
        within({.kind = Frame::Kind::folder, .file = &file, .call = &call, .end = call.end, .entered = lists},
               [&] { enter_folder(*lists); });
    } else if (CMakeFile* included = call.name == "include" ? find_included(first, path) : nullptr) {
      within(
          {.kind = Frame::Kind::include, .file = &file, .call = &call, .end = call.end, .entered = included},
          [&] { enter_file(*included); });
    } else if (const auto routine = routines_.find(call.name); routine != routines_.end()) {
      within({Frame::Kind::routine, &file, &call, call.end},
             [&] { call_routine(Routine(routine->second), words); });
    } else if (!matches("set list string file math message option", call.name)) {
      note(file, call, words);
    }
  }

  CMakeFile* find_included(const std::string& name, const std::string& path) {
    for (const std::string& folder : split(variables_.value_of("CMAKE_MODULE_PATH"), ';')) {
      if (CMakeFile* file = load(in_folder(folder, name + ".cmake"))) return file;
    }
    return load(path);
  }

  void call_routine(const Routine& routine, const Words& words) {
    const CMakeVariables outer = variables_;
    const size_t returns = returns_;
    const auto named = static_cast<std::ptrdiff_t>(std::min(routine.parameters.size(), words.size()));
    std::map<std::string, std::string> arguments{{"ARGV", join(words, ";")},
                                                 {"ARGN", join({words.begin() + named, words.end()}, ";")}};
    for (size_t i = 0; i < words.size(); ++i) {
      arguments["ARGV" + std::to_string(i)] = words[i];
      if (i < routine.parameters.size()) arguments[routine.parameters[i]] = words[i];
    }
    for (const auto& [name, value] : arguments) variables_.set(name, value);
    walk(*routine.file, routine.body);
    if (routine.is_macro) {
      for (const auto& argument : arguments) variables_.set(argument.first, outer.value_of(argument.first));
    } else {
      variables_ = outer;
      returns_ = returns;
    }
  }

  const Build& build_;
  BuildFiles& texts_;
  std::string cache_;
  CMakeVariables variables_;
  ListsOutline outline_;
  std::map<std::string, Routine> routines_;
  std::vector<const Frame*> stack_;
  const CMakeFile* lists_ = nullptr;
  size_t returns_ = 0;
  size_t runs_ = 0;
  size_t commands_ = 0;
};

}  // namespace

bool Frame::is_closed() const {
  return kind == Kind::loop || kind == Kind::routine ||
         (kind == Kind::include && (entered->readings > 1 || !entered->is_own));
}

ListsOutline read_outline(const Build& build, const std::string& lists, BuildFiles& files) {
  return OutlineReader(build, files).read(lists);
}

size_t shared_depth(const Statement& one, const Statement& other) {
  return std::ranges::mismatch(one.frames, other.frames).in1 - one.frames.begin();
}

bool are_exclusive(const Statement& one, const Statement& other) {
  const auto [mine, theirs] = std::ranges::mismatch(one.frames, other.frames);
  return mine != one.frames.end() && theirs != other.frames.end() && (*mine)->run == (*theirs)->run;
}

}  // namespace accdoctor
