"""Turn a file as people save it into an upright sRGB picture."""

import io
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
lazy import pillow_heif

from garmrec.errors import PhotoError
from garmrec.query import MAX_PHOTO_BYTES, Photo, check_photo_size

MAX_BYTES = MAX_PHOTO_BYTES
MAX_PIXELS = 80_000_000
#: Photos are worked on, and kept, with at most this many pixels on the longer side.
WORKING_SIDE = 448
MIN_SIDE = 8
SUFFIXES = ("jpg", "jpeg", "png", "webp", "heic", "heif", "avif", "tif", "tiff", "bmp", "gif")
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")


def read_file(path: Path) -> bytes:
    """A photo file's bytes, refused unread if there are too many."""
    return Photo.of(path).data


def decode(data: bytes) -> Image.Image:
    """Return the photo at working size: RGB, or RGBA on white if parts are transparent."""
    check_photo_size(len(data))
    if not data:
        raise PhotoError("The file is empty.")
    _register_heif()
    too_large = f"The photo has more than {MAX_PIXELS // 10**6} megapixels. Make it smaller."
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise PhotoError(too_large)
            if min(image.size) < MIN_SIDE or max(image.size) > 20 * min(image.size):
                raise PhotoError("The picture is too small or too narrow to show a garment.")
            return _normalised(image)
    except Image.DecompressionBombError as error:
        raise PhotoError(too_large) from error
    except UnidentifiedImageError as error:
        raise PhotoError(
            "The file is not a photo, or is damaged. Use JPEG, PNG, WebP, HEIC, AVIF or TIFF."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise PhotoError("The photo is cut off or damaged.") from error


def encode(image: Image.Image, *, quality: int) -> bytes:
    """JPEG, or WebP where there is transparency to keep. No metadata is written."""
    buffer = io.BytesIO()
    if image.mode == "RGBA":
        image.save(buffer, "WEBP", quality=quality, alpha_quality=quality, method=4)
    else:
        image.save(buffer, "JPEG", quality=quality, subsampling=0 if quality > 90 else 2)
    return buffer.getvalue()


@cache
def _register_heif() -> None:
    pillow_heif.register_heif_opener()


def _normalised(image: Image.Image) -> Image.Image:
    scale = min(1, WORKING_SIDE / max(image.size))
    image.draft(None, (round(image.width * scale), round(image.height * scale)))
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":  # Pillow would clip these, not scale them
        levels = np.asarray(image, np.float32)
        white = 1 if image.mode == "F" and levels.max() <= 1 else 65535
        image = Image.fromarray((levels * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    image.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.LANCZOS)
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    image = _in_srgb(image.convert("RGB") if alpha else image, profile)
    if alpha and np.asarray(alpha).min() < 255:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
        image.putalpha(alpha)
    image.info = {}
    return image


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers ignore a profile that does not fit, too
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            if converted is not None:
                return converted
    return image.convert("RGB")


def cropped(image: Image.Image, box: Sequence[float] | None) -> Image.Image:
    """A part of a picture: left, top, right and bottom, from 0 to 1."""
    if box is None:
        return image
    left, top, right, bottom = (
        round(v * side) for v, side in zip(box, image.size * 2, strict=True)
    )
    if min(box) < 0 or max(box) > 1 or min(right - left, bottom - top) < MIN_SIDE:
        raise PhotoError("The crop leaves too little of the photo.")
    return image.crop((left, top, right, bottom))
