"""Writes the pool's C, C++ and Fortran units: the same for every seed, so that one pool serves all runs."""
from dataclasses import dataclass
from random import Random

from .units import Language, Unit, edits

# The host functions and how each is named in an object. Calls mostly go down this list.
STEPS = {
    "advect": "c", "blend": "cxx", "coarsen": "c", "diffuse": "f77", "erode": "c", "filter": "module",
    "gather": "c", "halve": "string", "invert": "c", "jitter": "cxx", "kick": "c", "limit": "f77",
    "march": "c", "nudge": "module", "orient": "c", "prolong": "cxx", "quench": "c", "relax": "c",
}
CALLERS: dict[str, tuple[Language, ...]] = {
    "c": ("c", "cpp", "f90"), "cxx": ("cpp",), "string": ("cpp",), "f77": ("c", "cpp", "f90"), "module": ("f90",)}
PROVIDERS: dict[str, tuple[Language, ...]] = {
    "c": ("c", "c", "c", "cpp", "f90"), "cxx": ("cpp",) * 3, "string": ("cpp",) * 2, "f77": ("f90", "f90", "c"),
    "module": ("f90",) * 2}
MAINS: tuple[Language, ...] = ("c",) * 8 + ("cpp",) * 5 + ("f90",) * 3
STYLES = (("-O0",), ("-O0", "-g"), ("-O2",), ("-O2", "-fno-plt"), ("-O1", "-ffunction-sections", "-fdata-sections"))
HIDDEN = '__attribute__((visibility("hidden")))'
WEAK = "__attribute__((weak))"


@dataclass(frozen=True)
class Part:
    """Something that a function does: declarations, and an expression (C) or statements (Fortran) that use them."""
    declares: str
    does: str
    needs: tuple[str, ...] = ()
    wants: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    module: str = ""


# "@C" stands for extern "C" in C++, and "@N" for the unit's name.
C_PARTS = (
    Part("@C double cos(double);", "(int)cos(x)", wants=("m",)),
    Part("@C double cbrt(double);", "(int)cbrt(x)", wants=("m",)),
    Part("@C unsigned long compressBound(unsigned long);", "(int)compressBound(x)", wants=("z",)),
    Part("@C int MPI_Initialized(int *);\nstatic int started;", "MPI_Initialized(&started)", wants=("mpi",)),
    Part("@C int omp_get_max_threads(void);", "omp_get_max_threads()", wants=("omp",)),
    Part("@C int puts(const char *);", 'puts("@N")'),
    Part("@C int atexit(void (*)(void));\nstatic void bye(void) {}", "atexit(bye)"),
    Part("static volatile __int128 wide = 7;", "(int)(wide / x)"),
    Part("static int calls[64];", "calls[x & 63]++"),
    Part("static __thread int depth;", "depth++"),
    Part("extern int grid_size;", "grid_size", needs=("grid_size",)),
    Part("extern int grid_size;\nint *size_of_@N = &grid_size;", "*size_of_@N", needs=("grid_size",)),
    Part("extern __thread int thread_slot;", "thread_slot", needs=("thread_slot",)),
    Part("int tally[4] __attribute__((common));", "tally[1]"),
    Part("int tally[16] __attribute__((common));", "tally[9]"),
    Part("extern int state_[2];", "state_[0]", needs=("state_",)),
    Part(f"@C {WEAK} int on_event(int x) {{ return x; }}", "on_event(x)"),
    Part(f"@C {WEAK} int optional_plugin(int);", "(optional_plugin ? optional_plugin(x) : 0)"),
    Part(f"@C {WEAK} int quench(int);", "(quench ? quench(x) : 0)"),
    Part("@C int legacy_entry(int);", "legacy_entry(x)", wants=("defsym",)),
    Part("@C int retired(int);\nint unused_@N(int x) { return retired(x); }", "1", wants=("gc",),
         flags=("-ffunction-sections",)),
    Part(f"@C int retired(int);\n{HIDDEN} int private_@N(int x) {{ return retired(x); }}", "2", wants=("gc",),
         flags=("-ffunction-sections",)),
    Part("@C int relax(int);\nstatic int (*volatile next)(int) = relax;", "next(x)", needs=("relax",)),
    Part("@C int relax(int);\n__attribute__((constructor)) static void start(void) { relax(1); }", "3",
         needs=("relax",)),
)
CXX_PARTS = (
    Part("inline int ticket() { static int count; return ++count; }", "ticket()"),
    Part("template <class T> __attribute__((noinline)) T twice(T v) { return v + v; }", "twice(x)"),
    Part("struct Cell { virtual ~Cell() {} virtual int id() { return 1; } };\nstatic Cell *volatile cell;",
         "(cell = new Cell)->id()"),
    Part("struct Shape { virtual int area(); };\nstatic Shape *volatile shape;", "(shape = new Shape)->area()",
         needs=("Shape",)),
    Part("", "(x < 0 ? throw x : 0)"),
    Part("template <class T> T clamp(T);", "clamp<int>(x)", needs=("clamp",)),
    # Two bodies for one COMDAT group: the copy that the linker keeps decides what is needed.
    Part("__attribute__((noinline)) inline int pick(int x) { return x + 1; }", "pick(x)"),
    Part("@C int relax(int);\n__attribute__((noinline)) inline int pick(int x) { return relax(x); }", "pick(x)",
         needs=("relax",)),
)
FORTRAN_PARTS = (
    Part("", "print *, x"),
    Part("", "r = r + int(cos(dble(x)))", wants=("m",)),
    Part("integer :: first, second\ncommon /state/ first, second", "r = r + first + second"),
    Part("integer, save :: calls(64)", "calls(x) = calls(x) + 1\nr = r + calls(1)"),
    # No parallel region: the oracle takes every outlined function for OpenACC's.
    Part("", "!$omp barrier", wants=("omp",), flags=("-fopenmp",)),
)


