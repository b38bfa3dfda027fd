import re

import yaml

from gateway.drift.problems import Problem
from tests.rigs.prometheus import DEPLOY, promtool

FOLDER = DEPLOY / "prometheus"
RULES = [rule for group in yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"] for rule in group["rules"]]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}


def test_the_config_and_the_rules_pass_promtool():
    assert "rules found" in promtool("check", "config", FOLDER / "prometheus.yml")
    assert "SUCCESS" in promtool("test", "rules", FOLDER / "alerts.test.yml")


def test_each_alert_has_a_case_in_which_it_is_first_quiet_and_then_fires():
    tested = set()
    for case in yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]:
        first, *later = (set(re.findall(r"Calibrair\w+", str(c["exp_samples"]))) for c in case["promql_expr_test"])
        tested |= set().union(*later) - first
    assert tested == ALERTS.keys()


def test_each_problem_raises_exactly_one_alert():
    matchers = re.findall(r'calibrair_device_problem{problem=~?"(.*?)"}', str([a["expr"] for a in ALERTS.values()]))
    assert sorted("|".join(matchers).split("|")) == sorted(Problem)


def test_the_docs_list_each_alert_with_its_wait_and_action():
    page = (DEPLOY.parent / "docs/monitoring.md").read_text()
    rows = re.findall(r"^\| `(Calibrair\w+)` \| (\w+) \| (\w+) \| .* \| (.*) \|$", page, re.M)
    assert rows == [
        (name, rule["labels"]["severity"], rule.get("for", "0m"), rule["annotations"]["action"])
        for name, rule in ALERTS.items()
    ]
