"""The mistakes that people make in a link. One may do no harm: only the oracle knows.

Each returns what it did, or None if the plan has nothing that it applies to.
"""
from collections.abc import Callable
from dataclasses import replace
from random import Random

from .compose import version_script, weighted
from .host_units import HUGE, WARNING
from .plan import (CLANG_DRIVERS, GCC_DRIVERS, HERE, DeviceLink, Item, Library, Output, Plan, linker_option, loose,
                   wanted)
from .units import ARCHITECTURES, Code, Object, Unit

# Half of one of these pairs is a usage error, not a link.
CLOSERS = {"--start-group": "--end-group", "--start-lib": "--end-lib", "--push-state": "--pop-state"}
LINK_TARGETS = ("", "sm_80", "sm_90", "sm_90a", "sm_100f", "cubin_80_90")
VERSION_TWISTS = ("old-version", "two-versions", "asks-version")
STRICT_OPTIONS = ("-z defs", "--as-needed", "--no-allow-shlib-undefined", "-Bstatic", "--whole-archive",
                  "--exclude-libs ALL", "--gc-sections", "--no-gc-sections", "-u retired", "--wrap=relax",
                  "--allow-shlib-undefined", "--no-as-needed")
STRICT_OFFLOAD_OPTIONS = ("-fno-lto", "-foffload=disable", "-fno-use-linker-plugin")

# The model of the linkers knows nothing of what these do.
UNMODELLED_OPTIONS = ("--whole-archiv3", "--icf=all", "--hash-style=best", "-z bogus", "-Map=absent/link.map",
                      "--dynamic-linker=/absent/ld.so", "-m elf_i386", "--version-script=cut.map", "assertion.ld",
                      "--section-start=.text=0x1000 --section-start=.rodata=0x1000", "--no-rosegment", "--build-id=0xg")
UNMODELLED_TEXTS = {"--version-script=cut.map": ("cut.map", "V1 { global: *; } };\n"),
                    "assertion.ld": ("assertion.ld", 'limit = ASSERT(0, "too large");\n')}


