"""The plugin's operators. Each acts on the sample that is open, or else on those selected."""

import json
from typing import Any, ClassVar

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.core.json import stringify
from fiftyone.operators import types

from curation.review import actions, prompts
from curation.review.pending import Task
from manifests.schema import VIEWS

CANNOT_TELL = "(cannot tell)"
_REASONS = ("not a vehicle", "interior or detail", "several vehicles", "cannot be made out")
_BRING_BACK = "(bring it back)"


class _Operator(foo.Operator):  # type: ignore[misc]
    key: ClassVar[str]
    title: ClassVar[str]
    button: ClassVar[str]
    for_points: ClassVar[tuple[bool, ...]] = (False, True)
    """Whether it is offered in reviews of classes (False), of keypoints (True), or both."""
    asks: ClassVar[bool] = False
    idle: ClassVar[str] = ""
    """Why it may leave a sample alone."""

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name=self.key, label=self.title, dynamic=self.asks)

    def resolve_placement(self, ctx: Any) -> types.Placement | None:
        if self._task(ctx) is None:
            return None
        place = types.Places.SAMPLES_GRID_ACTIONS
        if ctx.current_sample:
            place = types.Places.SAMPLES_VIEWER_ACTIONS
        return types.Placement(place, types.Button(label=self.button, prompt=self.asks))

    def resolve_input(self, ctx: Any) -> types.Property | None:
        if not self.asks or (task := self._task(ctx)) is None:
            return None
        form = types.Object()
        self.ask(form, task, ctx.params)
        if count := len(_chosen(ctx)):
            return types.Property(form, view=types.View(label=f"{self.title}: {_pictures(count)}"))
        label = f"Nothing is selected. Apply it to all {_pictures(len(ctx.view))} in this view"
        whole = form.bool("whole_view", label=label, default=False, view=types.CheckboxView())
        whole.invalid = not ctx.params.get("whole_view")
        return types.Property(form)

    def execute(self, ctx: Any) -> None:
        if (task := self._task(ctx)) is None:
            ctx.ops.notify("That is not for this kind of dataset.", variant="warning")
            return
        ids = _chosen(ctx) or (ctx.view.values("id") if ctx.params.get("whole_view") else [])
        if not ids:
            ctx.ops.notify("Select some pictures first, or open one.", variant="warning")
            return
        chosen, idle = ctx.dataset.select(ids), 0
        context = dict(ctx.params) | self.survey(chosen)
        with ctx.dataset.save_context() as saving:
            for sample in chosen:
                if self.act(sample, task, context):
                    prompts.note_queue(sample)
                    saving.save(sample)
                else:
                    idle += 1
        if idle:
            ctx.ops.notify(f"{_pictures(idle)} left alone: {self.idle}.", variant="warning")
        if ctx.current_sample:
            shown = _for_browser(ctx.dataset[ctx.current_sample])
            ctx.trigger("@motorpool/review/show_sample", shown)
        else:
            ctx.ops.clear_selected_samples()
            ctx.ops.reload_dataset()

    def ask(self, form: types.Object, task: Task, given: dict[str, Any]) -> None:
        """Add its questions to the form."""

    def survey(self, chosen: fo.DatasetView) -> dict[str, Any]:
        """What `act` needs to know of the whole selection."""
        return {}

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        raise NotImplementedError

    def _task(self, ctx: Any) -> Task | None:
        task = actions.task_of(ctx.dataset)
        return task if task and (task.keypoint_schema is not None) in self.for_points else None


class SetMakeModel(_Operator):
    key, title, button = "set_make_model", "Set make and model", "Set"
    for_points, asks = (False,), True

    def ask(self, form: types.Object, task: Task, given: dict[str, Any]) -> None:
        makes = [make for make, model in task.names if model is None]
        _choice(form, "make", "Make", [CANNOT_TELL, *makes], required=not given.get("view"))
        models = [model for make, model in task.names if model and make == given.get("make")]
        if models:
            _choice(form, "model", "Model, if you can tell", models)
        _choice(form, "view", "View, if it is wrong", [*VIEWS])

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        if view := given.get("view"):
            actions.set_view(sample, view)
        if (make := given.get("make")) == CANNOT_TELL:
            return actions.set_name(sample, None, None)
        if not make:
            return bool(view)
        # The form keeps a model that was chosen under another make.
        model = given.get("model") if (make, given.get("model")) in task.names else None
        if not model and task.level == "make":
            return actions.set_make(sample, make)
        return actions.set_name(sample, make, model)


