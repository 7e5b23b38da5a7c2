"""An empty FiftyOne dataset for a review: its fields, what can be edited, and how it looks."""

from typing import Any

import fiftyone as fo
import pandas as pd
from fiftyone.core.odm.dataset import ActiveFields

from curation.review import samples
from curation.review.pending import Task
from curation.review.queues import PROPOSALS, QUEUES
from manifests.schema import VEHICLE, VIEWS

INFO_KEY = "motorpool"
_MOST_CHOICES = 1000
"""FiftyOne's limit on a list in the Annotate tab."""


def create(name: str, task: Task, rows: pd.DataFrame) -> fo.Dataset:
    dataset = fo.Dataset(name)
    dataset.media_type = "image"
    dataset.info = {INFO_KEY: task.model_dump_json()}
    only_video = task.sheets and rows["filmed"].all()
    if task.keypoint_schema:
        labels = {"points": fo.Polylines, "skeleton": fo.Polylines}
        hints = {"proposal": fo.Polylines}
    else:
        labels = {"make": fo.Classification, "model": fo.Classification}
        hints = {"suggestion": fo.Classification, "prediction": fo.Classification}
    labels |= {"view": fo.Classification, "box": fo.Detections}
    facts = [name for name in samples.FACTS if name == "note" or rows[name].notna().any()]
    decisions = {"confirmed": fo.BooleanField(), "excluded": fo.StringField()}
    if task.keypoint_schema:
        decisions["complete"] = fo.BooleanField()
    decisions["not_the_same_as"] = fo.ListField(fo.StringField())
    own = {name: fo.StringField() for name in ("vehicle", "queue", *["sheet"] * task.sheets)}
    own["pressed"] = fo.ListField(fo.StringField())
    places = {f"queues.{name}": fo.IntField() for name in QUEUES}
    dataset._merge_sample_field_schema(
        {name: fo.EmbeddedDocumentField(kind) for name, kind in (labels | hints).items()}
        | {"queues": fo.EmbeddedDocumentField(fo.DynamicEmbeddedDocument)}
        | {name: fo.StringField() for name in facts}
        | decisions
        | own
    )
    if task.keypoint_schema:
        places["missing"] = fo.ListField(fo.StringField())
    extra = "points.polylines.state" if task.keypoint_schema else "prediction.run"
    dataset._merge_sample_field_schema(places | {extra: fo.StringField()})

    if only_video:  # A box belongs to the crop, and a vehicle opens as its contact sheet.
        del labels["box"]
    schemas = _editors(task, rows)
    editable = [name for name in schemas if name in labels or name in decisions]
    dataset.set_label_schemas({name: schemas[name] for name in editable})
    dataset.active_label_schemas = editable

    looks = dataset.app_config
    looks.active_fields = ActiveFields(paths=[*labels, *hints, "note"], exclude=False)
    looks.color_scheme = fo.ColorScheme(color_by="field", fields=_colours({*labels, *hints}))
    looks.sidebar_groups = [
        fo.SidebarGroupDocument(name="labels", paths=[*labels]),
        fo.SidebarGroupDocument(name="from models", paths=[*hints]),
        fo.SidebarGroupDocument(name="decisions", paths=[*decisions]),
        fo.SidebarGroupDocument(name="row", paths=["vehicle", *facts]),
        fo.SidebarGroupDocument(name="queues", paths=["queue", "pressed", *places], expanded=False),
        fo.SidebarGroupDocument(name="tags", paths=["tags", "_label_tags"], expanded=False),
        fo.SidebarGroupDocument(name="metadata", paths=[], expanded=False),
        fo.SidebarGroupDocument(name="primitives", paths=[], expanded=False),
    ]
    if task.sheets:
        looks.media_fields = ["filepath", "sheet"]
        looks.modal_media_field = "sheet" if only_video else "filepath"
    dataset.save()
    return dataset


def add_queue(dataset: fo.Dataset, name: str) -> None:
    """A saved view, which a row leaves once someone has decided on it."""
    queue, path = QUEUES[name], f"queues.{name}"
    dataset.create_index(path)
    waiting: dict[str, Any] = {path: {"$gte": 1}}
    if name not in ("excluded", "unsaved"):
        waiting["complete" if name in ("unannotated", PROPOSALS) else "confirmed"] = {"$ne": True}
    if name not in ("excluded", "unsaved", "disputes"):
        waiting["excluded"] = None
    view = dataset.match(waiting).sort_by(path)
    dataset.save_view(queue.title, view, description=queue.description, overwrite=True)


def _editors(task: Task, rows: pd.DataFrame) -> dict[str, dict[str, Any]]:
    def choice(kind: str, classes: list[str], **more: Any) -> dict[str, Any]:
        return {"type": kind, "component": "dropdown", "classes": classes, "attributes": []} | more

    editors = {}
    if schema := task.keypoint_schema:
        state: dict[str, Any] = {"name": "state", "type": "str", "component": "radio"}
        state |= {"values": ["visible", "hidden"], "default": "visible"}
        editors["points"] = choice("polylines", [*schema.points], attributes=[state])
    else:
        makes = [make for make, model in task.names if model is None]
        editors["make"] = choice("classification", makes[:_MOST_CHOICES])
        editors["model"] = choice("classification", _likeliest_models(task, rows))
    return editors | {
        "view": choice("classification", [*VIEWS]),
        "box": choice("detections", [VEHICLE]),
        "confirmed": {"type": "bool", "component": "toggle"},
        "complete": {"type": "bool", "component": "toggle"},
        "excluded": {"type": "str", "component": "text"},
    }


def _likeliest_models(task: Task, rows: pd.DataFrame) -> list[str]:
    """Those that the rows have, then the rest of their makes. The plugin offers every model."""
    used, makes = rows.groupby(["make", "model"]).size().to_dict(), rows["make"].value_counts()
    models, sizes = task.models(), makes.to_dict()
    ranked = sorted(models, key=lambda m: (-used.get(models[m], 0), -sizes.get(models[m][0], 0)))
    return sorted(ranked[:_MOST_CHOICES])


def _colours(fields: set[str]) -> list[dict[str, str]]:
    colours = {"make": "#1f6fd0", "model": "#1f6fd0", "view": "#5a6675", "box": "#1f6fd0"}
    colours |= {"points": "#d92b2b", "skeleton": "#2effc0"}
    colours |= {"suggestion": "#c96a00", "proposal": "#c96a00", "prediction": "#9a3fc0"}
    return [{"path": name, "fieldColor": colours[name]} for name in colours if name in fields]
