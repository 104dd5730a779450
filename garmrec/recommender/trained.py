"""The method of a trained model. Only here do models with and without photos part ways."""

from garmrec.catalog.catalog import Catalog
from garmrec.model import stored_model
from garmrec.model.item_index import ItemIndex
from garmrec.model.model import Model
from garmrec.progress import Progress, silent
from garmrec.recommender.ids_only import PairScorer
from garmrec.recommender.recommender import Recommender
from garmrec.recommender.trained_base import Trained
from garmrec.workspace.runs import Run


def read(catalog: Catalog, run: Run, progress: Progress = silent) -> Trained:
    """The method of a run's stored model."""
    model, token = stored_model.read(run.folder)
    return of_model(catalog, model, run=run, token=token, progress=progress)


def of_model(
    catalog: Catalog,
    model: Model,
    *,
    run: Run | None = None,
    token: str = "",
    progress: Progress = silent,
) -> Trained:
    """Encode the catalog on the model's device, and answer on the CPU.

    Args:
        catalog: The catalog to answer for.
        model: A trained model.
        run: The run that stores the model, if one does. The items' codes are then cached.
        token: What `stored_model` gave for it.
        progress: Is told how far the encoding has come.
    """
    index, run_id = ItemIndex(catalog, model), run.id if run else ""
    if not model.metadata.has_photos:
        model.cpu()
        return PairScorer(index, run_id=run_id, token=token)
    if run:
        index.load(run.folder, token, progress)
    else:
        index.update(progress)
    model.cpu()
    return Recommender(index, run_id=run_id, token=token)
