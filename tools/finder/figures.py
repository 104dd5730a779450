"""Dressed people and single garments, varied far beyond the few photos that they are made from."""

import cv2
import numpy as np

from garmrec.slots import Slot
from garmrec.vision import clutter
from garmrec.vision.finder_network import BACKDROP, LABELS, PERSON
from tools.finder.fabrics import Fabrics, recoloured, toned
from tools.finder.layers import THING, Box, Layer

TOP, BOTTOM, SHOES = LABELS["top"], LABELS["bottom"], LABELS["shoes"]
_FULL_LENGTH = (500, 260)


class Figures:
    """`worn` holds upper bodies under "top" and legs under "bottom"; `flat` holds lone garments."""

    def __init__(
        self,
        worn: dict[Slot, list[Layer]],
        flat: dict[Slot, list[Layer]],
        fabrics: Fabrics,
        rng: np.random.Generator,
    ) -> None:
        self._worn, self._flat, self._fabrics, self._rng = worn, flat, fabrics, rng

    def person(self, paper: np.ndarray | None) -> Layer:
        """Half or full length. Given the colour of the backdrop, they wear a piece of it."""
        rng, length = self._rng, self._rng.choice(["upper", "legs", "full"], p=[0.35, 0.1, 0.55])
        if length == "full":
            figure = self._joined(self._upper_body(), self._legs())
        else:
            figure = self._upper_body() if length == "upper" else self._legs()
        pale = rng.choice([TOP, TOP, BOTTOM])
        for label in (TOP, BOTTOM, SHOES):
            if paper is not None and label == pale:
                figure = self._fabrics.restyled(figure, label, paper=paper)
            elif rng.random() < (0.3 if label == SHOES else 0.65):
                figure = self._fabrics.restyled(figure, label)
        if rng.random() < 0.15:
            figure = self._bag(figure).over(figure)
        skin = toned(figure.rgb, np.exp(rng.normal(0.05, 0.4)))
        figure = Layer(skin, figure.labels).without(figure.labels != PERSON).over(figure)
        has_long_hair = length != "legs" and rng.random() < 0.3
        return self._hair(figure).over(figure) if has_long_hair else figure

    def garment(self, slot: Slot, paper: np.ndarray | None = None) -> Layer:
        """One piece with nobody in it: laid flat, or with the wearer taken out."""
        rng, label = self._rng, LABELS[slot]
        if rng.random() < 0.3:
            figure = self._one_of(self._worn["top" if slot == "top" else "bottom"])
            piece = figure.without(figure.labels != label)
        else:
            piece = self._one_of(self._flat[slot])
        if not piece.labels.any():
            return self.garment(slot, paper)
        if paper is not None or rng.random() < 0.4:
            return self._fabrics.restyled(piece, label, paper=paper)
        return Layer(recoloured(piece.rgb, rng), piece.labels)

    def thing(self) -> Layer:
        """Something that is no garment: a bag, or a picture cut to any shape."""
        rng = self._rng
        if rng.random() < 0.3:
            return self._bag(
                Layer(np.zeros((400, 300, 3), np.uint8), np.ones((400, 300), np.uint8))
            )
        distance = np.linalg.norm(np.indices((160, 160)) / 80 - 1, int(rng.choice([2, 8])), axis=0)
        shape = distance + rng.choice([0, 0.15]) * clutter.noise(rng, (160, 160), 5) < 0.8
        return Layer(self._fabrics.picture(160, 160), shape * np.uint8(THING))

    def _upper_body(self) -> Layer:
        """Now and then in a top that was photographed flat, as those are looser and more varied."""
        figure, rng = self._one_of(self._worn["top"]), self._rng
        if rng.random() < 0.8:
            return figure
        flat, place = self._one_of(self._flat["top"]), Box.around(figure.labels == TOP)
        width = place.width * rng.uniform(1.05, 1.3)
        place = Box(place.middle - width / 2, place.top, width, place.height * rng.uniform(1, 1.1))
        rows, _ = _places(figure)
        head = figure.without((figure.labels != PERSON) | (rows > place.top + 0.08 * place.height))
        dressed = flat.moved(flat.box, place, figure.labels.shape)
        return head.over(dressed.over(figure.without(figure.labels == TOP)))

    def _legs(self) -> Layer:
        """Often in a skirt or trousers that were photographed flat, and in other shoes."""
        figure, rng = self._one_of(self._worn["bottom"]), self._rng
        if rng.random() < 0.25 and (figure.labels == SHOES).any():
            shoes, feet = self._one_of(self._flat["shoes"]), Box.around(figure.labels == SHOES)
            height = feet.height * rng.uniform(1, 1.6)
            place = Box(feet.left, feet.bottom - height, feet.width, height)
            other_shoes = shoes.moved(shoes.box, place, figure.labels.shape)
            figure = other_shoes.over(figure.without(figure.labels == SHOES))
        if rng.random() < 0.55:
            return figure
        flat, own = self._one_of(self._flat["bottom"]), Box.around(figure.labels == BOTTOM)
        flat_hips, hips = _hips(flat.labels), _hips(figure.labels)
        scale = hips.width / flat_hips.width * rng.uniform(1, 1.15)
        height = np.clip(
            flat.box.height * scale * rng.uniform(1, 1.5), own.height, 0.84 * len(figure.rgb)
        )
        left = hips.middle - (flat_hips.middle - flat.box.left) * scale
        place = Box(left, own.top, flat.box.width * scale, height)
        rows, _ = _places(figure)
        is_covered = (
            (rows > 0.42 * len(figure.rgb)) & (rows < place.bottom - 6) & (figure.labels == PERSON)
        )
        bare = figure.without((figure.labels == BOTTOM) | is_covered)
        return flat.moved(flat.box, place, figure.labels.shape).over(bare)

    def _joined(self, upper: Layer, legs: Layer) -> Layer:
        """One photo's upper body on another's legs, with the top hanging loose or tucked in."""
        rng, whole = self._rng, Box(0, 0, *upper.labels.shape[::-1])
        upper = upper.moved(whole, whole._replace(left=15), _FULL_LENGTH)
        if (upper.labels == BOTTOM).sum() < 200:
            return upper
        waist, hips = _hips(upper.labels), _hips(legs.labels)
        is_tucked = rng.random() < 0.4
        top = waist.top - (rng.uniform(15, 60) if is_tucked else 14)
        width = np.clip(waist.width, 65, 110) * (0.95 if is_tucked else 1.02)
        place = Box(waist.middle - width / 2, top, width, hips.height * rng.uniform(0.95, 1.1))
        rows, columns = _places(legs)
        is_beside = np.abs(columns - hips.middle) > 0.5 * hips.width
        is_arm = (legs.labels == PERSON) & (rows < 0.45 * len(legs.rgb)) & is_beside
        legs = legs.without(is_arm | (rows < hips.top)).moved(hips, place, _FULL_LENGTH)
        rows, columns = _places(upper)
        is_central = np.abs(columns - waist.middle) < 0.55 * width
        is_lower = is_central & (rows > (top + 8 if is_tucked else waist.top + 15))
        upper = upper.without((upper.labels == BOTTOM) | is_lower)
        return legs.over(upper) if is_tucked else upper.over(legs)

    def _bag(self, figure: Layer) -> Layer:
        """A bag at the figure's side, on a strap."""
        rng, body = self._rng, figure.box
        x = body.middle + rng.choice([-1, 1]) * rng.uniform(0.2, 0.45) * body.width
        y = body.top + min(body.height, 300) * rng.uniform(0.65, 0.9)
        half_width, height = rng.uniform(18, 38), rng.uniform(30, 70)
        corners = np.array([[-0.8, 0], [0.8, 0], [1, 1], [-1, 1]]) * (half_width, height) + (x, y)
        labels = np.full_like(figure.labels, BACKDROP)
        cv2.fillPoly(labels, [corners.astype(np.int32)], THING)
        strap = (round(0.6 * half_width), round(rng.uniform(15, 90)))
        cv2.ellipse(labels, (round(x), round(y)), strap, 0, 180, 360, THING, 2)
        leather = clutter.busy_backdrop(rng, 64, 64)
        bag = Layer(cv2.resize(leather, labels.shape[::-1]), labels)
        return self._fabrics.restyled(bag, THING)

    def _hair(self, figure: Layer) -> Layer:
        """Strands that fall from the crown, past the face and over the shoulders."""
        rng, crown = self._rng, int(figure.box.top)
        head = Box.around(figure.labels[: crown + 35] != BACKDROP)
        hair = Layer(figure.rgb.copy(), np.zeros_like(figure.labels))
        colour = np.array([1, 0.78, 0.58]) * rng.choice([25, 35, 70, 120, 200])
        fall, curl = np.linspace(0, 1, 24), rng.uniform(0, 4)
        for side in (-1, 1):
            length, lean = rng.uniform(70, 150), rng.uniform(-10, 10)
            for _ in range(30):
                width = head.width * rng.uniform(0.42, 0.72) * np.minimum(1, 6 * fall) ** 0.5
                waves = curl * np.sin(14 * fall + rng.uniform(0, 2))
                x = head.middle + side * (width + lean * fall) + waves
                y = crown + fall * length * rng.uniform(0.7, 1)
                strand = [np.c_[x, y].astype(np.int32)]
                cv2.polylines(
                    hair.rgb, strand, False, (colour * rng.uniform(0.6, 1.25)).tolist(), 2
                )
                cv2.polylines(hair.labels, strand, False, PERSON, 2)
        return hair

    def _one_of(self, layers: list[Layer]) -> Layer:
        layer = layers[self._rng.integers(len(layers))]
        return layer.mirrored() if self._rng.random() < 0.5 else layer


def _hips(labels: np.ndarray) -> Box:
    """The uppermost part of the bottom."""
    bottom = labels == BOTTOM
    widths = bottom.sum(1)
    first = int(np.argmax(widths > 0.35 * widths.max()))
    band = Box.around(bottom[first : first + 40])
    return Box(band.left, first, band.width, 40)


def _places(layer: Layer) -> tuple[np.ndarray, ...]:
    """Each pixel's row, and its column."""
    return tuple(np.indices(layer.labels.shape))
