import shutil

import motorpool
from tests.making import TINY

SHORT = TINY | {"size": 32, "epochs": 1}


def test_what_the_starting_weights_trained_on_is_left_out_as_leaks(built, tmp_path, caplog):
    first = motorpool.train("stanford_cars-official", workspace=built.root, **SHORT)
    copy = shutil.copy(first.folder / "weights.safetensors", tmp_path / "start.safetensors")
    model = TINY | {"size": 32, "method": "probe", "weights": str(copy)}
    second = motorpool.train("stanford_cars-makers", workspace=built.root, **model)

    earlier, rows = built.manifest("stanford_cars-official"), built.manifest("stanford_cars-makers")
    test, training = rows[rows["split"] == "test"], rows[rows["split"] != "test"]
    shown = test["group"].isin(earlier["group"][earlier["split"] != "test"])
    assert second.cell.leaked == shown.sum() > 0
    sizes = {each.label: each.training_rows for each in second.cell.per_class}
    assert sizes.items() <= training["label"].value_counts().to_dict().items()

    shutil.rmtree(first.folder)
    assert motorpool.evaluate("stanford_cars-makers", workspace=built.root).leaked == shown.sum()
    motorpool.train("stanford_cars-models", workspace=built.root, **model)
    assert "cannot be left out as leaks" in caplog.text
