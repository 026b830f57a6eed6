"""`study`."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from askance import disk
from askance.commands import run
from askance.commands.eval_questions import OUTPUTS, assess
from askance.commands.session import session
from askance.engines.cache import ReplyCache
from askance.errors import UserError
from askance.images.views import View
from askance.inputs.hub import OF_THE_PAPER
from askance.inputs.images import list_images
from askance.inputs.pairs import Pair, read_pairs, read_training_pairs
from askance.options import Images
from askance.progress import say
from askance.prompts import Prompts
from askance.reports.tables import as_text, markdown, say_table, study_tables
from askance.results import Arm, QuestionSummary, Study
from askance.runs.judging import Judging
from askance.runs.raw import Examiner
from askance.runs.roles import RoleHosts
from askance.runs.scan import Scan
from askance.runs.split import say_skipped
from askance.runs.store import Store
from askance.settings import Settings
from askance.studies.designs import DESIGNS
from askance.studies.lab import Contender, Lab
from askance.studies.scoring import answer_scores

HELD_OUT = "held-out agreement"
NOTHING_HELD_OUT = "No image is held out to evaluate on. Add images, or --eval-images."


@dataclass(frozen=True)
class Plan:
    name: str
    rounds: int
    eval_images: Images
    eval_limit: int
    benchmarks: Sequence[str | Path]
    labelled: str | Path | None
    ratings: str | Path | None

    def check(self, settings: Settings) -> None:
        if self.name not in DESIGNS:
            raise UserError(f"There is no study {self.name!r}. There are: {', '.join(DESIGNS)}.")
        run.check_rounds(self.rounds, settings)
        if self.eval_limit < 1:
            raise UserError(f"--eval-limit is {self.eval_limit}; it must be 1 or more.")
        if self.name == "sources" and not self.labelled:
            raise UserError("`sources` needs your own question-answer file, as --labelled FILE.")
        if self.name == "questions" and not {"teacher", "judge"} & set(settings.roles):
            raise UserError("`questions` needs an outside model to answer, as --teacher MODEL.")


def study(plan: Plan, images: Images, out: Path, variant: Callable[..., Settings]) -> Study:
    settings = variant()
    plan.check(settings)
    listing = list_images(images, out, settings.limit, settings.image_root)
    if (
        not plan.eval_images
        and settings.held_out * min(len(listing.images), settings.limit or math.inf) < 1
    ):
        raise UserError(NOTHING_HELD_OUT)
    named = [*plan.benchmarks, *filter(None, [settings.benchmark] * (not plan.benchmarks))]
    named = [one for name in named for one in (OF_THE_PAPER if name == "paper" else [name])]
    benchmarks = {
        _label(name, named): read_pairs(name, out, root=settings.image_root) for name in named
    }
    labelled = (
        read_training_pairs(plan.labelled, out, root=settings.image_root) if plan.labelled else []
    )
    roles = RoleHosts(
        variant(recipe="grounded") if plan.name == "recipes" else settings, trains=True
    )
    judging = Judging(settings, roles, plan.ratings, out)
    teacher = roles.teacher.name if plan.name == "questions" else None
    outputs = f"{plan.name}.md", f"{plan.name}.json"

    with (
        session(out, outputs, {"the command": "study"}, {"model": roles.base}) as store,
        closing(ReplyCache(out)) as roles.memory,
        ExitStack() as stack,
    ):
        views = _eval_views(plan, settings, store)
        unseen = [*views, *(v for pairs in benchmarks.values() for p in pairs for v in p.views)]
        examiner = Examiner(settings, Prompts(settings.prompts), roles, store)
        opener = partial(run.open_run, listing, roles=roles, unseen=unseen)
        lab = Lab(out, examiner, plan.rounds, labelled, unseen, variant, opener, run.finish, stack)
        arms = list(DESIGNS[plan.name][0](lab))
        loop = lab.run(recipe="grounded") if plan.name == "recipes" else lab.run()
        views = views or loop.asker.rounds[0].side(held_out=True)[: plan.eval_limit]
        if not views:
            raise UserError(NOTHING_HELD_OUT)
        if not benchmarks and (test := list(loop.lesson(1, held_out=True).rows)):
            benchmarks = {HELD_OUT: test}
        result = _evaluate(plan.name, arms, views, benchmarks, lab, judging)
        result.setup["Training images"] = str(len(loop.split.side(held_out=False)))
        result.setup.update({"Teacher": teacher} if teacher else {})
        _publish(result, out)
    return result


def _label(name: str | Path, among: Sequence[str | Path]) -> str:
    alone = sum(Path(other).stem == Path(name).stem for other in among) == 1
    return Path(name).stem if alone else str(name)


def _eval_views(plan: Plan, settings: Settings, store: Store) -> list[View]:
    if not plan.eval_images:
        return []
    out = store.path.parent
    paths = list_images(plan.eval_images, out, plan.eval_limit, settings.image_root).paths
    with Scan(paths, settings.seed, out, store, plan.eval_limit) as scan:
        found = scan.first(plan.eval_limit)[: plan.eval_limit]
    say_skipped(scan.skipped)
    return [entry.view for entry in found]


def _evaluate(
    name: str,
    arms: Sequence[Contender],
    views: Sequence[View],
    benchmarks: Mapping[str, Sequence[Pair]],
    lab: Lab,
    judging: Judging,
) -> Study:
    examiner, roles = lab.examiner, lab.examiner.roles
    hosts = {arm.name: arm.host for arm in arms if arm.host}
    # Every arm from its weights, even beside a server, so that they all sit the same exams.
    with roles.training():
        scores = answer_scores(list(hosts.values()), benchmarks, examiner)
        # Table 5 compares answers only.
        askers = {} if name == "questions" else hosts
        entries = [(arm, examiner.questions(host, views)) for arm, host in askers.items()]
    answers = dict(zip(hosts, scores, strict=True))
    setup = {"Model": roles.local.name, "Recipe": examiner.settings.recipe}
    notes = [f"{arm.name} had nothing to train on." for arm in arms if not arm.host]
    asked: QuestionSummary | None = None
    if entries:
        with disk.owning(lab.out / name, OUTPUTS, (lab.out / name / disk.LOCK).exists()):
            asked = assess(lab.out / name, examiner, views, entries, roles.referee([]), judging)
        setup |= {"Images asked about": str(len(views)), "Judge": asked.judge.name or "none"}
        setup |= {"Checker": asked.checker, "Embedder": asked.embedder}
        notes += asked.notes
    if name == "recipes":
        del setup["Recipe"]
    if HELD_OUT in benchmarks:
        notes.append(
            "Answers are scored against the run's own checked answers on held-out images. Only a "
            "--benchmark with labels from outside shows that a model is right more often."
        )
    by_arm = {scores.model: scores for scores in asked.models} if asked else {}
    rows = [
        Arm(
            name=arm.name,
            model=arm.host.name if arm.host else None,
            pairs=arm.pairs,
            questions=by_arm.get(arm.name),
            benchmarks=answers.get(arm.name, ({}, None))[0],
            answers=answers.get(arm.name, ({}, None))[1],
        )
        for arm in arms
    ]
    return Study(name=name, title=DESIGNS[name][1], setup=setup, arms=rows, notes=notes)


def _publish(result: Study, out: Path) -> None:
    tables = study_tables(result)
    setup = "\n".join(f"- {key}: {as_text(value)}" for key, value in result.setup.items())
    parts = [f"# {result.title}", setup, "Intervals are 95%, and clustered by image."]
    parts += [f"## {title}\n\n{markdown(table)}" for title, table in tables.items()]
    disk.write_text(
        out / f"{result.name}.md", ["\n\n".join([*parts, *map(as_text, result.notes)]), "\n"]
    )
    disk.write_json(out / f"{result.name}.json", asdict(result))
    say(f"\n{result.title}", "bold")
    for title, table in tables.items():
        say_table(table, title)
    for note in result.notes:
        say(note, "yellow")
    say(f"\nTable: {out / f'{result.name}.md'}", "bold")
