"""What a probe and a run say, and how an edit records that it followed them."""

import motorpool
from tests.curation.review.reviewing import car, log, press, queue, rebuilt, sample
from tests.making import TINY


def test_every_row_gets_a_suggestion_and_an_accepted_one_is_counted(load, workspace):
    dataset = load("cars-makers", suggestions=None, **TINY)
    assert dataset.count("suggestion") == len(dataset)
    assert car(16) not in queue(dataset, "Doubtful labels")
    suggested = sample(dataset, car(16)).suggestion.label
    press(dataset, "accept_suggestion", car(16))
    press(dataset, "mark_right", car(0))
    assert rebuilt(workspace, "cars-makers")["make"][car(16)] == suggested
    assert workspace.manifest_header("cars-makers").suggestions == 1
    again = queue(load("cars-makers", suggestions=None, **TINY), "Doubtful labels")
    assert car(1) in again
    assert car(0) not in again


def test_a_fix_to_a_runs_mistake_records_that_run(load, workspace):
    motorpool.train("cars-models", workspace=workspace.root, **TINY)
    cell = motorpool.evaluate("cars-models", workspace=workspace.root)
    run = cell.run
    dataset = load(run=run)
    wrong = queue(dataset, "Run's mistakes")
    assert len(wrong) == round(cell.scored * (1 - cell.top1)) > 0

    predicted = sample(dataset, wrong[0]).prediction.label
    press(dataset, "accept_suggestion", wrong[0])
    row = rebuilt(workspace, "cars-models").loc[wrong[0]]
    assert row[["label", "prompt_queue", "prompt_run"]].tolist() == [predicted, "mistakes", run]
    assert log(workspace)[0]["how"] == "suggestion"


def test_each_queues_address_is_the_one_that_fiftyone_gives_it(fo):
    from curation.review.queues import QUEUES

    for each in QUEUES.values():
        assert each.slug == fo.core.utils.to_slug(each.title)
