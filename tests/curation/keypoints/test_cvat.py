import copy
import json
import zipfile
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import motorpool
from manifests.errors import MotorpoolError
from motorpool.cli import main
from tests.curation.keypoints.making import named
from tests.making import edit

NAME = "keypoints-19"


class Task:
    """An export, changed as CVAT changes it. `row` has plate corners and nothing else."""

    def __init__(self, workspace):
        self.workspace, self.before = workspace, named(workspace, NAME)
        self.file = workspace.root.with_name("task") / "annotations.xml"
        self.run("export", NAME, self.file.parent, "--format", "cvat")
        self.tree = ElementTree.parse(self.file)
        self.row = next(row for row in self.before if row.startswith("turned"))
        self.image = self.tree.find(f"image[@name='{self.row}.png']")
        self.skeleton = self.image.find("skeleton")

    def run(self, *words):
        result = CliRunner().invoke(main, ["-w", *map(str, (self.workspace.root, *words))])
        assert result.exit_code == 0, result.output

    def set(self, name, **attributes):
        self.skeleton.find(f"points[@label='{name}']").attrib |= attributes

    def imported(self):
        """The points that now differ from the export's."""
        self.tree.write(self.file)
        motorpool.edits.import_(self.file, who="test", workspace=self.workspace.root)
        return self.differences()

    def differences(self):
        return {
            name: point
            for row, points in named(self.workspace, NAME).items()
            for name, point in points.items()
            if point != self.before[row][name]
        }


@pytest.fixture
def task(posed):
    return Task(posed)


def test_a_point_moved_one_added_and_one_removed_come_back_from_a_zip(task):
    task.set("plate_top_left", points="12.50,13.00")
    task.set("logo", points="30.00,40.00", outside="0")
    task.set("plate_top_right", outside="1")
    with zipfile.ZipFile(task.file.with_name("task.zip"), "w") as archive:
        archive.writestr("annotations.xml", ElementTree.tostring(task.tree.getroot()))
    task.run("edits", "import", archive.filename, "--as", "test")
    assert task.differences() == {
        "plate_top_left": (12.5, 13, "visible", "human"),
        "logo": (30, 40, "visible", "human"),
        "plate_top_right": (None, None, "hidden", "human"),
    }


def test_an_untouched_task_changes_nothing_and_undoes_no_later_work(task):
    edit(task.workspace, task.row, keypoints={"plate_top_left": {"x": 1, "y": 2}})
    assert task.imported() == {"plate_top_left": (1, 2, "visible", "human")}


def test_only_a_finished_vehicles_other_points_become_hidden(task):
    task.set("logo", points="30.00,40.00", outside="0", occluded="1")
    assert task.imported() == {"logo": (30, 40, "hidden", "human")}
    task.skeleton.find("attribute[@name='finished']").text = "true"
    changed = task.imported()
    assert (len(changed), changed["mirror_left"]) == (15, (None, None, "hidden", "human"))
    log = task.workspace.edits_file.read_text()
    assert (task.imported(), task.workspace.edits_file.read_text()) == (changed, log)


def test_a_box_that_was_moved_comes_back(task):
    task.image.find("box").attrib |= {"xtl": "10.00", "ytl": "5.00", "xbr": "90.00", "ybr": "55.00"}
    boxes = task.workspace.manifest(NAME).set_index("id")["box"].dropna().to_dict()
    assert task.imported() == {}
    after = task.workspace.manifest(NAME).set_index("id")["box"].dropna().to_dict()
    assert {row: list(box) for row, box in after.items()} == {
        row: list(box) for row, box in (boxes | {task.row: [10, 5, 80, 50]}).items()
    }


def test_someone_elses_edit_since_the_export_is_not_overwritten_unseen(task):
    edit(task.workspace, task.row, keypoints={"logo": {"x": 1, "y": 2}})
    task.set("logo", points="30.00,40.00", outside="0")
    task.tree.write(task.file)
    done = motorpool.edits.import_(task.file, who="other", workspace=task.workspace.root)
    assert (done.replacing, done.disputed) == (0, 1)


def test_a_point_that_was_exported_may_be_corrected_by_someone_else(posed):
    row = next(row for row in named(posed, NAME) if row.startswith("turned"))
    edit(posed, row, keypoints={"logo": {"x": 1, "y": 2}})
    task = Task(posed)
    task.set("logo", points="30.00,40.00")
    task.tree.write(task.file)
    motorpool.edits.import_(task.file, who="other", workspace=posed.root)
    assert task.differences() == {"logo": (30, 40, "visible", "human")}


def _copied(task):
    task.image.append(copy.deepcopy(task.skeleton))


def _redrawn(task):
    task.skeleton.find("attribute[@name='exported']").text = ""


def _resized(task):
    task.image.set("width", "999")


def _no_number(task):
    task.set("plate_top_left", points="nan,1")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (_copied, "has a copy of the skeleton"),
        (_redrawn, "drawn anew"),
        (_resized, "another size"),
        (_no_number, "is no position"),
    ],
)
def test_a_spoilt_task_is_refused_whole(task, spoil, cause):
    task.set("logo", points="30.00,40.00", outside="0")
    spoil(task)
    with pytest.raises(MotorpoolError, match=cause):
        task.imported()
    assert task.differences() == {}


def test_the_labels_draw_every_point_and_edge(task):
    vehicle, _ = json.loads(task.file.with_name("cvat_labels.json").read_text())
    svg = ElementTree.fromstring(f"<svg>{vehicle['svg']}</svg>")
    names = [circle.get("data-label-name") for circle in svg.iter("circle")]
    assert names == [label["name"] for label in vehicle["sublabels"]] == [*task.before[task.row]]
    assert len(svg.findall("line")) == 18
