#include "abi/identifiers.h"

#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "abi/mangled_signature.h"

namespace accdoctor {
namespace {

// Fortran allows 63 characters, and a number may be added.
constexpr size_t kLongestName = 56;

// A name from one language may be a keyword in the next.
constexpr std::string_view kKeywords =
    "and asm auto bool break case catch char class const continue default delete do double else enum "
    "explicit "
    "export extern false float for friend goto if inline int long mutable namespace new not operator or "
    "private "
    "protected public register requires restrict return short signed sizeof static struct switch template "
    "this "
    "throw true try typedef typename typeof union unsigned using virtual void volatile while xor c_int "
    "c_float "
    "c_double c_long c_char c_bool c_ptr iso_c_binding unknown_type";

// The C library or CUDA declares these already, with types of its own.
constexpr std::string_view kLibraryNames =
    "abort abs access alarm all any atof atoi bsearch calloc clock close div exit free getenv index labs "
    "link main malloc max memcmp memcpy memmove memset min open pause printf puts qsort rand random read "
    "realloc remove rename select signal sleep srand strcmp strcpy strlen sync system time wait write";
// These come with the suffixes f and l too.
constexpr std::string_view kMathNames =
    "acos acosh asin asinh atan atan2 atanh cabs carg cbrt ceil cexp cimag clog conj copysign cos cosh cospi "
    "cpow creal csqrt cyl_bessel_i? drem erf erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs fdim "
    "fdivide finite floor fma fmax fmin fmod frexp gamma hypot ilogb isfinite isinf isnan [jy][01n] ldexp "
    "lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter norm "
    "norm[34]d normcdf normcdfinv pow rcbrt remainder remquo rhypot rint rnorm round rsqrt scalb scalbn "
    "signbit sin sincos sincospi sinh sinpi sqrt tan tanh tgamma trunc";

using Word = std::pair<std::string_view, std::string_view>;

constexpr std::array kOperators{Word{"+", "plus"},   Word{"-", "minus"},   Word{"*", "times"},
                                Word{"/", "divide"}, Word{"()", "call"},   Word{"[]", "at"},
                                Word{"=", "assign"}, Word{"==", "equals"}, Word{"<", "less"}};

bool is_library_name(const std::string& name) {
  return matches(kLibraryNames, name) || matches(kMathNames, name) ||
         (matches("*[fl]", name) && matches(kMathNames, name.substr(0, name.size() - 1)));
}

std::string word_for(const Type& type) {
  if (type.is_address())
    return word_for(type.parts.front()) + (type.is(Type::Kind::pointer) ? " ptr" : " ref");
  if (type.is(Type::Kind::array)) return word_for(type.parts.front());
  if (type.is(Type::Kind::function)) return "function";
  return (type.is_const ? "const " : "") + (type.name.empty() ? "void" : type.name);
}

std::string short_name(const SymbolName& name) {
  if (name.mangling != Mangling::cxx) return to_identifier(name.in_module() ? name.base : name.symbol);
  std::string base = name.base.starts_with('~') ? "destroy" : name.base;
  for (const auto& [sign, word] : kOperators) {
    if (base == "operator" + std::string(sign)) base = "operator " + std::string(word);
  }
  return to_identifier(name.scope + " " + base);
}

std::string name_with_types(const SymbolName& name) {
  std::string text = short_name(name);
  const std::optional<MangledSignature> mangled = read_mangled_signature(name.symbol);
  if (!mangled) return name.in_module() ? name.scope + " " + text : text;
  // The parameters do not show an argument that is a number.
  if (matches("*[<,][0-9]* *,?[0-9]*", name.template_arguments)) text += " " + name.template_arguments;
  for (const Type& parameter : mangled->signature.parameters) text += " " + word_for(parameter);
  return mangled->signature.parameters.empty() ? text + " void" : text;
}

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && !llvm::isDigit(text.front()) && all_of(text, is_word_character);
}

std::string to_identifier(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return !llvm::isAlnum(c); }, ' ');
  std::string name = join(split(spaced, ' '), "_");
  if (name.empty() || llvm::isDigit(name.front())) name.insert(0, "n");
  if (matches(kKeywords, name) ||
      matches("c_*_t c_*_complex c_long_long c_short c_signed_char c_funptr c_loc c_funloc c_sizeof "
              "c_associated c_f_*pointer c_null_* c_long_double",
              name))
    name += "_1";
  return name.substr(0, kLongestName);
}

std::string UniqueNames::take(std::string_view wanted) {
  const std::string plain = to_identifier(wanted);
  std::string name = plain;
  for (int number = 2; !taken_.insert(lower(name)).second; ++number)
    name = plain + "_" + std::to_string(number);
  return name;
}

Words local_names(const std::vector<SymbolName>& functions) {
  std::map<std::string, size_t> sharing;
  for (const SymbolName& function : functions) ++sharing[lower(short_name(function))];
  Words names(functions.size());
  UniqueNames unique;
  // A C function has the first claim to its own name.
  for (const bool plain : {true, false}) {
    for (size_t i = 0; i < functions.size(); ++i) {
      if ((functions[i].mangling == Mangling::plain) != plain) continue;
      const std::string name = short_name(functions[i]);
      const bool is_free = sharing[lower(name)] == 1 && !is_library_name(name);
      names[i] = unique.take(is_free ? name : name_with_types(functions[i]));
    }
  }
  return names;
}

}  // namespace accdoctor
