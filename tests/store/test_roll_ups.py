import psycopg
import pytest
from polars.testing import assert_frame_equal

from posterity.inference.options import Options
from posterity.inference.reports import report
from posterity.store.statements import literal, texts
from tests.store.traffic import CTR, FAMILIES, SPEND, config_of, frame_of, ledger_of, query, stream

PER_IMPRESSION = {"by": ["ad"], "outcome": "click", "window": "30h", "per": "impression"}
WAITING = {
    "clicks": CTR | {"family": "poisson"},
    "revenue": PER_IMPRESSION | {"family": "normal", "value": "x"},
    "steady": PER_IMPRESSION | {"family": "normal", "value": "x", "sigma": 3.0},
    "lasting": PER_IMPRESSION | {"family": "exponential", "value": "x"},
    "basket": PER_IMPRESSION | {"family": "multivariate_normal", "value": ["x", "y"]},
    "fading": CTR | {"half_life": "2d"},
    "fading_spend": SPEND | {"half_life": "36h"},
    "grouped": CTR | {"prior": "empirical", "prior_by": ["placement"]},
    "informed": FAMILIES["pair"] | {"prior": {"mu": [1, 2], "kappa": 2, "df": 4, "scale": [[2, 1], [1, 3]]}},
}
QUESTIONS = [
    {},
    {"since": "2024-01-02", "until": "2024-01-04"},
    {"since": "2024-01-05", "by": ["ad"]},
    {"by": []},
]
LONG_AFTER = {"until": "2024-02-01"}
"""Not asked under an empirical prior, which a report would fit again as of that time."""


@pytest.mark.parametrize("metrics", [FAMILIES, WAITING], ids=["families", "waiting"])
def test_any_range_or_roll_up_agrees_with_report(prepared, database_url, metrics):
    database = prepared(config_of(metrics, timezone="Europe/Paris"))
    ledger = ledger_of(database.config, count=1500) + ledger_of(database.config, 1, count=2, ads=["rare"])
    stream(database, ledger)
    database.refresh()
    for metric, settings in metrics.items():
        for question in QUESTIONS if "prior_by" in settings else [*QUESTIONS, LONG_AFTER]:
            if not set(question.get("by", [])) <= set(settings["by"]):
                continue
            expected = report(ledger, metric, Options(**question)).frame
            asked = ", ".join(f"{k} => {texts(v) if k == 'by' else literal(v)}" for k, v in question.items())
            columns = ", ".join(f'"{name}"' for name in expected.columns)
            found = frame_of(database_url, f"SELECT {columns} FROM ads.{metric}$posterior({asked})", expected.schema)
            assert_frame_equal(found, expected, check_row_order=False, rel_tol=1e-8, abs_tol=1e-10)


def test_what_sql_cannot_answer_is_refused(prepared, database_url):
    prepared(config_of({"ctr": CTR, "drifting": SPEND | {"sigma": 1.0, "drift": 0.1}}))
    with pytest.raises(psycopg.Error, match="key fields"):
        query(database_url, "SELECT * FROM ads.ctr$posterior(by => '{advert}')")
    with pytest.raises(psycopg.Error, match="use posterity report drifting"):
        query(database_url, "SELECT * FROM ads.drifting$posterior()")
