"""Keep a trained model under other ranking settings as a run of its own, without training."""

import copy
import shutil
import time
from contextlib import suppress
from dataclasses import replace

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.evaluation import headline
from garmrec.evaluation.held_out import NothingHeldOutError
from garmrec.model import stored_model
from garmrec.progress import Progress, silent
from garmrec.recommender import trained
from garmrec.recommender.recommender import Recommender
from garmrec.workspace import atomic, runs
from garmrec.workspace.runs import Run


def keep(recommender: Recommender, name: str, progress: Progress = silent) -> Run:
    """Store a copy of the model with the recommender's ranking. Asking twice gives one run."""
    name, source = runs.checked_name(name), runs.get(recommender.run_id)
    model = copy.copy(recommender.model)
    if model.settings.ranking == recommender.ranking:
        raise GarmrecError("No weight has been changed, so there is nothing to keep.")
    model.settings = model.settings.model_copy(update={"ranking": recommender.ranking})
    run = replace(
        source,
        id=workspace.new_id(),
        name=name,
        settings=model.settings.model_dump(),
        reranked_from=source.id,
        fingerprint=recommender.fingerprint,
        created=time.time(),
        seconds=0.0,
    )
    with atomic.lock("records"):
        for other in runs.listed(recommender.catalog.manifest):
            if (other.reranked_from, other.settings) == (source.id, run.settings):
                return other
        try:
            token = stored_model.write(model, run.folder)
            recommender.index.keep_for(run.folder, token)
            runs.save(run)
        except OSError as error:
            shutil.rmtree(run.folder, ignore_errors=True)
            raise GarmrecError(f"The run could not be stored: {error.strerror}.") from error
    if runs.is_current(run, recommender.catalog.manifest):
        with suppress(NothingHeldOutError):
            headline.measure(trained.read(recommender.catalog, run), progress)
    return run
