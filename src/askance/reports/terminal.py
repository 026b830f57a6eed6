"""The closing summary of a run."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from askance.progress import say
from askance.results import Comparison, ModelScores, Round, SelfTest, Summary

MEASURES = {
    "collages": "accuracy on collages of held-out images",
    "agreement": "agreement with held-out checked answers",
    "benchmark": "benchmark accuracy",
}


def describe(result: Comparison) -> str:
    change, unearned = result.difference, result.unearned
    return (
        f"{result.before:.1%} to {result.after:.1%} on {result.rows} rows, "
        f"{100 * change.mean:+.1f} points "
        f"(95% interval {100 * change.low:+.1f} to {100 * change.high:+.1f})"
    ) + f"; chance or format explains {100 * unearned:.1f}" * (unearned >= 0.0005)


def say_scores(result: ModelScores) -> None:
    say(f"\n{result.model}, at {result.max_image_tokens} tokens an image", "bold")
    for kind, score in {"all rows": result.overall, **result.by_kind}.items():
        accuracy = score.accuracy
        alone = f"{accuracy.mean:.1%} on {score.rows} rows"
        alone += f" (95% interval {accuracy.low:.1%} to {accuracy.high:.1%})"
        said = describe(score.against_first) if score.against_first else alone
        say(f"  {kind}: {said}; {score.unparsed} unparsed")
    if (runs := result.overall.runs)[1:]:
        say(f"  The mean of {len(runs)} greedy runs: {', '.join(f'{run:.1%}' for run in runs)}")


def say_counts(counts: Mapping[str, int]) -> None:
    for name, count in counts.items():
        say(f"  {count:>6}  {name}")


def say_self_test(result: SelfTest) -> None:
    tallies = (f"{name}, {tally}" for name, tally in result.planted.items())
    say(f"\nSelf-test with planted errors: {'; '.join(tallies)}.")
    if result.thresholds.dropped:
        say(f"Kinds that this model could not verify: {', '.join(result.thresholds.dropped)}.")


def say_how_to_compare(base: str, tuned: Path, out: Path, tokens: int) -> None:
    command = ["eval", "answers", "YOUR-QA.jsonl", "--model", base, "--model", str(tuned)]
    command += ["--max-image-tokens", str(tokens), "--out", f"{out}-eval"]
    say(f"Next, compare it with its base on labels of your own: askance {shlex.join(command)}")


def say_summary(summary: Summary, out: Path) -> None:
    for round in summary.rounds:
        _say_round(round)
    if summary.self_test:
        say_self_test(summary.self_test)
    for note in summary.notes:
        say(f"\n{note}", "yellow")
    say(f"\nReport: {out / 'report.html'}", "bold")
    tokens = summary.settings["max_image_tokens"]
    # A served name is nothing that `train` or an adapter's base can be loaded by.
    served = summary.settings["server"]
    model = summary.settings["weights"] or summary.model.name
    if summary.best:
        say(f"Model:  {out / 'model'} ({summary.best.name})", "bold")
        say_how_to_compare(model, out / "model", out, tokens)
    elif summary.rounds[0].kept:
        command = ["train", str(out), "--model"]
        command += ["ITS-WEIGHTS" if served else model, "--max-image-tokens", str(tokens)]
        say(f"Next, train on them: askance {shlex.join([*command, '--out', f'{out}-model'])}")
        say("Or repeat this command as `evolve`, which also tests the model.")


def _say_round(round: Round) -> None:
    kept = round.kept + round.test
    say(
        f"\nRound {round.number}: kept {kept} of {round.proposed} proposals for {round.images} "
        f"images ({kept / max(1, round.images):.1f} an image, {round.repeat_rate:.0%} repeats)",
        "bold",
    )
    say_counts(round.rejected)
    if round.drills:
        sources = ", ".join(f"{source} {count:,}" for source, count in round.drills.items())
        say(f"  Drills, by source: {sources}.")
    used = (f"{stage} {t.read:,} + {t.written:,}" for stage, t in round.tokens.items() if t.read)
    if said := "; ".join(used):
        say(f"  Tokens read + written: {said}.")
    for sample in round.samples:
        say(f"  {sample['image']}: {sample['question']}  {sample['answer']}", "green")
    if trained := round.trained:
        say(f"  Trained on {trained.pairs} pairs.")
        say(f"  Against {trained.trained_from.name}: {trained.verdict}.")
        for name, result in trained.comparisons.items():
            say(f"  {MEASURES[name].capitalize()}: {describe(result)}.")
            for skill, part in trained.skills.get(name, {}).items():
                scores = f"{part.before:.0%} to {part.after:.0%} on {part.rows} rows"
                say(f"    {skill}: {scores}, {part.verdict}")
