import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from askance.errors import UserError
from askance.facts.records import SURE, Group
from askance.images.read import read_image
from askance.images.views import View
from askance.inputs.box_files import plain_name
from askance.inputs.boxes import read_boxes

BOX = (0.1, 0.2, 0.3, 0.6)
ROW = "0 0.2 0.4 0.2 0.4"


def picture(path, turn=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    image, exif = Image.new("RGB", (200, 100)), Image.Exif()
    image.paste("white", (20, 20, 60, 60))
    exif[274] = turn
    image.save(path, exif=exif)
    return View(path, str(path))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return str(path)


def coco(folder, images, size=(200, 100), classes=("cup", "Traffic-Light")):
    usual = {"category_id": 0, "bbox": [20, 20, 40, 40]}
    file = {
        "images": [{"id": n, "file_name": n, "width": size[0], "height": size[1]} for n in images],
        "annotations": [usual | {"image_id": n} | one for n in images for one in images[n]],
        "categories": [{"id": n, "name": c, "supercategory": "kit"} for n, c in enumerate(classes)]
        + [{"id": -1, "name": "kit", "supercategory": "none"}],
    }
    return write(folder / "boxes.json", json.dumps(file))


def test_only_complete_classes_give_counts_and_absence_and_only_where_covered(tmp_path):
    views = a, b = picture(tmp_path / "a.png"), picture(tmp_path / "b.png")
    red = {"bbox": [120, 0, 90, 50], "attributes": {"Color": "Red"}}
    source = coco(tmp_path, {"a.png": [red, {"attributes": {"color": "__undefined__"}}]})
    whole, partial = read_boxes(source, ["all"], views), read_boxes(source, [], views)
    cups, lights = whole.of(a)
    assert (cups.there, cups.count, cups.count_margin) == (SURE, 2, SURE)
    assert [(t.box, t.sized, t.colour, t.colour_margin) for t in cups.things] == [
        (BOX, True, "", 0),
        ((0.6, 0, 1, 0.5), True, "red", SURE),
    ]
    assert lights == Group("traffic light", -SURE, "boxes", 0, SURE)
    assert partial.of(a) == (Group("cup", SURE, "boxes", things=cups.things),)
    assert whole.of(b) == ()
    assert whole.identities() == read_boxes(source, ["cup", "traffic_light"], [a]).identities()
    assert whole.identities() != partial.identities()
    with pytest.raises(UserError, match='did you mean "traffic light"'):
        read_boxes(source, ["trafic light"], views)


@pytest.mark.parametrize(
    "odd",
    [
        {"iscrowd": 1, "bbox": [120, 20, 40, 40]},
        {"score": 0.3, "bbox": [120, 20, 40, 40]},
        {"bbox": [5, 5, 3, 3]},
        {"bbox": [5, 5, 9, 9]},
        {"bbox": [45, 20, 40, 40]},
    ],
    ids=["crowd", "unsure", "speck", "few pixels", "heaped"],
)
def test_a_class_that_cannot_be_counted_is_only_there(tmp_path, odd):
    view = picture(tmp_path / "a.png")
    boxes = read_boxes(coco(tmp_path, {"a.png": [{}, odd]}), ["cup"], [view])
    assert boxes.of(view) == (Group("cup", SURE, "boxes"),)


def test_an_unsure_detection_alone_is_too_little_to_ask_about(tmp_path):
    view = picture(tmp_path / "a.png")
    source = coco(tmp_path, {"a.png": [{"score": 0.3}, {"score": 0.01, "category_id": 1}]})
    (cup,) = read_boxes(source, ["cup"], [view]).of(view)
    assert 0 < cup.there < 1


def test_absent_classes_are_few_and_likely(tmp_path):
    view = picture(tmp_path / "a.png")
    images = {"a.png": [{}], "b.png": [{}, {"category_id": 29}]}
    images |= {f"{i}.png": [{"category_id": n} for n in range(1, 20)] for i in range(3)}
    source = coco(tmp_path, images, classes=[f"M{n}" for n in range(30)])
    absent = [g.name for g in read_boxes(source, ["all"], [view]).of(view) if g.there < 0]
    assert len(absent) == 8 and "M29" in absent


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("turn", [5, 6, 7, 8])
def test_boxes_on_the_stored_or_the_upright_image_land_on_the_thing(tmp_path, turn, suffix):
    view = picture(tmp_path / f"a.{suffix}", turn)
    left, top, right, bottom = read_image(view.path).getbbox()
    upright = {"bbox": [left, top, right - left, bottom - top]}
    for one, size in (({}, (200, 100)), (upright, (100, 200))):
        (cup,) = read_boxes(coco(tmp_path, {view.path.name: [one]}, size), [], [view]).of(view)
        assert cup.things[0].box == pytest.approx(
            (left / 100, top / 200, right / 100, bottom / 200)
        )


@pytest.mark.parametrize(
    "name",
    [
        "x/../a b.png",
        "C:\\x\\a b.png",
        "images/0a1b2c3d-a b.png",
        "/data/local-files/?d=x/a%20b.png",
    ],
)
def test_moved_and_scaled_images_are_found(tmp_path, name):
    view = picture(tmp_path / "a b.png")
    (tmp_path / "x").mkdir()
    (cup,) = read_boxes(coco(tmp_path, {name: [{}]}, (400, 200)), [], [view]).of(view)
    assert cup.things[0].box == (0.05, 0.1, 0.15, 0.3)


@pytest.mark.parametrize(
    ("images", "size", "message"),
    [
        ({"a.png": []}, (200, 100), "ambiguous"),
        ({"p/x/a.png": [], "q/x/a.png": []}, (200, 100), "ambiguous"),
        ({"b.png": []}, (200, 100), "match none"),
        ({"x/a.png": []}, (100, 200), "100x200"),
        ({"x/a.png": [{"bbox": [300, 0, 9, 9]}]}, (200, 100), "outside"),
        ({"x/a.png": [{"bbox": [1, 2]}]}, (200, 100), "annotations.0.bbox"),
        ({"x/a.png": [{"category_id": 7}]}, (200, 100), "category 7"),
    ],
)
def test_errors(tmp_path, images, size, message):
    views = [picture(tmp_path / folder / "a.png") for folder in "xy"]
    with pytest.raises(UserError, match=message):
        read_boxes(coco(tmp_path, images, size), [], views)


@pytest.mark.parametrize(
    ("listing", "text", "labels", "source"),
    [
        ("data.yaml", "train: images/train\nnames:\n  0: cup", "labels/train", "data.yaml"),
        ("data.yaml", "train: ../train/images\nnames: ['cup']", "train/labels", "data.yaml"),
        ("data.yaml", "path: ./\ntrain: train.txt\nnames: [cup]", "labels/train", "data.yaml"),
        ("data.yaml", "names: [cup]", "labels/train", "labels/train"),
        ("obj.names", "cup\n", "obj_train_data", "."),
        ("classes.txt", "cup\n", "labels", "labels"),
    ],
)
def test_yolo_layouts(tmp_path, listing, text, labels, source):
    write(tmp_path / listing, text)
    write(tmp_path / "train.txt", "images/train/a.1.png")
    write(tmp_path / labels / "a.1.txt", ROW)
    write(tmp_path / labels / "b.txt", "")
    views = [
        picture(tmp_path / labels.replace("labels", "images") / n) for n in ("a.1.png", "b.png")
    ]
    boxes = read_boxes(str(tmp_path / source), ["all"], views)
    assert [group.count for view in views for group in boxes.of(view)] == [1, 0]


def one_label(folder, row, more=""):
    view = picture(folder / "images/a.png")
    write(folder / "labels/a.txt", row)
    return read_boxes(write(folder / "data.yaml", f"names: [cup]\n{more}"), [], [view]).of(view)[0]


@pytest.mark.parametrize("tail", ["", " 0.9", " 0", " 12", " 0.9 12"])
@pytest.mark.parametrize(
    ("row", "more"),
    [(ROW, ""), ("0 0.1 0.2 0.3 0.2 0.2 0.6", ""), (f"{ROW} 0.5 0.5 2", "kpt_shape: [1, 3]")],
)
def test_yolo_shapes_with_confidences_and_tracks(tmp_path, row, more, tail):
    assert one_label(tmp_path, row + tail, more).things[0].box == pytest.approx(BOX)
    assert one_label(tmp_path, row + " 0.3", more).things == ()


def test_labels_of_one_split_do_not_go_to_another(tmp_path):
    picture(tmp_path / "images/train/1.png")
    views = [picture(tmp_path / f"images/val/{n}.png") for n in (1, 2)]
    for name in ("train/1", "val/2"):
        write(tmp_path / f"labels/{name}.txt", ROW)
    boxes = read_boxes(write(tmp_path / "data.yaml", "names: [cup]"), [], views)
    assert [len(boxes.of(view)) for view in views] == [0, 1]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(["0", "1", "0.5", "0.25", "-0.1", "40", "nan", "x"]), max_size=8))
def test_any_row_is_read_or_refused(tmp_path_factory, cells):
    try:
        group = one_label(tmp_path_factory.mktemp("row"), f"{ROW}\n0 {' '.join(cells)}")
    except UserError as error:
        assert "line 2" in str(error) or "outside" in str(error)
    else:
        assert all(0 <= at <= 1 for thing in group.things for at in thing.box)


def test_names_are_made_plain():
    assert set(map(plain_name, ["traffic_light", "Traffic-Light", "TrafficLight"])) == {
        "traffic light"
    }
    names = ["M8_Bolt", "AB-12", "USB-Cable", "T-Shirt", "PERSON"]
    assert list(map(plain_name, names)) == ["M8 bolt", "AB-12", "USB cable", "t-shirt", "person"]
