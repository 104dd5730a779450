"""What people do in the app, for the soak. Each deed starts and ends on the Recommend page."""

import io
import shutil

from driving import button, choose, go, settled, upload
from helpers import encoded, outfit_photo
from PIL import Image

import garmrec
from garmrec.jobs import control, undoing
from garmrec.workspace import catalogs


class Visitor:
    """Works on the sample. What a deed adds to the workspace, it takes away again."""

    def __init__(self, page, url, folder, rng):
        """`folder` takes the files that are uploaded and downloaded."""
        self.page, self.url, self.folder, self.rng = page, url, folder, rng
        self.catalog = garmrec.load("sample").catalog
        self._shipped_runs = {run["id"] for run in garmrec.list_runs("sample")}

    def deeds(self):
        """A round of everything, in which what people do most comes up most."""
        often = [
            self.pick,
            self.explain,
            self.rate,
            self.change_profile,
            self.upload,
            self.choose_a_piece,
        ]
        on_the_board = [self.swap, self.ask_why_not, self.filter, self.start_elsewhere, self.flag]
        judging = [self.hunt_errors, self.compare, self.try_a_fix, self.add_predictions, self.vote]
        keeping = [self.edit_profile, self.cancel_a_run, self.move_a_pack, self.import_a_shop]
        return [*often * 3, *on_the_board, *judging, *keeping, self.wander]

    def reload(self):
        self.check()
        self.page.goto(f"{self.url}/?catalog=sample")
        self.page.locator(".outfits").wait_for()

    def tidy_up(self):
        """Delete added runs and catalogs from outside, while the page still shows them."""
        for run in garmrec.list_runs("sample"):
            if run["id"] not in self._shipped_runs:
                control.delete(run["id"])
        for name in set(catalogs.names()) - {"sample"}:
            undoing.delete_catalog(name)
            undoing.discard(undoing.latest(name))
        self.reload()

    def check(self):
        if self.page.get_by_test_id("stException").count():
            raise SystemExit("The page showed an exception.")

    def pick(self):
        self._click_any(".gallery button.card")

    def explain(self):
        self._click_any(".board button.card")
        self.page.locator("[role=dialog] .trace").wait_for()
        self._close_dialog()

    def rate(self):
        self._click_any(".board .rate button")

    def change_profile(self):
        choose(
            self.page, "Profile", "Simulated: " + self.rng.choice(list(self.catalog.users["name"]))
        )

    def upload(self):
        photo = Image.open(
            io.BytesIO(self.catalog.photo(self.rng.randrange(len(self.catalog.items))))
        )
        file = io.BytesIO()
        photo.rotate(self.rng.uniform(-9, 9)).resize((1500, 1500)).save(
            file, "PNG", compress_level=1
        )
        upload(self.page, file.getvalue()[: self.rng.choice([None, None, None, 900])])
        self.page.wait_for_timeout(1500)

    def choose_a_piece(self):
        upload(self.page, encoded(outfit_photo(worn=self.rng.random() < 0.5)[0]))
        self.page.locator(".piece-names").wait_for()
        self._click_any(".piece-names button")
        settled(self.page)
        self.reload()

    def edit_profile(self):
        go(self.page, "Profiles")
        self._click_any(".rating .rate button")
        button(self.page, "Undo").click()
        button(self.page, "Delete").click()
        button(self.page, "Delete this profile").click()
        self.reload()

    def wander(self):
        go(self.page, self.rng.choice(["Review", "Experiments", "Data"]))
        self.page.wait_for_timeout(2000)
        self.reload()

    def cancel_a_run(self):
        go(self.page, "Train")
        choose(self.page, "Preset", "quick")
        self.page.wait_for_timeout(1000)
        button(self.page, "Start training").click()
        self.page.wait_for_timeout(self.rng.uniform(1000, 5000))
        for name in ("Cancel", "Delete"):
            button(self.page, name).click()
        self.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        self.page.wait_for_timeout(500)
        self.reload()

    def swap(self):
        self._click_any(".outfits .card")
        button(self.page, f"Swap the {self.rng.choice(['bottom', 'shoes'])}").click()
        self._click_any(".trace .gallery button")
        self.reload()

    def ask_why_not(self):
        button(self.page, "Why not that?").click()
        self._click_any("[role=dialog] .gallery button")
        self.page.locator("[role=dialog] .trace").wait_for()
        self._close_dialog()

    def filter(self):
        label = self.rng.choice(["category", "colour"])
        value = self.rng.choice(self.catalog.choices("bottom", label))
        button(self.page, "Filter").click()
        choose(self.page, f"Bottom: {label}", value)
        self.page.get_by_text("Filter (1)").first.wait_for()
        self.reload()

    def start_elsewhere(self):
        self._view(self.rng.choice(["Bottoms", "Shoes"]))
        settled(self.page)
        self.pick()
        self.page.get_by_text("no sketches here").wait_for()
        self.reload()

    def flag(self):
        self.reload()  # a board that likes hold still may show outfits that have since left it
        self._click_any(".outfits .card")
        button(self.page, "Flag as a bad pairing").click()
        self.page.get_by_text("The prints clash").click()
        button(self.page, "Flag it").click()
        self.page.locator(".badge.flagged").first.wait_for()
        go(self.page, "Errors")
        self._view("Flags")
        button(self.page, "Remove the flag").click()
        button(self.page, "Undo deleting").wait_for()
        self.reload()

    def hunt_errors(self):
        go(self.page, "Errors")
        self._view(self.rng.choice(["Best outfits", "Best bottoms"]))
        self._click_any(".bars button")
        self._click_any(".cases button")
        self.page.locator("[role=dialog] .trace").wait_for()
        self.reload()

    def compare(self):
        go(self.page, "Compare")
        self.page.locator(".verdict").wait_for()
        choose(self.page, "The other", self.rng.choice(["random pieces", "the most worn pairs"]))
        self._view("Where")
        self._click_any(".differences button")
        self.page.locator(".cases").wait_for()
        self._view("See it")
        self.page.locator(".pair").wait_for()
        self.reload()

    def try_a_fix(self):
        go(self.page, "Compare")
        self._view("Try a fix")
        self.page.locator(".pair").wait_for()
        for name in self.rng.sample(["Being often worn", "Going together", "Same cloth"], 2):
            settled(self.page)
            self.page.get_by_role("slider", name=name).press(self.rng.choice(["Home", "End"]))
            self.page.locator(".verdict").wait_for()
        settled(self.page)
        button(self.page, "Keep as a run").click()
        self.page.get_by_role("dialog").get_by_role("button", name="Keep").click()
        self.page.get_by_text("Settings that differ").wait_for()
        self.tidy_up()

    def add_predictions(self):
        tops, bottoms = (self.catalog.ids[self.catalog.rows(slot)] for slot in ("top", "bottom"))
        lines = [f"{top},1,{self.rng.choice(bottoms)}" for top in tops]
        table = "\n".join(["top,rank,bottom", *lines]).encode()
        go(self.page, "Compare")
        self.page.locator(".verdict").wait_for()
        settled(self.page)
        button(self.page, "Add predictions").click()
        self.page.locator("input[type=file]").set_input_files(
            {"name": "theirs.csv", "mimeType": "text/csv", "buffer": table}
        )
        self.page.locator(".verdict h2 .first", has_text="theirs").wait_for()
        self.tidy_up()

    def vote(self):
        go(self.page, "Compare")
        self._view("Blind vote")
        button(self.page, "Start the vote").click()
        with self.page.context.expect_page() as opened:
            self.page.get_by_role("link", name="Vote on this computer").click()
        with opened.value as booth:
            for answered in range(3):
                booth.locator("#count", has_text=f"{answered} of").wait_for()
                booth.wait_for_timeout(500)
                booth.keyboard.press(self.rng.choice(["ArrowLeft", "ArrowRight", "ArrowUp"]))
            self.page.get_by_text("3 votes from 1 voter").wait_for()
        button(self.page, "Close the vote").click()
        button(self.page, "Reopen").wait_for()
        settled(self.page)
        button(self.page, "Delete").click()
        button(self.page, "Delete this vote").click()
        button(self.page, "Start the vote").wait_for()
        self.reload()

    def move_a_pack(self):
        """The sample is built in, so the catalog that moves is a shop's."""
        garmrec.import_catalog(self._shop(), "shop")
        self.page.goto(f"{self.url}/data?catalog=shop")
        self._view("Move")
        with self.page.expect_download() as download:
            button(self.page, "Download the pack").click()
        pack = shutil.copyfile(download.value.path(), self.folder / "shop.garmrec")
        self.page.get_by_label("Or the path of a pack").fill(str(pack))
        self.page.get_by_role("textbox", name="Catalog's name").fill("moved")
        button(self.page, "Unpack").click()
        self._see_new_catalog()

    def import_a_shop(self):
        go(self.page, "Data")
        self._view("Import")
        self.page.get_by_label("Or a folder, archive or URL").fill(str(self._shop()))
        button(self.page, "Preview").click()
        self.page.locator(".st-key-keep_import button").click()
        self._see_new_catalog()

    def _shop(self):
        """A table of products, with their prices and photos."""
        lines = ["id,title,product_type,price,image_link"]
        for slot, kind in (("top", "Shirts"), ("bottom", "Trousers"), ("shoes", "Shoes")):
            for row in self.rng.sample(self.catalog.rows(slot).tolist(), 12):
                (self.folder / f"{row}.webp").write_bytes(self.catalog.photo(row))
                lines.append(f"{row},{kind} {row},{kind},{self.rng.randint(9, 99)} EUR,{row}.webp")
        table = self.folder / "shop.csv"
        table.write_text("\n".join(lines))
        return table

    def _see_new_catalog(self):
        button(self.page, "See recommendations").click()
        self.page.locator(".outfits").wait_for()
        self.tidy_up()

    def _click_any(self, selector):
        found = self.page.locator(selector)
        found.first.wait_for()
        found.nth(self.rng.randrange(found.count())).click()
        self.page.wait_for_timeout(500)

    def _view(self, name):
        settled(self.page)
        self.page.get_by_role("radio", name=name, exact=True).click()
        self.page.wait_for_timeout(500)

    def _close_dialog(self):
        self.page.keyboard.press("Escape")
        self.page.get_by_role("dialog").wait_for(state="detached")
