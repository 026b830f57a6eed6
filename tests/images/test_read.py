import imagecodecs
import numpy as np
import pytest
import tiny
from PIL import Image, ImageCms

from askance.errors import UnreadableImage
from askance.images.read import read_image
from askance.images.views import View


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_comes_out_upright_and_without_its_tags(suffix, orientation, tmp_path):
    read = read_image(tiny.save_turned(tmp_path / f"a.{suffix}", orientation))
    assert tiny.is_upright(read) and not read.getexif() and not read.info


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_black_on_transparent_is_black_on_white(mode, tmp_path):
    image = Image.new("RGBA", (9, 9), (0, 0, 0, 0))
    image.putpixel((4, 4), (0, 0, 0, 255))
    image.convert(mode).save(tmp_path / "a.png")
    read = read_image(tmp_path / "a.png")
    assert (read.getpixel((0, 0)), read.getpixel((4, 4))) == ((255, 255, 255), (0, 0, 0))


def test_cmyk_and_other_profiles_give_the_colours_of_a_viewer(tmp_path):
    Image.new("CMYK", (9, 9), (0, 255, 255, 0)).save(tmp_path / "a.jpg")
    assert read_image(tmp_path / "a.jpg").getpixel((4, 4)) == pytest.approx((255, 0, 0), abs=4)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"tmp!").replace(b"bXYZ", b"rXYZ").replace(b"tmp!", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "BGR!".encode("utf-16-be"))
    Image.new("RGB", (9, 9), "red").save(tmp_path / "a.png", icc_profile=swapped)
    assert read_image(tmp_path / "a.png").getpixel((4, 4)) == pytest.approx((0, 0, 255), abs=4)


RAMP = np.arange(900, 981, dtype=np.uint16).reshape(9, 9)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("grey.png", imagecodecs.png_encode(RAMP)),
        ("grey.tif", imagecodecs.tiff_encode(RAMP)),
        ("inverse.tif", imagecodecs.tiff_encode(2000 - RAMP, photometric="miniswhite")),
        ("float.tif", imagecodecs.tiff_encode(RAMP.astype(np.float32) / 1e5)),
        ("alpha.png", imagecodecs.png_encode(np.dstack([RAMP, np.full_like(RAMP, 65535)]))),
        ("colour.png", imagecodecs.png_encode(np.dstack([RAMP] * 3))),
        ("colour.tif", imagecodecs.tiff_encode(np.dstack([RAMP] * 3))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_deep_scan_keeps_its_contrast(name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    levels = np.asarray(read_image(tmp_path / name))[..., 0].ravel()
    assert (levels[0], levels[-1], len(set(levels))) == (0, 255, 81)


def test_neither_a_hot_pixel_nor_a_blank_page_turns_a_deep_scan_black(tmp_path):
    scan = np.tile(RAMP, (50, 50))
    scan[0, 0] = 65535
    for levels, mean in ((scan, 127), (np.full_like(scan, 65535), 255)):
        Image.fromarray(levels).save(tmp_path / "a.png")
        assert np.mean(read_image(tmp_path / "a.png")) == pytest.approx(mean, abs=2)


def test_a_large_jpeg_is_decoded_no_larger_than_its_views_need(tmp_path):
    Image.new("RGB", (4000, 3000)).save(tmp_path / "a.jpg")
    view = View(tmp_path / "a.jpg", "a")
    assert view.pixels(512**2).size == (1000, 750) and view.pixels().size == (4000, 3000)
    assert view.crop((0, 0, 0.2, 0.2)).pixels(512**2).size == (800, 600)


@pytest.mark.parametrize(
    ("size", "said"),
    [((4, 50), "under 8"), ((2000, 10), "thinner"), ((20000, 20000), "megapixels")],
)
def test_a_shape_that_no_model_takes_is_refused(size, said, tmp_path):
    Image.new("1", size).save(tmp_path / "a.png")
    with pytest.raises(UnreadableImage, match=said):
        read_image(tmp_path / "a.png")


def test_a_crop_is_taken_from_the_original_and_then_mirrored(views):
    whole = np.asarray(views[0].pixels())
    part = View(views[0].path, views[0].digest, (0, 0, 0.5, 1), mirrored=True).pixels()
    assert np.array_equal(part, whole[:, :48][:, ::-1])