def _c_head(step: str) -> str:
    return {"c": f"@C int {step}(int x)", "cxx": f"int {step}(int x)", "f77": f"@C int {step}_(int *p)",
            "string": f"int {step}(const std::string &s)"}[STEPS[step]]


def _c_call(step: str) -> Part:
    abi = STEPS[step]
    call = {"f77": f"{step}_((int *)&x)", "string": f'{step}("text")'}.get(abi, f"{step}(x)")
    return Part(("#include <string>\n" if abi == "string" else "") + _c_head(step) + ";", call, (step,))


def _fortran_call(step: str) -> Part:
    call = f"r = r + {step}(x)"
    if STEPS[step] == "f77":
        return Part(f"integer, external :: {step}", call, (step,))
    if STEPS[step] == "c":
        return Part(f"interface\ninteger function {step}(x) bind(c)\ninteger, value :: x\nend function\nend interface",
                    call, (step,))
    return Part(f"use {step}_mod", call, (step,), module=(
        f"module {step}_mod\ncontains\ninteger function {step}(x)\ninteger :: x\n{step} = x\n"
        "end function\nend module\n"))


def _c_sources(step: str, language: Language, parts: list[Part]) -> dict[str, str]:
    abi = STEPS.get(step, "")
    head = _c_head(step) if abi else "int main(int x, char **words)"
    start = {"f77": "int x = *p; ", "string": "int x = s.size(); "}.get(abi, "")
    # Each function does its work once, so that a cycle of calls ends.
    body = f" {{ static int runs; {start}return runs++ ? 0 : {' + '.join(['x', *(part.does for part in parts)])}; }}\n"
    top = ("#include <string>\n" if abi == "string" else "") + "".join(part.declares + "\n" for part in parts)
    heads = {"": head}
    if abi:
        heads |= {"weak": head.replace("int ", f"{WEAK} int ", 1), "hidden": head.replace("int ", f"{HIDDEN} int ", 1),
                  "protected": head.replace("int ", '__attribute__((visibility("protected"))) int ', 1),
                  "misspelt": head.replace(step, step + "s"),
                  "static": "__attribute__((used)) static " + head.removeprefix("@C ")}
    if abi == "c" and language == "cpp":
        heads["mangled"] = head.removeprefix("@C ")
    if abi == "cxx":
        heads |= {"unmangled": "@C " + head, "signature": head.replace("(int", "(short")}
    if abi == "f77":
        heads |= {"no-underscore": head.replace("_(", "("), "upper-case": head.replace(step + "_", step.upper())}
    sources = {name: top + text + body for name, text in heads.items()}
    if abi == "cxx":
        sources["namespace"] = f"{top}namespace v2 {{ {head}{body}}}\n"
    if "<string>" in top:
        sources["old-string-abi"] = "#define _GLIBCXX_USE_CXX11_ABI 0\n" + sources[""]
    if abi == "c" and language == "c":
        old = f'{top}int old_{step}(int x){body}__asm__(".symver old_{step},{step}@V1");\n'
        sources["old-version"] = old
        sources["two-versions"] = f'{old}int new_{step}(int x){body}__asm__(".symver new_{step},{step}@@V2");\n'
    callee = next((need for part in parts for need in part.needs if STEPS.get(need) == "c"), "")
    if callee:
        sources["asks-version"] = f'{sources[""]}__asm__(".symver {callee},{callee}@V1");\n'
        sources |= edits(sources[""], {"callee-hidden": (f"@C int {callee}(", f"@C {HIDDEN} int {callee}(")})
        if language == "cpp" and callee != "quench":  # quench may be declared a second time, as weak
            sources |= edits(sources[""], {"callee-mangled": (f"@C int {callee}(", f"int {callee}(")})
    return {name: text.replace("@C ", 'extern "C" ' if language == "cpp" else "") for name, text in sources.items()}


