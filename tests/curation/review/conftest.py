"""One small workspace, one MongoDB and one Chromium for all the tests of review."""

import importlib.util
import shutil

import pytest

import motorpool
from curation import synthetic
from curation.review import database
from curation.synthetic import drives, points
from manifests.workspace import Workspace
from tests.making import write

JOB = 'level = "keypoints"\nsources = ["cars"]\ndraw = { cars = 3 }\n'


@pytest.fixture(scope="session")
def mongod():
    if not importlib.util.find_spec("fiftyone"):
        pytest.skip("FiftyOne is not installed")
    if not database.find_mongod():
        pytest.skip("there is no mongod on PATH")


@pytest.fixture(scope="session")
def fo(mongod, tmp_path_factory):
    """FiftyOne, with FIFTYONE_DATABASE_URI set to a server of the tests' own."""
    server = database.start(tmp_path_factory.mktemp("mongodb"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIFTYONE_DATABASE_URI", database.address(server.port))
        patch.setenv("FIFTYONE_DO_NOT_TRACK", "true")
        import fiftyone

        patch.setattr(fiftyone.config, "database_uri", database.address(server.port))
        yield fiftyone
    server.stop()


@pytest.fixture(scope="session")
def _downloads(mongod, tmp_path_factory):
    """`cars`: four of each of four models, then a copy under another make and an unknown label."""
    folder = tmp_path_factory.mktemp("review") / "downloads"
    (folder / "cars").mkdir(parents=True)
    lines = ["path,make,model,x,y,width,height"]
    for n in range(17):
        model = synthetic.MODELS[n % 4]
        car = synthetic.draw(model, n, size=(320, 240))
        car.image.save(folder / f"cars/{n}.jpg")
        name = "Zorblax,Q" if n == 16 else f"{model.make},{model.model}"
        lines.append(f"{n}.jpg,{name},{','.join(str(round(side)) for side in car.box)}")
        if n == 15:
            car.image.save(folder / "cars/copy.jpg", quality=70)
    lines.append(f"copy.jpg,Kia,Rio,{lines[-2].split(',', 3)[3]}")
    write(folder / "cars/cars.csv", "\n".join(lines))
    points.write_keypoint_download(folder / "posed", count=6)
    drives.write_drive(folder / "drive", drives.traffic(2, stay=8), size=(960, 300))
    return folder


@pytest.fixture(scope="session")
def _made_once(_downloads):
    root = _downloads.with_name("workspace")
    sources = (_downloads / name for name in ("cars/cars.csv", "posed", "drive"))
    motorpool.ingest(*sources, workspace=root)
    write(root / "recipes/job.toml", JOB)
    motorpool.build(workspace=root)
    return root


@pytest.fixture
def workspace(_made_once, tmp_path):
    return Workspace.open(shutil.copytree(_made_once, tmp_path / "workspace"))


@pytest.fixture
def load(fo, workspace):
    """`to_fiftyone` on the test's workspace, as Ann and with no probe unless one is asked for."""

    def load(manifest="cars-models", **options):
        options = {"who": "ann", "suggestions": False} | options
        return motorpool.to_fiftyone(manifest, workspace=workspace.root, **options)

    return load


@pytest.fixture(scope="session")
def _chromium(mongod):
    if not (program := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    return program


@pytest.fixture
def page(_chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=_chromium, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1400, "height": 850})
        page.set_default_timeout(120_000)
        page.route(lambda url: url.startswith("https:"), lambda route: route.abort())
        yield page
        browser.close()
