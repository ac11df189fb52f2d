from skysieve.workflow.ledger import Ledger, Step

SAMPLE = Step("sample", {}, [], ["r/sample"], "1")
TRAIN = Step("train", {}, ["r/sample"], ["r/paper/model"], "1")
STUDY = Step("study", {}, ["r/paper/model"], ["r/study"], "1")
OTHER = Step("train", {}, ["r/sample"], ["r/paper-two/model"], "1")
LEDGER = Ledger([STUDY, OTHER, TRAIN, SAMPLE], ["r/paper", "r/paper-two"])


def test_a_dropped_method_takes_what_was_made_from_it():
    assert LEDGER.outdated(lambda step: True, ["r/paper-two"]) == {"r/paper/model", "r/study"}


def test_a_study_lasts_until_something_upstream_changes():
    methods = LEDGER.method_folders
    assert LEDGER.outdated(lambda step: True, methods, remade=["r/paper-two/model"]) == {
        "r/paper-two/model"
    }
    assert "r/study" in LEDGER.outdated(lambda step: step is not SAMPLE, methods)


def test_what_a_run_relies_on_is_kept():
    assert (
        LEDGER.outdated(lambda step: step is not SAMPLE, LEDGER.method_folders, kept=["r/sample"])
        == set()
    )