def _fortran_sources(step: str, parts: list[Part]) -> dict[str, str]:
    declares = "\n".join(part.declares for part in sorted(parts, key=lambda part: not part.module))
    does = "\n".join(part.does for part in parts)
    abi = STEPS.get(step, "")
    head = f"function {step}(x) result(r)" + (f" bind(c, name='{step}')" if abi == "c" else "")
    source = (f"{head}\n{declares}\ninteger{', value' * (abi == 'c')} :: x\ninteger :: r\ninteger, save :: runs = 0\n"
              f"r = x\nruns = runs + 1\nif (runs > 1) return\n{does}\nend function\n")
    changes = {"misspelt": (head, head.replace(step, step + "s")), "callee-unbound": ("(x) bind(c)\n", "(x)\n")}
    if abi == "c":
        changes |= {"unbound": (f" bind(c, name='{step}')", ""), "capital": (f"'{step}'", f"'{step.title()}'")}
    elif abi:
        changes["bound"] = (head, head + " bind(c)")
    else:
        source = (f"program demo\n{declares}\ninteger :: x, r\nx = command_argument_count() + 1\nr = x\n"
                  f"{does}\nstop r\nend\n")
    if abi == "module":
        outside = source
        source = f"module {step}_mod\ncontains\n{source}end module\n"
        changes["other-module"] = (f"module {step}_mod", f"module {step}_m")
        return {"": source, "no-module": outside} | edits(source, changes)
    return {"": source} | edits(source, changes)


def _function_unit(rng: Random, name: str, step: str, language: Language) -> Unit:
    steps = list(STEPS)
    place = steps.index(step) if step in STEPS else -1
    callable_steps = [other for other in steps if language in CALLERS[STEPS[other]] and other != step]
    later = [other for other in callable_steps if steps.index(other) > place]
    callees = rng.sample(later, min(len(later), rng.choice((0, 1, 1, 2) if step in STEPS else (2, 2, 3))))
    if place > 0 and rng.random() < 0.1:  # a cycle, which archives and --as-needed make interesting
        callees = list(dict.fromkeys([*callees, rng.choice(callable_steps)]))
    if language == "f90":
        parts = [_fortran_call(callee) for callee in callees] + rng.sample(FORTRAN_PARTS, rng.randint(1, 2))
        sources = _fortran_sources(step, parts)
    else:
        usable = [part for part in C_PARTS
                  if f" {step}(" not in part.declares and (language == "c" or "common" not in part.declares)]
        extras = rng.sample(usable, rng.randint(1, 2))
        if all("tally" in part.declares for part in extras):
            extras = extras[:1]
        parts = [_c_call(callee) for callee in callees] + extras
        parts += [rng.choice(CXX_PARTS)] if language == "cpp" else []
        sources = _c_sources(step, language, parts)
    sources = {twist: text.replace("@N", name) for twist, text in sources.items()}
    runtime = {"cpp": ["stdc++"], "f90": ["gfortran"]}.get(language, [])
    return Unit(name, language, sources.pop(""), step,
                needs=tuple(dict.fromkeys(need for part in parts for need in part.needs)),
                wants=frozenset([*runtime, *(want for part in parts for want in part.wants)]), twists=sources,
                flags=rng.choice(STYLES) + tuple(flag for part in parts for flag in part.flags),
                clang=language != "f90" and rng.random() < 0.2, modules="".join(part.module for part in parts))


