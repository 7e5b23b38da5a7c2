import pytest

import motorpool
from tests.curation.publishing.sharing import PROBE, Publisher, scrambled
from tests.making import classes, write


@pytest.fixture(scope="session")
def publisher(tmp_path_factory):
    """A Fusion of two synthetic sources, with a seed, an alias and edits of its own. Read only."""
    folder = tmp_path_factory.mktemp("publisher")
    downloads, root = folder / "downloads", folder / "workspace"
    classes(downloads / "north", ["Ford Focus", "Audi A4", "Old Faithful"], each=8)
    classes(downloads / "south", ["ford_focus", "audi_a4"], each=8)
    motorpool.ingest(downloads, workspace=root)
    settings = root / "motorpool.toml"
    settings.write_text(settings.read_text().replace("seed = 0", "seed = 7"))
    write(root / "taxonomy.csv", "label,make,model\nOld Faithful,Ford,Focus\n")
    tested = motorpool.manifest("fusion-makers", workspace=root).query("split == 'test'")
    fords = tested["id"][tested["label"] == "Ford"].tolist()
    fixes = f"id,make,model,excluded\n{fords[0]},Audi,A4,\n{fords[1]},,,says secret-labeller\n"
    motorpool.edits.import_(
        write(folder / "fixes.csv", fixes), who="secret-labeller", workspace=root
    )
    bundle = motorpool.publish("fusion-makers", folder, workspace=root).path
    cells = motorpool.matrix(on="fusion-makers", workspace=root, **PROBE)
    return Publisher(
        downloads, root, bundle, motorpool.manifest("fusion-makers", workspace=root), cells
    )


@pytest.fixture
def copy(publisher, tmp_path):
    """The publisher's downloads, renamed and rearranged."""
    return scrambled(publisher.downloads, tmp_path / "copy")


@pytest.fixture
def theirs(tmp_path):
    return tmp_path / "theirs"
