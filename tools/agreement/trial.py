"""One trial: draw a link, ask accdoctor, run the link, run the proposed repair, and compare.

The verdict agrees when accdoctor has an error or a warning exactly if the oracle calls the link broken. A refusal
(status 2) agrees only with a link command that fails.

Undefined symbols are compared where the real tool lists some and misses no file. The real build stops at its
first failing stage (device link, host link, loading) while accdoctor reports all stages, so the sets agree when
  - every name that the tool lists is in one of accdoctor's errors or warnings, and
  - accdoctor calls nothing else undefined at that stage and on that side. This half is waived when the tool
    also met an error after which it may stop listing.

A proposed link works when each of its commands succeeds on the untouched inputs, it adds no option that silences
an error, nvlink skips no object where it skipped none before, and the oracle passes its output.
"""
import shlex
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from . import complaints, oracle
from .compose import compose, draw_theme
from .mutate import mutate
from .plan import Plan
from .pool import Pool
from .prediction import Prediction, predict
from .process import CannotRun
from .render import Link, NotALink, render
from .units import Unit

MISTAKES = (0,) * 7 + (1,) * 10 + (2,) * 2 + (3,)  # how many a trial makes; many do no harm
MOST_DRAWS = 50
SILENCERS = ("muldefs", "allow-multiple-definition", "unresolved-symbols", "--allow-shlib-undefined", "undefs",
             "noinhibit-exec", "--defsym", "-foffload=disable", "--warn-unresolved", "--undefined-version")
# These rules list symbols that are defined, or that no tool lists as undefined.
NOT_ABOUT_UNDEFINED = ("duplicate-symbol", "duplicate-device-symbol", "duplicate-device-link", "not-pic",
                       "device-declaration-mismatch", "no-offload-image")


@dataclass(frozen=True)
class Setting:
    accdoctor: Path
    seed: int
    pool: Pool
    units: list[Unit]
    cuda: bool
    keep: Path | None


@dataclass
class Result:
    """A comparison that did not apply to this trial is None."""
    index: int
    plan: Plan
    link: Link
    folder: Path
    real: oracle.Outcome
    predicted: Prediction
    redraws: int
    of_output: Prediction | None = None
    symbol_difference: str | None = None
    repair_failure: list[str] | None = None
    kept_in: Path | None = None

    @property
    def broken(self) -> bool:
        return self.real.fails_at is not None

    @property
    def agrees(self) -> bool:
        if self.predicted.verdict == "refused":
            return self.real.fails_at == "link"
        return self.predicted.verdict == ("broken" if self.broken else "sound")

    @property
    def output_agrees(self) -> bool:
        return self.of_output is not None and self.of_output.verdict == ("broken" if self.broken else "sound")

    @property
    def problems(self) -> list[str]:
        names = {"sound": "missed", "broken": "false alarm", "refused": "refused", "crashed": "crash"}
        found = [] if self.agrees else [names[self.predicted.verdict]]
        if self.of_output and not self.output_agrees:
            found.append(f"{names[self.of_output.verdict]} on the output")
        return found + (["symbols"] if self.symbol_difference else []) + (["repair"] if self.repair_failure else [])


def _symbol_difference(real: oracle.Outcome, predicted: Prediction) -> str | None:
    listed = real.undefined
    if listed is None or predicted.verdict not in ("sound", "broken"):
        return None
    unreported = listed.names - {symbol.name for symbol in predicted.symbols}
    claimed = {symbol.name for symbol in predicted.symbols if symbol.rule not in NOT_ABOUT_UNDEFINED
               and (symbol.side, symbol.fails_at) == (listed.side, real.fails_at)}
    extra = claimed - listed.names if listed.exhaustive else set()
    return "; ".join(f"{label} ({len(names)}): {' '.join(sorted(names)[:6])}"
                     for label, names in (("only the real tool", unreported), ("only accdoctor", extra)) if names)


def _repair_failure(result: Result) -> list[str]:
    commands = result.predicted.link_commands
    before = " ".join([*result.link.command, result.link.texts.get("link.rsp", "")])
    added = [word for word in SILENCERS for command in commands if " ".join(command).count(word) > before.count(word)]
    if added:
        return [f"it adds {added[0]}"]
    repaired = oracle.outcome(result.plan, commands, result.folder / result.link.output)
    if repaired.fails_at:
        return [f"fails at {repaired.fails_at}", *complaints.gist(repaired.said)]
    if repaired.skipped_device_code and not result.real.skipped_device_code:
        return ["nvlink leaves out an object's device code"]
    return []


def _draw(setting: Setting, index: int, draw: int, folder: Path) -> tuple[Plan, Link]:
    rng = Random(f"{setting.seed} {index}")
    theme, mistakes = draw_theme(rng, setting.cuda), rng.choice(MISTAKES)
    rng = Random(f"{setting.seed} {index} {draw}")
    plan = compose(rng, setting.units, theme)
    for _ in range(mistakes):
        mutate(rng, plan, setting.units)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return plan, render(rng, plan, setting.pool, folder)


def _compare(setting: Setting, index: int, draw: int, folder: Path) -> Result:
    plan, link = _draw(setting, index, draw, folder)
    output = folder / link.output
    real = oracle.outcome(plan, [link.command], output)
    if real.fails_at == "link" and complaints.refused(real.said):
        raise NotALink(real.said)
    of_output = None
    if real.fails_at != "link" and plan.form in ("driver", "ld"):
        of_output = predict(setting.accdoctor, [link.output], folder)
    if real.fails_at == "link" and real.undefined and real.undefined.side == "host":
        real = replace(real, undefined=oracle.raw_undefined(plan, link.command, folder))
    output.unlink(missing_ok=True)  # the only file that the link leaves
    predicted = predict(setting.accdoctor, ["--", *link.command], folder)
    result = Result(index, plan, link, folder, real, predicted, draw, of_output, _symbol_difference(real, predicted))
    if predicted.link_commands:
        result.repair_failure = _repair_failure(result)
    return result


def _keep(setting: Setting, result: Result, folder: Path) -> None:
    """Builds the inputs again, since a repair may have changed them and rpaths name the folder."""
    _, link = _draw(setting, result.index, result.redraws, folder)
    (folder / "inputs.sh").write_text("".join(shlex.join(step) + "\n" for step in link.steps))
    (folder / "link.sh").write_text(shlex.join(link.command) + "\n")
    for item in result.plan.objects:
        (folder / item.file).with_suffix("." + item.unit.language).write_text(item.source)
    result.kept_in = folder


def run_trial(setting: Setting, index: int) -> Result:
    """Whether a draw is a link at all is for the real tools to say, before accdoctor has seen it."""
    last = ""
    with tempfile.TemporaryDirectory(prefix="agree-") as scratch:
        for draw in range(MOST_DRAWS):
            try:
                result = _compare(setting, index, draw, Path(scratch).resolve() / "link")
            except NotALink as reason:
                last = str(reason)
                continue
            if setting.keep and result.problems:
                _keep(setting, result, setting.keep / f"seed{setting.seed}-trial{index}")
            return result
    raise CannotRun(f"trial {index}: none of {MOST_DRAWS} draws could be built: {last[-600:]}")
