#include "rules/host/shared.h"
#include "support/source_names.h"
#include "support/system.h"
#include "toolchains/cuda/device_names.h"

// A log does not prove why a symbol is undefined. So the common cause leads, unless the name or the command
// speaks for another.
namespace accdoctor {
namespace {

struct Guess {
  LikelyCause cause;
  FixKind kind = FixKind::link;
  std::string fix;
};

using Guesses = std::vector<Guess>;

bool has_string(const Symptom* symptom) {
  return matches("*__cxx11* *abi:cxx11* *std::string* *std::basic_string*", demangle(symptom->name));
}

/// GNU ld has forgotten these by the time that it reads the first file.
Words libraries_before_files(const Words& command) {
  const auto file = find_if(
      command, [](const std::string& word) { return is_source_name(word) || matches("[!-]*.o", word); });
  Words early;
  if (file == command.end() || matches("*nvcc", command.front())) return early;
  append_if(early, std::span(command.begin(), file), [&](const std::string& word) {
    return matches("-l?* [!-]*.a", word) && !contains(std::span(file, command.end()), word);
  });
  return without_repeats(early);
}

class SymbolGuesser {
 public:
  SymbolGuesser(const Symptoms& step, const Words& command)
      : step_(step),
        command_(command),
        first_(*step.front()),
        name_(demangle(first_.name)),
        bare_(name_.substr(0, name_.find('('))),
        user_(first_.files.empty() ? "" : first_.files.front()) {}

  Guesses guesses() && {
    if (!add_those_of_special_name()) {
      add_absent_definition();
      add_other_names();
    }
    add_other_release();
    add_link_order();
    add_string_abi();
    return std::move(guesses_);
  }

 private:
  [[nodiscard]] bool is_at_load() const { return first_.kind == Complaint::undefined_at_load; }
  [[nodiscard]] std::string user_name() const {
    return user_.empty() ? "the library or program" : file_name(user_);
  }
  [[nodiscard]] bool is_in_module() const { return parse_symbol_name(first_.name).in_module(); }
  /// In a C++ class or namespace, so that no C function can stand for it.
  [[nodiscard]] bool is_scoped() const { return name_.find("::") < name_.find('(') && !is_in_module(); }

  [[nodiscard]] bool may_have_fortran() const {
    // An object's name does not show its language.
    if (name_ == lower(name_) && !matches("*cpython* */site-packages/*", user_)) return true;
    return any_of(command_, [](const std::string& word) {
      return matches("*fortran* *ifort* *ifx *ifcore* *flang* *f90 *F90 *f77 *.f *.F ftn mpifort", word);
    });
  }

  void add(const Rule& rule, std::string cause, FixKind kind, std::string fix) {
    guesses_.push_back({{&rule, std::move(cause)}, kind, std::move(fix)});
  }

  void promote_last(size_t place) {
    std::rotate(guesses_.begin() + static_cast<std::ptrdiff_t>(place), guesses_.end() - 1, guesses_.end());
  }

  bool add_those_of_special_name() {
    if (is_maths_function(name_)) {
      add(kMissingLibrary, "the maths library is not linked", FixKind::link,
          "add -lm to the link, after the files that use it");
    } else if (matches("main MAIN_ MAIN__", name_)) {
      add(kUndefinedSymbol, "no input has a main program", FixKind::link,
          "link the file with the main program; a library needs -shared, and a C main under nvfortran "
          "-Mnomain");
      add(kMissingRuntime, "the main program is Fortran's, and another compiler links it", FixKind::link,
          "link with the compiler that built the main program");
    } else if (matches("vtable?for* typeinfo?for*", name_)) {
      add(kUndefinedSymbol, "the class's first non-inline virtual function is not defined, or not linked",
          FixKind::source,
          "define each virtual function of that class, its destructor too, and link the file or library that "
          "does");
      if (name_.starts_with("typeinfo"))
        add(kCxxNameMismatch, "the file that defines the class was compiled with -fno-rtti", FixKind::compile,
            "if its library has -fno-rtti, compile with that too");
    } else if (is_template(&first_)) {
      if (first_.is_from_nvcc) add(kHiddenSymbol, kKernelTemplate, FixKind::source, kKernelTemplateFix);
      add(kUndefinedSymbol, "the template is not defined in its header, and no file instantiates it",
          FixKind::source,
          "define the template in its header, or instantiate it for these arguments in the file that defines "
          "it");
      add_absent_definition();
      // A library's template is as a rule instantiated in the library.
      if (is_scoped()) promote_last(guesses_.size() - 2);
    } else {
      return false;
    }
    return true;
  }

  void add_absent_definition() {
    const bool is_external = bare_ == name_ && name_.ends_with('_') && !is_in_module() && !is_scoped();
    const std::string what =
        fmt::format("the source, object or library that defines {}",
                    is_external ? name_.substr(0, name_.size() - 1) : demangle_within(bare_, 80));
    add(kMissingLibrary, "the file that defines it is not linked, or was built with that part turned off",
        FixKind::link,
        (is_at_load() ? fmt::format("link {} again with {}", user_name(), what)
                      : fmt::format("add {} to the link, after the files that use it", what)) +
            "; if that is there, see that no #ifdef or build option leaves it out, and rebuild from clean");
  }

