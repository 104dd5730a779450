"""A very small range that tests edit as a team would, and a training of a second on it."""

import shutil
from itertools import product

from helpers import swatch, write, write_csv

from garmrec.jobs import control, requests, worker

SMALL = {"epochs": 1, "backbone": "none", "untidy_views": False, "fhn.bits": 32, "fhn.hidden": 8}


class Range:
    """Six tops, four bottoms and two pairs of shoes that are worn, and a top that is not."""

    def __init__(self, folder, tops=6):
        self.folder = folder
        slots = {"top": tops, "bottom": 4, "shoes": 2}
        ids = [(f"{slot[0]}{n}", slot) for slot, count in slots.items() for n in range(count)]
        #: By id: slot, the number of its photo, and caption.
        self.items = {
            item: [slot, number, f"Garment {item}"]
            for number, (item, slot) in enumerate([*ids, ("spare", "top")])
        }
        #: Top, bottom, shoes, user and split.
        self.outfits = [
            [f"t{t}", f"b{b}", f"s{b % 2}", f"u{b // 2}", {4: "valid", 5: "test"}.get(t, "train")]
            for t, b in product(range(tops), range(4))
        ]

    def write(self):
        write_items(self.folder, self.items)
        rows = [
            [number, piece, user, split]
            for number, (*pieces, user, split) in enumerate(self.outfits)
            for piece in pieces
        ]
        write_csv(self.folder / "outfits.csv", [["outfit", "item", "user", "split"], *rows])
        return self.folder


def write_items(folder, items):
    shutil.rmtree(folder, ignore_errors=True)
    rows = [["id", "slot", "image", "text"]]
    for item, (slot, number, text) in items.items():
        write(folder / f"{number}.jpg", swatch(number))
        rows.append([item, slot, f"{number}.jpg", text])
    write_csv(folder / "items.csv", rows)
    return folder


def queued(catalog, **options):
    request = requests.training(catalog, preset="quick", changes=SMALL, device="cpu", **options)
    return control.start(request, here=True)


def trained(catalog, **options):
    return worker.execute(queued(catalog, **options))
