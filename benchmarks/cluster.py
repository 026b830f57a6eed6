"""Images a minute from one Ray worker and from two, with one core each, once they have loaded."""

import argparse
import time
from functools import partial
from pathlib import Path

from askance.engines.base import Engine
from askance.engines.embedded.local import Local
from askance.engines.hosts import Roles
from askance.images.views import View
from askance.prompts import Prompts
from askance.recipes.pipeline import ask_about
from askance.recipes.records import Context, Findings, Task
from askance.settings import Settings, resolve
from askance.workers.cluster import OnRay, import_ray

CHEAP = {"recipe": "paper", "rewrite": False, "filter": False}


async def propose(settings: Settings, models: Roles[Engine], view: View) -> Findings:
    return await ask_about(Task(view, 1, 2), Context(models, settings, Prompts()))


def fail(view: View, reason: str) -> None:
    raise SystemExit(f"{view.path}: {reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--images", type=int, default=48)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    arguments = parser.parse_args()
    ray, hosts = import_ray("local"), Roles.solo(Local(arguments.model, None))
    views = [View(path.resolve(), path.name) for path in sorted(arguments.photos.glob("*.jpg"))]
    timed, spare = views[: arguments.images], views[arguments.images :]
    work, rates = partial(propose, resolve(CHEAP)), []
    for count in (1, 2):
        ray.init(num_cpus=count, num_gpus=0, include_dashboard=False, log_to_driver=False)
        began = time.monotonic()
        with OnRay(hosts, "local", count) as workers:
            # Enough to keep the first worker busy until the other has loaded too.
            workers.each(work, spare[: 8 * count - 7], lambda *_: None, fail)
            ready = time.monotonic()
            workers.each(work, timed, lambda *_: None, fail)
            rates.append(60 * len(timed) / (time.monotonic() - ready))
        ray.shutdown()
        print(f"{count} workers: {rates[-1]:.1f} images a minute, after {ready - began:.0f} s")
    print(f"{rates[1] / rates[0]:.2f}x")


if __name__ == "__main__":
    main()