  void add_other_names() {
    if (is_scoped()) {
      if (!is_at_load())
        add(kUndefinedSymbol, "it is declared, but not defined with these very parameters", FixKind::source,
            "if it is your own, define it as it is declared, a static member too, and not as inline in a "
            "source");
    } else if (bare_ != name_) {
      add(kCxxNameMismatch,
          "a C or Fortran function is declared without extern \"C\", or the parameters differ",
          FixKind::source,
          fmt::format("if it is linked already and is C or Fortran, declare {} extern \"C\"; if it is C++ or "
                      "CUDA, give the declaration the definition's parameters and linkage",
                      bare_));
    } else if (is_in_module()) {
      add(kFortranNameMismatch,
          "the module was built by another compiler, or has changed since this file was compiled",
          FixKind::compile,
          "delete the old .o and .mod files, and build the module and its users with one compiler");
    } else if (name_.ends_with('_')) {
      add_fortran_names();
    } else {
      add(kCxxNameMismatch, "the definition is in C++ or CUDA, and lacks extern \"C\"", FixKind::source,
          "if it is linked already and is C++ or CUDA, define it extern \"C\"; in C, make an inline function "
          "static");
      if (may_have_fortran())
        add(kFortranNameMismatch, "the definition is in Fortran, and lacks bind(C)", FixKind::source,
            "if it is Fortran, define it with bind(C), and compile all files with the same underscore "
            "options");
    }
  }

  void add_fortran_names() {
    add(kUndefinedSymbol,
        "the caller takes a module's procedure, or an undeclared array, for an external one", FixKind::source,
        "if it is a module's, add the use statement and drop any external declaration; declare an array");
    add(kFortranNameMismatch, "only one side has bind(C), or the two compilers spell the name differently",
        FixKind::source,
        "if it is in C or CUDA, call it through an interface with bind(C), and in C++ or CUDA define it "
        "extern "
        "\"C\"; build Fortran libraries with this compiler and its underscore options");
    const auto is_other_compiler = [](const std::string& word) {
      return matches("*gfortran* *ifort *ifx *nvfortran", word);
    };
    if (matches("[a-z]*_?*_", name_) && !is_at_load() && none_of(command_, is_other_compiler))
      add(kBindCKernelName,
          "PGI 18.1 to 18.4 compiled a bind(C) procedure with OpenACC kernels in this very file",
          FixKind::compile, "with those releases of PGI, use 18.5 or later, or compile it with nordc");
  }

  void add_other_release() {
    // A library that was once linked has had the symbol, unless its link let that pass.
    if (is_at_load() || is_shared_library_name(user_)) {
      add(kLibraryNotFound, "another release of the library that has it is found than the build used",
          FixKind::environment,
          fmt::format(
              "put the libraries that {0} was built against first in LD_LIBRARY_PATH (ldd shows which "
              "are found); or build {0} again against those that are installed",
              user_name()));
      // A numbered library was installed, and so has worked.
      promote_last(matches("*.so.[0-9]*", user_) ? 0 : 1);
    } else if (is_scoped()) {
      add(kCxxNameMismatch, "the headers are of another release than the library", FixKind::compile,
          "if its library is linked already, compile against the headers of that very library, and rebuild "
          "all");
    }
  }

  void add_link_order() {
    if (is_at_load()) return;
    const char* const cause = "that library is linked, but before the file that uses it";
    if (const Words early = libraries_before_files(command_); !early.empty()) {
      add(kLinkOrder, cause, FixKind::link,
          fmt::format("move {} behind the objects and sources", listing(early)));
      promote_last(0);
    } else if (matches("*.a(*)", user_)) {
      add(kLinkOrder, cause, FixKind::link,
          fmt::format("if it is on the line, move or repeat it behind {}", file_name(without_member(user_))));
      promote_last(1);
    } else if (command_.empty()) {
      add(kLinkOrder, cause, FixKind::link, "put the libraries behind the objects and sources");
    }
  }

  /// Any symbol without a string would have been found in a library of the other ABI.
  void add_string_abi() {
    if (!all_of(step_, has_string)) return;
    const bool is_new_abi = matches("*cxx11*", name_);
    add(kCxxNameMismatch,
        "it and the library differ in _GLIBCXX_USE_CXX11_ABI, which gives std::string two names",
        FixKind::compile,
        fmt::format("if the library that has it is linked already, it was built for the other std::string: "
                    "compile all with its -D_GLIBCXX_USE_CXX11_ABI={}, or build it with your compiler",
                    is_new_abi ? 0 : 1));
    // The new ABI is the default, so one such name says little.
    promote_last(is_new_abi && names_in(step_).size() == 1 ? 1 : 0);
  }

  const Symptoms& step_;
  const Words& command_;
  const Symptom& first_;
  std::string name_;
  std::string bare_;
  std::string user_;
  Guesses guesses_;
};

}  // namespace

void add_guesses(const Symptoms& step, const Words& command, Finding& finding) {
  for (Guess& guess : SymbolGuesser(step, command).guesses()) {
    finding.likely_causes.push_back(std::move(guess.cause));
    advise(finding, guess.kind, std::move(guess.fix));
  }
}

}  // namespace accdoctor
