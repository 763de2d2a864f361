#include "toolchains/installations.h"
#include "workflows/probe/steps.h"

namespace accdoctor {
namespace {

/// Why the loader's refusal is no fault of the file; empty if it is one.
std::string find_excuse(const Binary& file, llvm::StringRef complaint, LibraryContext context) {
  if (complaint.ends_with("cannot be dlopen()ed")) return "it is marked as not for dlopen";
  if (context.is_predicted_to_fail) return "";
  const Symptom symptom = symptom_in(complaint).value_or(Symptom{});
  if (symptom.kind == Complaint::no_library_at_load && !gpu_driver_symbols(symptom.name).empty())
    return "it needs " + symptom.name + ", of the GPU driver";
  // dlopen stops at the first.
  Words lacked{symptom.name};
  for (const Symbol& symbol : file.symbols) {
    if (symbol.is_reference()) lacked.emplace_back(symbol.name);
  }
  if (symptom.kind == Complaint::undefined_at_load && contains(left_to_host_program(lacked), symptom.name))
    return "it leaves " + symptom.name + " to the program that loads it; run that program after --";
  return context.stands_alone ? "" : "it loads only with the file that links it";
}

}  // namespace

LibraryResult probe_library(const Binary& file, const std::string& path, LibraryContext context,
                            Children& children) {
  LibraryResult result{{.name = "load", .subject = file.path}};
  Check& check = result.check;
  if (file.machine != this_machine()) {
    check.detail = "it is for " + std::string(to_string(file.machine));
    return result;
  }
  if (any_of(file.dynamic.needed,
             [](const std::string& name) { return matches("[atl]san hwasan", library_stem(name)); })) {
    check.detail = "its sanitizer must be loaded with the program";
    return result;
  }
  Observed child = children.load(file.path, path);
  if (child.find("loaded") != nullptr) {
    check.status = Status::pass;
    check.detail = "dlopen resolves every symbol";
    child.run.output.resize(std::min(child.run.output.size(), child.run.output.rfind("loaded\n")));
  } else if (const Event* refusal = child.find("not-loaded")) {
    llvm::StringRef complaint = refusal->fields.back();
    complaint.consume_front(path + ": ");
    check.detail = find_excuse(file, complaint, context);
    child.run.output.clear();
    if (check.detail.empty()) {
      check.status = Status::fail;
      check.detail = "dlopen: " + complaint.str();
      result.finding = explain_load_failure(file.path, complaint.str());
    }
  } else {
    check.status = Status::fail;
    check.detail = "in its start-up code, the process " + how_it_ended(child.run, children.settings());
    if (child.run.crashed) result.finding = explain_crash(file.path, child.run.exit, false);
    if (child.run.ending == Ending::timed_out)
      result.finding = explain_hang(file.path, children.settings().limit.count(), "");
  }
  result.run = std::move(child.run);
  return result;
}

}  // namespace accdoctor