class AcceptSuggestion(_Operator):
    key, title, button = "accept_suggestion", "Accept the suggestion", "Accept"
    idle = "no model has a suggestion for them"

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        if task.keypoint_schema:
            return actions.accept_points(sample, task)
        return actions.accept(sample, task, prompts.open_queue())


class MarkRight(_Operator):
    key, title, button = "mark_right", "Mark as right", "Right"
    idle = "they have no make yet"

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        return bool(task.keypoint_schema or sample["make"]) and actions.confirm(sample)


class Exclude(_Operator):
    key, title, button = "exclude", "Exclude, or bring back", "Exclude"
    asks = True

    def ask(self, form: types.Object, task: Task, given: dict[str, Any]) -> None:
        choices = [types.Choice(reason, label=reason) for reason in (*_REASONS, _BRING_BACK)]
        view = types.AutocompleteView(choices=choices, allow_user_input=True)
        form.str("reason", label="Reason: one of these, or your own", required=True, view=view)

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        return actions.exclude(sample, None if given["reason"] == _BRING_BACK else given["reason"])


class NotDuplicates(_Operator):
    key, title, button = "not_duplicates", "Mark as not duplicates", "Not duplicates"
    for_points = (False,)
    idle = "select at least two that were taken for each other"

    def survey(self, chosen: fo.DatasetView) -> dict[str, Any]:
        groups: dict[str, list[str]] = {}
        for vehicle, group in zip(*chosen.values(["vehicle", "group"]), strict=True):
            groups.setdefault(group, []).append(vehicle)
        return {"groups": groups}

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        return actions.set_apart(sample, given["groups"][sample["group"]])


class SwapSides(_Operator):
    key, title, button = "swap_sides", "Swap left and right", "Swap sides"
    for_points = (True,)
    idle = "they have no points"

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        return actions.swap_sides(sample, task)


class CompletePoints(_Operator):
    key, title, button = "complete_points", "Every visible point is placed", "Complete"
    for_points = (True,)

    def act(self, sample: fo.Sample, task: Task, given: dict[str, Any]) -> bool:
        return actions.complete(sample)


class PlacePoints(foo.Operator):  # type: ignore[misc]
    """What the Points tab saves through."""

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name="place_points", label="Place points", unlisted=True)

    def execute(self, ctx: Any) -> dict[str, str]:
        sample, task = ctx.dataset[ctx.params["sample"]], actions.task_of(ctx.dataset)
        assert task
        sample.reload(hard=True)
        actions.place_points(sample, task, ctx.params["points"])
        prompts.note_queue(sample)
        sample.save()
        return _for_browser(sample)


OPERATORS = (
    PlacePoints,
    SetMakeModel,
    AcceptSuggestion,
    MarkRight,
    SwapSides,
    CompletePoints,
    Exclude,
    NotDuplicates,
)


def _chosen(ctx: Any) -> list[str]:
    return [ctx.current_sample] if ctx.current_sample else ctx.selected


def _for_browser(sample: fo.Sample) -> dict[str, str]:
    """In the form that FiftyOne's own server sends."""
    sample.reload(hard=True)
    return {"sample": json.dumps(stringify(sample.to_mongo_dict(include_id=True)))}


def _choice(form: types.Object, name: str, label: str, values: list[str], **more: Any) -> None:
    choices = [types.Choice(value, label=value) for value in values]
    view = types.AutocompleteView(choices=choices, allow_user_input=False)
    form.enum(name, values, label=label, view=view, **more)


def _pictures(count: int) -> str:
    return f"{count:,} picture{'s' * (count != 1)}"
