import pytest

from garmrec import settings
from garmrec.errors import GarmrecError


@pytest.mark.parametrize(
    "changes",
    [
        {"fhn.bits": 12},
        {"epochs": 0},
        {"nonsense": 1},
        {"fhn.rate": "nan"},
        {"memory.error": "pixels"},
    ],
    ids=str,
)
def test_settings_are_checked(changes):
    with pytest.raises(GarmrecError):
        settings.Settings().changed(changes)
