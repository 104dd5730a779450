from trials import same_weights

from garmrec.model import stored_model


def test_a_stored_model_reads_back_whole(tiny, tmp_path):
    token = stored_model.write(tiny.model, tmp_path / "stored")
    model, token_again = stored_model.read(tmp_path / "stored")
    assert token == token_again and model.metadata == tiny.model.metadata
    assert same_weights(model, tiny.model)
