import io

import numpy as np
import pillow_heif
import pytest
from helpers import command, encoded, photo, write
from PIL import Image, ImageCms

from garmrec.errors import PhotoError
from garmrec.vision import cleaning, decode

pillow_heif.register_heif_opener()


def rotated(picture, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(picture.rotate(90, expand=True), format, exif=exif)


def transparent(picture):
    pixels = np.array(picture.convert("RGBA"))
    pixels[(pixels == 255).all(2)] = (0, 0, 0, 0)  # black, where nobody should see it
    return encoded(Image.fromarray(pixels), "PNG")


def with_swapped_profile(picture):
    """Red and blue change places in the pixels, and the profile changes them back."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    profile[red], profile[blue] = ord("b"), ord("r")
    return encoded(Image.merge("RGB", picture.split()[::-1]), "PNG", icc_profile=bytes(profile))


FORMS = {
    **{
        name: lambda p, f=name: encoded(p, f, quality=92)
        for name in ("JPEG", "WEBP", "HEIF", "AVIF")
    },
    "TIFF": lambda p: encoded(p, "TIFF"),
    **{
        f"rotated {name}": lambda p, f=name: rotated(p, f)
        for name in ("JPEG", "PNG", "TIFF", "WEBP")
    },
    "CMYK": lambda p: encoded(p.convert("CMYK"), quality=92),
    "palette": lambda p: encoded(p.quantize(256), "PNG"),
    "transparent": transparent,
    "profile": with_swapped_profile,
    "large": lambda p: encoded(p.resize((3200, 4000), Image.Resampling.LANCZOS), quality=92),
}


@pytest.mark.downloads
@pytest.mark.parametrize("form", FORMS)
def test_a_photo_as_people_save_it_reads_like_the_clean_one(sample, form):
    clean, other = encoded(photo(), "PNG"), FORMS[form](photo())
    seen = cleaning.rgb(decode.decode(other).resize(photo().size))
    assert np.abs(seen.astype(int) - np.asarray(photo())).mean() < 2
    ours, theirs = (
        {b.id for b in sample.recommend(sample.photo(file)).ranked} for file in (clean, other)
    )
    assert len(ours & theirs) >= 7


def test_sixteen_bit_grey_is_scaled_not_clipped():
    grey = photo().convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert (
        decode.decode(encoded(deep, "PNG")).tobytes()
        == decode.decode(encoded(grey, "PNG")).tobytes()
    )


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (lambda: b"", "empty"),
        (lambda: b"<svg></svg>", "not a photo"),
        (lambda: encoded(photo())[:3000], "cut off"),
        (lambda: encoded(photo(), "PNG")[:3000], "cut off"),
        (lambda: encoded(Image.new("1", (10_000, 9_000)), "PNG"), "megapixels"),
        (lambda: encoded(Image.new("RGB", (1, 1))), "too small"),
    ],
)
def test_a_bad_file_gets_a_plain_message(file, words):
    with pytest.raises(PhotoError, match=words):
        decode.decode(file())


def test_fifty_megapixels_are_admitted():
    assert decode.decode(encoded(Image.new("RGB", (8160, 6144)))).size == (448, 337)


def test_a_failed_download_gets_a_plain_message(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert command("recommend", "--top", "t001").returncode == 0  # browsing needs none
    failed = command("recommend", "--image", write(tmp_path / "top.jpg", encoded(photo())))
    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
    assert "could not be downloaded" in failed.stderr


def test_stored_photos_carry_no_metadata():
    assert not Image.open(
        io.BytesIO(decode.encode(decode.decode(rotated(photo(), "JPEG")), quality=80))
    ).getexif()
