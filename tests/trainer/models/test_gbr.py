from tests.bundles import outcome_of


def test_the_student_is_reported_beside_its_teacher_and_is_nearly_as_good():
    scores = outcome_of("gbr").package.manifest.scores
    assert scores["teacher"]["rmse"] != scores["model"]["rmse"] < 1.1 * scores["teacher"]["rmse"]
    assert scores["teacher"]["rmse"] < scores["linear"]["rmse"]
