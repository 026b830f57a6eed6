"""Run `askance evolve` for two rounds. Report its time, peak memory, yield and variety."""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from rows import counted, novelty


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to askance.")
    parser.add_argument("photos")
    parser.add_argument("--out", type=Path, required=True)
    arguments, flags = parser.parse_known_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists, and a resumed run would not be a measurement")
    command = ["evolve", arguments.photos, "--rounds", "2", "--out", str(arguments.out), *flags]
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "askance", *command], check=True)
    minutes = (time.perf_counter() - began) / 60
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    peak /= 2 ** (30 if sys.platform == "darwin" else 20)
    print(f"{minutes:.1f} minutes, peak memory {peak:.2f} GiB")
    for round in json.loads((arguments.out / "summary.json").read_text())["rounds"]:
        kept, folder = round["kept"] + round["test"], arguments.out / f"round-{round['number']}"
        print(
            f"round {round['number']}, proposed by {round['proposed_by']['name']}: "
            f"{kept / round['images']:.2f} kept an image, {60 * kept / round['seconds']:.0f} a "
            f"minute; {counted(folder)}"
        )
        if round["number"] > 1 and round["kept"]:
            print(f"  against round 1: {novelty(folder, folder.with_name('round-1'))}")


if __name__ == "__main__":
    main()
