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
from garmrec.recommender.method import Method
from garmrec.workspace import atomic, runs
from garmrec.workspace.runs import Run


def keep(method: Method, name: str, progress: Progress = silent) -> Run:
    """Store a copy of the model with the method's ranking. Asking twice gives one run."""
    if (stages := method.stages) is None:
        raise GarmrecError("Only a trained run has weights.")
    name, source = runs.checked_name(name), runs.get(method.run_id)
    model = copy.copy(stages.model)
    if model.settings.ranking == stages.ranking:
        raise GarmrecError("No weight has been changed, so there is nothing to keep.")
    model.settings = model.settings.model_copy(update={"ranking": stages.ranking})
    run = replace(
        source,
        id=workspace.new_id(),
        name=name,
        settings=model.settings.model_dump(),
        reranked_from=source.id,
        fingerprint=method.fingerprint,
        created=time.time(),
        seconds=0.0,
    )
    with atomic.lock("records"):
        for other in runs.listed(method.catalog.manifest):
            if (other.reranked_from, other.settings) == (source.id, run.settings):
                return other
        try:
            token = stored_model.write(model, run.folder)
            stages.index.keep_for(run.folder, token)
            runs.save(run)
        except OSError as error:
            shutil.rmtree(run.folder, ignore_errors=True)
            raise GarmrecError(f"The run could not be stored: {error.strerror}.") from error
    if runs.is_current(run, method.catalog.manifest):
        with suppress(NothingHeldOutError):
            headline.measure(trained.read(method.catalog, run), progress)
    return run