def _data_units() -> list[Unit]:
    def variable(name: str, port: str, source: str, *needs: str) -> Unit:
        plain, thread = f"int {port}", f"__thread int {port}"
        return Unit(name, "c", source + "\n", port, needs, twists=edits(source + "\n", {
            "hidden": (thread, f"{HIDDEN} {thread}") if thread in source else (plain, f"{HIDDEN} {plain}"),
            "misspelt": (port, port + "2"),
            "storage": (thread, plain) if thread in source else (f"{plain} =", f"{thread} =")}))

    shape = "struct Shape { virtual int area(); };\nint Shape::area() { return 4; }\n"
    clamp = "template <class T> T clamp(T v) { return v < 0 ? 0 : v; }\ntemplate int clamp<int>(int);\n"
    return [
        variable("grid", "grid_size", "int grid_size = 8;"),
        variable("grid_common", "grid_size", "int grid_size __attribute__((common));"),
        variable("grid_weak", "grid_size", f"{WEAK} int grid_size = 4;"),
        variable("slot", "thread_slot", "__thread int thread_slot = 1;"),
        variable("state", "state_", "int relax(int);\nint state_[2] = {1, 2};\nint reset(void) { return relax(0); }",
                 "relax"),
        Unit("state_block", "f90", "block data\ninteger :: a, b\ncommon /state/ a, b\ndata a, b /1, 2/\nend\n",
             "state_"),
        # Nothing needs these two: they meet COMMON and weak definitions of the same names.
        variable("tally", "tally", "int relax(int);\nint tally[16] = {1};\nint recount(void) { return relax(1); }",
                 "relax"),
        Unit("events", "c", "int on_event(int x) { return -x; }\n", "on_event"),
        Unit("shape", "cpp", shape, "Shape", wants=frozenset(["stdc++"]), twists=edits(shape, {
            "signature": ("area()", "area() const"), "hidden": ("struct ", f"struct {HIDDEN} ")})),
        Unit("clamp", "cpp", clamp, "clamp", twists=edits(clamp, {
            "signature": ("int clamp<int>(int)", "long clamp<long>(long)")})),
    ]


# For the mistakes that the model does not know.
HUGE = Unit("huge", "c", "static char one[1L << 31], two[1L << 31];\nint huge(int x) { return one[x]++ + two[x]++; }\n",
            "huge")
WARNING = Unit("warns", "c", 'static const char text[] __attribute__((used, section(".gnu.warning"))) = "outdated";\n',
               "warns")


def wrapper(step: str) -> Unit:
    """What --wrap=STEP sends the calls to."""
    source = f"int __real_{step}(int);\nint __wrap_{step}(int x) {{ return __real_{step}(x) + 1; }}\n"
    return Unit(f"wrap_{step}", "c", source, f"__wrap_{step}", (step,))


def host_units() -> list[Unit]:
    rng = Random("pool")
    units = [_function_unit(rng, f"main{number}", "main", language) for number, language in enumerate(MAINS)]
    for step, abi in STEPS.items():
        units += [_function_unit(rng, f"{step}{number}", step, language)
                  for number, language in enumerate(PROVIDERS[abi])]
    return units + _data_units()
