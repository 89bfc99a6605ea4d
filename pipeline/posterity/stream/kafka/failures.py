"""Kafka's failures, each as one sentence."""

import ssl

from aiokafka import errors

from posterity.errors import ConfigError, InputError, PosterityError, UnavailableError

_DENIALS = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
)
_OUTAGES = (TimeoutError, errors.KafkaTimeoutError, errors.KafkaConnectionError, errors.NodeNotReadyError)


class MissingTopicError(InputError):
    """A topic does not exist."""

    def __init__(self, topic: str) -> None:
        super().__init__(f'Kafka has no topic "{topic}": create it, or fill it with posterity publish.')
        self.topic = topic


class OffsetGoneError(InputError):
    """Retention has passed the offset to read next, or the partition now ends before it."""

    def __init__(self, topic: str, partition: int, offset: int) -> None:
        super().__init__(
            f'Offset {offset} is no longer in partition {partition} of the topic "{topic}": '
            "retention has passed it, or the topic was recreated."
        )
        self.topic, self.partition, self.offset = topic, partition, offset


def is_passing(error: BaseException) -> bool:
    """Whether trying again may succeed."""
    return isinstance(error, _OUTAGES) or getattr(error, "retriable", False)


def request_failure(error: Exception) -> PosterityError:
    """Why a request failed, on a connection that had worked."""
    detail = str(error).rstrip(".") or "it timed out"
    if isinstance(error, _DENIALS):
        return ConfigError(f"Kafka's access rules deny this user what it needs: {detail}.")
    if is_passing(error):
        return UnavailableError(f"Kafka is unavailable: {detail}.")
    return PosterityError(f"Kafka refused a request: {detail}.")


def connection_failure(error: BaseException | None, broker: str, protocol: str) -> PosterityError:
    """Why a first connection failed. A wrong password or certificate is no outage: trying again cannot mend it."""
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = error.verify_message.rstrip(".")
        return ConfigError(f"The certificate of Kafka at {broker} is not trusted ({reason}): check ssl.ca.location.")
    if isinstance(error, errors.SaslAuthenticationFailed):
        return ConfigError(f"Kafka at {broker} refused the user name or password.")
    if isinstance(error, errors.UnsupportedSaslMechanismError):
        return ConfigError(f"Kafka at {broker} does not offer this sasl.mechanism.")
    if isinstance(error, errors.IllegalSaslStateError):
        return ConfigError(f"Kafka at {broker} expects no login, but security.protocol is {protocol}.")
    if isinstance(error, errors.KafkaError | ssl.SSLError | ConnectionResetError):
        return UnavailableError(
            f"Kafka at {broker} closed the connection: if it is up, check security.protocol (now {protocol}) "
            "and any client certificate that it requires."
        )
    reason = "nothing listens there" if isinstance(error, ConnectionRefusedError) else str(error or "") or "no answer"
    return UnavailableError(f"Kafka at {broker} cannot be reached: {reason}.")