class _Mutator:
    def __init__(self, rng: Random, plan: Plan, units: list[Unit]) -> None:
        self.rng = rng
        self.plan = plan
        self.units = units

    def inputs(self) -> list[Item]:
        return [item for item in self.plan.line if item.reader == "input"]

    def shared(self) -> list[Library]:
        return [library for library in self.plan.libraries if library.kind == "shared"]

    def drop_input(self) -> str | None:
        if len(self.inputs()) < 2:
            return None
        item = self.rng.choice(self.inputs())
        self.plan.line.remove(item)
        return f"drop {item.words[0]}"

    def drop_runtime(self) -> str | None:
        items = [item for item in self.plan.line if (item.reader == "input" and not item.names)
                 or (item.reader == "compiler" and item.words[0].startswith("-f"))]
        if not items:
            return None
        item = self.rng.choice(items)
        self.plan.line.remove(item)
        return f"drop {item.words[0]}"

    def drop_option(self) -> str | None:
        line = self.plan.line
        options = [item for item in line if item.reader != "input" and item.words[0] not in CLOSERS.values()]
        if not options:
            return None
        item = self.rng.choice(options)
        if closer := CLOSERS.get(item.words[0]):
            line.remove(next(other for other in line[line.index(item):] if other.words == [closer]))
        line.remove(item)
        return f"drop {' '.join(item.words)}"

    def drop_member(self) -> str | None:
        libraries = [library for library in self.plan.libraries if len(library.members) > 1]
        if not libraries:
            return None
        library = self.rng.choice(libraries)
        return f"drop {library.members.pop(self.rng.randrange(len(library.members))).file} from {library.file}"

    def reorder(self) -> str | None:
        line, inputs = self.plan.line, self.inputs()
        moved = inputs[:]
        style = self.rng.choice(("shuffle", "reverse", "libraries first"))
        if style == "shuffle":
            self.rng.shuffle(moved)
        elif style == "reverse":
            moved.reverse()
        else:
            moved.sort(key=lambda item: isinstance(item.names, (Object, DeviceLink)))
        for place, item in zip([line.index(item) for item in inputs], moved):
            line[place] = item
        return f"reorder: {style}" if moved != inputs else None

    def twist(self, objects: list[Object]) -> str | None:
        choices = [(item, twist) for item in objects for twist in item.unit.twists if twist not in VERSION_TWISTS]
        if not choices:
            return None
        item, twist = self.rng.choice(choices)
        item.twist = twist
        item.arch = "sm_80"  # one target for all twists keeps the pool small
        return f"{item.file} becomes its '{item.twist}' version"

    def change_name(self) -> str | None:
        return self.twist(self.plan.objects)

    def change_device_name(self) -> str | None:
        return self.twist([item for item in self.plan.objects if item.unit.wants & {"cudart", "acc"}])

    def change_version(self) -> str | None:
        choices = [(library, item, twist) for library in self.shared() for item in library.members
                   for twist in ("old-version", "two-versions") if twist in item.unit.twists]
        if not choices:
            return None
        library, provider, twist = self.rng.choice(choices)
        provider.twist = twist
        library.version_script = "V1 { };\nV2 { } V1;\n"
        askers = [item for item in self.plan.objects
                  if f",{provider.unit.provides}@V1" in item.unit.twists.get("asks-version", "")
                  and self.rng.random() < 0.6]
        for item in askers:
            item.twist = "asks-version"
        return f"{provider.file} has '{provider.twist}'; V1 is asked for by {[item.file for item in askers]}"

    def hide_export(self) -> str | None:
        if not self.shared():
            return None
        library = self.rng.choice(self.shared())
        hidden = self.rng.choice(library.members).unit.provides
        library.version_script = version_script(
            self.rng, [item.unit.provides for item in library.members if item.unit.provides != hidden])
        return f"the version script of {library.file} omits {hidden}"

    def install_old_library(self) -> str | None:
        """The loader finds another build of a library than the linker does."""
        if not self.shared() or any(library.folder == "installed" for library in self.shared()):
            return None
        library = self.rng.choice(self.shared())
        old = replace(library, folder="installed",
                      members=[replace(item, file="old_" + item.file) for item in library.members])
        if library.version_script and self.rng.random() < 0.7:
            old.version_script = self.rng.choice(("", "V0 { global: *; };\n", "V1 { };\nV2 { global: *; } V1;\n"))
            change = f"its version script is {old.version_script!r}"
        else:
            change = self.twist(old.members) or "unchanged"
        self.plan.libraries.append(old)
        self.plan.line.insert(0, linker_option("-rpath", f"{HERE}/installed"))
        return f"an old {library.file} is first on the rpath: {change}"

    def underlink_library(self) -> str | None:
        if not self.shared():
            return None
        library = self.rng.choice(self.shared())
        if library.dependencies and self.rng.random() < 0.6:
            library.rpath = False
            return f"{library.file} has no rpath"
        library.dependencies, library.links_runtimes = [], False
        return f"{library.file} names no dependency"

    def make_shared(self) -> str | None:
        """Moves device code behind a shared library's edge."""
        items = [item for item in self.inputs()[1:]
                 if isinstance(item.names, Object) and item.names.unit.wants & {"rdc", "acc"}]
        if not items or any(library.name == "device" for library in self.plan.libraries):
            return None
        item = self.rng.choice(items)
        assert isinstance(item.names, Object)
        member = item.names
        member.code, member.lto = "pic", ""
        library = Library("device", "shared", ".", [member], soname="libdevice.so",
                          device_linked=self.rng.random() < 0.5)
        self.plan.libraries.append(library)
        item.words, item.names = [library.path], library
        self.plan.line.append(linker_option("-rpath", HERE))
        return f"{member.file} moves into {library.file}"

    def drop_index(self) -> str | None:
        archives = [library for library in self.plan.libraries if library.kind != "shared"]
        if not archives:
            return None
        library = self.rng.choice(archives)
        library.indexed = False
        return f"{library.file} has no index"

    def define_twice(self) -> str | None:
        present = self.rng.choice(self.plan.objects)
        rivals = [unit for unit in self.units
                  if unit.provides == present.unit.provides and unit.wants <= wanted(self.plan.objects)]
        unit = self.rng.choice(rivals or [present.unit])
        extra = Object(unit, f"{unit.name}_{len(self.plan.objects)}.o")
        self.plan.objects.append(extra)
        if self.plan.libraries and self.rng.random() < 0.5:
            library = self.rng.choice(self.plan.libraries)
            library.members.insert(self.rng.randint(0, len(library.members)), extra)
            return f"{extra.file}, in {library.file}, defines {unit.provides} too"
        self.plan.line.insert(self.rng.randint(0, len(self.plan.line)), loose(extra))
        return f"{extra.file} defines {unit.provides} too"

    def change_code_model(self) -> str | None:
        objects = self.plan.static_objects()
        if not objects or self.plan.output in ("no-pie", "static"):
            return None
        item = self.rng.choice(objects)
        codes: list[Code] = ["absolute"]
        if item.unit.language == "cu":
            item.arch, item.twist = "sm_80", ""
        elif self.plan.output == "shared":
            codes.append("pie")
        item.code = self.rng.choice(codes)
        return f"{item.file} is compiled as {item.code} code"

    def change_output(self) -> str | None:
        outputs: tuple[Output, ...] = ("pie", "no-pie", "shared", "static")
        self.plan.output = self.rng.choice([output for output in outputs if output != self.plan.output])
        return f"the output becomes {self.plan.output}"

    def change_driver(self) -> str | None:
        plan = self.plan
        if plan.form in ("dlink", "nvlink"):
            return None
        drivers = GCC_DRIVERS if plan.form == "ld" else (*GCC_DRIVERS, *CLANG_DRIVERS, "mpicc")
        if plan.form == "driver" and "cudart" in wanted(plan.objects):
            drivers = (*drivers, "nvcc")
        old, plan.driver = plan.driver, self.rng.choice([driver for driver in drivers if driver != plan.driver])
        return f"{plan.driver} links in place of {old}"

    def add_option(self) -> str | None:
        if "acc" in wanted(self.plan.objects) and self.rng.random() < 0.6:
            item = Item("compiler", [self.rng.choice(STRICT_OFFLOAD_OPTIONS)])
        else:
            item = linker_option(*self.rng.choice(STRICT_OPTIONS).split())
        self.plan.line.insert(self.rng.randint(0, len(self.plan.line)), item)
        return f"add {' '.join(item.words)}"

    def change_architecture(self) -> str | None:
        objects = [item for item in self.plan.objects if item.rdc]
        if not objects:
            return None
        if self.plan.driver == "nvcc" and self.rng.random() < 0.5:
            self.plan.arch = self.rng.choice([arch for arch in LINK_TARGETS if arch != self.plan.arch])
            return f"the link is for {self.plan.arch or 'the default target'}"
        item = self.rng.choice(objects)
        item.arch = self.rng.choice([arch for arch in ARCHITECTURES if arch != item.arch])
        item.twist, item.code = "", "pic"
        return f"{item.file} is compiled for {item.arch}"

    def drop_rdc(self) -> str | None:
        # The others do not compile as whole programs.
        objects = [item for item in self.plan.objects if item.rdc and not item.unit.needs]
        if not objects:
            return None
        item = self.rng.choice(objects)
        item.whole_program, item.arch, item.twist, item.code = True, "sm_80", "", "pic"
        return f"{item.file} is compiled without -dc"

    def spoil_device_link(self) -> str | None:
        plan = self.plan
        named = [item for item in plan.line if isinstance(item.names, DeviceLink)]
        if not named:
            if not plan.runs_nvlink or plan.form != "driver" or self.rng.random() < 0.7:
                return None
            plan.line.insert(0, Item("nvcc", ["-nodlink"]))
            return "add -nodlink"
        first = plan.device_links[0]
        part = self.rng.sample(first.members, self.rng.randint(1, len(first.members)))
        style = self.rng.choice(("partial", "stale", "double"))
        if style == "partial":
            first.members = part
            return f"dlink.o covers only {[item.file for item in part]}"
        if style == "stale":
            first.members = [replace(item, file="old_" + item.file) for item in first.members]
            return f"after the device link, {self.twist(part) or 'nothing changes'}"
        second = DeviceLink(f"dlink{len(plan.device_links) + 1}.o", part, first.arch)
        plan.device_links.append(second)
        plan.line.insert(plan.line.index(named[0]), loose(second))
        return f"{second.file} covers {[item.file for item in part]} again"

    def add_unmodelled(self) -> str:
        style = self.rng.choice(("option",) * 4 + ("huge", "warning"))
        if style == "option":
            option = self.rng.choice(UNMODELLED_OPTIONS)
            self.plan.texts.update([UNMODELLED_TEXTS[option]] if option in UNMODELLED_TEXTS else [])
            self.plan.line.append(linker_option(*option.split()))
            return f"add {option}"
        extra = Object(HUGE if style == "huge" else WARNING, f"{style}.o")
        self.plan.objects.append(extra)
        self.plan.line += [loose(extra), linker_option("--fatal-warnings" if style == "warning" else "--undefined=huge")]
        return f"add {extra.file}"


def mutate_beyond_model(rng: Random, plan: Plan) -> None:
    if plan.form in ("driver", "ld"):
        plan.mutations.append(_Mutator(rng, plan, []).add_unmodelled())
        plan.unmodelled = True


def mutate(rng: Random, plan: Plan, units: list[Unit]) -> None:
    """Makes one mistake, and records it in the plan."""
    m = _Mutator(rng, plan, units)
    mutations: dict[Callable[[], str | None], float] = {
        m.drop_input: 10, m.drop_runtime: 10, m.drop_option: 8, m.drop_member: 4, m.reorder: 12, m.change_name: 14,
        m.change_device_name: 20, m.change_version: 8, m.hide_export: 4, m.install_old_library: 6,
        m.underlink_library: 5, m.make_shared: 6, m.drop_index: 0.5, m.define_twice: 8, m.change_code_model: 7,
        m.change_output: 4, m.change_driver: 9, m.add_option: 6, m.change_architecture: 18, m.drop_rdc: 6,
        m.spoil_device_link: 24}
    while (done := weighted(rng, mutations)()) is None:
        pass
    plan.mutations.append(done)
