"""Endless training scenes for the finder, with exact labels."""

import cv2
import numpy as np

from garmrec.catalog.drawn import painter
from garmrec.catalog.drawn.cuts import CUTS
from garmrec.slots import Slot
from garmrec.vision import clutter
from garmrec.vision.finder_network import BACKDROP, LABELS
from tools.finder import layers
from tools.finder.fabrics import Fabrics, recoloured, toned
from tools.finder.figures import Figures
from tools.finder.layers import THING, Box, Layer
from tools.finder.sources import Photo

_SLOTS = tuple(LABELS)
_HEIGHT = 240
_WIDTHS = (160, 180, 180, 200, 240, 240, 320)
#: How often a scene shows each thing.
_SHARES = {"person": 0.5, "garment": 0.26, "flat lay": 0.07, "phone photo": 0.1, "nothing": 0.07}


class Scenes:
    """People and garments in studios, on clutter and before `scenery`, and real phone photos."""

    def __init__(
        self, worn: list[Photo], phone: list[Photo], scenery: list[np.ndarray], seed: int
    ) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._phone = [layers.of_photo(photo.rgb, photo.labels) for photo in phone]
        flat = _by_slot(phone)
        for cut, shape in CUTS.items():
            if shape.slot not in LABELS:
                continue
            picture = np.array(painter.paint(cut, rng.choice(list(painter.COLOURS)), "plain", rng))
            labels = (picture[..., 3] > 127) * np.uint8(LABELS[shape.slot])
            flat[shape.slot].append(layers.of_photo(picture[..., :3], labels))
        swatches = [_swatch(photo) for photo in phone if photo.slot != "shoes"]
        floors = [_without_garment(photo) for photo in phone]
        self._floors = Fabrics([], floors, rng)
        self._fabrics = Fabrics(swatches, scenery, rng)
        self._figures = Figures(_by_slot(worn), flat, self._fabrics, rng)

    def draw(self) -> Layer:
        """A new scene. Its backdrop is opaque."""
        rng = self._rng
        shape = (_HEIGHT, int(rng.choice(_WIDTHS)))
        subject = rng.choice(list(_SHARES), p=list(_SHARES.values()))
        if subject == "phone photo":
            photo = self._phone[rng.integers(len(self._phone))]
            framed = self._framed(
                photo, photo.box, shape, margin=rng.uniform(0.02, 0.3), degrees=12
            )
            return self._photographed(Layer(recoloured(framed.rgb, rng), framed.labels))
        backdrop, paper = self._backdrop(shape, is_floor=subject != "person")
        if subject == "person":
            front = self._person(shape, paper)
        elif subject == "garment":
            front = self._garment(shape, paper)
        elif subject == "flat lay":
            front = self._flat_lay(shape)
        else:
            thing = self._figures.thing()
            front = self._framed(thing, thing.box, shape, rng.uniform(0.05, 1), degrees=20)
            front = front.without(np.full(shape, rng.random() < 0.4))
        return self._photographed(self._in_front(front, backdrop))

    def _person(self, shape: tuple[int, int], paper: np.ndarray | None) -> Layer:
        """Whole, as a portrait, or with the frame around one of their pieces."""
        rng, figure = self._rng, self._figures.person(paper)
        if rng.random() < 0.25 and (figure.labels == LABELS["top"]).any():
            end = int(figure.box.top + rng.uniform(115, 220))
            head = Box.around(figure.labels[: int(figure.box.top) + 40] != BACKDROP)
            bust = Box(head.middle - 40, head.top, 80, end - head.top)
            return self._framed(figure, bust, shape, rng.uniform(-0.05, 0.12), degrees=15)
        focus = rng.choice([0, *LABELS.values()], p=[0.45, 0.38, 0.11, 0.06])
        piece = figure.labels == focus
        if focus and piece.sum() > 400:
            return self._framed(figure, Box.around(piece), shape, rng.uniform(-0.03, 0.45), 8)
        framed = self._framed(figure, figure.box, shape, rng.exponential(0.12), degrees=4)
        if len(figure.labels) < 2 * _HEIGHT:  # a half figure must end at the photo's edge
            return _cut_at_its_end(framed)
        return framed

    def _garment(self, shape: tuple[int, int], paper: np.ndarray | None) -> Layer:
        rng = self._rng
        piece = self._figures.garment(_SLOTS[rng.choice(3, p=[0.45, 0.35, 0.2])], paper)
        degrees = float(rng.choice([2, 10, 25, 180], p=[0.5, 0.3, 0.14, 0.06]))
        return self._framed(piece, piece.box, shape, 0.03 + rng.exponential(0.22), degrees)

    def _flat_lay(self, shape: tuple[int, int]) -> Layer:
        """Two or three pieces, each in its own part of the frame."""
        rng, (height, width) = self._rng, shape
        if height > width:
            places = [
                Box(0.1, 0.02, 0.8, 0.46),
                Box(0.05, 0.48, 0.6, 0.5),
                Box(0.64, 0.7, 0.34, 0.25),
            ]
        else:
            places = [
                Box(0.02, 0.05, 0.48, 0.65),
                Box(0.5, 0.05, 0.48, 0.9),
                Box(0.1, 0.7, 0.3, 0.28),
            ]
        if rng.random() < 0.3:
            places[:2] = places[1::-1]
        lay = Layer(np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.uint8))
        for slot, place in zip(_SLOTS[: rng.integers(2, 4)], places, strict=False):
            piece = self._figures.garment(slot)
            room = Box(*(np.array(place) * (width, height, width, height)))
            lay = lay.over(
                piece.moved(piece.box, _fitted(piece.box, room), shape, rng.normal(0, 6))
            )
        return lay.mirrored() if rng.random() < 0.5 else lay

    def _framed(
        self, layer: Layer, focus: Box, shape: tuple[int, int], margin: float, degrees: float
    ) -> Layer:
        """With `focus` near the middle, and a margin of that share of its size on each side."""
        rng, size = self._rng, np.array(shape[::-1])
        inner = size / (1 + 2 * margin)
        corner = (size - inner) * rng.uniform(0.25, 0.75, 2)
        place = _fitted(focus, Box(*corner, *inner))
        place = place._replace(width=place.width * rng.uniform(0.88, 1.12))
        return layer.moved(focus, place, shape, rng.uniform(-degrees, degrees))

    def _backdrop(
        self, shape: tuple[int, int], *, is_floor: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """A backdrop, and its colour if the garment is to be as pale as it."""
        rng = self._rng
        chances = [0.4, 0.06, 0.12, 0.27, 0.15] if is_floor else [0.3, 0.12, 0.4, 0.08, 0.1]
        kind = rng.choice(["studio", "wall", "scenery", "floor", "clutter"], p=chances)
        if kind == "scenery":
            return toned(self._fabrics.picture(*shape), np.exp(rng.normal(0.1, 0.35))), None
        if kind == "floor":
            return recoloured(self._floors.picture(*shape), rng), None
        if kind == "clutter":
            return clutter.busy_backdrop(rng, *shape), None
        paper = rng.uniform(212, 262) + rng.normal(0, 3, 3)
        paper = paper.clip(max=255) if kind == "studio" else self._fabrics.colour()
        shade = rng.choice([0, 3, 8]) * clutter.noise(rng, shape, 2)
        backdrop = (paper + shade[..., None]).clip(0, 255).astype(np.uint8)
        return backdrop, paper if kind == "studio" and rng.random() < 0.5 else None

    def _in_front(self, front: Layer, backdrop: np.ndarray) -> Layer:
        rng, backdrop = self._rng, backdrop[: len(front.rgb)]
        cover = (front.labels != BACKDROP).astype(np.float32)
        under = clutter.with_shadow(backdrop, cover, rng)
        alpha = cv2.GaussianBlur(cover, (0, 0), 0.6)[..., None]
        rgb = (under + (front.rgb - under) * alpha).astype(np.uint8)
        return Layer(rgb, front.without(front.labels == THING).labels)

    def _photographed(self, scene: Layer) -> Layer:
        """In uneven, coloured or no coloured light, and saved as a JPEG."""
        rng, rgb = self._rng, scene.rgb
        if rng.random() < 0.45:
            light = rng.uniform(0.6, 1.1) + rng.uniform(0, 0.2) * clutter.noise(
                rng, scene.labels.shape, 4
            )
            rgb = (rgb * light[..., None] * rng.normal(1, 0.05, 3)).clip(0, 255).astype(np.uint8)
        if rng.random() < 0.04:
            rgb = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        _, saved = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))])
        return Layer(cv2.imdecode(saved, cv2.IMREAD_COLOR), scene.labels)


