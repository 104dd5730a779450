import pytest

from garmrec import parts
from garmrec.declaration import Part


def test_what_is_trained_follows_from_the_needs():
    assert parts.with_needs(["blend"]) == ["projection", "fhn", "cloth", "groups", "blend"]
    assert {word: parts.of_models([word]) for word in parts.models()} == {
        "mann": ["autoencoder", "memory"],
        "mf": ["mf", "history"],
        "fhn": ["fhn", "blend", "memory"],
    }


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "fhn", "fit": "a:b"}, "taken"),
        ({"name": "new", "fit": "a:b", "needs": ("later",)}, "declare that one first"),
        ({"name": "new"}, "neither"),
    ],
)
def test_a_declaration_that_could_not_work_is_refused(fields, words):
    with pytest.raises(ValueError, match=words):
        parts.declare(Part(title="New", build="a:b", **fields))
