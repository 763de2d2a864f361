#include <llvm/ADT/StringExtras.h>

#include "abi/identifiers.h"
#include "resolver/bindings/ledger.h"
#include "support/reading.h"

namespace accdoctor {
namespace {

struct FortranCaller {
  const UnitInFile* unit = nullptr;
  /// What its modules do not settle.
  std::vector<const BoundSymbol*> open;
  /// What they say against some of those.
  std::map<std::string_view, Suspect> suspects;
  bool is_urgent = false;
};

FortranCaller compare_interfaces(Ledger& ledger, const UnitInFile& unit) {
  FortranCaller caller{&unit};
  for (const BoundSymbol& one : unit.uses) {
    const std::span<const SideInUnit> definitions = ledger.evidence.definitions(unit, one.use->name);
    if (definitions.empty() || !is_call(one)) continue;
    const Judgement judgement = ledger.judge(unit, ledger.fortran.interfaces(unit, one.use->name));
    if (judgement.is_compared) ledger.note(one, Coverage::compared);
    if (judgement.is_compared && !judgement.suspect) continue;
    caller.open.push_back(&one);
    if (judgement.suspect) caller.suspects.emplace(one.use->name, *judgement.suspect);
    caller.is_urgent |= !definitions.front().side->is_fortran || judgement.suspect;
  }
  return caller;
}

/// In a file of many units no symbol says who calls what, so the source must at least name another's routine.
std::optional<FortranCaller> as_possible_caller(Ledger& ledger, const UnitInFile& unit) {
  std::optional<FortranCaller> caller;
  const auto consider = [&](const std::string& symbol) {
    for (const SideInUnit& definition : ledger.evidence.definitions(unit, symbol)) {
      if (definition.unit == &unit || definition.side->is_variable || is_module_procedure(symbol)) continue;
      caller = {.unit = &unit, .is_urgent = (caller && caller->is_urgent) || !definition.side->is_fortran};
    }
  };
  for (const ModuleFile* module : ledger.fortran.modules_of(unit)) {
    for (const Side& side : module->procedures) consider(side.symbol);
  }
  const std::string text = read_source(unit.unit.source_path());
  std::set<llvm::StringRef> names;
  for (llvm::StringRef rest = text; !(rest = rest.drop_until(is_word_character)).empty();
       rest = rest.drop_while(is_word_character))
    names.insert(rest.take_while(is_word_character));
  for (const llvm::StringRef name : names) {
    for (const std::string& symbol : {name.str(), lower(name), lower(name) + "_"}) consider(symbol);
  }
  return caller;
}

struct SourceJudgement {
  std::vector<Suspect> suspects;
  std::vector<const Side*> compared;
  std::set<std::string_view> called;
};

SourceJudgement judge_source(Ledger& ledger, const FortranCaller& caller,
                             const FortranSides::Answer& answer) {
  const UnitInFile& unit = *caller.unit;
  SourceJudgement found;
  std::vector<const Side*> calls;
  for (const Side& side :
       answer.sides ? std::span<const Side>(answer.sides->calls) : std::span<const Side>()) {
    const auto is_it = [&](const BoundSymbol* one) { return one->use->name == side.symbol; };
    if (unit.is_alone ? any_of(caller.open, is_it) : !is_module_procedure(side.symbol))
      calls.push_back(ledger.evidence.keep(side));
  }
  std::map<std::string_view, Suspect> by_modules = caller.suspects;
  for (const std::vector<const Side*>& sides : by_symbol(calls)) {
    const std::string& symbol = sides.front()->symbol;
    found.called.insert(symbol);
    const Judgement judgement = ledger.judge(unit, sides, !answer.depends_on_macros);
    // Under other macros, it might not fit.
    if (!judgement.is_compared || (!judgement.suspect && answer.depends_on_macros)) continue;
    found.compared.push_back(sides.front());
    // The module's interface has the names of the arguments.
    if (judgement.suspect)
      found.suspects.push_back(by_modules.contains(symbol) ? by_modules.at(symbol) : *judgement.suspect);
    by_modules.erase(symbol);
  }
  if (answer.sides && !answer.depends_on_macros) return found;
  for (const auto& [symbol, suspect] : by_modules) found.suspects.push_back(suspect);
  return found;
}

void compare_source(Ledger& ledger, const FortranCaller& caller, FortranSides::Answer answer) {
  SourceJudgement found = judge_source(ledger, caller, answer);
  if (answer.depends_on_macros && !found.suspects.empty()) {
    answer = ledger.fortran.ask({caller.unit}, true).front();
    found = judge_source(ledger, caller, answer);
  }
  // A macro or an included file that was guessed wrong gives variables other types.
  if (answer.sides && !found.suspects.empty() &&
      !ledger.evidence.agrees_with(*caller.unit, answer.sides->variables)) {
    answer.sides.reset();
    found = judge_source(ledger, caller, answer);
  }
  for (const BoundSymbol* one : caller.open) {
    if (caller.suspects.contains(one->use->name)) continue;
    // Where the source does not call it, it only hands the procedure on.
    const bool is_handed_on =
        answer.sides && !answer.depends_on_macros && !found.called.contains(one->use->name);
    const Coverage lack = answer.is_past_limit ? Coverage::unasked : Coverage::unread;
    ledger.note(*one, is_handed_on ? Coverage::no_call : lack);
  }
  for (const Side* side : found.compared) ledger.note_compared(*caller.unit, *side);
  for (const Suspect& suspect : found.suspects) ledger.report(suspect);
}

}  // namespace

void define_from_sources(Ledger& ledger) {
  std::set<const Binary*> called;
  for (const UnitInFile& unit : ledger.evidence.units()) {
    if (!unit.unit.is_fortran && unit.declared.empty()) continue;
    for (const BoundSymbol& one : unit.uses) called.insert(one.definer);
  }
  std::vector<const UnitInFile*> units;
  for (const UnitInFile& unit : ledger.evidence.units()) {
    if (unit.unit.is_fortran && !unit.unit.has_types && unit.is_alone && called.contains(unit.file))
      units.push_back(&unit);
  }
  const std::vector<FortranSides::Answer> answers = ledger.fortran.ask(units, false);
  for (size_t i = 0; i < units.size(); ++i) {
    const std::optional<SourceSides>& sides = answers[i].sides;
    if (!sides || answers[i].depends_on_macros) continue;
    for (const Side& side : sides->defined) {
      const BoundSymbol* bound = ledger.evidence.binding(side.symbol);
      if (bound != nullptr && bound->definer == units[i]->file)
        ledger.evidence.add_definition(*units[i], side);
    }
  }
}

void compare_fortran_calls(Ledger& ledger) {
  std::vector<FortranCaller> callers;
  for (const UnitInFile& unit : ledger.evidence.units()) {
    const bool is_in_finished_file =
        unit.file == ledger.link.linked && ledger.link.subject == Subject::finished_file;
    if (!unit.unit.is_fortran || (unit.file->is_linked() && !is_in_finished_file)) continue;
    std::optional<FortranCaller> caller =
        unit.is_alone ? compare_interfaces(ledger, unit) : as_possible_caller(ledger, unit);
    if (caller && (!caller->open.empty() || !unit.is_alone)) callers.push_back(std::move(*caller));
  }
  std::ranges::stable_partition(callers, &FortranCaller::is_urgent);
  std::vector<const UnitInFile*> units;
  std::ranges::transform(callers, std::back_inserter(units), &FortranCaller::unit);
  std::vector<FortranSides::Answer> answers = ledger.fortran.ask(units, false);
  for (size_t i = 0; i < callers.size(); ++i) compare_source(ledger, callers[i], std::move(answers[i]));
}

}  // namespace accdoctor
