#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

std::optional<Fix> drop_repeated_file(const Link& link, const Binary& file) {
  std::vector<const Input*> mentions;
  for (const Input& input : link.inputs) {
    const bool is_it = input.file->kind == (file.member.empty() ? file.kind : FileKind::archive) &&
                       is_same_file(input.file->path, file.path);
    if (is_it && input.argument) mentions.push_back(&input);
  }
  if (mentions.size() < 2) return std::nullopt;
  // Of an archive's mentions, one under --whole-archive brings all that the others do.
  const Input* kept = *std::ranges::min_element(mentions, {}, &Input::is_searched);
  Remedies remedies;
  for (const Input* mention : mentions) {
    if (mention == kept) continue;
    if (mention->argument == kept->argument || !names_one_file(link, *mention)) return std::nullopt;
    remedies.emplace_back(DropArgument{mention->argument.value_or(0)});
  }
  return Fix{.description = fmt::format("name {} only once", file.path), .remedies = remedies};
}

Fix choose_fix(const Diagnosis& diagnosis, const Files& definers, const Finding& finding) {
  const bool is_one_file = is_same_file(definers.front()->path, definers.back()->path) &&
                           definers.front()->member == definers.back()->member;
  if (std::optional<Fix> fix =
          is_one_file ? drop_repeated_file(diagnosis.link, *definers.front()) : std::nullopt)
    return *fix;
  const DriverKind& driver = *diagnosis.link.plan.host_driver.kind;
  if (matches(driver.main_object, file_name(definers.front()->path))) {
    return {.description = fmt::format("add {} to the link, which leaves out the main of the Fortran driver",
                                       driver.no_main_option),
            .confidence = Confidence::documented,
            .remedies = {AddOptions{{std::string(driver.no_main_option)}}}};
  }
  return {.kind = FixKind::source,
          .description = fmt::format("keep one definition of {}: link only one of these files or, if a "
                                     "header defines it, declare it there as inline or extern",
                                     symbol_listing(finding))};
}

/// --whole-archive that is left on takes in the driver's own libraries, some of which it names twice.
void report_open_whole_archive(Diagnosis& diagnosis) {
  const std::vector<Input>& inputs = diagnosis.link.inputs;
  const auto is_swallowed = [&](const Binary* file) {
    return any_of(inputs, [&](const Input& input) {
      return !input.argument && input.mode.whole_archive && !file->member.empty() &&
             input.file->path == file->path;
    });
  };
  Finding finding{
      .message =
          says("is linked with --whole-archive left on, so the driver's own libraries are taken whole"),
      .files = {diagnosis.link.output}};
  for (const Duplicate* duplicate : take(
           diagnosis.duplicates, [&](const Duplicate* one) { return any_of(one->definers, is_swallowed); })) {
    finding.symbols.push_back({.name = std::string(duplicate->name)});
  }
  if (finding.symbols.empty()) return;
  finding.fixes =
      add_to_link(diagnosis.link, {}, {AddOptions{{"--no-whole-archive"}, Receiver::linker, true}});
  diagnosis.findings.push_back(std::move(finding));
}

void duplicate_symbol(Diagnosis& diagnosis) {
  report_open_whole_archive(diagnosis);
  const auto definers_of = [](const Duplicate* duplicate) {
    // An archive that is linked twice is one cause, whichever member it is.
    const Binary* first = duplicate->definers.front();
    return std::optional(first == duplicate->definers.back() ? Words{first->path}
                                                             : names_of(duplicate->definers));
  };
  for (const auto& group : take_groups(diagnosis.duplicates, definers_of)) {
    const Files& definers = group.symptoms.front()->definers;
    Finding finding{.files = names_of({definers.rbegin(), definers.rend()})};
    for (const Duplicate* duplicate : group.symptoms)
      finding.symbols.push_back({.name = std::string(duplicate->name)});
    finding.message = finding.files.size() == 1
                          ? says("is linked twice, so its symbols are defined twice")
                          : says("defines {}, and so does {}", symbol_listing(finding),
                                 listing({finding.files.begin() + 1, finding.files.end()}));
    finding.fixes.push_back(choose_fix(diagnosis, definers, finding));
    // The driver's own main also misses the Fortran program that it would call.
    std::erase_if(diagnosis.host, [&](const Unresolved* symbol) {
      return symbol->name == diagnosis.link.plan.main_program && symbol->users == Files{definers.front()};
    });
    diagnosis.findings.push_back(std::move(finding));
  }
}

void duplicate_symbol(TextDiagnosis& diagnosis) {
  diagnosis.explain({Complaint::duplicate, "defines {symbols}, and so does {other_files}", "",
                     FixKind::source,
                     "link each source once; make what a header defines extern, static or inline"});
}

}  // namespace

const Rule kDuplicateSymbol{
    .id = "duplicate-symbol", .from_files = duplicate_symbol, .from_text = duplicate_symbol};

}  // namespace accdoctor
