"""The API's calls. The server and the OpenAPI document are both built from this table."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from posterity.inference.decisions import ChooseRequest
from posterity.web import answers, messages
from posterity.web.follower import Follower

LARGEST_BODY_BYTES = 4 * 2**20
_MOST_CANDIDATES_ON_THE_LOOP = 2000

LaneName = Literal["loop", "choices", "reports"]


class Route(NamedTuple):
    path: str
    summary: str
    question: type | None
    """A call with none is a GET, and one with a question a POST."""
    answer: type
    respond: Callable[[Follower, Any], Any]
    lane: Callable[[Any], LaneName] = lambda question: "reports"
    example: dict[str, Any] | None = None

    @property
    def method(self) -> str:
        return "POST" if self.question else "GET"

    @property
    def guarded(self) -> bool:
        return self.path.startswith("/api/")


def _choice_lane(question: ChooseRequest) -> LaneName:
    """An ordinary choice takes less time than handing it to a thread would."""
    few = question.candidates is not None and len(question.candidates) <= _MOST_CANDIDATES_ON_THE_LOOP
    return "loop" if few and not question.propensity else "choices"


ROUTES = (
    Route(
        "/api/choose",
        "Pick among candidates by Thompson sampling. One never seen is drawn from the prior.",
        ChooseRequest,
        messages.Chosen,
        answers.choose,
        _choice_lane,
        {"metric": "ctr", "candidates": ["a", "b"], "context": {"placement": "top"}, "propensity": True},
    ),
    Route(
        "/api/report",
        "A metric's posteriors: searched, sorted and a page at a time.",
        messages.ReportQuestion,
        messages.ReportPage,
        answers.report,
        example={"metric": "ctr", "limit": 3},
    ),
    Route(
        "/api/key",
        "One key's prior, posterior, densities and history.",
        messages.KeyQuestion,
        messages.KeyDetail,
        answers.key,
        example={"metric": "ctr", "key": {"ad": "a", "placement": "top"}},
    ),
    Route(
        "/api/compare",
        "Each key's probability of being best and expected loss; with a baseline, its lift and Bayes factor.",
        messages.CompareQuestion,
        messages.ComparisonPage,
        answers.comparison,
        example={"metric": "ctr", "by": ["ad"], "keys": ["a", "b"], "baseline": "a"},
    ),
    Route(
        "/api/pipeline",
        "The metrics, the tallies of records, and each partition's progress.",
        None,
        messages.Pipeline,
        answers.pipeline,
        lambda _: "loop",
    ),
    Route(
        "/healthz",
        "200 whenever the server can answer, even from an old snapshot. It needs no token.",
        None,
        messages.Health,
        answers.health,
        lambda _: "loop",
    ),
)
