"""`train`."""

from pathlib import Path

from askance.commands.session import session
from askance.engines.embedded.local import Local
from askance.engines.embedded.sources import CARD, read_card
from askance.errors import UserError
from askance.inputs.pairs import identity, read_training_pairs
from askance.inputs.rows import run_files
from askance.progress import say
from askance.prompts import Prompts
from askance.reports.terminal import say_how_to_compare
from askance.runs.lessons import as_taught, examples_from, has_drills
from askance.runs.store import NAME
from askance.seeds import fingerprint
from askance.settings import Settings
from askance.training.job import Job, check_processes
from askance.training.loop import CHECKPOINT

OUTPUTS = ("*.safetensors", "*config.json", "tokenizer.json", "chat_template.jinja", CARD)


def train(qa: str | Path, out: Path, settings: Settings) -> Path:
    settings = as_taught(Path(qa), settings)
    pairs = read_training_pairs(qa, out, settings.limit, settings.image_root)
    prompts, training = Prompts(settings.prompts), settings.training()
    check_processes(settings.processes, training)
    local = Local(settings.weights or settings.model, settings.max_image_tokens)
    if local.source.folder == out.resolve():
        raise UserError(f"{out} is the model to train from. Choose another --out.")
    if run_files(Path(qa)) and not (Path(qa) / NAME).exists():
        say(f"The rows get no drills: {Path(qa) / NAME} is missing.")
    examples = examples_from(Path(qa), pairs, settings, prompts)
    work = {
        "the command": "train",
        "the prompts' text": prompts.identity,
        "the rows": identity(pairs),
        "the number of examples": len(examples),
    }
    if has_drills(Path(qa)):
        said = [(e.prompt.views[0].key, e.prompt.text, e.target) for e in examples]
        work["the drills"] = fingerprint(said)
    begun = (out / NAME).exists()
    finished = begun and read_card(out) and any(out.glob("*.safetensors"))
    outputs = () if finished else OUTPUTS if begun else (*OUTPUTS, CHECKPOINT)
    with session(out, outputs, work | training.model_dump(), {"model": local}) as store:
        if not finished:
            store.set_note("started", True)
            job = Job(local, None, examples, training)
            try:
                job.run(out, settings.processes)
            finally:
                if not (read_card(out) or (out / CHECKPOINT).exists()):
                    store.reset()  # Nothing to resume, so nothing to hold the next try to.
    local.tuned(out)  # It names any damage to a model that was finished earlier.
    card = read_card(out)
    loss = card["loss"]
    say(f"\nTrained on {len(pairs)} pairs, as {len(examples)} examples, in {card['steps']} steps.")
    say(f"The loss went from {loss['first']:.2f} to {loss['last']:.2f}.")
    say(f"Model: {out}", "bold")
    say_how_to_compare(local.source.name, out, out, local.max_image_tokens)
    return out
