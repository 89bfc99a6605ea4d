from posterity.config.base import DAY_US
from posterity.store.database import Database
from tests.store.traffic import NOTHING_KEPT, START_US, config_of, ledger_of, query, stream


def test_differences_lead_to_the_stored_ledger(prepared):
    database = prepared(config_of())
    state, mine, complete = database.changes(None)
    assert complete
    parts = [ledger_of(database.config, seed, count=100) for seed in range(4)]
    steps = [
        lambda: None,
        lambda: (stream(database, parts[0]), stream(database, parts[1], 1)),
        lambda: database.save(parts[2], START_US, START_US + 2 * DAY_US, NOTHING_KEPT),
        lambda: stream(database, parts[3] - parts[0]),
    ]
    for step in steps:
        step()
        state, difference, complete = database.changes(state.position)
        mine += difference
        assert (mine, complete) == (database.read().ledger, False)


def test_a_gap_in_the_log_or_another_history_gives_everything(prepared, database_url):
    config = config_of()
    first, second = ledger_of(config, 1, count=50), ledger_of(config, 2, count=50)
    with Database(database_url, config) as reader:
        assert reader.changes(None).ledger.rows == 0
        stream(prepared(config), first)
        position = reader.changes(None).state.position

        reader.retire()
        assert reader.changes(position).complete
        database = prepared(config)
        for count in (1, 2):
            stream(database, second)
            assert reader.changes(position)[1:] == (second.plus([second] * (count - 1)), True)

        position = reader.state().position
        stream(database, first)
        query(database_url, "UPDATE posterity.changes SET taken_at = taken_at - interval '1h'")
        stream(database, first)
        assert reader.changes(position).complete
        assert query(database_url, "SELECT snapshot FROM posterity.changes") == [(4,)]
