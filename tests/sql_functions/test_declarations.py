"""How the functions behave as database objects."""

import math

import psycopg
import pytest


@pytest.mark.parametrize(
    ("function", "arguments", "culprit"),
    [
        ("beta_quantile", (0, 1, 0.5), "alpha"),
        ("beta_quantile", (1, math.nan, 0.5), "beta"),
        ("beta_quantile", (1, 1, 95), "p"),
        ("beta_cdf", (1, 1, math.nan), "x"),
        ("gamma_cdf", (1, -2, 1), "rate"),
        ("gamma_quantile", (math.inf, 2, 0.5), "shape"),
        ("normal_cdf", (0, 0, 1), "sd"),
        ("student_t_quantile", (-1, 0, 1, 0.5), "df"),
        ("beta_exceeds", (1, 1, 1, 0), "beta2"),
        ("beta_log_evidence", (1, 1, 5, 3), "successes"),
        ("gamma_log_evidence", (1, 1, 5, 0), "exposure"),
    ],
)
def test_an_impossible_argument_is_named(call, function, arguments, culprit):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=f"^{culprit} must be between"):
        call(function, *arguments)


def test_null_gives_null(call):
    assert call("beta_quantile", None, 1, 0.5) is None
    assert call("beta_exceeds", 1, 1, 1, None) is None


def test_all_are_immutable_parallel_safe_and_described(connection):
    declared = connection.execute(
        """SELECT DISTINCT provolatile::text, proparallel::text, proisstrict, obj_description(oid) IS NOT NULL
           FROM pg_proc WHERE pronamespace = 'posterity'::regnamespace"""
    )
    assert declared.fetchall() == [("i", "s", True, True)]


def test_installing_again_keeps_the_views_that_use_them(connection, scripts):
    with connection.transaction(force_rollback=True):
        connection.execute("CREATE VIEW median AS SELECT posterity.beta_quantile(alpha => 3, beta => 3, p => 0.5)")
        for script in scripts:
            connection.execute(script)
        assert connection.execute("TABLE median").fetchone()[0] == pytest.approx(0.5)


def test_the_search_path_changes_nothing(connection, call):
    with connection.transaction(force_rollback=True):
        connection.execute("CREATE SCHEMA own; CREATE FUNCTION own.ln(float8) RETURNS float8 RETURN 0")
        connection.execute("SET LOCAL search_path = own, pg_catalog")
        assert call("beta_quantile", 2, 1, 0.25) == pytest.approx(0.5)
