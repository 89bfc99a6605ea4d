from posterity.inference.options import Options
from posterity.inference.selection import asked_keys


def test_repeated_values_do_not_count_towards_the_most_keys_that_may_be_asked_for():
    options = Options(where={"ad": ["17", "17.0"] * 200, "place": ["top", "", None] * 200})
    assert asked_keys(["ad", "place"], options).rows() == [("17", "top"), ("17", None)]
