"""Peak memory of `askance ask` with a model at work, at some images and at ten times as many."""

import argparse
import tempfile

import files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to askance.")
    parser.add_argument("photos")
    parser.add_argument("--images", type=int, default=8, help="no fewer than are in flight")
    arguments, flags = parser.parse_known_args()
    peaks = []
    for count in (arguments.images, 10 * arguments.images):
        with tempfile.TemporaryDirectory() as out:
            command = ["ask", arguments.photos, "--limit", count, "--out", out, *flags]
            seconds, peak = files.measure(*files.ASKANCE, *command)
        peaks.append(peak)
        print(f"{count} images: {seconds:.0f} s, {peak:.0f} MiB", flush=True)
    print(f"{peaks[1] / peaks[0] - 1:+.1%}")


if __name__ == "__main__":
    main()
