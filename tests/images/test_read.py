import numpy as np
import pytest
from PIL import Image

from askance.errors import UnreadableImage
from askance.images.read import read_image
from askance.images.views import View


def test_a_turned_photo_comes_out_upright_and_without_its_tags(tmp_path):
    image, exif = Image.new("RGB", (40, 20), "white"), Image.Exif()
    image.paste("black", (0, 0, 20, 20))
    exif[0x0112], exif[0x010F] = 6, "a maker"
    image.save(tmp_path / "a.jpg", exif=exif)
    read = read_image(tmp_path / "a.jpg")
    assert read.size == (20, 40) and max(read.getpixel((10, 5))) < 20 and not read.getexif()


def test_transparency_goes_on_white(tmp_path):
    Image.new("RGBA", (9, 9), (0, 0, 0, 0)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").getpixel((0, 0)) == (255, 255, 255)


def test_a_deep_scan_keeps_its_contrast(tmp_path):
    Image.fromarray(np.arange(900, 981, dtype=np.uint16).reshape(9, 9)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").getextrema()[0] == (0, 255)


@pytest.mark.parametrize(
    ("size", "said"),
    [((4, 50), "under 8"), ((2000, 10), "thinner"), ((14000, 14000), "megapixels")],
)
def test_a_shape_that_no_model_takes_is_refused(size, said, tmp_path):
    Image.new("1", size).save(tmp_path / "a.png")
    with pytest.raises(UnreadableImage, match=said):
        read_image(tmp_path / "a.png")


def test_a_crop_is_taken_from_the_original_and_then_mirrored(views):
    whole = np.asarray(views[0].pixels())
    part = View(views[0].path, views[0].digest, (0, 0, 0.5, 1), mirrored=True).pixels()
    assert np.array_equal(part, whole[:, :48][:, ::-1])
