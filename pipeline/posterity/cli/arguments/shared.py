"""The options and argument types that several commands have."""

from argparse import ArgumentParser

DEFAULT_CONFIG = "posterity.toml"
TABLE_KEYS = 50
_FORMATS = ("table", "csv", "json")


def add_kafka_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("Kafka")
    group.add_argument("--brokers", metavar="HOST:PORT,...", help="default: $POSTERITY_BROKERS")
    group.add_argument(
        "--kafka-config",
        metavar="FILE",
        help="client properties, for TLS, SASL and the registry; default: $POSTERITY_KAFKA_CONFIG",
    )
    group.add_argument(
        "--registry-url",
        metavar="URL",
        help="a Schema Registry; default: $POSTERITY_REGISTRY_URL",
    )


def add_database_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--database-url", metavar="URL", help="postgresql://USER@HOST/DATABASE; default: $POSTERITY_DATABASE_URL"
    )


def add_format_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=_FORMATS, default="table", help="csv and json are unrounded; default: table"
    )


def add_replay_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="TOPIC=PATH", help="a file, folder, glob or - for a topic; default: read Kafka")
    add("--since", metavar="TIME", help="the start of the first bucket to keep, in the config's timezone")
    add("--until", metavar="TIME", help="the start of the first bucket to leave out")
    add_database_options(parser)
    add_kafka_options(parser)


def add_ledger_options(parser: ArgumentParser) -> None:
    parser.add_argument("--ledger", metavar="FILE", help="read this ledger file, and not Postgres")
    add_database_options(parser)


def add_report_options(parser: ArgumentParser, *, level: bool = True, prior: bool = True) -> None:
    parser.add_argument("metric", metavar="METRIC")
    add_ledger_options(parser)
    parser.add_argument("--by", type=fields, metavar="F,G", help='roll up to these key fields; "" for one overall key')
    parser.add_argument(
        "--where", action="append", default=[], metavar="F=V", help="keep keys with this value; may repeat"
    )
    add_period_options(parser)
    if level:
        parser.add_argument("--level", type=float, default=0.95, help="of the intervals; default: 0.95")
    if prior:
        parser.add_argument("--prior", help='another prior: such as "alpha=30,beta=70", empirical or pooled')
    add_format_option(parser)


def add_column_options(parser: ArgumentParser) -> None:
    parser.add_argument("--above", type=float, metavar="X", help="add the probability of being above X")
    parser.add_argument("--predict", type=float, metavar="N", help="add the predicted total of N new observations")


def add_period_options(parser: ArgumentParser) -> None:
    parser.add_argument("--since", metavar="TIME", help="keep impressions from this date or time on")
    parser.add_argument("--until", metavar="TIME", help="keep impressions before this date or time")
    parser.add_argument(
        "--settled", action="store_true", help="leave out each bucket in which a key has trials pending"
    )


def add_better_option(parser: ArgumentParser) -> None:
    parser.add_argument("--better", choices=["higher", "lower"], help="default: as the metric's config says")


def fields(text: str) -> list[str]:
    return [field.strip() for field in text.split(",") if field.strip()]


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]