def _by_slot(photos: list[Photo]) -> dict[Slot, list[Layer]]:
    return {
        slot: [layers.of_photo(photo.rgb, photo.labels) for photo in photos if photo.slot == slot]
        for slot in LABELS
    }


def _fitted(box: Box, room: Box) -> Box:
    """A box of the same shape, as large as fits in the middle of the room."""
    scale = min(room.width / box.width, room.height / box.height)
    width, height = box.width * scale, box.height * scale
    return Box(room.middle - width / 2, room.top + (room.height - height) / 2, width, height)


def _cut_at_its_end(layer: Layer) -> Layer:
    end = max(_HEIGHT // 2, int(layer.box.bottom) - 4)
    return Layer(layer.rgb[:end], layer.labels[:end])


def _swatch(photo: Photo) -> np.ndarray:
    """The largest square that lies inside the garment."""
    inside = np.pad(photo.labels != BACKDROP, 1).astype(np.uint8)
    _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_C, 3))
    half = max(2, int(depth) - 2)
    return photo.rgb[y - half : y + half, x - half : x + half]


def _without_garment(photo: Photo) -> np.ndarray:
    """The widest strip of floor or bed beside the garment, repeated to fill a frame."""
    box, rgb = Box.around(photo.labels != BACKDROP), photo.rgb
    top, bottom, left, right = (
        int(box.top),
        int(box.bottom),
        int(box.left),
        int(box.left + box.width),
    )
    strips = [rgb[: max(8, top)], rgb[bottom + 4 :], rgb[:, :left], rgb[:, right + 4 :]]
    strip = max(strips, key=lambda strip: min(strip.shape[:2]))
    return cv2.copyMakeBorder(strip, 0, 300, 0, 300, cv2.BORDER_REFLECT)[:300, :300]
