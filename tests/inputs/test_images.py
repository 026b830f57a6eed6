import datasets
import numpy as np
import pytest
import tiny
from PIL import Image

import askance
from askance.inputs.images import list_images
from askance.runs import scan


def names(images, tmp_path, **options):
    return sorted(path.name for path in list_images(images, tmp_path / "out", **options).paths)


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "my [photos]"
    litter = ["._a.jpg", "__MACOSX/b.jpg", "@eaDir/c.jpg", ".trash/d.jpg", "Thumbs.db"]
    for name in ["a b.JPG", "deep/er/猫.HeIc", "deep/x.png", *litter]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "deep/loop").symlink_to(root)
    (root / "deep/up").symlink_to(tmp_path)
    (tmp_path / "outside.jpg").touch()
    return root


def test_litter_and_loops_are_ignored(folder, tmp_path):
    assert names(folder, tmp_path) == ["a b.JPG", "x.png", "猫.HeIc"]


def test_globs_lists_and_tables_name_the_same_files(folder, tmp_path):
    both = ["a b.JPG", "x.png"]
    (folder / "list.txt").write_text(f'\ufeff"{folder}/a b.JPG"\r\n\r\n# mine\r\ndeep\\x.png \r\n')
    (folder / "list.csv").write_text("shop;File Name\n1;a b.JPG\n2;deep/x.png\n3;a b.JPG\n")
    for images in (
        folder / "list.txt",
        folder / "list.csv",
        [folder / both[0], folder / "deep/x.png"],
    ):
        assert names(images, tmp_path) == both
    assert names(f"{tmp_path}/my*/**/*.png", tmp_path) == ["x.png"]


def test_parquet_and_saved_data_sets_run_and_a_larger_limit_keeps_the_sample(
    photos, tmp_path, script, small
):
    data = datasets.Dataset.from_list(
        [{"photo": {"bytes": p.read_bytes(), "path": None}} for p in photos.iterdir()]
    )
    data = data.cast_column("photo", datasets.Image())
    data.to_parquet(tmp_path / "shards/train-0.parquet")
    data.save_to_disk(tmp_path / "saved")
    few, more = (names(tmp_path / "saved", tmp_path, limit=n) for n in (3, 5))
    assert len(few) == 3 and set(few) < set(more)
    assert names(tmp_path / "shards", tmp_path) == names(tmp_path / "saved", tmp_path)
    for source, asked in (("shards/train-0.parquet", 3), ("saved", 0)):
        assert (
            askance.ask(tmp_path / source, tmp_path / "run", limit=3, **small).images_asked == asked
        )


def test_broken_files_are_named_and_every_page_of_a_scan_is_used(
    photos, tmp_path, script, small, rows
):
    noise = np.random.default_rng(0).integers(0, 256, (4, 64, 64), dtype=np.uint8)
    first, *others = map(Image.fromarray, noise[:3])
    first.save(photos / "scan.TIF", save_all=True, append_images=others)
    Image.fromarray(noise[3]).save(photos / "half.jpg")
    (photos / "half.jpg").write_bytes((photos / "half.jpg").read_bytes()[:1500])
    (photos / "empty.png").touch()
    (photos / "text.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 99 99\n")
    Image.new("RGB", (20, 90), "red").save(photos / "narrow.png")
    summary = askance.ask(photos, photos / "run", held_out=0.5, per_image=1, **small)
    assert sorted(entry.path.rpartition("/")[2] for entry in summary.skipped) == [
        "empty.png",
        "half.jpg",
        "text.jpg",
    ]
    assert summary.images_used == 24
    sides = [
        {
            row["image"]
            for row in rows(photos / f"run/round-1/{name}.jsonl")
            if "page" in row["image"].rpartition("/")[2]
        }
        for name in ("questions", "test")
    ]
    assert sorted(map(bool, sides)) == [False, True]
    assert askance.ask(photos, photos / "run", held_out=0.5, per_image=1, **small).images_used == 24
    (photos / "qa.csv").write_text("image,question,answer\nscan.TIF,What?,That")
    with pytest.raises(askance.UserError, match="has 3 pages"):
        askance.train(photos / "qa.csv", tmp_path / "model", **small)


def test_a_large_folder_is_asked_about_before_it_is_all_read(tmp_path, script, small, monkeypatch):
    tiny.save_images(tmp_path / "many", 90)
    for module in ("runs.scan", "commands.run"):
        monkeypatch.setattr(f"askance.{module}.SMALL", 20)
    monkeypatch.setattr("askance.commands.run.LARGE_LOT", 4)
    taken, take = [], scan.Scan._take

    def watch(self, result):
        taken.append(len(script.base.prompts))
        take(self, result)

    monkeypatch.setattr(scan.Scan, "_take", watch)
    options = small | {"per_image": 1}
    summary = askance.ask(tmp_path / "many", tmp_path / "run", **options)
    assert taken.count(0) == 8 and summary.images_asked == summary.images_used == 90
    assert summary.images_held_out == 9
    assert askance.ask(tmp_path / "many", tmp_path / "run", **options).images_asked == 0
    taken.clear()
    askance.ask(tmp_path / "many", tmp_path / "few", limit=5, **options)
    assert len(taken) == 5
    (tmp_path / "many").rename(tmp_path / "moved")
    assert askance.ask(tmp_path / "moved", tmp_path / "few", limit=7, **options).images_asked == 2


@pytest.mark.parametrize("given", ["folder", "glob", "files"])
def test_what_is_not_read_is_named_and_takes_no_place(given, tmp_path, script, small, monkeypatch):
    monkeypatch.setattr("askance.runs.scan.SMALL", 2)
    tiny.save_images(folder := tmp_path / "mixed", 3)
    for path, suffix in zip(sorted(folder.iterdir()), (".JFIF", ".jpe", ".jpg"), strict=True):
        Image.open(path).save(path.with_suffix(suffix), "JPEG")
        path.rename(path.with_suffix(".txt")).write_text("A caption.")
    unread = {"a.PDF": "pages", "b.tar.gz": "unpack", "c.nef": "RAW", "d.mov": "frames"}
    for name in (*unread, "000.xml", "000.json"):
        (folder / name).write_bytes(b"?")
    Image.new("RGB", (99, 99)).save(folder / "c.nef", "TIFF")
    images = {"folder": folder, "glob": f"{folder}/*", "files": sorted(folder.iterdir())}[given]
    summary = askance.ask(images, tmp_path / "run", limit=3, per_image=1, **small)
    reasons = {entry.path.rpartition("/")[2]: entry.reason for entry in summary.skipped}
    assert summary.images_used == 3 and set(reasons) == set(unread)
    assert all(word in reasons[name] for name, word in unread.items())
    with pytest.raises(askance.UserError, match=r"b\.tar\.gz is an archive; unpack it"):
        list_images(folder / "b.tar.gz", tmp_path)


def test_a_path_in_a_list_or_a_table_may_start_at_home(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(photos))
    for name, text in (("a.txt", "~/000.png"), ("a.csv", "image\n~/000.png")):
        (tmp_path / name).write_text(text)
        assert list_images(tmp_path / name, tmp_path).paths == [photos / "000.png"]
