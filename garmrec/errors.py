"""Errors whose text is meant for the user, in the app and on the command line alike."""


class GarmrecError(Exception):
    """A mistake or mishap that one plain message explains."""


class PhotoError(GarmrecError):
    """A file that cannot be used as a photo."""


class NoPhotosError(GarmrecError):
    """A catalog of ids, asked for what only one with photos can do."""

    def __init__(self, catalog: str) -> None:
        super().__init__(
            f"The catalog {catalog!r} has ids but no photos, so it cannot show pictures or "
            f"recommend outfits. To score its model, run: garmrec evaluate {catalog}"
        )


class NotTrainedError(GarmrecError):
    """A catalog that has no model to be shown with."""


class DivergedError(GarmrecError):
    """Training gave a loss that is not a number."""
